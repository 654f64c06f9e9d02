package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var random = rand.New(rand.NewPCG(1, 2))

func floats(n int) []float32 {
	out := make([]float32, n)
	for i := range out {
		out[i] = float32(random.NormFloat64())
	}
	return out
}

func codes(n int) []byte {
	out := make([]byte, n)
	for i := range out {
		out[i] = byte(random.Uint32())
	}
	return out
}

// check compares each of got with the sum of its terms, within the rounding of their magnitudes.
func check(t *testing.T, got []float32, terms int, term func(i, c int) float64) {
	t.Helper()
	for i, value := range got {
		var sum, magnitude float64
		for c := range terms {
			sum, magnitude = sum+term(i, c), magnitude+math.Abs(term(i, c))
		}
		if !(math.Abs(float64(value)-sum) <= 1e-5*(magnitude+1)) {
			t.Fatalf("%d terms: result %d is %v, want %v", terms, i, value, sum)
		}
	}
}

func square(v float32) float64 { return float64(v) * float64(v) }

func TestRowKernelsGiveTheSameBitsEverywhere(t *testing.T) {
	for d := 1; d <= 70; d++ {
		n := d % 11
		// What follows the last row must not leak into it.
		query, rows := floats(d), append(floats(n*d), float32(math.NaN()))
		results := func(k kernels, first, n int) [4][]float32 {
			out := [4][]float32{make([]float32, n), make([]float32, n), make([]float32, n), make([]float32, n)}
			k.squaredRows(query, rows[first*d:], out[0])
			k.dotRows(query, rows[first*d:], out[1])
			k.dotNormRows(query, rows[first*d:], out[2], out[3])
			return out
		}
		want := results(portable, 0, n)
		check(t, want[0], d, func(i, c int) float64 { return square(query[c] - rows[i*d+c]) })
		check(t, want[1], d, func(i, c int) float64 { return float64(query[c] * rows[i*d+c]) })
		check(t, want[2], d, func(i, c int) float64 { return float64(query[c] * rows[i*d+c]) })
		check(t, want[3], d, func(i, c int) float64 { return square(rows[i*d+c]) })
		for first := range n {
			for kernel, got := range results(active, first, n-first) {
				if !slices.Equal(got, want[kernel][first:]) {
					t.Fatalf("kernel %d, dimension %d, from row %d: got %v, want %v", kernel, d, first, got, want[kernel][first:])
				}
			}
		}
	}
}

func TestEstimatingKernels(t *testing.T) {
	for _, k := range []kernels{portable, active} {
		for d := 1; d <= 19; d++ {
			n := []int{16, 256}[d%2]
			query, steps, columns, block, out := floats(d), floats(d), floats(d*n), codes(d*BlockRows), floats(n)
			k.squaredColumns(query, columns, out)
			check(t, out, d, func(i, c int) float64 { return square(query[c] - columns[c*n+i]) })
			k.dotColumns(query, columns, out)
			check(t, out, d, func(i, c int) float64 { return float64(query[c] * columns[c*n+i]) })
			sums := (*[BlockRows]float32)(floats(BlockRows))
			k.dotCodes(query, block, sums)
			check(t, sums[:], d, func(i, c int) float64 { return float64(query[c]) * float64(block[c*BlockRows+i]) })
			k.squaredCodes(query, steps, block, sums)
			check(t, sums[:], d, func(i, c int) float64 { return square(query[c] + steps[c]*float32(block[c*BlockRows+i])) })
		}
	}
}

func TestFinite(t *testing.T) {
	values := slices.Repeat([]float32{math.MaxFloat32}, 20_003)
	if !Finite(values) || !Finite(nil) {
		t.Error("finite values were refused")
	}
	for _, at := range []int{0, 63, 16_384, len(values) - 1} {
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			if values[at] = float32(bad); Finite(values) {
				t.Errorf("%v at %d was missed", bad, at)
			}
		}
		values[at] = 0
	}
}

func BenchmarkKernels(b *testing.B) {
	const d, n = 128, 1 << 16 // larger than most processors' caches
	query, rows, block, out, norms := floats(d), floats(d*n), codes(d*BlockRows), floats(n), floats(n)
	for name, k := range map[string]kernels{"portable": portable, "active": active} {
		run := func(kernel string, bytes int64, call func()) {
			b.Run(kernel+"/"+name, func(b *testing.B) {
				b.SetBytes(bytes)
				for b.Loop() {
					call()
				}
			})
		}
		run("squaredRows", 4*d*n, func() { k.squaredRows(query, rows, out) })
		run("dotNormRows", 4*d*n, func() { k.dotNormRows(query, rows, out, norms) })
		run("squaredColumns", 4*4*256, func() { k.squaredColumns(query[:4], rows, out[:256]) })
		run("squaredCodes", d*BlockRows, func() { k.squaredCodes(query, query, block, (*[BlockRows]float32)(out)) })
	}
}
