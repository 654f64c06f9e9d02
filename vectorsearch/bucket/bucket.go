// Package bucket is the kernel of vector search: it merges what the index segments of some buckets find with an exact
// search of the rows that they do not cover.
//
// It knows no file format. Segments are ann.Indexes and stored vectors come from a Reader. What is wrong with a segment
// is a SegmentError, after which the caller can go on Without it.
package bucket

import (
	"fmt"
	"slices"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
)

// Segment is an index file over some rows, opened.
type Segment struct {
	*cover.Segment
	Index ann.Index
}

// NewSegment checks that the rows which a manifest claims bear some relation to the file, since a mask takes a bit for each.
func NewSegment(s *cover.Segment, index ann.Index) (*Segment, error) {
	const freeRows, rowsPerVector = 1 << 24, 1024
	if vectors := index.Info().Vectors; s.Ordinals > min(freeRows+rowsPerVector*vectors, ann.MaxOrdinals) || vectors > s.Ordinals {
		return nil, fmt.Errorf("%s holds %d vectors for %d rows", s.Entry.Path, vectors, s.Ordinals)
	}
	return &Segment{s, index}, nil
}

// SegmentError says that a segment cannot be trusted.
type SegmentError struct {
	Segment *Segment
	Err     error
}

func (e *SegmentError) Error() string { return e.Segment.Name + ": " + e.Err.Error() }
func (e *SegmentError) Unwrap() error { return e.Err }

func (s *Segment) errorf(format string, args ...any) *SegmentError {
	return &SegmentError{s, fmt.Errorf(format, args...)}
}

// Rows are some rows of a file, which is a data file, the files of a row-id range, or files that merge.
type Rows = cover.Rows

// Kernel knows which segment, if any, serves each live row. Goroutines may share it.
type Kernel struct {
	names     []string // by file
	live      int64
	uncovered []Rows
	segments  []*bound
}

// bound is a segment that is matched with the files.
type bound struct {
	*Segment
	mask    *ann.Mask
	covered []Rows
}

// New returns a kernel over the live rows of files, whose order breaks ties. Where segments overlap, the first serves.
// The rows under none are searched exactly.
func New(names []string, live []rowset.Set, segments []*Segment) *Kernel {
	k, rest := &Kernel{names: names}, slices.Clone(live)
	for _, s := range segments {
		k.add(s, s.Take(rest))
	}
	for i, rows := range rest {
		if len(rows) > 0 {
			k.uncovered = append(k.uncovered, Rows{File: int32(i), Rows: rows})
			k.live += rows.Count()
		}
	}
	return k
}

func (k *Kernel) add(s *Segment, covered []Rows) {
	if len(covered) > 0 {
		ordinals := rowset.Borrow()
		defer rowset.Return(ordinals)
		*ordinals = s.OrdinalsOf(*ordinals, covered)
		b := &bound{s, ann.NewMask(s.Ordinals, *ordinals), covered}
		k.segments, k.live = append(k.segments, b), k.live+b.mask.Allowed
	}
}

// Without returns a kernel that searches a segment's rows exactly.
func (k *Kernel) Without(s *Segment) *Kernel {
	return k.without(func(b *bound) bool { return b.Segment == s })
}

func (k *Kernel) without(drop func(*bound) bool) *Kernel {
	if !slices.ContainsFunc(k.segments, drop) {
		return k
	}
	out := &Kernel{names: k.names, live: k.live}
	all := slices.Clone(k.uncovered)
	for _, b := range k.segments {
		if drop(b) {
			all = append(all, b.covered...)
		} else {
			out.segments = append(out.segments, b)
		}
	}
	slices.SortFunc(all, func(a, b Rows) int { return int(a.File - b.File) })
	for _, r := range all {
		if last := len(out.uncovered) - 1; last >= 0 && out.uncovered[last].File == r.File {
			out.uncovered[last].Rows = rowset.Union(out.uncovered[last].Rows, r.Rows)
		} else {
			out.uncovered = append(out.uncovered, r)
		}
	}
	return out
}

// exactly returns a kernel that uses no segment.
func (k *Kernel) exactly() *Kernel { return k.without(func(*bound) bool { return true }) }
