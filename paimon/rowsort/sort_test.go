package rowsort_test

import (
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowsort"
	"duckdb-paimon-go/paimon/types"
)

func TestRowsComeInOrderAndGroupsStayInOnePart(t *testing.T) {
	env, dir, spills := paimontest.Env(t), t.TempDir(), 0
	rapid.Check(t, func(r *rapid.T) {
		room := fileio.Room{Memory: rapid.SampledFrom([]int64{64 << 10, 256 << 10, 64 << 20}).Draw(r, "memory"), Disk: 1 << 30}
		room.Scratch = func() (*os.File, error) { spills++; return os.CreateTemp(dir, "") }
		sorter := rowsort.New(env, room, []types.Field{types.RowID})
		defer sorter.Close()
		// Keys that differ only after their 16th byte take another path.
		padding, groups := make([]byte, rapid.SampledFrom([]int{0, 20}).Draw(r, "padding")), rapid.Int64Range(1, 500).Draw(r, "groups")
		var want []int64
		for _, rows := range rapid.SliceOfN(rapid.IntRange(1, 2000), 0, 8).Draw(r, "batches") {
			first := len(want)
			for i := range int64(rows) {
				n := int64(first) + i
				want = append(want, n*7919%groups<<32|n)
			}
			values := column.Fill(env.Mem, arrow.PrimitiveTypes.Int64, rows, nil, func(out []int64) { copy(out, want[first:]) })
			buffer := sorter.NewBuffer()
			err := buffer.Add(column.Batch{Rows: rows, Columns: []arrow.Array{values}}, func(dst []byte, row int) []byte {
				return binary.BigEndian.AppendUint64(append(dst, padding...), uint64(want[first+row]))
			})
			if values.Release(); err != nil || buffer.Flush() != nil {
				r.Fatal(err)
			}
		}
		parts, err := sorter.Parts(t.Context(), func(key string) string { return key[:len(key)-4] }, 0)
		var got []int64
		for i := 0; i < len(parts) && err == nil; i++ {
			first := len(got)
			err = column.Drain(t.Context(), sorter.Read(parts[i]), func(b column.Batch) error {
				for row := range b.Rows {
					got = append(got, column.ValueAt(b.Columns[0], row).Int())
				}
				return nil
			})
			if first > 0 && first < len(got) && got[first-1]>>32 == got[first]>>32 {
				r.Errorf("group %d is in two parts", got[first]>>32)
			}
		}
		if slices.Sort(want); err != nil || !slices.Equal(got, want) {
			r.Errorf("got %d of %d rows, or in another order: %v", len(got), len(want), err)
		}
	})
	if spills == 0 {
		t.Error("no sort has spilled")
	}
}
