package predicate

import (
	"math"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/types"
)

// Stats is what is known of one column over some rows. The zero Stats knows nothing.
type Stats struct {
	Min, Max types.Value // bounds that need not occur in the data; NULL or NaN where unknown
	NoNulls  bool
	AllNulls bool
}

// MightMatch reports whether some row might pass p, given what is known of each field. It is false only on proof.
// Writers leave NaN out of their bounds, so any floating-point column might hold one.
func (p *P) MightMatch(stats func(field int) Stats) bool {
	return p.holds(func(leaf *P) bool {
		s := stats(leaf.Field)
		if !leaf.MapKey.IsNull() {
			s = Stats{AllNulls: s.AllNulls}
		}
		return leaf.mightMatch(s)
	})
}

// Matches reports whether a row might pass p, given those of its scalar values that are known.
// The answer is exact if value knows every field of p.
func (p *P) Matches(value func(field int) (v types.Value, known bool)) bool {
	return p.holds(func(leaf *P) bool {
		v, known := value(leaf.Field)
		return !known || leaf.Accepts(v)
	})
}

func (p *P) holds(test func(leaf *P) bool) bool {
	switch {
	case p == nil:
		return true
	case p.IsLeaf():
		return test(p)
	}
	decisive := p.Op == OpOr
	for _, child := range p.Children {
		if child.holds(test) == decisive {
			return decisive
		}
	}
	return p.Op == OpAnd
}

// Accepts reports whether the scalar v passes the leaf p.
func (p *P) Accepts(v types.Value) bool {
	if v.IsNull() || p.Op == IsNull {
		return v.IsNull() && p.Op == IsNull
	}
	if len(p.MalformedAfter) > 0 && p.acceptsMalformed(v.Bytes()) {
		return true
	}
	switch p.Op {
	case In, NotIn:
		_, found := slices.BinarySearchFunc(p.Values, v, types.Compare)
		return found == (p.Op == In)
	case Less:
		return types.Compare(v, p.Values[0]) < 0
	case LessEq:
		return types.Compare(v, p.Values[0]) <= 0
	case Greater:
		return types.Compare(v, p.Values[0]) > 0
	case GreaterEq:
		return types.Compare(v, p.Values[0]) >= 0
	case StartsWith:
		return strings.HasPrefix(v.Bytes(), p.Values[0].Bytes())
	case EndsWith:
		return strings.HasSuffix(v.Bytes(), p.Values[0].Bytes())
	case Contains:
		return strings.Contains(v.Bytes(), p.Values[0].Bytes())
	default:
		return true
	}
}

func (p *P) mightMatch(s Stats) bool {
	switch {
	case p.Op == IsNull:
		return !s.NoNulls
	case s.AllNulls:
		return false
	case s.Min.IsNull() || s.Max.IsNull() || s.Min.IsNaN() || s.Max.IsNaN():
		return true
	case s.Min.IsFloat() && p.Accepts(types.FloatValue(math.NaN())):
		return true
	}
	low, high := p.asStored(s.Min, s.Max)
	return p.mightMatchBetween(low, high) || p.mightHoldMalformed(low.Bytes(), high.Bytes())
}

func (p *P) mightMatchBetween(low, high types.Value) bool {
	switch p.Op {
	case In:
		i, _ := slices.BinarySearchFunc(p.Values, low, types.Compare)
		return i < len(p.Values) && types.Compare(p.Values[i], high) <= 0
	case NotIn:
		return types.Compare(low, high) != 0 || p.Accepts(low)
	case Less, LessEq:
		return p.Accepts(low)
	case Greater, GreaterEq:
		return p.Accepts(high)
	case StartsWith:
		prefix, least := p.Values[0].Bytes(), low.Bytes()
		return high.Bytes() >= prefix && least[:min(len(least), len(prefix))] <= prefix
	default:
		return true
	}
}
