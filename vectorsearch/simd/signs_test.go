package simd

import (
	"math"
	"slices"
	"testing"
)

func TestSignKernels(t *testing.T) {
	defer func(k kernels) { active = k }(active)
	for _, active = range []kernels{portable, active} {
		for _, d := range []int{8, 24, 4104} {
			thresholds, block, bits := codes(d), codes(d*BlockRows), codes(d/8*BlockRows)
			thresholds[0], thresholds[1], block[2*BlockRows] = 0, 255, thresholds[2]
			Signs(thresholds, block, bits)
			tables := codes(4 * d)
			for i := range tables {
				tables[i] = min(tables[i], MostInTable)
			}
			var got, want [BlockRows]uint32
			for row := range want {
				for table := range d / 4 {
					entry := 0
					for bit := range 4 {
						if c := 4*table + bit; block[c*BlockRows+row] > thresholds[c] {
							entry |= 1 << bit
						}
					}
					want[row] += uint32(tables[16*table+entry])
				}
			}
			if SumTables(tables, bits, &got); !slices.Equal(got[:], want[:]) {
				t.Errorf("dimension %d: got %v, want %v", d, got, want)
			}
		}
		for at := range 19 {
			a, b := make([]float32, 19), slices.Repeat([]float32{1}, 19)
			if a[at] = float32(at%2*10 - 4); Peak(a, b) != 5 {
				t.Errorf("a peak of 5 at %d came out as %v", at, Peak(a, b))
			}
		}
		for d := 1; d <= 19; d++ {
			offsets, steps, block, sums := floats(d), floats(d), codes(d*BlockRows), (*[BlockRows]float32)(floats(BlockRows))
			AbsCodes(offsets, steps, block, sums)
			check(t, sums[:], d, func(i, c int) float64 { return math.Abs(float64(offsets[c] + steps[c]*float32(block[c*BlockRows+i]))) })
		}
	}
}

func TestRowsOfCodes(t *testing.T) {
	defer func(k kernels) { active = k }(active)
	for _, active = range []kernels{portable, active} {
		for _, d := range []int{1, 8, 31, 32, 75} {
			offsets, steps, block, rows := floats(d), floats(d), codes(d*BlockRows), codes(d*BlockRows)
			BlockToRows(block, rows)
			var dots, squares [BlockRows]float32
			for i := range BlockRows {
				dots[i], squares[i] = DotCodeRow(offsets, rows[i*d:]), SquaredCodeRow(offsets, steps, rows[i*d:])
			}
			check(t, dots[:], d, func(i, c int) float64 { return float64(offsets[c]) * float64(block[c*BlockRows+i]) })
			check(t, squares[:], d, func(i, c int) float64 { return square(offsets[c] + steps[c]*float32(block[c*BlockRows+i])) })
		}
	}
}
