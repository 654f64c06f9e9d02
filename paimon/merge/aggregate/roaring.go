package aggregate

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/rowset"
)

func rbm32(f *folding) arrow.Array {
	values, _ := f.values().(*array.Binary)
	return build(f, fold(f, operations[optional[[]byte]]{
		load: func(version int) optional[[]byte] {
			return optional[[]byte]{values.Value(version), values.IsValid(version)}
		},
		add: skipNulls(func(a, b []byte) optional[[]byte] {
			var union rowset.Set
			hadRuns := map[int64]bool{}
			for _, data := range [][]byte{a, b} {
				set, _, err := rowset.FromRoaring(data)
				if err != nil {
					f.fail(fault.ErrInvalid, "met a value that is not a Roaring bitmap: %v", err)
					return some(a)
				}
				union = rowset.Union(union, set)
				rowset.MarkRuns(hadRuns, data)
			}
			e := rowset.Encoder{HadRuns: hadRuns}
			e.AddSet(union)
			return some(e.Finish32(nil))
		}),
	}))
}
