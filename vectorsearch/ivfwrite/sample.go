package ivfwrite

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/kmeans"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/scratch"
	"duckdb-paimon-go/vectorsearch/simd"
)

const (
	// A sample has as many vectors as Paimon's, or as few as leastSample if memory is short.
	usualSample, leastSample = 1 << 16, 256
	// longest bounds a vector's length, so that sums of squared distances stay within float32.
	longest = 1e14
)

// sample is the vectors whose ids rank first, which do not depend on the order of reading.
type sample struct {
	*build
	space *scratch.Space
	// isWhole says that values has every vector, in the slot of its id.
	isWhole bool
	values  []float32

	mu     sync.Mutex
	seen   int64
	size   int
	chosen picks

	// points and ids are the result, by rank.
	points *kmeans.Points
	ids    []uint32
}

// rank shuffles the ids. No two get the same.
func rank(id uint32) uint32 {
	id = (id + 1) * 0x9E3779B1
	id = (id ^ id>>15) * 0x85EBCA6B
	id = (id ^ id>>13) * 0xC2B2AE35
	return id ^ id>>16
}

type pick struct{ rank, id, slot uint32 }

// picks is a heap with the last in rank on top.
type picks []pick

func (p picks) Len() int           { return len(p) }
func (p picks) Less(i, j int) bool { return p[i].rank > p[j].rank }
func (p picks) Swap(i, j int)      { p[i], p[j] = p[j], p[i] }
func (p *picks) Push(x any)        { *p = append(*p, x.(pick)) }

func (p *picks) Pop() any {
	last := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return last
}

func (b *build) newSample() *sample {
	ids, fitting := b.source.IDs, max(b.room.Memory/2/b.rowBytes(), leastSample)
	wanted := max(usualSample, leastPerList*int64(b.listsFor(ids)))
	return &sample{build: b, space: scratch.New(b.env.Mem), isWhole: ids <= fitting, size: int(min(wanted, fitting, ids))}
}

func (s *sample) fill(ctx context.Context) error {
	slots := s.size
	if s.isWhole {
		slots = int(s.source.IDs)
	}
	s.values, s.chosen = scratch.Make[float32](s.space, slots*s.Dimension), make(picks, 0, s.size)
	if err := s.source.Read(ctx, s.add); err != nil {
		return err
	}
	if err := query.Sort(ctx, s.chosen, func(a, b pick) int { return cmp.Compare(a.rank, b.rank) }); err != nil {
		return err
	}
	s.points = &kmeans.Points{Values: s.values, Dimension: s.Dimension, Stride: s.Dimension, Count: len(s.chosen)}
	s.points.Rows, s.ids = scratch.Make[uint32](s.space, len(s.chosen)), scratch.Make[uint32](s.space, len(s.chosen))
	for i, p := range s.chosen {
		s.points.Rows[i], s.ids[i] = p.slot, p.id
	}
	s.chosen = nil
	return nil
}

func (s *sample) slot(n uint32) []float32 { return s.values[int(n)*s.Dimension:][:s.Dimension] }

func (s *sample) add(ids []uint32, vectors []float32) error {
	if err := s.checkShape(ids, vectors); err != nil {
		return err
	}
	for i, id := range ids {
		vector := vectors[i*s.Dimension:][:s.Dimension]
		if problem := s.problemOf(vector); problem != "" {
			return fault.Mark(fault.ErrInvalid, &BadVector{id, problem})
		}
		if s.isWhole {
			s.prepare(s.slot(id), vector)
			s.labels[id] = 1 // for now, only that it has a vector
		}
	}
	s.progress.add(sampling, float64(len(ids))/float64(s.source.IDs))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen += int64(len(ids))
	for i, id := range ids {
		if slot, ok := s.choose(id); ok && !s.isWhole {
			s.prepare(s.slot(slot), vectors[i*s.Dimension:][:s.Dimension])
		}
	}
	return nil
}

// choose puts an id in the sample if it ranks high enough, and returns the slot for its vector.
func (s *sample) choose(id uint32) (slot uint32, ok bool) {
	p, at := pick{rank(id), id, uint32(len(s.chosen))}, len(s.chosen)
	switch {
	case at < s.size:
		s.chosen = s.chosen[:at+1]
	case p.rank < s.chosen[0].rank:
		p.slot, at = s.chosen[0].slot, 0
	default:
		return 0, false
	}
	if s.isWhole {
		p.slot = id
	}
	s.chosen[at] = p
	heap.Fix(&s.chosen, at)
	return p.slot, true
}

func (b *build) checkShape(ids []uint32, vectors []float32) error {
	if len(vectors) != len(ids)*b.Dimension || len(ids) > 0 && int64(slices.Max(ids)) >= b.source.IDs {
		return fault.Mark(fault.ErrInternal, fmt.Errorf("a source gave %d values for %d vectors, or an id from %d on", len(vectors), len(ids), b.source.IDs))
	}
	return nil
}

func squaredLength(vector []float32) float32 {
	var out [1]float32
	simd.DotRows(vector, vector, out[:])
	return out[0]
}

// problemOf says why a vector cannot be indexed, or nothing.
func (b *build) problemOf(vector []float32) string {
	if squaredLength(vector) <= longest*longest {
		return ""
	}
	for i, v := range vector {
		if v-v != 0 {
			return fmt.Sprintf("has %v as element %d", v, i+1)
		}
	}
	if b.Metric == metric.Cosine {
		return ""
	}
	return fmt.Sprintf("is longer than %g, and distances to it could overflow", longest)
}

// prepare copies a vector as the index holds it.
func (b *build) prepare(to, vector []float32) {
	if b.Metric != metric.Cosine {
		copy(to, vector)
	} else if squared := squaredLength(vector); squared > 1/(longest*longest) && squared < longest*longest {
		scale := float32(1 / math.Sqrt(float64(squared)))
		for i, v := range vector[:len(to)] {
			to[i] = v * scale
		}
	} else {
		copy(to, metric.Cosine.From(vector).Indexed())
	}
}
