// Package text is what CSV and JSON files share: a row to a line, Hadoop's codecs, and Java's spelling of scalars.
//
// Such a file has no index, so each read goes through all of it, which also shows whether it has the manifest's number
// of rows.
package text

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/rowwise"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Parser adds a value to each column. The line is UTF-8, and valid only during the call.
type Parser func(line string, columns []array.Builder) error

// File is a format.File of lines.
type File struct {
	Env     *query.Env
	Source  fileio.File
	Options format.Options
	// Delimiter ends a line. CR, LF and CRLF each stand for all three.
	Delimiter string
	Header    bool
	NewParser func(fields []types.Field, scalars Scalars) (Parser, error)
}

// Rows returns the manifest's count.
func (f *File) Rows() int64 { return f.Options.Rows }

// Cut keeps the file whole.
func (f *File) Cut(_ context.Context, row int64) (int64, error) {
	if row >= f.Rows() {
		return f.Rows(), nil
	}
	return 0, nil
}

// Prune has no statistics to go by.
func (f *File) Prune(_ context.Context, _ []types.Field, _ *predicate.P, rows rowset.Set) (rowset.Set, error) {
	return rows, nil
}

// Read parses only the lines of these rows.
func (f *File) Read(_ context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	scalars, err := scalarsFor(fields, f.Options)
	if err != nil {
		return nil, err
	}
	parse, err := f.NewParser(fields, scalars)
	if err != nil {
		return nil, err
	}
	s := &source{file: f, parse: parse, lines: newLines(f.Env, f.Source, f.Delimiter)}
	if f.Header {
		s.row = -1
	}
	return rowwise.Stream(f.Env, fields, rows.Clip(0, f.Rows()), s), nil
}

type source struct {
	file  *File
	parse Parser
	lines *lines
	row   int64 // of the next line
}

func (s *source) Append(ctx context.Context, row int64, columns []array.Builder) (int, error) {
	var line []byte
	for ; s.row <= row; s.row++ {
		var err error
		if line, err = s.lines.next(ctx); errors.Is(err, io.EOF) {
			return 0, s.wrongRows()
		} else if err != nil {
			return 0, err
		}
	}
	return len(line), rowwise.Explain(s.file.Source.Path(), row, s.parse(borrowText(line), columns))
}

func (s *source) Finish(ctx context.Context) error {
	for ; ; s.row++ {
		if _, err := s.lines.next(ctx); errors.Is(err, io.EOF) && max(s.row, 0) == s.file.Rows() {
			return nil
		} else if errors.Is(err, io.EOF) {
			return s.wrongRows()
		} else if err != nil {
			return err
		}
	}
}

func (s *source) wrongRows() error {
	var hint string
	if s.row > s.file.Rows() {
		hint = "; a value may hold the line delimiter, or the table's options may not be those that it was written with"
	}
	return fault.Corrupt(s.file.Source.Path(), "it has %d rows, but the table's metadata says %d%s", max(s.row, 0), s.file.Rows(), hint)
}

func (s *source) Close() { s.lines.close() }
