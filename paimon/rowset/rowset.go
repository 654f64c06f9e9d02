// Package rowset is the one form in which a choice of rows travels from an index to a page reader.
package rowset

import (
	"iter"
	"math"
	"slices"
	"sort"
)

// Range is the rows from Start up to, but not including, End.
type Range struct{ Start, End int64 }

// Len returns the number of rows in r.
func (r Range) Len() int64 { return r.End - r.Start }

// Set is ascending ranges that are not empty and do not touch. The nil Set has no rows.
// Sets share memory and are immutable, except to the one who is building them with Append.
type Set []Range

// Span returns the rows from start up to end.
func Span(start, end int64) Set { return Set(nil).Append(start, end) }

// Everything returns all rows of something whose length is not known.
func Everything() Set { return Span(0, math.MaxInt64) }

// Of returns the set of the given rows, which it sorts in place.
func Of(rows ...int64) Set {
	slices.Sort(rows)
	var s Set
	for _, row := range rows {
		s = s.Append(row, row+1)
	}
	return s
}

// Append adds a range that starts no earlier than the last one does. Like the built-in, it may reuse s.
func (s Set) Append(start, end int64) Set {
	if start >= end {
		return s
	}
	if last := len(s) - 1; last >= 0 && start <= s[last].End {
		s[last].End = max(s[last].End, end)
		return s
	}
	return append(s, Range{start, end})
}

// AppendAll is Append for the ranges of a set that starts no earlier than s ends, once delta is added to its rows.
func (s Set) AppendAll(later Set, delta int64) Set {
	if len(later) == 0 {
		return s
	}
	s = append(s.Append(later[0].Start+delta, later[0].End+delta), later[1:]...)
	if added := s[len(s)-len(later)+1:]; delta != 0 {
		for i, r := range added {
			added[i] = Range{r.Start + delta, r.End + delta}
		}
	}
	return s
}

// Count returns the number of rows.
func (s Set) Count() int64 {
	var n int64
	for _, r := range s {
		n += r.Len()
	}
	return n
}

// Bounds returns the smallest range that holds s.
func (s Set) Bounds() Range {
	if len(s) == 0 {
		return Range{}
	}
	return Range{s[0].Start, s[len(s)-1].End}
}

// from returns the ranges that end after row.
func (s Set) from(row int64) Set {
	return s[sort.Search(len(s), func(i int) bool { return s[i].End > row }):]
}

// Overlaps reports whether s has a row from start up to end.
func (s Set) Overlaps(start, end int64) bool {
	rest := s.from(start)
	return start < end && len(rest) > 0 && rest[0].Start < end
}

// Contains reports whether s has the row.
func (s Set) Contains(row int64) bool { return s.Overlaps(row, row+1) }

// Covers reports whether s has every row from start up to end.
func (s Set) Covers(start, end int64) bool {
	rest := s.from(start)
	return start >= end || len(rest) > 0 && rest[0].Start <= start && end <= rest[0].End
}

// Clip returns the rows of s from start up to end.
func (s Set) Clip(start, end int64) Set {
	if !s.Overlaps(start, end) {
		return nil
	}
	rest := s.from(start)
	out := slices.Clone(rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Start >= end })])
	out[0].Start = max(out[0].Start, start)
	out[len(out)-1].End = min(out[len(out)-1].End, end)
	return out
}

// Cut returns the rows below a row, and the others. Unlike Clip's, they mostly share the memory of s: do not Append to them.
func (s Set) Cut(row int64) (below, rest Set) {
	if rest = s.from(row); len(rest) > 0 && rest[0].Start < row {
		return s.Clip(s[0].Start, row), rest.Clip(row, rest.Bounds().End)
	}
	return slices.Clip(s[:len(s)-len(rest)]), rest
}

// Shift returns s with delta added to each row.
func (s Set) Shift(delta int64) Set {
	out := slices.Clone(s)
	for i, r := range out {
		out[i] = Range{r.Start + delta, r.End + delta}
	}
	return out
}

// Rows yields each row in order.
func (s Set) Rows() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, r := range s {
			for row := r.Start; row < r.End; row++ {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// Union returns the rows in a or b.
func Union(a, b Set) Set {
	var out Set
	for len(a) > 0 || len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].Start < a[0].Start {
			a, b = b, a
		}
		out, a = out.Append(a[0].Start, a[0].End), a[1:]
	}
	return out
}

// Intersect returns the rows in both a and b.
func Intersect(a, b Set) Set {
	var out Set
	a, b = a.from(b.Bounds().Start), b.from(a.Bounds().Start)
	for len(a) > 0 && len(b) > 0 {
		if b[0].End < a[0].End {
			a, b = b, a
		}
		out, a = out.Append(max(a[0].Start, b[0].Start), a[0].End), a[1:]
	}
	return out
}

// Subtract returns the rows of a that are not in b.
func Subtract(a, b Set) Set {
	var out Set
	b = b.from(a.Bounds().Start)
	for _, r := range a {
		for len(b) > 0 && b[0].End <= r.End {
			out = out.Append(r.Start, b[0].Start)
			r.Start, b = max(r.Start, b[0].End), b[1:]
		}
		if len(b) > 0 {
			r.End = min(r.End, b[0].Start)
		}
		out = out.Append(r.Start, r.End)
	}
	return out
}
