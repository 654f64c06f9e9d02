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
			if SumTables(tables, bits, got[:]); !slices.Equal(got[:], want[:]) {
				t.Errorf("dimension %d: got %v, want %v", d, got, want)
			}
			const blocks = 11
			many, sums := codes(blocks*len(bits)), slices.Repeat([]uint32{7}, blocks*BlockRows)
			SumTables(tables, many, sums)
			for b := range blocks {
				if SumTables(tables, many[b*len(bits):], got[:]); !slices.Equal(got[:], sums[b*BlockRows:][:BlockRows]) {
					t.Errorf("dimension %d: block %d of many differs", d, b)
				}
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
			differences := floats(d)
			Subtract(differences, offsets, steps)
			check(t, differences, 1, func(i, _ int) float64 { return float64(offsets[i] - steps[i]) })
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

func TestChosenRowsMakeABlock(t *testing.T) {
	defer func(k kernels) { active = k }(active)
	for _, active = range []kernels{portable, active} {
		for _, width := range []int{16, 37, 48, 129} {
			const count = 50
			rows, block := codes(count*width), codes(width*BlockRows)
			for _, step := range []int{0, 1, 7} {
				var chosen [BlockRows]int32
				for i := range chosen {
					chosen[i] = int32(count - 1 - step*i%count)
				}
				RowsToBlock(rows, &chosen, block)
				for i, row := range chosen {
					for c, want := range rows[int(row)*width:][:width] {
						if got := block[c*BlockRows+i]; got != want {
							t.Fatalf("width %d: byte %d of row %d is %d, want %d", width, c, i, got, want)
						}
					}
				}
			}
		}
	}
}

func TestASieveKeepsWhatIsNotProvedTooFar(t *testing.T) {
	defer func(k kernels) { active = k }(active)
	for _, active = range []kernels{portable, active} {
		const n, least, unit, doubts, limit = 64, -9, 2, 3, 4
		sums, rows, want, got := make([]uint32, n), make([][3]float32, n), make([]byte, n/8), codes(n/8)
		for i := range rows {
			sum, addend, scale, doubt := random.IntN(10), random.IntN(40), random.IntN(4), random.IntN(5)
			if sums[i], rows[i] = uint32(sum), [3]float32{float32(addend), float32(scale), float32(doubt)}; i == 13 {
				rows[i][2] = float32(math.NaN())
			}
			if addend-scale*(least+unit*sum)-doubt*doubts <= limit || i == 13 {
				want[i/8] |= 1 << (i % 8)
			}
		}
		if Sieve(sums, rows, &[4]float32{least, unit, doubts, limit}, got); !slices.Equal(got, want) {
			t.Errorf("got %08b, want %08b", got, want)
		}
	}
}
