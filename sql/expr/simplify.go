package expr

import (
	"slices"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// simplify drops repeats from a conjunction, and folds a column's other tests into its IN list. DuckDB tells us most
// conditions twice, and adds bounds to lists; each would cost an index another look-up.
func simplify(p *predicate.P) *predicate.P {
	const mostParts = 1000 // every pair is compared
	if len(p.Conjuncts()) > mostParts {
		return p
	}
	var kept []*predicate.P
	for _, part := range p.Conjuncts() {
		if !slices.ContainsFunc(kept, func(other *predicate.P) bool { return equal(part, other) }) {
			kept = append(kept, part)
		}
	}
	for i, list := range kept {
		if list == nil || list.Op != predicate.In {
			continue
		}
		values := list.Values
		for j, other := range kept {
			if j != i && sameSubject(list, other) {
				values = slices.DeleteFunc(slices.Clone(values), func(v types.Value) bool { return !other.Accepts(v) })
				kept[j] = nil
			}
		}
		kept[i] = withValues(list, values)
	}
	return predicate.And(kept...)
}

// unite merges the IN lists of one column under an OR.
func unite(p *predicate.P) *predicate.P {
	if p == nil || p.Op != predicate.OpOr {
		return p
	}
	var lists, others []*predicate.P
	var values [][]types.Value
	for _, part := range p.Children {
		if part.Op != predicate.In {
			others = append(others, part)
			continue
		}
		i := slices.IndexFunc(lists, func(list *predicate.P) bool { return sameSubject(list, part) })
		if i < 0 {
			i, lists, values = len(lists), append(lists, part), append(values, nil)
		}
		values[i] = append(values[i], part.Values...)
	}
	for i, list := range lists {
		lists[i] = withValues(list, values[i])
	}
	return predicate.Or(append(lists, others...)...)
}

func withValues(list *predicate.P, values []types.Value) *predicate.P {
	p := predicate.Leaf(predicate.In, list.Field, values...)
	if p.IsLeaf() {
		p.MapKey = list.MapKey
	}
	return p
}

func sameSubject(a, b *predicate.P) bool {
	return a.IsLeaf() && b.IsLeaf() && a.Field == b.Field && a.MapKey == b.MapKey
}

func equal(a, b *predicate.P) bool {
	return a.Op == b.Op && a.Field == b.Field && a.MapKey == b.MapKey && slices.Equal(a.Values, b.Values) &&
		slices.Equal(a.MalformedAfter, b.MalformedAfter) && slices.EqualFunc(a.Children, b.Children, equal)
}
