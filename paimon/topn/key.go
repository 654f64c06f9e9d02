package topn

import (
	"cmp"
	"slices"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// Key is an order by one column. That of min is ascending, that of max descending, and both have NULLs last.
type Key struct {
	Field                  types.Field
	Descending, NullsFirst bool
}

func (k Key) hasBounds() bool {
	t := k.Field.Type
	// Values that are stored with nanoseconds may tie in the microseconds that the host sorts by.
	return t.Kind.IsScalar() && (t.Kind != types.TimestampLTZ || t.Precision <= 6) && !t.Micros && (!k.Field.IsSystem() || k.Field.ID == types.RowID.ID)
}

// fits reports whether the bounds are values that a column can hold.
func (k Key) fits(s predicate.Stats) bool {
	if !k.Field.Type.Kind.IsTimestamp() || s.Min.IsNull() {
		return true
	}
	unit := column.UnitOf(k.Field.Type.Arrow())
	_, lowErr := column.Ticks(unit, s.Min)
	_, highErr := column.Ticks(unit, s.Max)
	return lowErr == nil && highErr == nil
}

// compare is negative if a comes before b.
func (k Key) compare(a, b types.Value) int {
	order := types.Compare(a, b) // NULLs first, ascending
	if hasNull := a.IsNull() || b.IsNull(); hasNull && !k.NullsFirst || !hasNull && k.Descending {
		return -order
	}
	return order
}

// before passes the values that come before v, and unless it is strict also v.
func (k Key) before(v types.Value, strict bool) *predicate.P {
	id := k.Field.ID
	switch {
	case !v.IsNull():
	case k.NullsFirst && strict:
		return predicate.False
	case k.NullsFirst:
		return predicate.Leaf(predicate.IsNull, id)
	case strict:
		return predicate.Leaf(predicate.NotNull, id)
	default:
		return nil
	}
	op, strictOp, leaf := predicate.LessEq, predicate.Less, predicate.Leaf
	if k.Descending {
		op, strictOp = predicate.GreaterEq, predicate.Greater
	}
	if strict {
		op = strictOp
	}
	if k.Field.Type.Kind.IsString() {
		leaf = predicate.Text
	}
	if k.NullsFirst {
		return predicate.Or(predicate.Leaf(predicate.IsNull, id), leaf(op, id, v))
	}
	return leaf(op, id, v)
}

// first returns the value that statistics promise to come first. Where they promise nothing it is NULL.
func (k Key) first(s predicate.Stats) types.Value {
	switch {
	case k.NullsFirst && !s.NoNulls:
		return types.Value{}
	case k.Descending:
		return s.Max
	}
	return s.Min
}

// rank returns the positions of stats, the most promising first. Of those without bounds the later ones are taken to be
// greater, as times and serial numbers are.
func (k Key) rank(stats []predicate.Stats) []int {
	order := make([]int, len(stats))
	for i := range order {
		order[i] = i
	}
	place := func(i int) int {
		if k.Descending && stats[i].Max.IsNull() {
			return -i
		}
		return i
	}
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Or(k.compare(k.first(stats[i]), k.first(stats[j])), cmp.Compare(place(i), place(j)))
	})
	return order
}
