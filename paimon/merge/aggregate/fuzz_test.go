package aggregate_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

func FuzzUnionOfBitmaps(f *testing.F) {
	runs, dense := roaring.New(), roaring.New()
	runs.AddRange(10, 300_000)
	for i := range uint32(5000) {
		dense.Add(3 * i)
	}
	var last []byte
	for _, b := range []*roaring.Bitmap{roaring.New(), roaring.BitmapOf(1, 5, 70_000, 1<<32-1), runs, dense} {
		data, _ := b.ToBytes()
		f.Add(data, last)
		last = data
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		first, _, firstErr := rowset.FromRoaring(a)
		second, _, secondErr := rowset.FromRoaring(b)
		values, _ := json.Marshal([][]byte{append([]byte{}, a...), append([]byte{}, b...)})
		out, err := example{function: "rbm32", steps: "++", values: string(values[1 : len(values)-1])}.fold(t, types.Of(types.Varbinary))
		if (err == nil) != (firstErr == nil && secondErr == nil) {
			t.Fatalf("got %v of bitmaps that decode with %v and %v", err, firstErr, secondErr)
		} else if err != nil {
			return
		}
		defer out.Release()
		union, rest, err := rowset.FromRoaring([]byte(column.ValueAt(out, 0).Bytes()))
		if want := rowset.Union(first, second); err != nil || len(rest) > 0 || !slices.Equal(union, want) {
			t.Errorf("got %v, %v; want %v", union, err, want)
		}
	})
}
