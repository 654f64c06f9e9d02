package topn

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

func TestABoundIsReachedByEnoughRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := Key{types.Field{Type: types.Of(types.BigInt)}, rapid.Bool().Draw(t, "descending"), rapid.Bool().Draw(t, "nulls first")}
		b := (&Scan{}).newBound(key, rapid.Int64Range(1, 20).Draw(t, "limit"))
		var all []types.Value
		for range rapid.IntRange(1, 3).Draw(t, "batches") {
			values, step := make([]types.Value, rapid.IntRange(1, 900).Draw(t, "rows")), rapid.Int64Range(-500, 500).Draw(t, "step")
			for i := range values {
				if v := int64(i) * step % 1009; v%50 != 7 {
					values[i] = types.IntValue(v)
				}
			}
			array := column.FromValues(memory.DefaultAllocator, key.Field.Type, values)
			b.offer(array)
			array.Release()
			all = append(all, values...)
		}
		slices.SortFunc(all, key.compare)
		if last, full := b.last(); full != (len(all) >= b.limit) || full && key.compare(last, all[b.limit-1]) < 0 {
			t.Fatalf("the bound is %v (%t) for %v", last, full, all[:min(len(all), b.limit)])
		}
	})
}
