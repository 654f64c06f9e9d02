package ivf

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
)

// scalar is ivf-sq, in which a component is centroid + min + code x (max - min) / 255. Codes are in blocks, the last of
// which is narrower on disk; a list with a sketch keeps them row by row.
// Under cosine, list.floats holds one over each row's norm, or 0.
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
	padded := paddedRows(count)
	l.codes = make([]byte, padded*d)
	if c.info.Metric == metric.Cosine {
		l.floats = make([]float32, padded)
	}
	var sketcher *sketcher
	if c.mean != nil {
		sketcher = c.newSketcher(n, &l.sketch, padded)
	}
	origin, steps := c.grid(n)
	for first := 0; first < count; first += blockRows {
		block := fullBlock(data[first*d:min(first+blockRows, count)*d], d)
		if l.floats != nil {
			simd.SquaredCodes(origin, steps, block, (*blockSums)(l.floats[first:]))
		}
		if sketcher == nil {
			copy(l.codes[first*d:], block)
		} else {
			sketcher.add(first, block)
			simd.BlockToRows(block, l.codes[first*d:])
		}
	}
	for i, squared := range l.floats {
		if squared > 0 {
			l.floats[i] = float32(1 / math.Sqrt(float64(squared)))
		}
	}
	return nil
}

// fullBlock pads the last block of a list with zeros.
func fullBlock(stored []byte, dimension int) []byte {
	width := len(stored) / dimension
	if width == blockRows {
		return stored
	}
	block := make([]byte, blockRows*dimension)
	for i := range dimension {
		copy(block[i*blockRows:], stored[i*width:][:width])
	}
	return block
}

func (c *scalar) prepare(q *metric.Query) ([]float32, scorer) {
	point := q.Indexed()
	return point, func(n int, l *list, rows []int32, s *scratch) []float32 {
		origin, steps := c.grid(n)
		terms := resize(&s.extra, len(point))
		if q.Metric == metric.L2 {
			simd.Subtract(terms, origin, point)
			return c.sum(l, rows, s,
				func(codes []byte, out *blockSums) { simd.SquaredCodes(terms, steps, codes, out) },
				func(codes []byte) float32 { return simd.SquaredCodeRow(terms, steps, codes) })
		}
		for i := range terms {
			terms[i] = point[i] * steps[i]
		}
		base, sums := dot(point, origin), c.sum(l, rows, s,
			func(codes []byte, out *blockSums) { simd.DotCodes(terms, codes, out) },
			func(codes []byte) float32 { return simd.DotCodeRow(terms, codes) })
		for i, sum := range sums {
			if sums[i] = -(base + sum); l.floats != nil {
				sums[i] = 1 + sums[i]*l.floats[rowAt(rows, i)]
			}
		}
		return sums
	}
}

// sum applies a kernel to rows, in whichever way their codes lie. A sieve always names its rows.
func (c *scalar) sum(l *list, rows []int32, s *scratch, ofBlock func([]byte, *blockSums), ofRow func([]byte) float32) []float32 {
	d := c.info.Dimension
	if c.mean == nil {
		return scoreBlocks(l, rows, s, func(first int, out *blockSums) { ofBlock(l.codes[first*d:], out) })
	}
	out := resize(&s.distances, len(rows))
	for i, row := range rows {
		if i+1 < len(rows) {
			simd.Prefetch(arrow.GetData[float32](l.codes[int(rows[i+1])*d&^3:][:d&^3]))
		}
		out[i] = ofRow(l.codes[int(row)*d:])
	}
	return out
}
