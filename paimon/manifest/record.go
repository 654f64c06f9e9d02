package manifest

import (
	"errors"
	"fmt"
	"slices"

	"duckdb-paimon-go/paimon/format/avro/container"
)

// record is an Avro record with all that its writer put in, known to us or not. It has no entry for a NULL.
type record = map[string]any

// errNoRoom says that decodeAny has used up its room.
var errNoRoom = errors.New("its records take too much memory")

// decodeAny takes from room about the memory of what it returns, but for text. It recurses no deeper than the schema.
// It is our own because the library's decoder has no such bound.
func decodeAny(c *container.Cursor, written *container.Schema, room *int64) any {
	const perValue, perRecord = 64, 320
	if *room -= perValue; *room < 0 {
		c.Fail(errNoRoom)
	}
	switch s := c.Branch(written); s.Kind {
	case container.Null:
	case container.Boolean:
		return c.Bool()
	case container.Int:
		return c.Int()
	case container.Long:
		return c.Long()
	case container.Float:
		return c.Float()
	case container.Double:
		return c.Double()
	case container.String:
		return string(c.Bytes())
	case container.Bytes:
		return append([]byte{}, c.Bytes()...)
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
		c.Fail(fmt.Errorf("a field of Avro's type %v cannot be carried over", s.Kind))
	}
	return nil
}

// conform returns v with every field that the schema has. It fails if that has no room for all of v, which the library
// would silently leave out.
func conform(s *container.Schema, v any) (_ any, err error) {
	branch := func(kind container.Kind) *container.Schema {
		if at := slices.IndexFunc(s.Branches, func(b *container.Schema) bool { return b.Kind == kind }); at >= 0 {
			return s.Branches[at]
		}
		return s
	}
	switch v := v.(type) {
	case []any:
		items, array := make([]any, len(v)), branch(container.Array)
		for i := 0; i < len(v) && err == nil && array.Kind == container.Array; i++ {
			items[i], err = conform(array.Items, v[i])
		}
		return items, err
	case record:
		whole := record{}
		for _, f := range branch(container.Record).Fields {
			if whole[f.Name], err = conform(f.Schema, v[f.Name]); err != nil {
				return nil, fmt.Errorf("field %s: %w", f.Name, err)
			}
		}
		for name := range v {
			if _, kept := whole[name]; !kept {
				return nil, fmt.Errorf("field %s would be lost", name)
			}
		}
		return whole, nil
	case nil:
		if branch(container.Null).Kind != container.Null {
			return nil, fmt.Errorf("does not fit an Avro %v", s.Kind)
		}
	}
	return v, nil
}
