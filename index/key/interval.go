package key

import (
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/types"
)

// Bound is a place between keys: just before or just after all those that start with Prefix.
// With no Prefix it lies before or after every key.
type Bound struct {
	Prefix []types.Value
	After  bool
}

// Before returns the bound before all keys that start with prefix.
func Before(prefix ...types.Value) Bound { return Bound{prefix, false} }

// After returns the bound after all keys that start with prefix.
func After(prefix ...types.Value) Bound { return Bound{prefix, true} }

// Compare orders bounds.
func Compare(a, b Bound) int {
	shared := min(len(a.Prefix), len(b.Prefix))
	if order := slices.CompareFunc(a.Prefix[:shared], b.Prefix[:shared], types.CompareTotal); order != 0 {
		return order
	}
	return a.side(shared) - b.side(shared)
}

// side says where b lies among the keys that share its first n values: before them, among them or after them.
func (b Bound) side(n int) int {
	switch {
	case len(b.Prefix) > n:
		return 0
	case b.After:
		return 1
	}
	return -1
}

// Interval is the keys between two bounds. Lists of intervals ascend, and hold none that are empty or overlap.
type Interval struct{ Low, High Bound }

// Point returns the keys that start with prefix.
func Point(prefix ...types.Value) Interval { return Interval{Before(prefix...), After(prefix...)} }

// IsPoint reports whether the interval fixes exactly so many columns.
func (i Interval) IsPoint(columns int) bool {
	return len(i.Low.Prefix) == columns && slices.Equal(i.Low.Prefix, i.High.Prefix)
}

// Under returns the keys that start with prefix and go on with a tuple of i.
func (i Interval) Under(prefix []types.Value) Interval {
	return Interval{
		Bound{slices.Concat(prefix, i.Low.Prefix), i.Low.After},
		Bound{slices.Concat(prefix, i.High.Prefix), i.High.After},
	}
}

// String shows a point as its values, and another interval with a square bracket at each end that it includes.
func (i Interval) String() string {
	show := func(b Bound) string {
		texts := make([]string, len(b.Prefix))
		for i, v := range b.Prefix {
			texts[i] = v.String()
		}
		return strings.Join(texts, "/")
	}
	if i.IsPoint(len(i.Low.Prefix)) {
		return show(i.Low)
	}
	left, right := "[", ")"
	if i.Low.After {
		left = "("
	}
	if i.High.After {
		right = "]"
	}
	return left + show(i.Low) + ".." + show(i.High) + right
}

// Normalize turns any intervals into a list of the same keys. It reuses their memory.
func Normalize(intervals []Interval) []Interval {
	slices.SortFunc(intervals, func(a, b Interval) int { return Compare(a.Low, b.Low) })
	out := intervals[:0]
	for _, next := range intervals {
		switch last := len(out) - 1; {
		case Compare(next.Low, next.High) >= 0:
		case last < 0 || Compare(out[last].High, next.Low) < 0:
			out = append(out, next)
		case Compare(out[last].High, next.High) < 0:
			out[last].High = next.High
		}
	}
	return out
}

// Intersect returns the keys in both lists.
func Intersect(a, b []Interval) []Interval {
	out := make([]Interval, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		if Compare(b[0].High, a[0].High) < 0 {
			a, b = b, a
		}
		both := a[0]
		if Compare(both.Low, b[0].Low) < 0 {
			both.Low = b[0].Low
		}
		if Compare(both.Low, both.High) < 0 {
			out = append(out, both)
		}
		a = a[1:]
	}
	return out
}
