package bucket

import (
	"context"
	"slices"
	"sort"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/topk"
)

// binder matches the segments of one bucket with its files.
type binder struct {
	first     int32 // the number of files[0]
	files     []File
	numbers   map[string]int
	duplicate string       // a name that several files have
	rest      []rowset.Set // by file: the live rows that no segment serves yet
}

func (b *binder) check(s *Segment) *SegmentError {
	if b.duplicate != "" {
		return s.errorf("the bucket lists %s twice", b.duplicate)
	}
	// A mask takes a bit for each row that the manifest claims, so those must bear some relation to the file.
	const freeRows, rowsPerVector = 1 << 24, 1024
	if vectors := s.Index.Info().Vectors; s.Ordinals > min(freeRows+rowsPerVector*vectors, ann.MaxOrdinals) || vectors > s.Ordinals {
		return s.errorf("%s holds %d vectors for %d rows", s.Path, vectors, s.Ordinals)
	}
	listed := make(map[string]bool, len(s.Sources))
	for _, source := range s.Sources {
		if listed[source.Name] {
			return s.errorf("%s lists %s twice among its sources", s.Path, source.Name)
		}
		listed[source.Name] = true
		if i, active := b.numbers[source.Name]; active && b.files[i].Rows != source.Rows {
			return s.errorf("%s was built over %d rows of %s, which has %d", s.Path, source.Rows, source.Name, b.files[i].Rows)
		}
	}
	return nil
}

// bind gives a segment the rows that it can serve.
func (b *binder) bind(s *Segment) *bound {
	out := &bound{Segment: s, files: make([]int32, len(s.Sources))}
	for n, source := range s.Sources {
		i, active := b.numbers[source.Name]
		if !active {
			out.files[n] = inactive
			continue
		}
		out.files[n] = b.first + int32(i)
		rows := b.rest[i].Clip(source.Positions.Start, source.Positions.End)
		if len(rows) == 0 {
			continue
		}
		b.rest[i] = rowset.Subtract(b.rest[i], rowset.Set{source.Positions})
		out.covered = append(out.covered, Rows{out.files[n], rows})
	}
	out.setMask()
	return out
}

// dropUnindexed forgets the rows that are under none of segments.
func (b *binder) dropUnindexed(segments []*Segment) {
	indexed := make([]rowset.Set, len(b.files))
	for _, s := range segments {
		for _, source := range s.Sources {
			if i, active := b.numbers[source.Name]; active {
				indexed[i] = rowset.Union(indexed[i], rowset.Span(source.Positions.Start, source.Positions.End))
			}
		}
	}
	for i := range b.rest {
		b.rest[i] = rowset.Intersect(b.rest[i], indexed[i])
	}
}

// locate turns the ordinals of a segment's hits into files and positions.
func (b *bound) locate(ctx context.Context, hits []topk.Hit) error {
	if err := query.Sort(ctx, hits, topk.CompareRows); err != nil {
		return err
	}
	previous := int64(-1)
	for i, hit := range hits {
		ordinal := hit.Row
		n := sort.Search(len(b.Sources), func(n int) bool { return b.Sources[n].Ordinal > ordinal }) - 1
		switch {
		case ordinal < 0 || ordinal >= b.Ordinals:
			return b.errorf("%s gave id %d, but covers only %d rows", b.Path, ordinal, b.Ordinals)
		case ordinal == previous:
			return b.errorf("%s gave id %d twice", b.Path, ordinal)
		case n < 0 || b.files[n] == inactive || ordinal-b.Sources[n].Ordinal >= b.Sources[n].Positions.Len():
			return b.errorf("%s gave id %d, whose file is not being searched", b.Path, ordinal)
		case !b.mask.Allows(uint32(ordinal)):
			return b.errorf("%s gave id %d, which is deleted or filtered out", b.Path, ordinal)
		}
		hits[i].File, hits[i].Row = b.files[n], b.Sources[n].Positions.Start+ordinal-b.Sources[n].Ordinal
		previous = ordinal
	}
	return nil
}

func (b *bound) covers(file int32, row int64) bool {
	return slices.ContainsFunc(b.covered, func(r Rows) bool { return r.File == file && r.Rows.Contains(row) })
}
