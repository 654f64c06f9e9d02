// Package csv reads CSV data files as Java Paimon 2.1 does. Columns go by position, and a header is skipped unread.
//
// encoding/csv cannot split them: Paimon escapes with a character of its own, lets a table choose the quote, and tells
// a quoted empty string from NULL.
package csv

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/text"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Open is a format.Opener.
func Open(_ context.Context, env *query.Env, source fileio.File, options format.Options) (format.File, error) {
	d, err := dialectOf(options.Table)
	if err != nil {
		return nil, fault.Unsupported("%s cannot be read: %w", source.Path(), err)
	}
	newParser := func(fields []types.Field, scalars text.Scalars) (text.Parser, error) {
		p := &parser{splitter: splitter{dialect: d}, options: options.Table, fields: fields, scalars: scalars}
		for _, f := range fields {
			if !text.Holds(f.Type) {
				return nil, fault.Unsupported("%s: column %q is %v, which a CSV file cannot hold", source.Path(), f.Name, f.Type)
			}
			at := types.IndexOfName(options.Layout, f.Name)
			p.places, p.most = append(p.places, at), max(p.most, at+1)
		}
		return p.parse, nil
	}
	return &text.File{
		Env: env, Source: source, Options: options,
		Delimiter: options.Table.CSVLineDelimiter, Header: options.Table.CSVHeader, NewParser: newParser,
	}, nil
}

// dialectOf refuses the options that Java fails on.
func dialectOf(c *config.Config) (d dialect, err error) {
	character := func(key, value string) rune {
		r, size := utf8.DecodeRuneInString(value)
		if size == 0 || size != len(value) || r > 0xFFFF {
			err = fmt.Errorf("option '%s' must be one character, not %q", key, value)
		}
		return r
	}
	d = dialect{
		character("csv.field-delimiter", c.CSVFieldDelimiter),
		character("csv.quote-character", c.CSVQuote),
		character("csv.escape-character", c.CSVEscape),
	}
	switch {
	case err != nil:
	case d.delimiter == 0, d.delimiter == d.quote, d.delimiter == d.escape, d.quote == d.escape && d.quote != 0:
		err = errors.New("options 'csv.field-delimiter', 'csv.quote-character' and 'csv.escape-character' must differ")
	case c.CSVLineDelimiter == "":
		err = errors.New("option 'csv.line-delimiter' is empty")
	case c.CSVMode != "permissive" && c.CSVMode != "dropmalformed" && c.CSVMode != "failfast":
		err = fmt.Errorf("option 'csv.mode' must be permissive, dropmalformed or failfast, not %q", c.CSVMode)
	}
	return d, err
}

type parser struct {
	splitter
	options *config.Config
	scalars text.Scalars
	fields  []types.Field
	places  []int // of each field in a line, or -1
}

func (p *parser) parse(line string, columns []array.Builder) error {
	cells := p.split(line)
	for i, f := range p.fields {
		v, ok, at := types.Value{}, true, p.places[i]
		if 0 <= at && at < len(cells) && (cells[at].quoted || cells[at].text != p.options.CSVNull) {
			v, ok = p.scalars.Parse(cells[at].text, f.Type)
		}
		var err error
		switch {
		// A NULL in a system field would misplace the whole row.
		case ok, p.options.CSVMode == "permissive" && !f.IsSystem():
			err = column.AppendAs(columns[i], f.Type, v)
		case p.options.CSVMode == "dropmalformed":
			err = fault.Unsupported("%w, and leaving its row out under csv.mode=dropmalformed is not supported", text.Malformed(cells[at].text, f.Type))
		default:
			err = text.Malformed(cells[at].text, f.Type)
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	return nil
}
