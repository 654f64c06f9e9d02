package ivf

import (
	"cmp"
	"math"
	"sync/atomic"

	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
)

// No row is ruled out before so many were compared with their guesses, nor by less than so many deviations.
const leastCompared, leastMargin = 100, 3

// sieve rules out rows by their sketch, for one search.
type sieve struct {
	*scalar
	point   []float32
	squares []float32 // of its distances from the centroids
	tables  signTables
	// margin is the deviations by which a guess must exceed the bound. It changes only between rounds.
	margin   float32
	compared atomic.Int64
	worst    atomic.Uint32 // the bits of the most deviations by which a guess was too high
}

// guess is what a sketch says of a row's distance.
type guess struct{ distance, deviation float32 }

func (c *scalar) newSieve(point, squares []float32) *sieve {
	return &sieve{scalar: c, point: point, squares: squares, tables: newSignTables(point, c.mean), margin: float32(math.Inf(1))}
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
	base, spread := v.squares[n], max(sqrt(v.squares[n]), lengthByPeak(v.point, v.centroid(n)))+2*v.tables.noise()
	if v.info.Metric != metric.L2 {
		base = -dot(v.point, v.centroid(n))
	}
	rounding, count := 1e-5*abs(base), cmp.Or(len(rows), len(l.ids))
	s.sifted, s.guesses = s.sifted[:0], s.guesses[:0]
	least, unit, margin := v.tables.least, v.tables.unit, v.margin
	// Most rows go by this test alone, which under cosine must wait for their norms.
	limit, doubts := bound-base+margin*rounding, margin*spread
	if l.floats != nil {
		limit = float32(math.Inf(1))
	}
	var sums [blockRows]uint32
	var block *[blockRows]sketchRow
	for i, end := 0, 0; i < count; i++ {
		row := rowAt(rows, i)
		if row >= end {
			first := row &^ (blockRows - 1)
			simd.SumTables(v.tables.entries, l.sketch.signs[first*(len(v.point)/8):], &sums)
			block, end = (*[blockRows]sketchRow)(l.sketch.rows[first:]), first+blockRows
		}
		r := &block[row&(blockRows-1)]
		rest := r.addend - r.scale*(least+unit*float32(int32(sums[row&(blockRows-1)])))
		if rest-r.doubt*doubts > limit {
			continue
		}
		g := guess{base + rest, r.doubt*spread + rounding}
		if l.floats != nil {
			if g = (guess{1 + g.distance*l.floats[row], g.deviation * l.floats[row]}); g.distance-margin*g.deviation > bound {
				continue
			}
		}
		s.sifted, s.guesses = append(s.sifted, int32(row)), append(s.guesses, g)
	}
	return s.sifted
}

// lengthByPeak returns the least length to take a - b for. Signs miss nearly all of what a row gains by sharing one large
// component with it, and such rows are too rare to learn from. It exceeds the true length only for a component of more than
// mostPeak times the typical size.
func lengthByPeak(a, b []float32) float32 {
	const mostPeak = 6
	return simd.Peak(a, b) * sqrt(float32(len(a))) / mostPeak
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
