package ivf

import (
	"slices"

	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/pq"
	"duckdb-paimon-go/vectorsearch/simd"
)

// product is ivf-pq. list.codes are as on disk: the first byte of every row's code, then the second.
//
//	 8  dimension i32     12  lists i32     16  chunks i32      20  centroids per chunk i32
//	24  chunk width i32   28  metric u32    32  vectors i64     40  flags u32     44  reserved
//	64  rotation, dimension x dimension f32, if flagged; centroids; codebook
type product struct {
	*Index
	rotation []float32 // nil if there is none; centroids and codes are of rotated vectors
	codebook *pq.Codebook
	residual bool // whether codes are of a vector less its list's centroid
}

func openProduct(ix *Index, h ann.Header, s *ann.Sections) error {
	const rotated, residual, required = 1, 2, 4 | 8
	dimension, lists, chunks, centroids, width, flags := h.U32(8), h.U32(12), h.U32(16), h.U32(20), h.U32(24), h.U32(40)
	known := flags&^(rotated|residual) == required && h.Reserved(44) && (centroids == 16 || centroids == 256) &&
		chunks <= dimension && width <= dimension && chunks*width == dimension
	if err := ix.describe(s.File.Path(), shape{"ivf-pq", dimension, lists, h.U32(28), h.I64(32), known}); err != nil {
		return err
	}
	c := &product{Index: ix, residual: flags&residual != 0}
	if flags&rotated != 0 {
		c.rotation = s.Floats("rotation's elements", dimension, dimension)
	}
	ix.centroids = s.Floats("centroids", lists, dimension)
	values := s.Floats("code centroids", centroids, dimension)
	if s.Err != nil {
		return s.Err
	}
	bounds := make([]int, chunks+1)
	for i := range bounds {
		bounds[i] = i * int(width)
	}
	c.codebook = pq.NewCodebook(bounds, int(centroids), values)
	ix.info.Bytes = 4 * int64(len(values)) // the codebook has them in two orders
	ix.coding, ix.info.Refine = c, ann.RefineFor(c.codebook.BitsPerComponent())
	return nil
}

func (c *product) layout() layout { return layout{rowBytes: int64(c.codebook.CodeBytes())} }

func (*product) decode(_ string, _ int, data []byte, l *list) error {
	l.codes = data
	return nil
}

func (c *product) prepare(q *metric.Query) ([]float32, scorer) {
	point := q.Indexed()
	if c.rotation != nil {
		rotated := make([]float32, len(point))
		simd.DotRows(point, c.rotation, rotated)
		point = rotated
	}
	// An inner product splits into the centroid's and the code's. A squared distance needs a table for each list.
	var shared pq.Table
	if !c.residual || q.Metric == metric.InnerProduct {
		shared = c.codebook.Table(nil, q.Metric, point)
	}
	return point, func(n int, l *list, rows []int32, s *scratch) []float32 {
		var sums []float32
		var base float32
		if shared == nil {
			sums = c.squaredResiduals(point, n, l, rows, s)
		} else if sums = sumCodes(shared, l, rows, s); c.residual {
			base = dot(point, c.centroid(n))
		}
		scale := pq.Scale(q.Metric)
		for i, sum := range sums {
			sums[i] = scale * (base + sum)
		}
		return sums
	}
}

// squaredResiduals is a scorer for codes of residuals. A narrow filter leaves too few rows in a list to pay for its table.
func (c *product) squaredResiduals(point []float32, n int, l *list, rows []int32, s *scratch) []float32 {
	residual := resize(&s.extra, len(point))
	for i, centre := range c.centroid(n) {
		residual[i] = point[i] - centre
	}
	if rows == nil || c.codebook.WorthATable(len(rows)) {
		s.table = c.codebook.Table(s.table, metric.L2, residual)
		return sumCodes(s.table, l, rows, s)
	}
	sums := resize(&s.distances, len(rows))
	size := c.codebook.CodeBytes()
	s.codes = slices.Grow(s.codes[:0], len(rows)*size)[:len(rows)*size]
	for at := range size { // in a loop of their own, the scattered bytes wait for memory together
		for i, row := range rows {
			s.codes[i*size+at] = l.codes[at*len(l.ids)+int(row)]
		}
	}
	for i := range rows {
		sums[i] = c.codebook.Squared(residual, s.codes[i*size:])
	}
	return sums
}

func sumCodes(table pq.Table, l *list, rows []int32, s *scratch) []float32 {
	if rows != nil && len(rows) < len(l.ids)/2 {
		sums := resize(&s.distances, len(rows))
		for i, row := range rows {
			sums[i] = table.Sum(l.codes[row:], len(l.ids))
		}
		return sums
	}
	table.SumColumns(l.codes, resize(&s.distances, len(l.ids)))
	return pick(s.distances, rows)
}

// pick moves the values of these rows to the front and returns them. It returns all if rows is nil.
func pick[T any](values []T, rows []int32) []T {
	if rows == nil {
		return values
	}
	for i, row := range rows {
		values[i] = values[row]
	}
	return values[:len(rows)]
}

func dot(a, b []float32) float32 {
	var out [1]float32
	simd.DotRows(a, b, out[:])
	return out[0]
}
