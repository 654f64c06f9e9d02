package metric

import (
	"math"

	"duckdb-paimon-go/vectorsearch/simd"
)

// Brackets bounds the distance that another program would compute for each row, summing in any order in float32 or
// float64, from a query and rows that were perhaps rounded to float32 only for us. Under L2 it bounds the root.
// Where that program's answer could be anything, such as NaN, the bounds are infinite.
func (q *Query) Brackets(rows, low, high []float32) {
	const unit = 0x1p-24
	const underflow = 1e-18 // more than any norm whose square is lost
	// A sum of n terms errs by at most about n units, in either program.
	relative := float64(2*len(q.Vector)+16) * unit

	if q.Metric == L2 {
		simd.SquaredRows(q.Vector, rows, low)
	} else {
		simd.DotNormRows(q.Vector, rows, low, high)
	}
	for i, sum := range low {
		var distance, slack float64
		var known bool
		switch q.Metric {
		case L2:
			distance = math.Sqrt(float64(sum))
			slack, known = relative*distance+4*unit*q.norm+underflow, distance <= maxNorm
		case InnerProduct:
			norm := math.Sqrt(float64(high[i]))
			distance = -float64(sum)
			slack, known = relative*(norm+underflow)*(q.norm+underflow)+underflow*underflow, max(norm, q.norm) <= maxNorm
		case Cosine:
			norm := math.Sqrt(float64(high[i]))
			distance = 1 - float64(sum)/(norm*q.norm)
			slack, known = 2*relative, tame(norm) && tame(q.norm)
		}
		if !known {
			distance, slack = 0, math.Inf(1)
		}
		low[i], high[i] = float32(distance-slack), float32(distance+slack)
	}
}
