// Package metric computes Paimon's three distances. Smaller is nearer.
package metric

import (
	"math"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/vectorsearch/simd"
)

// Metric is a way to measure distance. Its value is its code in index files.
type Metric uint32

// The metrics.
const (
	L2           Metric = iota // the sum of squared differences, with no root
	InnerProduct               // the negated inner product
	Cosine                     // one less the cosine; a zero vector is at distance 1 from everything
)

var names = [...]string{L2: "l2", InnerProduct: "inner_product", Cosine: "cosine"}

// Parse reads a name as Paimon does: in any case and with - for _, but not trimmed. It also takes dot for inner_product.
func Parse(name string) (Metric, error) {
	normal := strings.ReplaceAll(strings.ToLower(name), "-", "_")
	if normal == "dot" {
		return InnerProduct, nil
	}
	for m, known := range names {
		if normal == known {
			return Metric(m), nil
		}
	}
	return 0, fault.Invalid("unknown metric '%s': use 'l2', 'cosine' or 'inner_product' (also called 'dot')", name)
}

// Valid reports whether m is one of the metrics.
func (m Metric) Valid() bool { return m <= Cosine }

func (m Metric) String() string { return names[m] }

// Score returns Paimon's score for a distance. Larger is nearer.
func (m Metric) Score(distance float32) float32 {
	switch m {
	case L2:
		return 1 / (1 + distance)
	case Cosine:
		return 1 - distance
	default:
		return 0 - distance
	}
}

// Query is a finite, non-empty vector from which distances are measured. Goroutines may share it.
type Query struct {
	Metric Metric
	Vector []float32
	norm   float64
}

// From returns the query for a vector, which it keeps.
func (m Metric) From(vector []float32) *Query {
	var sum float64
	for _, v := range vector {
		sum += float64(v) * float64(v)
	}
	return &Query{Metric: m, Vector: vector, norm: math.Sqrt(sum)}
}

// Indexed returns the vector as an index would hold it: under cosine it has length 1, or is zero.
func (q *Query) Indexed() []float32 {
	if q.Metric != Cosine || q.norm == 0 {
		return q.Vector
	}
	unit := make([]float32, len(q.Vector))
	for i, v := range q.Vector {
		unit[i] = float32(float64(v) / q.norm)
	}
	return unit
}

// Norms in this range can be squared and multiplied in float32 without overflow or loss of precision.
const (
	minNorm = 1e-15
	maxNorm = 1e18
)

func tame(norm float64) bool { return norm >= minNorm && norm <= maxNorm }

// Distances sets out[i] to the distance to the i-th of rows, and overwrites as much of scratch.
// A row's distance has the same bits wherever it stands.
func (q *Query) Distances(rows, out, scratch []float32) {
	switch q.Metric {
	case L2:
		simd.SquaredRows(q.Vector, rows, out)
	case InnerProduct:
		simd.DotRows(q.Vector, rows, out)
		for i, dot := range out {
			out[i] = 0 - dot // never -0
		}
	case Cosine:
		simd.DotNormRows(q.Vector, rows, out, scratch)
		for i, dot := range out {
			if norm := math.Sqrt(float64(scratch[i])); tame(norm) && tame(q.norm) {
				out[i] = cosine(float64(dot), norm*q.norm)
			} else {
				out[i] = wideDistance(q, rows[i*len(q.Vector):])
			}
		}
	}
}

// WideDistances is Distances for rows that float32 cannot hold. It rounds only the result.
func (q *Query) WideDistances(rows []float64, out []float32) {
	for i := range out {
		out[i] = wideDistance(q, rows[i*len(q.Vector):])
	}
}

func wideDistance[T float32 | float64](q *Query, row []T) float32 {
	var squared, dot, norm float64
	for c, element := range row[:len(q.Vector)] {
		u, v := float64(q.Vector[c]), float64(element)
		squared += float64((u - v) * (u - v))
		dot += float64(u * v)
		norm += float64(v * v)
	}
	switch q.Metric {
	case L2:
		return float32(squared)
	case InnerProduct:
		return 0 - float32(dot)
	default:
		return cosine(dot, math.Sqrt(norm)*q.norm)
	}
}

func cosine(dot, norms float64) float32 {
	if norms == 0 {
		return 1
	}
	return float32(1 - max(-1, min(1, dot/norms)))
}
