package simd

import (
	"math"
	"math/bits"
	"slices"
	"testing"
)

func TestScoreTile(t *testing.T) {
	for _, k := range []kernels{portable, active} {
		for d := 1; d <= 20; d++ {
			columns := (1 + d%3) * PanelColumns
			stride, starts := columns+d%2, [TileRows]int{50, 0, 7, 7, 31, 2}
			values, panels := floats(50+d), floats((d+1)*columns)
			out := floats(TileRows * stride)
			k.scoreTile(values, starts, d, panels, out, stride)
			for row, start := range starts {
				factors := append([]float32{1}, values[start:][:d]...)
				check(t, out[row*stride:][:columns], d+1, func(i, c int) float64 {
					return float64(factors[c]) * float64(panels[(i/PanelColumns*(d+1)+c)*PanelColumns+i%PanelColumns])
				})
			}
		}
	}
}

func TestLeastIsTheFirstAndAlwaysInTheRow(t *testing.T) {
	for _, k := range []kernels{portable, active} {
		for _, width := range []int{16, 48, 256} {
			out := make([]int32, 200)
			scores := floats(len(out) * width)
			for i := range len(scores) / 2 {
				scores[i] = float32(math.Round(float64(scores[i]))) // ties
			}
			k.least(scores, width, out)
			for i, got := range out {
				if row := scores[i*width:][:width]; int(got) != slices.Index(row, slices.Min(row)) {
					t.Fatalf("got place %d of %v", got, row)
				}
			}
			for i := range scores {
				if random.IntN(len(scores)) < i {
					scores[i] = float32(math.NaN())
				}
			}
			if k.least(scores, width, out); slices.Min(out) < 0 || int(slices.Max(out)) >= width {
				t.Fatalf("got places %v in rows of %d", out, width)
			}
		}
	}
}

func TestSumOfLesserAndWiden(t *testing.T) {
	for n := range 30 {
		values, limits := floats(n), floats(n)
		got := []float32{SumOfLesser(values, 0.5, limits), sumOfLesser(values, 0.5, limits)}
		check(t, got, n, func(_, c int) float64 { return float64(min(values[c]+0.5, limits[c])) })
		for _, kernel := range []func(minima, maxima, values []float32){Widen, widen} {
			minima, maxima := slices.Clone(limits), slices.Clone(limits)
			kernel(minima, maxima, values)
			for i, v := range values {
				if minima[i] != min(v, limits[i]) || maxima[i] != max(v, limits[i]) {
					t.Fatalf("%v and %v are bounded by %v and %v", v, limits[i], minima[i], maxima[i])
				}
			}
		}
	}
}

func TestAccumulateAndToBytes(t *testing.T) {
	for n := range 30 {
		values, origin, scales := floats(n), floats(n), slices.Repeat([]float32{150}, n)
		for _, k := range []kernels{portable, {accumulate: Accumulate, toBytes: ToBytes}} {
			sums, out := slices.Repeat([]float64{3}, n), codes(n)
			k.accumulate(sums, values, -1)
			k.toBytes(values, origin, scales, out)
			for i, v := range values {
				if sums[i] != 3-float64(v) || math.Abs(float64(out[i])-float64(min(max((v-origin[i])*150, 0), 255))) > 0.5 {
					t.Fatalf("%v left a sum of %v, and from %v is byte %d", v, sums[i], origin[i], out[i])
				}
			}
		}
	}
}

func TestWeigh(t *testing.T) {
	values, weights := floats(2*PanelColumns), floats(2*PanelColumns)
	for _, k := range []kernels{portable, active} {
		got := slices.Clone(values)
		k.weigh(got, 0.5, weights)
		check(t, got, 1, func(i, _ int) float64 { return (float64(values[i]) + 0.5) * float64(weights[i]) })
	}
}

func TestButterflies(t *testing.T) {
	const d = 24
	in, scales, from, out := floats(d*BlockRows), floats(d), make([]int32, d), floats(d*BlockRows)
	for i, c := range random.Perm(d) {
		from[i] = int32(c)
	}
	for _, k := range []kernels{portable, active} {
		k.butterflies(in, from, scales, out)
		check(t, out, 8, func(i, j int) float64 {
			c, row := i/BlockRows, i%BlockRows
			sign := 1 - 2*(bits.OnesCount(uint(c&j))%2)
			return float64(sign) * float64(scales[c&^7+j]) * float64(in[int(from[c&^7+j])*BlockRows+row])
		})
	}
}

func TestQuantize(t *testing.T) {
	const d = 19
	block, centre, scales := floats(d*BlockRows), floats(d), (*[BlockRows]float32)(floats(BlockRows))
	for row := range scales {
		scales[row] = float32(row * row)
	}
	for _, k := range []kernels{portable, active} {
		for middle := float32(1); middle <= 128; middle *= 2 {
			levels, sums := codes(d*BlockRows), [5][BlockRows]float32{{1}}
			k.quantize(block, centre, scales, &[3]float32{-middle, middle - 1, 0.5}, levels, &sums)
			for i, level := range levels {
				above := float64(block[i]*scales[i%BlockRows]) + float64(middle) - float64(level)
				if above < 0 && level > 0 || above >= 1 && float32(level) < 2*middle-1 || float32(level) >= 2*middle {
					t.Fatalf("%v times %v got level %d of %v", block[i], scales[i%BlockRows], level, 2*middle)
				}
			}
			r := func(row, i int) float64 { return float64(block[i*BlockRows+row]) }
			u := func(row, i int) float64 { return float64(levels[i*BlockRows+row]) - float64(middle) + 0.5 }
			c := func(_, i int) float64 { return float64(centre[i]) }
			for at, pair := range [][2]func(row, i int) float64{RR: {r, r}, RU: {r, u}, UU: {u, u}, CR: {c, r}, CU: {c, u}} {
				check(t, sums[at][:], d, func(row, i int) float64 { return pair[0](row, i) * pair[1](row, i) })
			}
		}
	}
}
