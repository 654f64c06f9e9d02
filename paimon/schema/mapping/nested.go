package mapping

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// needed returns the part of a written type that must be read for the wanted parts of what is now the type whole.
//
// It returns nil if the value reads as NULL: so Java has it for a ROW whose every member was dropped since, and for an
// ARRAY or MAP of such rows. That goes by the whole type, so that what is wanted changes no answer.
func (l Layout) needed(written, whole *types.Type, wanted []*types.Type) *types.Type {
	if written.Kind != whole.Kind || written.Kind.IsScalar() {
		return cast.Input(written, finest(whole, wanted))
	}
	part := *written
	switch written.Kind {
	case types.Row:
		if part.Fields = l.neededMembers(written, whole, wanted); part.Fields == nil {
			return nil
		}
	case types.Array, types.Map, types.Multiset:
		keys, elements := make([]*types.Type, len(wanted)), make([]*types.Type, len(wanted))
		for i, w := range wanted {
			keys[i], elements[i] = w.Key, w.Elem
		}
		if written.Key != nil && written.Key.IsNanos() {
			part.Key = l.needed(written.Key, whole.Key, keys)
		}
		if part.Elem = l.needed(written.Elem, whole.Elem, elements); part.Elem == nil {
			return nil
		}
	default:
		return written
	}
	return &part
}

// finest returns the form of a type from which all the wanted forms can be made. They differ only for timestamps.
func finest(whole *types.Type, wanted []*types.Type) *types.Type {
	if !whole.Kind.IsTimestamp() {
		return whole
	}
	best := whole.InMicros()
	for _, t := range wanted {
		if t.Nanos || t.IsNanos() && (best.Micros || best.Clamped) {
			best = t
		}
	}
	return best
}

// neededMembers returns the wanted members that the file has. If it has none of them, the cheapest other member has
// to tell which rows are NULL and how long the lists around them are.
func (l Layout) neededMembers(written, whole *types.Type, wanted []*types.Type) []types.Field {
	var members, witness []types.Field
	for _, member := range written.Fields {
		at := types.IndexOf(whole.Fields, member.ID)
		if at < 0 {
			continue
		}
		var parts []*types.Type
		for _, w := range wanted {
			parts = append(parts, typesWithID(w.Fields, member.ID)...)
		}
		switch member.Type = l.needed(member.Type, whole.Fields[at].Type, parts); {
		case member.Type == nil:
		case parts != nil:
			members = append(members, member)
		case witness == nil || bulk(member.Type) < bulk(witness[0].Type):
			witness = []types.Field{member}
		}
	}
	switch {
	case members != nil:
		return members
	case witness == nil && l.KeepsEmptiedRows && len(written.Fields) > 0:
		return written.Fields[:1]
	}
	return witness
}

// bulk ranks types by what they cost to read.
func bulk(t *types.Type) int {
	switch {
	case t.FindKind(types.Unknown) != nil:
		return 3
	case !t.Kind.IsScalar():
		return 2
	case t.Kind.IsString() || t.Kind.IsBinary():
		return 1
	}
	return 0
}

func typesWithID(fields []types.Field, id int) []*types.Type {
	var found []*types.Type
	for _, f := range fields {
		if f.ID == id {
			found = append(found, f.Type)
		}
	}
	return found
}

// converter returns what turns arrays of one type into arrays of another, or nil if nothing need be done.
func converter(from, to *types.Type, zone Zone) (cast.Func, error) {
	switch {
	case from.Same(to):
		return nil, nil
	case from.Kind == types.Row && to.Kind == types.Row:
		return structConverter(to.Arrow(), from.Fields, to.Fields, zone)
	case from.Kind == types.Array && to.Kind == types.Array:
		elements, err := converter(from.Elem, to.Elem, zone)
		return listConverter(to.Arrow(), elements), err
	case from.Key != nil && from.Kind == to.Kind:
		t := to.Arrow().(*arrow.MapType)
		entries, err := structConverter(t.Elem(), entryMembers(from), entryMembers(to), zone)
		return listConverter(t, entries), err
	}
	if !cast.DependsOnZone(from, to) {
		return cast.New(from, to, time.UTC)
	}
	location, err := zone()
	if err != nil {
		return nil, fmt.Errorf("its type has changed from %v to %v: %w", from, to, err)
	}
	return cast.New(from, to, location)
}

func entryMembers(t *types.Type) []types.Field {
	return []types.Field{{ID: 0, Type: t.Key}, {ID: 1, Type: t.Elem}}
}

func structConverter(t arrow.DataType, from, to []types.Field, zone Zone) (cast.Func, error) {
	members := make([]Column, len(to))
	for i, member := range to {
		if at := types.IndexOf(from, member.ID); at >= 0 {
			convert, err := converter(from[at].Type, member.Type, zone)
			if err != nil {
				return nil, err
			}
			members[i] = Column{Source: Stored, Index: at, Cast: convert}
		}
	}
	return func(mem memory.Allocator, rows arrow.Array) (_ arrow.Array, err error) {
		content := column.Batch{Columns: make([]arrow.Array, len(members))}
		defer content.Release()
		for i, member := range members {
			if member.Source == Absent {
				content.Columns[i] = column.Nulls(mem, to[i].Type, rows.Len())
			} else if content.Columns[i], err = member.Cast.Apply(mem, rows.(*array.Struct).Field(member.Index)); err != nil {
				return nil, err
			}
		}
		return column.Renest(mem, t, rows, content.Columns...), nil
	}, nil
}

func listConverter(t arrow.DataType, convert cast.Func) cast.Func {
	if convert == nil {
		return nil
	}
	return func(mem memory.Allocator, lists arrow.Array) (arrow.Array, error) {
		items := column.Items(lists)
		defer items.Release()
		converted, err := convert(mem, items)
		if err != nil {
			return nil, err
		}
		defer converted.Release()
		return column.Renest(mem, t, lists, converted), nil
	}
}
