package pq

import (
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/vectorsearch/metric"
)

// Small integers keep every sum exact.
func TestSumsAreDistancesToTheDecodedVector(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.SampledFrom([]metric.Metric{metric.L2, metric.InnerProduct}).Draw(t, "metric")
		bits := rapid.SampledFrom([]int{4, 8}).Draw(t, "bits")
		bounds, code := []int{0}, make([]byte, 11)
		var values, decoded, query []float32
		for chunk, width := range rapid.SliceOfN(rapid.IntRange(1, 3), 1, len(code)).Draw(t, "widths") {
			chosen := rapid.IntRange(0, 1<<bits-1).Draw(t, "centroid")
			code[chunk*bits/8] |= byte(chosen << (chunk * bits % 8))
			start := len(values)
			for i := range width << bits {
				values = append(values, float32((start+i)%37))
			}
			bounds, decoded = append(bounds, bounds[chunk]+width), append(decoded, values[start+chosen*width:][:width]...)
		}
		for i := range decoded {
			query = append(query, float32(i%5-2))
		}
		var want, column [1]float32
		m.From(query).Distances(decoded, want[:], nil)
		codebook := NewCodebook(bounds, 1<<bits, values)
		if got := codebook.Squared(query, code); m == metric.L2 && got != want[0] {
			t.Fatalf("without a table the sum is %v for a distance of %v", got, want)
		}
		table := codebook.Table(nil, m, query)
		if table.SumColumns(code, column[:]); Scale(m)*table.Sum(code, 1) != want[0] || Scale(m)*column[0] != want[0] {
			t.Fatalf("the sums are %v and %v for a distance of %v", table.Sum(code, 1), column, want)
		}
	})
}

func BenchmarkSumColumns(b *testing.B) {
	table, codes, sums := make(Table, 32), make([]byte, 32*600), make([]float32, 600)
	for i := range codes {
		codes[i] = byte(i * 151)
	}
	b.SetBytes(int64(len(codes)))
	for b.Loop() {
		table.SumColumns(codes, sums)
	}
}
