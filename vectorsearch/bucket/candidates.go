package bucket

import (
	"context"
	"math"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Candidates returns, in the order of files and rows, every live row that could be among the first n if another program
// ordered them by its own computation of the distance (see metric.Query.Brackets). That includes the first n NULL vectors,
// and the first n with another length or a NULL element; their distance is NaN. It uses no segment.
func (k *Kernel) Candidates(ctx context.Context, reader Reader, q *metric.Query, n int) ([]topk.Hit, error) {
	c := &shortlist{query: q, highs: topk.New(n), nulls: topk.New(n), malformed: topk.New(n)}
	if err := reader.Read(ctx, len(q.Vector), k.exactly().uncovered, c.visit); err != nil {
		return nil, err
	}
	c.prune()
	hits := slices.Concat(c.nulls.Hits(), c.malformed.Hits())
	for _, kept := range c.kept {
		hits = append(hits, kept.Hit)
	}
	return hits, query.Sort(ctx, hits, topk.CompareRows)
}

// shortlist keeps the rows whose least possible distance is within the n-th smallest of the greatest possible.
type shortlist struct {
	query            *metric.Query
	highs            *topk.Heap
	nulls, malformed *topk.Heap

	mu     sync.Mutex
	kept   []bracketed
	pruned int // len(kept) after the last pruning
}

type bracketed struct {
	topk.Hit
	low float32
}

func (c *shortlist) visit(b *Block) error {
	for _, gap := range b.Gaps {
		hit := topk.Hit{Distance: float32(math.NaN()), File: b.File, Row: gap.Row}
		if gap.Length == Null {
			c.nulls.Add(hit)
		} else {
			c.malformed.Add(hit)
		}
	}
	dimension := len(c.query.Vector)
	var found []bracketed
	var narrowed []float32
	b.pieces(c.query, func(piece Run, buffers *buffers) {
		low, high := buffers.low[:piece.Count], buffers.high[:piece.Count]
		if b.Doubles != nil {
			narrowed = narrowed[:0]
			for _, v := range b.Doubles[piece.Offset:][:piece.Count*dimension] {
				narrowed = append(narrowed, float32(v))
			}
			c.query.Brackets(narrowed, low, high)
		} else {
			c.query.Brackets(b.Floats[piece.Offset:], low, high)
		}
		c.highs.Offer(high, func(int) topk.Hit { return topk.Hit{} })
		bound := c.highs.Bound()
		for i := range low {
			if low[i] > bound {
				continue
			}
			hit := b.hit(piece, i, dimension, false)
			hit.Distance = buffers.distances[i]
			found = append(found, bracketed{hit, low[i]})
		}
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kept = append(c.kept, found...); len(c.kept) > 2*c.pruned+pieceRows {
		c.prune()
	}
	return nil
}

func (c *shortlist) prune() {
	bound := c.highs.Bound()
	c.kept = slices.DeleteFunc(c.kept, func(b bracketed) bool { return b.low > bound })
	c.pruned = len(c.kept)
}
