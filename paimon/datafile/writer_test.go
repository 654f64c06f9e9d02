package datafile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

func footerOf(data []byte) (footer fileMetaData) {
	end := len(data) - 8
	return must(footer, thrift.Unmarshal(new(thrift.CompactProtocol), data[end-int(binary.LittleEndian.Uint32(data[end:])):end], &footer))
}

func vectors(t *types.Type, rows int) arrow.Array {
	r, builder := rand.New(rand.NewPCG(1, 1)), array.NewBuilder(heap, t.Arrow()).(*array.FixedSizeListBuilder)
	for range rows {
		builder.Append(true)
		for range t.Length {
			builder.ValueBuilder().(*array.Float32Builder).Append(r.Float32())
		}
	}
	return builder.NewArray()
}

func randomNumbers(f types.Field, n int) arrow.Array {
	r := rand.New(rand.NewPCG(1, 1))
	return generate(f, n, func(int) types.Value { return types.IntValue(r.Int64()) })
}

func TestSchemaIsJavas(t *testing.T) {
	for _, name := range []string{"types-scalar-parquet", "types-time-parquet", "types-nested-parquet"} {
		dir := paimontest.Table(name)
		fields := must(schema.Parse(name, must(os.ReadFile(filepath.Join(dir, "schema", "schema-0"))))).Fields
		want := footerOf(must(os.ReadFile(must(filepath.Glob(filepath.Join(dir, "bucket-0", "*.parquet")))[0]))).Schema
		data, _ := write(t, fields, Settings{})
		got := footerOf(data).Schema
		if len(got) != len(want) {
			t.Fatalf("%s: %d schema elements, want %d", name, len(got), len(want))
		}
		for i := range want {
			if !reflect.DeepEqual(got[i], want[i]) {
				t.Errorf("%s:\n got %+v\nwant %+v", name, got[i], want[i])
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ columns, compression, want string }{
		{"a INT, v VARIANT", "", `column "v": writing VARIANT`},
		{"b ARRAY<BLOB>", "", `column "b": writing BLOB`},
		{"a INT", "lzo", `compression "lzo"`},
	} {
		_, err := NewWriter(io.Discard, heap, fieldsOf(c.columns), Settings{Compression: c.compression})
		if !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestLookUpReadsOnePage(t *testing.T) {
	fields := fieldsOf("_KEY_id BIGINT NOT NULL, id BIGINT NOT NULL")
	ids := generate(fields[0], 100_000, func(i int) types.Value { return types.IntValue(int64(i)) })
	data, _ := write(t, fields, Settings{}, batchOf(ids, ids))
	filter := predicate.Leaf(predicate.In, fields[1].ID, types.IntValue(10_000))
	// 64 KiB are 8,192 BIGINTs.
	if got := must(openOurs(t, data).Prune(t.Context(), fields, filter, rowset.Everything())); !slices.Equal(got, rowset.Span(8192, 16384)) {
		t.Errorf("kept %v", got)
	}
	if !must(openTheirs(data).RowGroups()[0].ColumnChunks()[1].ColumnIndex()).IsAscending() {
		t.Error("the column index is not marked ascending")
	}
}

func TestDictionaryOnlyWhereItPays(t *testing.T) {
	fields := fieldsOf("few BIGINT, unique_ BIGINT, both_ BIGINT")
	const page = 8192
	numbers := func(value func(i int) int) arrow.Array {
		return generate(fields[0], 4*page, func(i int) types.Value { return types.IntValue(int64(value(i))) })
	}
	data, _ := write(t, fields, Settings{}, batchOf(
		numbers(func(i int) int { return i % 7 }), numbers(func(i int) int { return i }), numbers(func(i int) int { return max(i, page) })))
	for i, want := range [][2]int32{{4, 0}, {0, 4}, {1, 3}} {
		pages := map[format.Encoding]int32{}
		for _, s := range footerOf(data).RowGroups[0].Columns[i].MetaData.EncodingStats {
			if s.PageType == format.DataPage {
				pages[s.Encoding] += s.Count
			}
		}
		if got := [2]int32{pages[format.RLEDictionary], pages[format.Plain]}; got != want {
			t.Errorf("%s has %v coded and plain pages, want %v", fields[i].Name, got, want)
		}
	}
}

func TestBoundsOfZeroCoverBothZeros(t *testing.T) {
	fields := fieldsOf("d DOUBLE")
	for _, zero := range []float64{0, math.Copysign(0, -1)} {
		data, _ := write(t, fields, Settings{}, batchOf(generate(fields[0], 1, func(int) types.Value { return types.FloatValue(zero) })))
		s := footerOf(data).RowGroups[0].Columns[0].MetaData.Statistics
		if binary.LittleEndian.Uint64(s.MinValue) != 1<<63 || binary.LittleEndian.Uint64(s.MaxValue) != 0 {
			t.Errorf("%v has bounds %x and %x", zero, s.MinValue, s.MaxValue)
		}
	}
}

func TestPagesHaveChecksums(t *testing.T) {
	fields := fieldsOf("s STRING")
	data, _ := write(t, fields, Settings{Compression: "none"}, batchOf(fromJSON(fields[0].Type, `["intact"]`)))
	data[bytes.Index(data, []byte("intact"))]++
	pages := openTheirs(data).RowGroups()[0].ColumnChunks()[0].Pages()
	defer pages.Close()
	if _, err := pages.ReadPage(); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
}

func TestWideRowsStayWithinRowGroupBytes(t *testing.T) {
	const limit = 1 << 20
	wide := make([]types.Field, 1000)
	for i := range wide {
		wide[i] = types.Field{ID: i, Name: fmt.Sprint("c", i), Type: types.Of(types.BigInt)}
	}
	vector := fieldsOf("v VECTOR<FLOAT, 1024>")
	for _, c := range []struct {
		fields []types.Field
		values arrow.Array
	}{{wide, randomNumbers(wide[0], 600)}, {vector, vectors(vector[0].Type, 1200)}} {
		data, _ := write(t, c.fields, Settings{RowGroupBytes: limit}, batchOf(slices.Repeat([]arrow.Array{c.values}, len(c.fields))...))
		for _, group := range footerOf(data).RowGroups {
			if group.TotalCompressedSize > limit*5/4 {
				t.Errorf("a row group of %d columns has %d bytes", len(c.fields), group.TotalCompressedSize)
			}
		}
	}
}

func TestSizeIsNearTheFinalSize(t *testing.T) {
	fields := fieldsOf("a BIGINT")
	w := must(NewWriter(io.Discard, heap, fields, Settings{RowGroupBytes: 1 << 20}))
	if err := w.Write(batchOf(randomNumbers(fields[0], 200_000))); err != nil {
		t.Fatal(err)
	}
	if guess, size := w.Size(), must(w.Close()).Size; guess < size*95/100 || guess > size*105/100 {
		t.Errorf("guessed %d of %d bytes", guess, size)
	}
}

var errFull = errors.New("the disk is full")

// disk takes so many writes.
type disk int

func (d *disk) Write(data []byte) (int, error) {
	if *d--; *d < 0 {
		return 0, errFull
	}
	return len(data), nil
}

// scarce grants so many allocations.
type scarce struct {
	memory.Allocator
	left int
}

func (s *scarce) Allocate(size int) []byte {
	if s.left--; s.left < 0 {
		panic(fault.ErrMemory)
	}
	return s.Allocator.Allocate(size)
}

func TestEachFailureIsReportedAndLeaksNothing(t *testing.T) {
	fields := fieldsOf("a BIGINT, b BIGINT")
	batch := batchOf(randomNumbers(fields[0], 40_000), column.Constant(heap, fields[1].Type, types.IntValue(1), 40_000))
	for _, want := range []error{errFull, fault.ErrMemory} {
		for n, failed := 0, true; failed; n++ {
			checked := memory.NewCheckedAllocator(heap)
			out, mem := disk(math.MaxInt), &scarce{checked, n}
			if errors.Is(want, errFull) {
				out, mem.left = disk(n), math.MaxInt
			}
			w := must(NewWriter(&out, mem, fields, Settings{RowGroupBytes: 256 << 10}))
			_ = w.Write(batch) // Close must repeat its error.
			_, err := w.Close()
			if failed = out < 0 || mem.left < 0; failed != errors.Is(err, want) {
				t.Fatalf("after %d steps: got %v, want %v", n, err, want)
			}
			w.Abandon()
			checked.AssertSize(t, 0)
		}
	}
}
