package fileindex

import (
	"slices"
	"strings"
	"unicode/utf8"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/probe"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// span is a stretch of ascending keys: from the first that has reached it, up to the first that is past it.
//
// Keys are compared with the literals as they stand, and as DuckDB compares. So no literal has to fit the index's
// encoding, and the two float zeros, which are neighbours there, fall into the same spans.
type span struct{ reached, past func(key types.Value) bool }

// condition is the keys that some tests of one column accept, or more.
type condition struct {
	spans   []span                     // ascending
	keep    func(key types.Value) bool // if not nil, only these keys of the spans
	negated bool                       // the other keys instead
	isNull  bool                       // no key, but NULL
}

// isBound reports whether p accepts one stretch of keys.
func isBound(p *predicate.P) bool {
	return p.IsLeaf() && (p.Op >= predicate.Less && p.Op <= predicate.GreaterEq || p.Op == predicate.StartsWith)
}

// conditionOf takes one leaf, or several bounds. A timestamp's key stands for every finer time that rounds down to it.
func conditionOf(group []*predicate.P, keys keyType) condition {
	leaf := group[0]
	switch {
	case slices.ContainsFunc(group, func(p *predicate.P) bool { return len(p.MalformedAfter) > 0 }):
		return condition{spans: spansOf(probe.ForKey([]int{leaf.Field}, group).Intervals)}
	case isBound(leaf):
		return condition{spans: []span{between(group, keys)}}
	case leaf.Op == predicate.IsNull:
		return condition{isNull: true}
	case leaf.Op == predicate.EndsWith || leaf.Op == predicate.Contains:
		return condition{spans: []span{between(nil, keys)}, keep: leaf.Accepts}
	case leaf.Op == predicate.In || leaf.Op == predicate.NotIn && !keys.Kind.IsTimestamp():
		c := condition{negated: leaf.Op == predicate.NotIn}
		for _, v := range leaf.Values {
			v = keys.floor(v)
			c.spans = append(c.spans, span{atLeast(v), above(v)})
		}
		return c
	}
	return condition{negated: true}
}

func between(bounds []*predicate.P, keys keyType) span {
	var lower, upper []func(types.Value) bool
	for _, bound := range bounds {
		switch v := bound.Values[0]; {
		case bound.Op == predicate.Less:
			upper = append(upper, atLeast(v))
		case bound.Op == predicate.LessEq:
			upper = append(upper, above(v))
		case bound.Op == predicate.StartsWith:
			lower = append(lower, atLeast(v))
			upper = append(upper, func(key types.Value) bool {
				return key.Bytes() > v.Bytes() && !strings.HasPrefix(key.Bytes(), v.Bytes())
			})
		case bound.Op == predicate.Greater && !keys.Kind.IsTimestamp():
			lower = append(lower, above(v))
		default:
			lower = append(lower, atLeast(keys.floor(v)))
		}
	}
	return span{
		reached: func(key types.Value) bool {
			return !slices.ContainsFunc(lower, func(test func(types.Value) bool) bool { return !test(key) })
		},
		past: func(key types.Value) bool {
			return slices.ContainsFunc(upper, func(test func(types.Value) bool) bool { return test(key) })
		},
	}
}

func spansOf(intervals []key.Interval) []span {
	from := func(b key.Bound) func(types.Value) bool {
		return func(v types.Value) bool { return key.Compare(key.Before(v), b) >= 0 }
	}
	spans := make([]span, len(intervals))
	for i, interval := range intervals {
		spans[i] = span{from(interval.Low), from(interval.High)}
	}
	return spans
}

func atLeast(v types.Value) func(types.Value) bool {
	return func(key types.Value) bool { return types.Compare(key, v) >= 0 }
}

func above(v types.Value) func(types.Value) bool {
	return func(key types.Value) bool { return types.Compare(key, v) > 0 }
}

// survivingORC drops the tests whose outcome may differ between the value that was indexed and the one that ORC gives
// back: it strips a CHAR's trailing spaces, cuts a VARCHAR to its length, and in legacy mode shifts instants by a zone.
func survivingORC(filter *predicate.P, fields []types.Field, legacyZone bool) *predicate.P {
	return filter.Rewrite(func(leaf *predicate.P) *predicate.P {
		_, t := subject(leaf, fields)
		if t == nil || len(leaf.Values) == 0 {
			return leaf
		}
		mayBeCut := func(v types.Value) bool { return utf8.RuneCountInString(v.Bytes()) >= t.Length }
		bounded := t.Kind == types.Varchar && t.Length != types.Unbounded
		if t.Kind == types.Char || t.Kind == types.TimestampLTZ && legacyZone ||
			bounded && (leaf.Op == predicate.EndsWith || slices.ContainsFunc(leaf.Values, mayBeCut)) {
			return nil
		}
		return leaf
	})
}
