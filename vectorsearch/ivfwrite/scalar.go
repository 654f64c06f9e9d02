package ivfwrite

import (
	"context"
	"math"
	"slices"
	"sync"

	"duckdb-paimon-go/vectorsearch/scratch"
	"duckdb-paimon-go/vectorsearch/simd"
)

// scalar is ivf-sq. Each list has the bounds of its own vectors, so nothing is clamped, and an outlier coarsens one list.
type scalar struct {
	*build
	// bounds are the minima and maxima of the whole, then of each list: of the vectors, and after train of the residuals.
	bounds []float32
	locks  []sync.Mutex
}

func newScalar(b *build) coding {
	c := &scalar{b, scratch.Make[float32](b.space, 2*(1+b.centroids.Count)*b.Dimension), make([]sync.Mutex, b.centroids.Count)}
	for list := -1; list < b.centroids.Count; list++ {
		minima, maxima := c.boundsOf(list)
		for i := range minima {
			minima[i], maxima[i] = math.MaxFloat32, -math.MaxFloat32
		}
	}
	return c
}

// boundsOf returns those of a list, or for -1 of the whole.
func (c *scalar) boundsOf(list int) (minima, maxima []float32) {
	both := c.bounds[2*(1+list)*c.Dimension:]
	return both[:c.Dimension], both[c.Dimension:][:c.Dimension]
}

func (c *scalar) observe(list int, vector []float32) {
	minima, maxima := c.boundsOf(list)
	c.locks[list].Lock()
	defer c.locks[list].Unlock()
	simd.Widen(minima, maxima, vector)
}

func (c *scalar) train(context.Context, *sample) error {
	least, most := c.boundsOf(-1)
	for list := range c.centroids.Count {
		minima, maxima := c.boundsOf(list)
		for i, centre := range c.centroids.At(list) {
			if minima[i] > maxima[i] {
				minima[i], maxima[i] = centre, centre // the list is empty
			}
			// Which zero came first depends on the threads, and adding 0 makes them alike.
			minima[i], maxima[i] = minima[i]-centre+0, maxima[i]-centre+0
			least[i], most[i] = min(least[i], minima[i]), max(most[i], maxima[i])
		}
	}
	return nil
}

func (c *scalar) front(vectors int64) (header, [][]float32) {
	const bits, flags = 8, 3
	least, most := c.boundsOf(-1)
	h := newHeader("QSVI").u32(c.Dimension, c.centroids.Count, int(c.Metric)).u64(uint64(vectors))
	return h.u32(bits, flags, int(math.Float32bits(slices.Min(least))), int(math.Float32bits(slices.Max(most)))), [][]float32{c.bounds, c.centroids.Values}
}

func (c *scalar) layout() layout { return layout{rowBytes: c.Dimension, dataFirst: true} }

func (c *scalar) encode(space *scratch.Space, list int, m members, first, end int, data []byte) {
	minima, maxima := c.boundsOf(list)
	origin, scales := scratch.Make[float32](space, c.Dimension), scratch.Zeros[float32](space, c.Dimension)
	for i, centre := range c.centroids.At(list) {
		origin[i] = centre + minima[i]
		if scale := 255 / (maxima[i] - minima[i]); scale <= math.MaxFloat32 {
			scales[i] = scale
		}
	}
	rowCodes := scratch.Make[byte](space, c.Dimension)
	for ; first < end; first += simd.BlockRows {
		width := min(simd.BlockRows, end-first)
		for row := range width {
			m.Prefetch(first + row + 2)
			simd.ToBytes(m.At(first+row), origin, scales, rowCodes)
			block := data[first*c.Dimension+row:]
			for i, code := range rowCodes {
				block[i*width] = code
			}
		}
	}
}
