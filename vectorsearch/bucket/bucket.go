// Package bucket is the kernel of vector search: it merges what the index segments of some buckets find with an exact
// search of the rows that they do not cover.
//
// It knows no file format. Segments are ann.Indexes and stored vectors come from a Reader. What is wrong with a segment
// is a SegmentError, after which the caller can go on Without it.
package bucket

import (
	"fmt"
	"slices"

	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
)

// File is rows that are numbered together: a data file, the files of a row-id range, or files that merge.
type File struct {
	Name string
	Rows int64
	// Live are the rows that a search may return: neither deleted nor filtered out.
	Live rowset.Set
}

// Segment is an index file over some of a bucket's rows.
type Segment struct {
	Name string // for messages
	Path string
	Size int64
	// Index is nil if the rows are to be searched exactly, though they count as indexed.
	Index ann.Index
	// Ordinals is how many rows the segment numbers, whether or not they have a vector.
	Ordinals int64
	// Sources ascend by ordinal and do not overlap. One that names no file of the bucket is inactive.
	Sources []Source
}

// Source says that the ordinals from Ordinal on stand for these Positions of a file, which had so many Rows.
type Source struct {
	Name      string
	Rows      int64
	Positions rowset.Range
	Ordinal   int64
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

// Rows are some rows of a file. Files are numbered in the order in which they were added, which also breaks ties.
type Rows struct {
	File int32
	Rows rowset.Set
}

// Kernel knows which segment, if any, serves each live row. Once its buckets are added, goroutines may share it.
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
	files   []int32 // by source; inactive or a file's number
	covered []Rows
}

const inactive = -1

// Add adds a bucket, and returns the errors of the segments that it left out. Their rows are searched exactly. So are
// those under no segment, unless onlyIndexed is set. Where segments overlap, the first serves.
func (k *Kernel) Add(files []File, segments []*Segment, onlyIndexed bool) (rejected []*SegmentError) {
	b := binder{first: int32(len(k.names)), files: files, numbers: make(map[string]int, len(files))}
	for i, f := range files {
		if _, twice := b.numbers[f.Name]; twice {
			b.duplicate = f.Name
		}
		b.numbers[f.Name] = i
		b.rest = append(b.rest, f.Live)
		k.names = append(k.names, f.Name)
	}
	for _, s := range segments {
		if s.Index == nil {
			continue
		}
		if err := b.check(s); err != nil {
			rejected = append(rejected, err)
		} else if bound := b.bind(s); bound.mask.Allowed > 0 {
			k.segments = append(k.segments, bound)
			k.live += bound.mask.Allowed
		}
	}
	if onlyIndexed && b.duplicate == "" {
		b.dropUnindexed(segments)
	}
	for i, rows := range b.rest {
		if len(rows) > 0 {
			k.uncovered = append(k.uncovered, Rows{b.first + int32(i), rows})
			k.live += rows.Count()
		}
	}
	return rejected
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
