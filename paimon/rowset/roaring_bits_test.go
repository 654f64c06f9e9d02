package rowset

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

func TestRoaringBitsOfEachKindOfContainer(t *testing.T) {
	const limit = 3*containerRows + 20_011
	bitmap, random := roaring.BitmapOf(5, 64, limit-1), rand.New(rand.NewPCG(1, 2))
	bitmap.AddRange(containerRows+3, containerRows+200)
	for range 40_000 {
		bitmap.Add(2*containerRows + random.Uint32N(limit-2*containerRows))
	}
	bitmap.RunOptimize()
	data, err := bitmap.ToBytes()
	if err != nil {
		t.Fatal(err)
	}
	got := make([]uint64, (limit+63)/64)
	want := slices.Clone(got)
	for _, row := range bitmap.ToArray() {
		want[row/64] |= 1 << (row % 64)
	}
	if rest, err := RoaringBits(got, limit, append(data, 7)); err != nil || len(rest) != 1 || !slices.Equal(got, want) {
		t.Errorf("other bits, or %d bytes left: %v", len(rest), err)
	}
	for _, less := range []int64{0, containerRows + 100, limit - 1} {
		if _, err := RoaringBits(make([]uint64, (less+63)/64), less, data); err == nil {
			t.Errorf("rows from %d up were accepted", less)
		}
	}
}
