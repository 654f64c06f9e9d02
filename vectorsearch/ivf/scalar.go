package ivf

import (
	"math"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
)

// scalar is ivf-sq, in which a component is centroid + min + code x (max - min) / 255. Codes are in blocks, the last of
// which is narrower on disk. Under cosine, list.floats holds one over each row's norm, or 0.
//
//	 8  dimension i32     12  lists i32     16  metric u32     20  vectors i64
//	28  bits u32, 8       32  flags u32, 3  36  min, max f32   44  reserved
//	64  minima and maxima, dimension f32 each, of the whole and then of each list; centroids
type scalar struct {
	*Index
	bounds []float32 // for each list, what code 0 stands for and then what each step adds
	mean   []float32 // nil unless lists get sketches
}

func openScalar(ix *Index, h ann.Header, s *ann.Sections) error {
	dimension, lists := h.U32(8), h.U32(12)
	known := h.U32(28) == 8 && h.U32(32) == 3 && h.Reserved(44)
	if err := ix.describe(s.File.Path(), shape{"ivf-sq", dimension, lists, h.U32(16), h.I64(20), known}); err != nil {
		return err
	}
	bounds := s.Floats("bounds", 1+lists, 2, dimension)
	ix.centroids = s.Floats("centroids", lists, dimension)
	if s.Err != nil {
		return s.Err
	}
	c := &scalar{Index: ix, bounds: bounds[2*dimension:]}
	for n := range int(lists) {
		minima, maxima := c.grid(n)
		for i, centre := range ix.centroid(n) {
			if maxima[i] < minima[i] {
				return fault.Corrupt(s.File.Path(), "list %d has a minimum above its maximum", n)
			}
			minima[i], maxima[i] = centre+minima[i], (maxima[i]-minima[i])/255
		}
	}
	if dimension >= leastSketched {
		c.mean, ix.info.Bytes = ix.meanOfCentroids(), 4*dimension
	}
	ix.coding, ix.info.Refine = c, ann.RefineFor(8)
	return nil
}

func (c *scalar) grid(n int) (origin, steps []float32) {
	d := c.info.Dimension
	return c.bounds[2*n*d:][:d], c.bounds[(2*n+1)*d:][:d]
}

func (c *scalar) layout() layout { return layout{rowBytes: int64(c.info.Dimension), dataFirst: true} }

func (c *scalar) decode(_ string, n int, data []byte, l *list) error {
	d, count := c.info.Dimension, len(l.ids)
	l.codes = make([]byte, paddedRows(count)*d)
	narrow := count % blockRows
	full := copy(l.codes, data[:(count-narrow)*d])
	for i := 0; narrow > 0 && i < d; i++ {
		copy(l.codes[full+i*blockRows:], data[full+i*narrow:][:narrow])
	}
	if c.mean != nil {
		l.sketch = c.sketchOf(n, l)
	}
	if c.info.Metric != metric.Cosine {
		return nil
	}
	origin, steps := c.grid(n)
	l.floats = make([]float32, paddedRows(count))
	for first := 0; first < count; first += blockRows {
		simd.SquaredCodes(origin, steps, l.codes[first*d:], (*blockSums)(l.floats[first:]))
	}
	for i, squared := range l.floats {
		if squared > 0 {
			l.floats[i] = float32(1 / math.Sqrt(float64(squared)))
		}
	}
	return nil
}

func (c *scalar) prepare(q *metric.Query) ([]float32, scorer) {
	point := q.Indexed()
	d := len(point)
	return point, func(n int, l *list, rows []int32, s *scratch) []float32 {
		origin, steps := c.grid(n)
		terms := resize(&s.extra, d)
		if q.Metric == metric.L2 {
			for i := range terms {
				terms[i] = origin[i] - point[i]
			}
			return scoreBlocks(l, rows, s, func(first int, out *blockSums) {
				simd.SquaredCodes(terms, steps, l.codes[first*d:], out)
			})
		}
		for i := range terms {
			terms[i] = point[i] * steps[i]
		}
		base := dot(point, origin)
		return scoreBlocks(l, rows, s, func(first int, out *blockSums) {
			simd.DotCodes(terms, l.codes[first*d:], out)
			for i, sum := range out {
				if q.Metric == metric.Cosine {
					out[i] = 1 - (base+sum)*l.floats[first+i]
				} else {
					out[i] = -(base + sum)
				}
			}
		})
	}
}
