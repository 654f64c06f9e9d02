package rowsort_test

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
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

// limited refuses memory as the host's allocator does.
type limited struct {
	memory.Allocator
	left int
}

func (l *limited) Allocate(size int) []byte {
	if size > l.left {
		panic(fault.Mark(fault.ErrMemory, errors.New("past the limit")))
	}
	l.left -= size
	return l.Allocator.Allocate(size)
}

func (l *limited) Free(block []byte) {
	l.left += len(block)
	l.Allocator.Free(block)
}

// One row in sixteen has nearly all the bytes, and those come last.
func TestWideRowsThatSortTogetherStayWithinTheMemory(t *testing.T) {
	const budget, batches, rows = 4 << 20, 300, 256
	env, dir, text := paimontest.Env(t), t.TempDir(), types.Field{Name: "text", Type: types.Of(types.Varchar)}
	mem := &limited{Allocator: memory.NewGoAllocator(), left: budget + budget/4}
	env.Mem, env.Threads = mem, 1
	room := fileio.Room{Memory: budget, Disk: 1 << 30, Scratch: func() (*os.File, error) { return os.CreateTemp(dir, "") }}
	sorter := rowsort.New(env, room, []types.Field{text})
	defer sorter.Close()
	values := make([]types.Value, rows)
	for row := range values {
		values[row] = types.BytesValue(strings.Repeat("x", row/(rows-16)*8000))
	}
	batch := column.Batch{Rows: rows, Columns: []arrow.Array{column.FromValues(mem.Allocator, text.Type, values)}}
	buffer := sorter.NewBuffer()
	for n := range batches {
		if err := buffer.Add(batch, func(dst []byte, row int) []byte { return append(dst, byte(row), byte(n>>8), byte(n)) }); err != nil {
			t.Fatal(err)
		}
	}
	err, got := buffer.Flush(), 0
	if err == nil {
		_, err = sorter.Parts(t.Context(), func(string) string { return "" }, 0)
	}
	count := func(b column.Batch) error { got += b.Rows; return nil }
	if err = errors.Join(err, column.Drain(t.Context(), sorter.Read(rowsort.Part{}), count)); err != nil || got != batches*rows {
		t.Errorf("got %d rows: %v", got, err)
	}
	mem.left = 0
	if err := column.Drain(t.Context(), sorter.Read(rowsort.Part{}), count); !errors.Is(err, fault.ErrMemory) {
		t.Errorf("without any memory: %v", err)
	}
}
