package ivfwrite

import (
	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/vectorsearch/scratch"
)

// flat is ivf-flat.
type flat struct {
	*build
	untrained
}

func newFlat(b *build) coding { return flat{build: b} }

func (c flat) front(vectors int64) (header, [][]float32) {
	const flags = 1
	return newHeader("LFVI").u32(c.Dimension, c.centroids.Count, int(c.Metric)).u64(uint64(vectors)).u32(flags), [][]float32{c.centroids.Values}
}

func (c flat) layout() layout { return layout{rowBytes: 4 * c.Dimension} }

func (c flat) encode(_ *scratch.Space, _ int, m members, first, end int, data []byte) {
	for i := first; i < end; i++ {
		m.Prefetch(i + 2)
		copy(data[i*4*c.Dimension:], arrow.GetBytes(m.At(i)))
	}
}
