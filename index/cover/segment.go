package cover

import (
	"cmp"
	"slices"
	"sort"

	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
)

// Segment is an index file over some rows.
type Segment struct {
	Name      string // of its index, for messages
	Entry     *plan.Index
	IsPrivate bool
	// Ordinals is how many rows the segment numbers, whether or not they have a value.
	Ordinals int64
	// Sources ascend by ordinal and do not overlap. The ordinals between them are of files that are not in the plan.
	Sources []Source

	problem error
}

// Source says that the ordinals from Ordinal on stand for these Positions of a file.
type Source struct {
	File      int32
	Positions rowset.Range
	Ordinal   int64
}

// Locate returns the row that an ordinal stands for, if it is one of the plan's.
func (s *Segment) Locate(ordinal int64) (file int32, position int64, found bool) {
	n := sort.Search(len(s.Sources), func(n int) bool { return s.Sources[n].Ordinal > ordinal }) - 1
	if n < 0 || ordinal-s.Sources[n].Ordinal >= s.Sources[n].Positions.Len() {
		return 0, 0, false
	}
	from := s.Sources[n]
	return from.File, from.Positions.Start + ordinal - from.Ordinal, true
}

// Rows are some rows of a file.
type Rows struct {
	File int32
	Rows rowset.Set
}

// Take removes from each file's rest the rows that the segment holds, and returns them in the order of their ordinals.
func (s *Segment) Take(rest []rowset.Set) (taken []Rows) {
	for _, from := range s.Sources {
		if !rest[from.File].Overlaps(from.Positions.Start, from.Positions.End) {
			continue
		}
		before, later := rest[from.File].Cut(from.Positions.Start)
		rows, after := later.Cut(from.Positions.End)
		if rest[from.File], taken = after, append(taken, Rows{from.File, rows}); len(before) > 0 {
			rest[from.File] = slices.Concat(before, after)
		}
	}
	return taken
}

// OrdinalsOf returns the ordinals of some of the rows that Take gave, which are in the same order, in buffer if there is room.
func (s *Segment) OrdinalsOf(buffer rowset.Set, taken []Rows) rowset.Set {
	ranges := 0
	for _, t := range taken {
		ranges += len(t.Rows)
	}
	ordinals, sources := slices.Grow(buffer[:0], ranges), s.Sources
	for _, t := range taken {
		for sources[0].File != t.File {
			sources = sources[1:]
		}
		ordinals = ordinals.AppendAll(t.Rows, sources[0].Ordinal-sources[0].Positions.Start)
	}
	return ordinals
}

// Narrow returns what keep leaves of each file's rows.
func Narrow(all []Rows, keep func(file int32, rows rowset.Set) rowset.Set) (kept []Rows) {
	for _, r := range all {
		if rows := keep(r.File, r.Rows); len(rows) > 0 {
			kept = append(kept, Rows{r.File, rows})
		}
	}
	return kept
}

// CompareSplits is the order in which a search breaks ties: by partition, bucket, and row id or file name.
func CompareSplits(a, b plan.Split) int {
	return cmp.Or(cmp.Compare(a.Bucket.PartitionRow, b.Bucket.PartitionRow), cmp.Compare(a.Bucket.Number, b.Bucket.Number),
		cmp.Compare(a.Files[0].FirstRowID, b.Files[0].FirstRowID), cmp.Compare(a.Files[0].Name, b.Files[0].Name))
}
