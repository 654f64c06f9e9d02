// Package json reads data files of JSON lines as Java Paimon 2.1 does. Members go by their exact names, and every scalar
// is parsed from its text, whether that is a string, as Paimon writes it, or a number.
package json

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/text"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Open is a format.Opener.
func Open(_ context.Context, env *query.Env, source fileio.File, options format.Options) (format.File, error) {
	if options.Table.JSONLineDelimiter == "" {
		return nil, fault.Unsupported("%s cannot be read: option 'json.line-delimiter' is empty", source.Path())
	}
	newParser := func(fields []types.Field, scalars text.Scalars) (text.Parser, error) {
		for _, f := range fields {
			if !holds(f.Type) {
				return nil, fault.Unsupported("%s: column %q is %v, which a JSON file cannot hold", source.Path(), f.Name, f.Type)
			}
		}
		p := &parser{
			scalars: scalars, lenient: options.Table.JSONIgnoresErrors,
			root: &types.Type{Kind: types.Row, Fields: fields}, objects: map[*types.Type]*object{},
		}
		return p.parse, nil
	}
	return &text.File{Env: env, Source: source, Options: options, Delimiter: options.Table.JSONLineDelimiter, NewParser: newParser}, nil
}

func holds(t *types.Type) bool {
	switch t.Kind {
	case types.Array, types.Vector:
		return holds(t.Elem)
	case types.Map:
		return text.Holds(t.Key) && holds(t.Elem)
	case types.Row:
		return !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !holds(f.Type) })
	}
	return text.Holds(t)
}

type parser struct {
	scalars text.Scalars
	lenient bool // a value that does not parse is NULL
	root    *types.Type
	objects map[*types.Type]*object
	line    []byte
}

// object is scratch space for the members of a ROW.
type object struct {
	places map[string]int
	values []string
}

func (p *parser) parse(line string, columns []array.Builder) error {
	p.line = append(p.line[:0], line...)
	value := strings.TrimLeft(line, whitespace)
	var err error
	if !json.Valid(p.line) {
		err = json.Unmarshal(p.line, new(json.RawMessage))
	} else if value[0] != '{' {
		err = errors.New("it is not a JSON object")
	}
	if err != nil && p.lenient {
		return fault.Unsupported("%w, and leaving it out under json.ignore-parse-errors is not supported", err)
	} else if err != nil {
		return err
	}
	return p.appendMembers(value, p.root, func(i int) array.Builder { return columns[i] })
}

func (p *parser) appendMembers(value string, t *types.Type, builder func(i int) array.Builder) error {
	o := p.objects[t]
	if o == nil {
		o = &object{places: map[string]int{}, values: make([]string, len(t.Fields))}
		for i, f := range t.Fields {
			o.places[f.Name] = i
		}
		p.objects[t] = o
	}
	clear(o.values)
	for name, member := range members(value) {
		if i, ok := o.places[name]; ok {
			o.values[i] = member
		}
	}
	for i, f := range t.Fields {
		if err := p.append(o.values[i], f.Type, builder(i)); err != nil {
			return fmt.Errorf("%q: %w", f.Name, err)
		}
	}
	return nil
}

// append adds a value, which is empty if it is missing.
func (p *parser) append(value string, t *types.Type, builder array.Builder) error {
	switch {
	case value == "" || value == "null":
		builder.AppendNull()
		return nil
	case text.Holds(t):
		if v, ok := p.scalars.Parse(textOf(value), t); ok {
			return column.AppendAs(builder, t, v)
		}
		value = textOf(value)
	case t.Kind == types.Row && value[0] == '{':
		b := builder.(*array.StructBuilder)
		b.Append(true)
		return p.appendMembers(value, t, b.FieldBuilder)
	case t.Kind == types.Map && value[0] == '{':
		return p.appendEntries(value, t, builder.(*array.MapBuilder))
	case (t.Kind == types.Array || t.Kind == types.Vector) && value[0] == '[':
		return p.appendElements(value, t, builder.(array.ListLikeBuilder))
	}
	if !p.lenient {
		return text.Malformed(value, t)
	}
	builder.AppendNull()
	return nil
}

func (p *parser) appendElements(value string, t *types.Type, builder array.ListLikeBuilder) error {
	builder.Append(true)
	count := 0
	for element := range items(value) {
		if err := p.append(element, t.Elem, builder.ValueBuilder()); err != nil {
			return err
		}
		count++
	}
	if t.Kind == types.Vector && count != t.Length {
		return text.Malformed(value, t)
	}
	return nil
}

func (p *parser) appendEntries(value string, t *types.Type, builder *array.MapBuilder) error {
	builder.Append(true)
	for name, item := range members(value) {
		// Java writes a binary key as the identity of its array, and reads that text back.
		key, ok := types.BytesValue(name), true
		if !t.Key.Kind.IsBinary() {
			key, ok = p.scalars.Parse(name, t.Key)
		}
		if !ok && !p.lenient {
			return text.Malformed(name, t.Key)
		} else if key.IsNull() {
			continue
		}
		if err := column.AppendAs(builder.KeyBuilder(), t.Key, key); err != nil {
			return err
		}
		if err := p.append(item, t.Elem, builder.ItemBuilder()); err != nil {
			return err
		}
	}
	return nil
}
