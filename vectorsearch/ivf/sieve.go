package ivf

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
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
	rounding, margin := 1e-5*abs(base), v.margin
	// Most rows go by this test alone, which under cosine must wait for their norms.
	test := [4]float32{v.tables.least, v.tables.unit, margin * spread, bound - base + margin*rounding}
	if l.floats != nil {
		test[3] = float32(math.Inf(1))
	}
	sums, sketched := v.sum(&l.sketch, rows, s)
	passed, count := resize(&s.passed, len(sums)/8), cmp.Or(len(rows), len(l.ids))
	simd.Sieve(sums, sketched, &test, passed)
	s.sifted, s.guesses = s.sifted[:0], s.guesses[:0]
	for first := 0; first < count; first += blockRows {
		for set := binary.LittleEndian.Uint32(passed[first/8:]); set != 0; set &= set - 1 {
			i := first + bits.TrailingZeros32(set)
			if i >= count {
				break
			}
			row, addend, scale, doubt := rowAt(rows, i), sketched[i][0], sketched[i][1], sketched[i][2]
			g := guess{base + (addend - scale*v.tables.product(sums[i])), doubt*spread + rounding}
			if l.floats != nil {
				if g = (guess{1 + g.distance*l.floats[row], g.deviation * l.floats[row]}); g.distance-margin*g.deviation > bound {
					continue
				}
			}
			s.sifted, s.guesses = append(s.sifted, int32(row)), append(s.guesses, g)
		}
	}
	return s.sifted
}

// sum returns the sums of the tables for some rows of a sketch, or for all if rows is nil, and the rest of their sketches.
// Both are padded to whole blocks with any values.
func (v *sieve) sum(k *sketch, rows []int32, s *scratch) ([]uint32, []sketchRow) {
	const gatheredShare = 4 // to gather a row takes about as long as to pass so many
	tables, sums := v.tables.entries, resize(&s.sums, len(k.rows))
	gathered := rows != nil && gatheredShare*len(rows) < len(k.rows)
	if gathered {
		block := resize(&s.codes, len(tables))
		for first := 0; first < len(rows); first += blockRows {
			for n := copy(s.chosen[:], rows[first:]); n < blockRows; n++ {
				s.chosen[n] = rows[first]
			}
			simd.RowsToBlock(k.signs, &s.chosen, block)
			simd.SumTables(tables, block, sums[first:][:blockRows])
		}
	} else if simd.SumTables(tables, k.blocks, sums); rows == nil {
		return sums, k.rows
	} else {
		pick(sums, rows)
	}
	picked := resize(&s.sketched, paddedRows(len(rows)))
	for i, row := range rows {
		picked[i] = k.rows[row]
	}
	return sums[:len(picked)], picked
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
