package datafile

import (
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// Check refuses, with fault.ErrInvalid, values that a column cannot hold exactly. The message says how to change them.
func Check(field types.Field, values arrow.Array) error {
	p := part{path: field.Name, typ: field.Type, values: values, end: values.Len()}
	if coded, ok := values.(*array.Dictionary); ok {
		if err := p.checkNulls(); err != nil {
			return err
		}
		p.values, p.end, p.used = coded.Dictionary(), coded.Dictionary().Len(), usedEntries(coded)
	}
	return p.check()
}

// part is a range of a column's array, or of an array nested in it.
//
// Arrays may hold anything under a NULL, and in unused dictionary entries. The checks look at the bare values first,
// which is fast, and ask whether a value counts only if it is bad.
type part struct {
	path       string
	typ        *types.Type
	values     arrow.Array
	start, end int
	used       func(i int) bool // whether position i belongs to a row; nil if all do
	neverNull  string           // what the values are, if they cannot be NULL whatever their type says
}

func (p part) counts(i int) bool { return p.values.IsValid(i) && (p.used == nil || p.used(i)) }

func usedEntries(coded *array.Dictionary) func(int) bool {
	var used []bool
	return func(entry int) bool {
		if used == nil {
			used = make([]bool, coded.Dictionary().Len())
			for row, index := range column.Raw[int32](coded.Data()) {
				if coded.IsValid(row) {
					used[index] = true
				}
			}
		}
		return used[entry]
	}
}

func (p part) check() error {
	if p.start == p.end {
		return nil
	}
	if err := p.checkNulls(); err != nil {
		return err
	}
	switch p.typ.Kind {
	case types.Row:
		for i, f := range p.typ.Fields {
			if err := p.member(i, f.Name, f.Type).check(); err != nil {
				return err
			}
		}
		return nil
	case types.Array, types.Vector:
		items := p.items()
		items.path, items.typ = p.path+".element", p.typ.Elem
		if p.typ.Kind == types.Vector {
			items.neverNull = "an element of a VECTOR"
		}
		return items.check()
	case types.Map, types.Multiset:
		return p.checkMap()
	}
	return p.checkScalars()
}

func (p part) checkNulls() error {
	if !p.typ.NotNull && p.neverNull == "" || p.values.NullN() == 0 {
		return nil
	}
	for i := p.start; i < p.end; i++ {
		if p.values.IsValid(i) || p.used != nil && !p.used(i) {
			continue
		}
		what := p.neverNull
		if what == "" {
			what = p.typ.String()
		}
		return fault.Invalid("column %q is %s and cannot hold NULL: replace it with coalesce(x, ...), or leave out the row", p.path, what)
	}
	return nil
}

func (p part) checkMap() error {
	items := p.items()
	keys, values := items.member(0, "key", p.typ.Key), items.member(1, "value", p.typ.Elem)
	keys.neverNull = "a key"
	if err := keys.check(); err != nil {
		return err
	}
	if p.typ.Kind == types.Map {
		return values.check()
	}
	values.neverNull = "a count of a MULTISET"
	if err := values.check(); err != nil {
		return err
	}
	if count, found := firstOutside[int32](values, 1, types.Unbounded); found {
		return fault.Invalid("column %q is %s and cannot hold the count %d: leave out counts below 1 with "+
			"map_from_entries(list_filter(map_entries(x), lambda e: e.value > 0))", p.path, p.typ, count)
	}
	return nil
}

func (p part) member(i int, name string, t *types.Type) part {
	return part{path: p.path + "." + name, typ: t, values: p.values.(*array.Struct).Field(i), start: p.start, end: p.end, used: p.counts}
}

// items returns the elements of lists, or the entries of maps, without a type.
func (p part) items() part {
	lists := p.values.(array.ListLike)
	start, _ := lists.ValueOffsets(p.start)
	_, end := lists.ValueOffsets(p.end - 1)
	used := func(item int) bool {
		return p.counts(p.start + sort.Search(p.end-p.start, func(i int) bool {
			_, end := lists.ValueOffsets(p.start + i)
			return end > int64(item)
		}))
	}
	return part{path: p.path, values: lists.ListValues(), start: int(start), end: int(end), used: used}
}
