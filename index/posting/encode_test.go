package posting

import (
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/rowset"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"pgregory.net/rapid"
)

func TestTheLibraryReadsWhatIsEncoded(t *testing.T) {
	var e rowset.Encoder
	rapid.Check(t, func(t *rapid.T) {
		var want []uint64
		var id int64
		for range rapid.IntRange(0, 7).Draw(t, "stretches") {
			id += rapid.SampledFrom([]int64{0, 1, 65535, 1 << 32}).Draw(t, "gap")
			step := rapid.Int64Range(1, 3).Draw(t, "step")
			for range rapid.SampledFrom([]int{1, 3, 4, 4096, 4097}).Draw(t, "count") {
				e.Add(id)
				want, id = append(want, uint64(id)), id+step
			}
		}
		data, bitmap := e.Finish([]byte("before"))[len("before"):], roaring64.New()
		if err := bitmap.UnmarshalBinary(data); err != nil || !slices.Equal(bitmap.ToArray(), want) {
			t.Fatalf("got %d of %d ids: %v", bitmap.GetCardinality(), len(want), err)
		}
		if ids, err := DecodeBitmap(data); err != nil || ids.Count() != int64(len(want)) {
			t.Fatalf("we read %d of %d ids: %v", ids.Count(), len(want), err)
		}
	})
}
