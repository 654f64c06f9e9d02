package bucket

import (
	"context"
	"errors"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Request is one search.
type Request struct {
	// Query has the segments' metric.
	Query *metric.Query
	K     int
	// Column names the vectors in errors.
	Column string
	// NProbe and LSearch are as in ann.Request. Refine is how many of the segments' hits to re-rank on stored vectors
	// for each that is wanted; 0 leaves it to the segments.
	NProbe, LSearch, Refine int
	// Budget is how many bytes of the cache the segments may fill between them.
	Budget int64
}

// Search returns the K nearest live rows that it finds, with their true distances, nearest first. There are fewer only
// if fewer have a vector. It records in env.Stats the segments that answered.
func (k *Kernel) Search(ctx context.Context, env *query.Env, reader Reader, r Request) ([]topk.Hit, error) {
	if r.K = int(min(int64(r.K), k.live)); r.K == 0 {
		return nil, nil
	}
	k = k.worthwhile(r)
	s := &search{Kernel: k, Request: r, reader: reader, nearest: topk.New(r.K)}
	candidates, err := s.probe(ctx, env)
	if err == nil {
		err = s.measure(ctx, candidates, true)
	}
	if err == nil {
		err = s.measure(ctx, k.uncovered, false)
	}
	if err != nil {
		return nil, err
	}
	hits, err := s.nearest.Sorted(ctx)
	if err != nil {
		return nil, err
	}
	if len(hits) < r.K && len(k.segments) > 0 {
		// Most likely the other rows' vectors are NULL, but only the data can prove that.
		return k.exactly().Search(ctx, env, reader, r)
	}
	for _, b := range k.segments {
		env.Stats.UsedIndex(b.Name)
	}
	return hits, nil
}

// worthwhile returns a kernel without the segments that cannot serve a request, or would read more than it saves.
func (k *Kernel) worthwhile(r Request) *Kernel {
	var allowed, ordinals int64
	for _, b := range k.segments {
		allowed, ordinals = allowed+b.mask.Allowed, ordinals+b.Ordinals
	}
	narrow := allowed <= ordinals/16
	return k.without(func(b *bound) bool {
		info := b.Index.Info()
		return info.Dimension != len(r.Query.Vector) || narrow && allowed <= 2*int64(r.candidates(info))
	})
}

// trusts reports whether an index's distances and vectors are taken for the stored ones.
func (r Request) trusts(info ann.Info) bool { return info.Exact && r.Refine == 0 }

// candidates returns how many hits to ask of an index.
func (r Request) candidates(info ann.Info) int {
	k := min(r.K, ann.MaxOrdinals)
	switch {
	case r.Refine > 0:
		return k * min(r.Refine, ann.MaxOrdinals/k)
	case info.Exact:
		return k
	case info.Refine == 1:
		return k + 2 + k/16 // for those that rounding put out of place
	}
	return max(k, 4) * info.Refine
}

// search is the state of one search.
type search struct {
	*Kernel
	Request
	reader  Reader
	nearest *topk.Heap
}

// probe searches the segments. Hits with true distances go to s.nearest, and the best of the others are returned.
func (s *search) probe(ctx context.Context, env *query.Env) ([]Rows, error) {
	if len(s.segments) == 0 {
		return nil, nil
	}
	var most int
	var bytes int64
	for _, b := range s.segments {
		most, bytes = max(most, s.candidates(b.Index.Info())), bytes+b.Entry.Size
	}
	parts := make([]*ann.Part, len(s.segments))
	for i, b := range s.segments {
		parts[i] = &ann.Part{
			Index: b.Index, Open: func() fileio.File { return fileio.Lazy(env.FS, b.Entry.Path, b.Entry.Size) },
			Request: ann.Request{
				Query: s.Query, K: int(min(int64(s.candidates(b.Index.Info())), s.live)), Mask: b.mask,
				NProbe: s.NProbe, LSearch: s.LSearch, Budget: int64(float64(s.Budget) * float64(b.Entry.Size) / float64(max(bytes, 1))),
			},
		}
	}
	if err := ann.Together(ctx, env, parts); err != nil {
		if i := slices.IndexFunc(parts, func(p *ann.Part) bool { return errors.Is(p.Err, err) }); i >= 0 && !fault.Fatal(err) {
			return nil, &SegmentError{s.segments[i].Segment, err}
		}
		return nil, err
	}
	estimated := topk.New(most)
	for i, b := range s.segments {
		if err := b.locate(ctx, parts[i].Hits); err != nil {
			return nil, err
		}
		if s.trusts(b.Index.Info()) {
			s.nearest.Add(parts[i].Hits...)
		} else {
			estimated.Add(parts[i].Hits...)
		}
	}
	return RowsOf(ctx, estimated.Hits())
}

// measure offers the true distances of rows to s.nearest. If they are indexed, each must have a vector.
func (s *search) measure(ctx context.Context, rows []Rows, indexed bool) error {
	if len(rows) == 0 {
		return nil
	}
	dimension := len(s.Query.Vector)
	copied := s.K <= maxCopiedElements/dimension
	return s.reader.Read(ctx, dimension, rows, func(b *Block) error {
		for _, gap := range b.Gaps {
			if err := s.checkGap(b.File, gap, indexed); err != nil {
				return err
			}
		}
		b.pieces(s.Query, func(piece Run, buffers *buffers) {
			s.nearest.Offer(buffers.distances[:piece.Count], func(i int) topk.Hit { return b.hit(piece, i, dimension, copied) })
		})
		return nil
	})
}

func (s *search) checkGap(file int32, gap Gap, indexed bool) error {
	name := s.names[file]
	switch {
	case indexed:
		b := s.segments[slices.IndexFunc(s.segments, func(b *bound) bool { return b.covers(file, gap.Row) })]
		return b.errorf("%s holds a vector for row %d of %s, which has none like it", b.Entry.Path, gap.Row, name)
	case gap.Length == Null:
		return nil
	case gap.Length == len(s.Query.Vector):
		return fault.Invalid("column %q holds a vector with a NULL element, in row %d of %s", s.Column, gap.Row, name)
	}
	return fault.Invalid("the query vector has %d elements, but column %q holds a vector of %d elements, in row %d of %s",
		len(s.Query.Vector), s.Column, gap.Length, gap.Row, name)
}

// RowsOf returns the rows of hits, ascending by file.
func RowsOf(ctx context.Context, hits []topk.Hit) (out []Rows, _ error) {
	hits = slices.Clone(hits)
	if err := query.Sort(ctx, hits, topk.CompareRows); err != nil {
		return nil, err
	}
	for _, hit := range hits {
		if len(out) == 0 || out[len(out)-1].File != hit.File {
			out = append(out, Rows{File: hit.File})
		}
		last := &out[len(out)-1]
		last.Rows = last.Rows.Append(hit.Row, hit.Row+1)
	}
	return out, nil
}
