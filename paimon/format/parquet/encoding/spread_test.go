package encoding_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/format/parquet/encoding"
)

// scatter returns n definition levels of which about so many percent are 1, and their bitmap.
func scatter(n, percent int) (levels, valid []byte, count int) {
	random := rand.New(rand.NewPCG(uint64(n), uint64(percent)))
	levels, valid = make([]byte, n), make([]byte, (n+7)/8)
	for i := range levels {
		if random.IntN(100) < percent {
			levels[i], valid[i/8], count = 1, valid[i/8]|1<<(i%8), count+1
		}
	}
	return levels, valid, count
}

func TestValuesMoveToTheirRows(t *testing.T) {
	for _, n := range []int{0, 1, 31, 63, 64, 65, 128, 200, 1000, 2048} {
		for _, percent := range []int{0, 1, 10, 50, 90, 99, 100} {
			levels, valid, count := scatter(n, percent)
			bitmap := make([]byte, len(valid))
			if set := encoding.Bitmap(bitmap, levels, 1); set != count || !slices.Equal(bitmap, valid) {
				t.Errorf("%d%% of %d: the bitmap is %x, with %d set", percent, n, bitmap, set)
			}

			values, offsets := slices.Repeat([]uint32{9999}, n), slices.Repeat([]int32{9999}, n+1)
			wantValues, wantOffsets := make([]uint32, n), make([]int32, n+1)
			offsets[0] = 0
			seen := 0
			for i, level := range levels {
				if level == 1 {
					seen++
					values[seen-1], offsets[seen], wantValues[i] = uint32(seen), int32(3*seen), uint32(seen)
				}
				wantOffsets[i+1] = int32(3 * seen)
			}
			if encoding.Spread(values, valid, count); !slices.Equal(values, wantValues) {
				t.Errorf("%d%% of %d: the values are %v", percent, n, values)
			}
			if encoding.SpreadOffsets(offsets, valid, count); !slices.Equal(offsets, wantOffsets) {
				t.Errorf("%d%% of %d: the offsets are %v", percent, n, offsets)
			}
		}
	}
}

func BenchmarkNulls(b *testing.B) {
	const n = 1 << 14
	for _, percent := range []int{1, 50, 90} {
		levels, valid, count := scatter(n, percent)
		values, offsets := make([]uint64, n), make([]int32, n+1)
		b.Run(fmt.Sprint(100-percent, "%"), func(b *testing.B) {
			for b.Loop() {
				encoding.Bitmap(valid, levels, 1)
				encoding.Spread(values, valid, count)
				encoding.SpreadOffsets(offsets, valid, count)
			}
		})
	}
}
