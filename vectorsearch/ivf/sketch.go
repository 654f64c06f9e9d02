package ivf

import (
	"math"
	"math/bits"
	"sync/atomic"

	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
)

// Scanning long ivf-sq codes is waiting for memory. So a list also gets a sketch, an eighth of its size, and only blocks
// with a row that the sketch cannot rule out are scanned.
//
// The sketch has the signs b of a row's residual r from its centroid c. As in RaBitQ (Gao and Long, 2024), the product w·r for
// w = q - c is guessed as k w·b with k = r·r / r·b, which errs by about |w| sqrt(k² - r·r/d). That assumes a random rotation,
// and there is none here. So each search learns how many times that its guesses do err, from the rows that it scans.
const (
	// leastSketched is the dimension from which guesses are good enough to leave out most blocks.
	leastSketched = 512
	// No row is ruled out before so many were compared with their guesses, nor by less than so many deviations.
	leastCompared, leastMargin = 100, 3
)

type sketch struct {
	signs []byte
	rows  []sketchRow
}

// sketchRow gives the guess: what the centroid alone gives, + addend - scale (q - mean)·b. It errs by about doubt |w|.
type sketchRow struct{ addend, scale, doubt float32 }

func (s *sketch) bytes() int { return len(s.signs) + 12*len(s.rows) }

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

func (c *scalar) sketchOf(n int, l *list) sketch {
	d, centroid := c.info.Dimension, c.centroid(n)
	origin, steps := c.grid(n)
	offsets, weights, thresholds := make([]float32, d), make([]float32, d), make([]byte, d)
	for i := range d {
		offsets[i], weights[i] = origin[i]-centroid[i], centroid[i]*steps[i]
		if middle := -offsets[i] / steps[i]; middle > 0 {
			thresholds[i] = byte(min(middle, 255))
		}
	}
	padded, own, base := paddedRows(len(l.ids)), newSignTables(centroid, c.mean), dot(centroid, offsets)
	s := sketch{make([]byte, padded*(d/8)), make([]sketchRow, padded)}
	for first := 0; first < padded; first += blockRows {
		var squares, lengths, products blockSums
		var sums [blockRows]uint32
		codes, signs := l.codes[first*d:], s.signs[first*(d/8):]
		simd.Signs(thresholds, codes, signs)
		simd.SumTables(own.entries, signs, &sums)
		simd.SquaredCodes(offsets, steps, codes, &squares)
		simd.AbsCodes(offsets, steps, codes, &lengths)
		if c.info.Metric != metric.L2 {
			simd.DotCodes(weights, codes, &products)
		}
		for i, square := range squares {
			k := square / max(lengths[i], math.SmallestNonzeroFloat32)
			row := sketchRow{-base - products[i], k, sqrt(max(k*k-square/float32(d), k*k/16))}
			if c.info.Metric == metric.L2 {
				row = sketchRow{square, 2 * row.scale, 2 * row.doubt}
			}
			row.addend += row.scale * own.product(sums[i])
			s.rows[first+i] = row
		}
	}
	return s
}

// sieve rules out rows for one search.
type sieve struct {
	*scalar
	point  []float32
	tables signTables
	// margin is the deviations by which a guess must exceed the bound. It changes only between rounds.
	margin   float32
	compared atomic.Int64
	worst    atomic.Uint32 // the bits of the most deviations by which a guess was too high
}

// guess is what a sketch says of a row's distance.
type guess struct{ distance, deviation float32 }

func (c *scalar) newSieve(point []float32) *sieve {
	return &sieve{scalar: c, point: point, tables: newSignTables(point, c.mean), margin: float32(math.Inf(1))}
}

// learn sets the margin for the next round.
func (v *sieve) learn() {
	if v.compared.Load() >= leastCompared {
		v.margin = max(math.Float32frombits(v.worst.Load()), leastMargin)
	}
}

// sift returns those of some rows of list number n, or of all if rows is nil, that may be within bound. They and their
// guesses lie in s.
func (v *sieve) sift(n int, l *list, rows []int32, bound float32, s *scratch) []int32 {
	var squared [1]float32
	simd.SquaredRows(v.point, v.centroid(n), squared[:])
	base, spread := squared[0], sqrt(squared[0])+2*v.tables.noise()
	if v.info.Metric != metric.L2 {
		base = -dot(v.point, v.centroid(n))
	}
	rounding, count := 1e-5*abs(base), len(rows)
	if rows == nil {
		count = len(l.ids)
	}
	s.sifted, s.guesses = s.sifted[:0], s.guesses[:0]
	var sums [blockRows]uint32
	for i, end := 0, 0; i < count; i++ {
		row := i
		if rows != nil {
			row = int(rows[i])
		}
		if row >= end {
			first := row &^ (blockRows - 1)
			simd.SumTables(v.tables.entries, l.sketch.signs[first*(len(v.point)/8):], &sums)
			end = first + blockRows
		}
		r := l.sketch.rows[row]
		g := guess{base + r.addend - r.scale*v.tables.product(sums[row%blockRows]), r.doubt*spread + rounding}
		if l.floats != nil {
			g = guess{1 + g.distance*l.floats[row], g.deviation * l.floats[row]}
		}
		if g.distance-v.margin*g.deviation > bound {
			continue
		}
		s.sifted, s.guesses = append(s.sifted, int32(row)), append(s.guesses, g)
	}
	return s.sifted
}

// compare notes how wrong the guesses were.
func (v *sieve) compare(guesses []guess, distances []float32) {
	var worst float32
	for i, g := range guesses {
		if g.distance-distances[i] > worst*g.deviation {
			worst = (g.distance - distances[i]) / g.deviation
		}
	}
	v.compared.Add(int64(len(guesses)))
	for old := v.worst.Load(); math.Float32bits(worst) > old && !v.worst.CompareAndSwap(old, math.Float32bits(worst)); {
		old = v.worst.Load()
	}
}
