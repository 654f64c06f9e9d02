package mapping

import (
	"slices"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// Predicate rewrites a filter on the fields from for values that were written as the fields to. Every row that passes
// the filter once it is mapped and cast passes the result as it is stored.
//
// A field that to lacks is NULL in every row, which decides its tests; under data evolution, where another file may
// hold it, weaken the filter first. Tests of a field whose values a cast may change are dropped. Those of system
// fields stay as they are.
func Predicate(filter *predicate.P, from, to []types.Field) *predicate.P {
	return filter.Rewrite(func(leaf *predicate.P) *predicate.P {
		read, stored := types.IndexOf(from, leaf.Field), types.IndexOf(to, leaf.Field)
		switch {
		case leaf.Field < 0:
			return leaf
		case read < 0, stored < 0 && leaf.Op == predicate.IsNull:
			return nil
		case stored < 0:
			return predicate.False
		}
		switch now, was := from[read].Type, to[stored].Type; {
		case now.Kind.IsInteger() && was.Kind.IsInteger() && was.Kind < now.Kind:
			return narrowed(leaf, was.Kind)
		case cast.Keeps(was, now) && now.Kind != types.Blob: // what is stored of a BLOB may be a descriptor
			return leaf
		}
		return nil
	})
}

// narrowed rewrites a test of a widened integer so that its literals fit the stored kind.
func narrowed(leaf *predicate.P, stored types.Kind) *predicate.P {
	limit := int64(1) << (8<<(stored-types.TinyInt) - 1)
	overflows := func(v types.Value) bool { return v.Int() < -limit || v.Int() >= limit }
	if !slices.ContainsFunc(leaf.Values, overflows) {
		return leaf
	}
	switch {
	case leaf.Op == predicate.In || leaf.Op == predicate.NotIn:
		return predicate.Leaf(leaf.Op, leaf.Field, slices.DeleteFunc(slices.Clone(leaf.Values), overflows)...)
	case leaf.Accepts(types.IntValue(0)): // all stored values are on the same side of the bound
		return predicate.Leaf(predicate.NotNull, leaf.Field)
	}
	return predicate.False
}
