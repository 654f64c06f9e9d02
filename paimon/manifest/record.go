package manifest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"duckdb-paimon-go/paimon/format/avro/container"
)

// record is an Avro record with all that its writer put in, known to us or not. It has no entry for a NULL.
// Its values are int64, string, []any, record or opaque.
type record map[string]any

// opaque is a value of a kind that no manifest has so far. It can be written again only under the same type.
type opaque struct {
	schema *container.Schema
	data   string
}

// errNoRoom says that decodeAny has used up its room.
var errNoRoom = errors.New("its records take too much memory")

// decodeAny takes from room about the memory of what it returns, but for text. It recurses no deeper than the schema.
func decodeAny(c *container.Cursor, written *container.Schema, room *int64) any {
	const perValue, perRecord = 64, 320
	if *room -= perValue; *room < 0 {
		c.Fail(errNoRoom)
	}
	switch s := c.Branch(written); s.Kind {
	case container.Null:
		return nil
	case container.Int, container.Long:
		return c.Long()
	case container.String, container.Bytes:
		return string(c.Bytes())
	case container.Array:
		items := []any{}
		for n := c.Count(); n > 0; n = c.Count() {
			for ; n > 0 && c.Err() == nil; n-- {
				if items = append(items, decodeAny(c, s.Items, room)); len(items) > maxListLength {
					c.Fail(errLongList)
				}
			}
		}
		return items
	case container.Record:
		r := record{}
		*room -= perRecord
		for _, f := range s.Fields {
			if v := decodeAny(c, f.Schema, room); v != nil {
				r[f.Name] = v
			}
		}
		return r
	default:
		start := *c
		c.Skip(s)
		return opaque{s, string(start.Fixed(start.Len() - c.Len()))}
	}
}

// appendAny fails unless the schema has room for all of v.
func appendAny(dst []byte, s *container.Schema, v any) (_ []byte, err error) {
	if s.Kind == container.Union {
		if at := slices.IndexFunc(s.Branches, func(branch *container.Schema) bool { return isOf(branch, v) }); at >= 0 {
			dst, s = binary.AppendVarint(dst, int64(at)), s.Branches[at]
		}
	}
	if !isOf(s, v) {
		return nil, fmt.Errorf("does not fit an Avro %v", s.Kind)
	}
	switch v := v.(type) {
	case int64:
		return binary.AppendVarint(dst, v), nil
	case string:
		return appendText(dst, v), nil
	case opaque:
		return append(dst, v.data...), nil
	case []any:
		if len(v) > 0 {
			dst = binary.AppendVarint(dst, int64(len(v)))
		}
		for i := 0; i < len(v) && err == nil; i++ {
			dst, err = appendAny(dst, s.Items, v[i])
		}
		return append(dst, 0), err
	case record:
		return v.append(dst, s)
	}
	return dst, nil
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

func isOf(s *container.Schema, v any) bool {
	switch v := v.(type) {
	case int64:
		return s.Kind == container.Long || s.Kind == container.Int && int64(int32(v)) == v
	case string:
		return s.Kind == container.String || s.Kind == container.Bytes
	case []any:
		return s.Kind == container.Array
	case record:
		return s.Kind == container.Record
	case opaque:
		return reflect.DeepEqual(s, v.schema)
	}
	return s.Kind == container.Null
}

func (r record) append(dst []byte, s *container.Schema) (_ []byte, err error) {
	for name := range r {
		if !slices.ContainsFunc(s.Fields, func(f container.Field) bool { return f.Name == name }) {
			return nil, fmt.Errorf("field %s would be lost", name)
		}
	}
	for _, f := range s.Fields {
		if dst, err = appendAny(dst, f.Schema, r[f.Name]); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return dst, nil
}
