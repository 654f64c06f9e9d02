package ivfwrite

import (
	"context"
	"sync"

	"duckdb-paimon-go/vectorsearch/kmeans"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/scratch"
	"duckdb-paimon-go/vectorsearch/simd"
)

// codes is how many centroids a chunk has.
const codes = 256

// product is ivf-pq. As in Paimon, its codes are of residuals only under l2.
type product struct {
	*build
	untrained
	width     int // of a chunk
	codebooks []*kmeans.Centroids
	zero      []float32
}

// ChunksFor returns the fewest equal chunks whose codes take at least a share of a vector's bytes.
func ChunksFor(dimension int, share float64) int {
	chunks := int(min(max(4*share*float64(dimension)+0.5, 1), float64(dimension)))
	for dimension%chunks != 0 {
		chunks++
	}
	return chunks
}

func newProduct(b *build) coding {
	chunks := b.Chunks
	if chunks == 0 {
		chunks = ChunksFor(b.Dimension, 1.0/16)
	}
	return &product{build: b, width: b.Dimension / chunks, codebooks: make([]*kmeans.Centroids, chunks), zero: make([]float32, b.Dimension)}
}

// base returns what is taken from a list's vectors before they are coded.
func (c *product) base(list int) []float32 {
	if c.Metric == metric.L2 {
		return c.centroids.At(list)
	}
	return c.zero
}

func subtract(to, vector, base []float32) {
	for i, v := range vector[:len(to)] {
		to[i] = v - base[i]
	}
}

func (c *product) train(ctx context.Context, s *sample) error {
	count := min(s.points.Count, usualSample)
	// Each chunk in training has a copy of its part of the sample, and three numbers for each point.
	some := *c.env
	some.Threads = int(max(min(c.room.Memory/4/int64(4*count*(c.width+3)), int64(some.Threads)), 1))
	var mu sync.Mutex
	return some.Parallel(ctx, len(c.codebooks), func(ctx context.Context, chunk int) error {
		space := scratch.New(c.env.Mem)
		defer space.Free()
		points := &kmeans.Points{Values: scratch.Make[float32](space, count*c.width), Dimension: c.width, Stride: c.width, Count: count}
		for i, id := range s.ids[:count] {
			simd.Prefetch(s.points.At(min(i+16, count-1))[chunk*c.width:][:1])
			subtract(points.At(i), s.points.At(i)[chunk*c.width:], c.base(int(c.labels[id]) - 1)[chunk*c.width:])
		}
		trained, err := kmeans.Train(ctx, c.env, space, points, kmeans.Options{
			Centroids: codes, Rounds: []float64{0.25, 0.25, 0.25, 0.25, 0.5, 0.5, 0.5, 0.5, 1, 1, 1, 1, 1, 1},
		})
		if err != nil {
			return err
		}
		c.progress.add(training, 1/float64(len(c.codebooks)))
		mu.Lock()
		defer mu.Unlock()
		c.codebooks[chunk] = trained.Clone(c.space)
		return nil
	})
}

func (c *product) front(vectors int64) (header, [][]float32) {
	const residual, required = 2, 4 | 8
	flags, sections := required, [][]float32{c.centroids.Values}
	if c.Metric == metric.L2 {
		flags |= residual
	}
	for _, codebook := range c.codebooks {
		sections = append(sections, codebook.Values)
	}
	return newHeader("QPVI").u32(c.Dimension, c.centroids.Count, len(c.codebooks), codes, c.width, int(c.Metric)).u64(uint64(vectors)).u32(flags), sections
}

func (c *product) layout() layout { return layout{rowBytes: len(c.codebooks)} }

func (c *product) encode(space *scratch.Space, list int, m members, first, end int, data []byte) {
	// Rows a power of two apart would evict one another from the cache.
	points := kmeans.Points{Dimension: c.width, Stride: c.Dimension + 16, Count: end - first}
	residuals := scratch.Make[float32](space, points.Count*points.Stride)
	for i := range points.Count {
		subtract(residuals[i*points.Stride:][:c.Dimension], m.At(first+i), c.base(list))
	}
	labels, scores := make([]int32, points.Count), c.codebooks[0].Scratch(space)
	for chunk, codebook := range c.codebooks {
		points.Values = residuals[chunk*c.width:]
		codebook.Assign(&points, labels, scores)
		for i, label := range labels {
			data[chunk*m.Count+first+i] = byte(label)
		}
	}
}
