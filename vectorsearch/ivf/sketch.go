package ivf

import (
	"math"
	"math/bits"

	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
)

// Scanning long ivf-sq codes is waiting for memory. So a list also gets a sketch, an eighth of its size, and only the rows
// that the sketch cannot rule out are scanned.
//
// The sketch has the signs b of a row's residual r from its centroid c. As in RaBitQ (Gao and Long, 2024), the product w·r for
// w = q - c is guessed as k w·b with k = r·r / r·b, which errs by about |w| sqrt(k² - r·r/d). That assumes a random rotation,
// and there is none here. So each search learns how many times that its guesses do err, from the rows that it scans.

// leastSketched is the dimension from which guesses are good enough to rule out most rows.
const leastSketched = 256

type sketch struct {
	// The signs are there twice: in blocks, and row by row for a mask, which would want a few rows of every block.
	blocks, signs []byte
	rows          []sketchRow
}

// sketchRow is {addend, scale, doubt}. The guess is what the centroid alone gives, + addend - scale (q - mean)·b.
// It errs by about doubt |w|.
type sketchRow = [3]float32

func (s *sketch) bytes() int { return 2*len(s.signs) + 12*len(s.rows) }

// signTables give the product of a vector with signs, from tables of what each four bits add.
type signTables struct {
	entries     []byte
	unit, least float32
}

// newSignTables takes the vector a - b, up to its last whole eight components.
func newSignTables(a, b []float32) (t signTables) {
	w := make([]float32, len(a)&^7)
	var widest float32
	for start := 0; start < len(w); start += 4 {
		var width float32
		for i := start; i < start+4; i++ {
			w[i] = a[i] - b[i]
			width += abs(w[i])
		}
		t.least, widest = t.least-width, max(widest, 2*width)
	}
	t.entries, t.unit = make([]byte, 4*len(w)), widest/simd.MostInTable
	scale := 1 / t.unit
	for start := 0; start < len(w) && scale < math.MaxFloat32 && scale > 0; start += 4 {
		four, sums := w[start:start+4], [16]float32{0.5} // a half, to round
		for _, v := range four {
			sums[0] += (abs(v) - v) * scale
		}
		for n := 1; n < len(sums); n++ {
			sums[n] = sums[n&(n-1)] + 2*scale*four[bits.TrailingZeros(uint(n))]
		}
		for n, sum := range sums {
			t.entries[4*start+n] = byte(sum)
		}
	}
	return t
}

// noise returns the deviation that rounding gives a product.
func (t signTables) noise() float32 { return t.unit * sqrt(float32(len(t.entries))/16/12) }

func (t signTables) product(sum uint32) float32 { return t.least + t.unit*float32(sum) }

func abs(v float32) float32  { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }
func sqrt(v float32) float32 { return float32(math.Sqrt(float64(v))) }

// meanOfCentroids is what a query is taken from, which keeps its tables fine where all vectors lie to one side.
func (ix *Index) meanOfCentroids() []float32 {
	mean := make([]float32, ix.info.Dimension)
	for n := range len(ix.centroids) / len(mean) {
		for i, v := range ix.centroid(n) {
			mean[i] += v * float32(len(mean)) / float32(len(ix.centroids))
		}
	}
	return mean
}

// sketcher makes the sketch of one list, block by block.
type sketcher struct {
	*sketch
	metric                  metric.Metric
	offsets, steps, weights []float32 // a residual is offset + step x code
	thresholds              []byte
	own                     signTables // of the centroid
	base                    float32
}

func (c *scalar) newSketcher(n int, s *sketch, rows int) *sketcher {
	d, centroid := c.info.Dimension, c.centroid(n)
	origin, steps := c.grid(n)
	*s = sketch{make([]byte, rows*(d/8)), make([]byte, rows*(d/8)), make([]sketchRow, rows)}
	k := &sketcher{
		sketch: s, metric: c.info.Metric, offsets: make([]float32, d), steps: steps, weights: make([]float32, d),
		thresholds: make([]byte, d), own: newSignTables(centroid, c.mean),
	}
	for i := range d {
		k.offsets[i], k.weights[i] = origin[i]-centroid[i], centroid[i]*steps[i]
		if middle := -k.offsets[i] / steps[i]; middle > 0 {
			k.thresholds[i] = byte(min(middle, 255))
		}
	}
	k.base = dot(centroid, k.offsets)
	return k
}

func (s *sketcher) add(first int, block []byte) {
	var squares, lengths, products blockSums
	var sums [blockRows]uint32
	d := len(s.offsets)
	signs := s.blocks[first*(d/8):][:d/8*blockRows]
	simd.Signs(s.thresholds, block, signs)
	simd.BlockToRows(signs, s.signs[first*(d/8):])
	simd.SumTables(s.own.entries, signs, sums[:])
	simd.SquaredCodes(s.offsets, s.steps, block, &squares)
	simd.AbsCodes(s.offsets, s.steps, block, &lengths)
	if s.metric != metric.L2 {
		simd.DotCodes(s.weights, block, &products)
	}
	for i, square := range squares {
		k := square / max(lengths[i], math.SmallestNonzeroFloat32)
		addend, scale, doubt := -s.base-products[i], k, sqrt(max(k*k-square/float32(d), k*k/16))
		if s.metric == metric.L2 {
			addend, scale, doubt = square, 2*scale, 2*doubt
		}
		s.rows[first+i] = sketchRow{addend + scale*s.own.product(sums[i]), scale, doubt}
	}
}
