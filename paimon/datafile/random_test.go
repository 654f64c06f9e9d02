package datafile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	pq "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

func TestRandomRowsReadBack(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		columns := make([]string, rapid.IntRange(1, 3).Draw(t, "columns"))
		sources := make([]*source, len(columns))
		for i := range columns {
			columns[i], sources[i] = fmt.Sprintf("c%d %s", i, drawType(t, 3)), drawSource(t)
		}
		fields := fieldsOf(strings.Join(columns, ", "))
		var batches []column.Batch
		var want []string
		for _, rows := range rapid.SliceOfN(rapid.SampledFrom([]int{7, 100, 0, 1, 3000, 18000}), 1, 3).Draw(t, "rows") {
			b := column.Batch{Rows: rows}
			for i, f := range fields {
				b.Columns = append(b.Columns, sources[i].column(f.Type, rows))
				if err := Check(f, b.Columns[i]); err != nil {
					t.Fatal(err)
				}
			}
			batches, want = append(batches, b), appendRows(want, b)
		}
		data, summary := write(outer, fields, Settings{
			Compression:   rapid.SampledFrom([]string{"", "snappy", "gzip", "lz4", "none"}).Draw(t, "compression"),
			RowGroupBytes: rapid.SampledFrom([]int64{0, 300_000, 20_000}).Draw(t, "row group"),
		}, batches...)
		if summary.Rows != int64(len(want)) || summary.Size != int64(len(data)) {
			t.Fatalf("%d rows in %d bytes are summed up as %d in %d", len(want), len(data), summary.Rows, summary.Size)
		}
		file := openOurs(outer, data)
		expectRows := func(rows rowset.Set) {
			var got []string
			eachBatch(outer, file, fields, rows, func(b column.Batch) { got = appendRows(got, b) })
			for i, row := range slices.Collect(rows.Rows()) {
				if got[i] != want[row] {
					t.Fatalf("row %d is %s, want %s", row, got[i], want[row])
				}
			}
		}
		expectRows(rowset.Span(0, summary.Rows))
		var leaves [][]string
		for i, f := range fields {
			var arrays []arrow.Array
			for _, b := range batches {
				arrays = append(arrays, b.Columns[i])
			}
			all := column.Concat(heap, f.Type.Arrow(), arrays)
			leaves = append(leaves, expectedLeaves(f.Type, all)...)
			if want := expectedBounds(f.Type, all); summary.Bounds[i] != want {
				t.Fatalf("%s has bounds %v, want %v", f.Name, summary.Bounds[i], want)
			}
			if f.Type.Kind.IsScalar() && all.Len() > 0 {
				filter := drawFilter(t, f, all)
				kept := must(file.Prune(outer.Context(), fields, filter, rowset.Span(0, summary.Rows)))
				for row := range all.Len() {
					passes := filter.Matches(func(int) (types.Value, bool) { return column.ValueAt(all, row), true })
					if passes && !kept.Overlaps(int64(row), int64(row+1)) {
						t.Fatalf("%v prunes row %d", filter, row)
					}
				}
				expectRows(kept)
			}
		}
		for i, want := range leaves {
			var got []string
			for _, group := range openTheirs(data).RowGroups() {
				got = append(got, readChunk(t, group.ColumnChunks()[i])...)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("parquet-go reads leaf %d as %.500s, want %.500s", i, fmt.Sprint(got), fmt.Sprint(want))
			}
		}
	})
}

func drawFilter(t *rapid.T, f types.Field, values arrow.Array) *predicate.P {
	v := column.ValueAt(values, rapid.IntRange(0, values.Len()-1).Draw(t, "row"))
	if v.IsNull() {
		return predicate.Leaf(rapid.SampledFrom([]predicate.Op{predicate.IsNull, predicate.NotNull}).Draw(t, "op"), f.ID)
	}
	return predicate.Leaf(rapid.SampledFrom([]predicate.Op{predicate.In, predicate.Less, predicate.Greater}).Draw(t, "op"), f.ID, v)
}

func expectedBounds(t *types.Type, values arrow.Array) Bounds {
	var present []types.Value
	for i := range values.Len() {
		if values.IsValid(i) && t.Kind.IsScalar() {
			present = append(present, column.ValueAt(values, i))
		}
	}
	b := Bounds{Nulls: int64(values.NullN())}
	if len(present) > 0 && !slices.ContainsFunc(present, types.Value.IsNaN) {
		b.Min, b.Max = slices.MinFunc(present, types.CompareTotal), slices.MaxFunc(present, types.CompareTotal)
	}
	return b
}

// expectedLeaves follows the Dremel paper, a row at a time. An entry is its two levels and any stored value.
func expectedLeaves(t *types.Type, values arrow.Array) [][]string {
	leaves := make([][]string, leafCount(t))
	for i := range values.Len() {
		appendEntries(leaves, t, !t.NotNull, values, i, 0, 0, 0)
	}
	return leaves
}

func leafCount(t *types.Type) (n int) {
	for _, f := range t.Fields {
		n += leafCount(f.Type)
	}
	for _, part := range []*types.Type{t.Key, t.Elem} {
		if part != nil {
			n += leafCount(part)
		}
	}
	return max(n, 1)
}

func appendEntries(leaves [][]string, t *types.Type, optional bool, values arrow.Array, i, rep, def, lists int) {
	end := func(value string) {
		for leaf := range leaves {
			leaves[leaf] = append(leaves[leaf], fmt.Sprint(rep, def, value))
		}
	}
	if values.IsNull(i) {
		end("")
		return
	}
	if optional {
		def++
	}
	switch a := values.(type) {
	case *array.Struct:
		for j, f := range t.Fields {
			n := leafCount(f.Type)
			appendEntries(leaves[:n], f.Type, !f.Type.NotNull, a.Field(j), i, rep, def, lists)
			leaves = leaves[n:]
		}
	case array.ListLike:
		first, last := a.ValueOffsets(i)
		if first == last {
			end("")
		}
		for j := int(first); j < int(last); j, rep = j+1, lists+1 {
			if m, ok := a.(*array.Map); ok {
				appendEntries(leaves[:1], t.Key, false, m.Keys(), j, rep, def+1, lists+1)
				appendEntries(leaves[1:], t.Elem, t.Kind == types.Map && !t.Elem.NotNull, m.Items(), j, rep, def+1, lists+1)
			} else {
				appendEntries(leaves, t.Elem, !t.Elem.NotNull, a.ListValues(), j, rep, def+1, lists+1)
			}
		}
	default:
		end(fmt.Sprint("=", storedAs(t, column.ValueAt(values, i))))
	}
}

// storedAs follows Java's ParquetRowDataWriter.
func storedAs(t *types.Type, v types.Value) any {
	switch kind := t.Kind; {
	case kind == types.Boolean:
		return v.Bool()
	case kind.IsFloat():
		return v.Float()
	case kind.IsString() || kind.IsBinary():
		return v.Bytes()
	case kind == types.Decimal && t.Precision > 18:
		digits := map[int]int{19: 18, 26: 22, 38: 32}[t.Precision]
		return fmt.Sprintf("%016x%016x", uint64(v.Decimal().HighBits()), v.Decimal().LowBits())[32-digits:]
	case kind == types.Decimal:
		return int64(v.Decimal().LowBits())
	case kind.IsTimestamp():
		millis, nanos := v.Timestamp()
		if t.Precision <= 3 {
			return millis
		} else if t.Precision <= 6 {
			return millis*1000 + nanos/1000
		}
		return fmt.Sprint(millis/86_400_000+2_440_588, millis%86_400_000*1e6+nanos)
	}
	return v.Int()
}

func readAs(v pq.Value) any {
	switch v.Kind() {
	case pq.Boolean:
		return v.Boolean()
	case pq.Int32:
		return v.Int32()
	case pq.Float:
		return float64(v.Float())
	case pq.Double:
		return v.Double()
	case pq.ByteArray:
		return string(v.ByteArray())
	case pq.FixedLenByteArray:
		return fmt.Sprintf("%x", v.ByteArray())
	case pq.Int96:
		return fmt.Sprint(v.Int96()[2], v.Int96().Int64())
	}
	return v.Int64()
}

// readChunk returns a chunk's entries, and checks each page against the indexes.
func readChunk(t *rapid.T, chunk pq.ColumnChunk) (entries []string) {
	pages, offsets := chunk.Pages(), must(chunk.OffsetIndex())
	defer pages.Close()
	index, err := chunk.ColumnIndex()
	indexed, ordered := err == nil && index.NumPages() > 0, true
	var rows int64
	for i := range offsets.NumPages() {
		page := must(pages.ReadPage())
		values := make([]pq.Value, page.NumValues())
		if n, err := page.Values().ReadValues(values); n != len(values) || err != nil && !errors.Is(err, io.EOF) {
			t.Fatalf("page %d has %d of %d values: %v", i, n, len(values), err)
		}
		if offsets.FirstRowIndex(i) != rows || values[0].RepetitionLevel() != 0 {
			t.Fatalf("page %d does not start with row %d", i, rows)
		}
		rows += page.NumRows()
		if indexed && (index.NullCount(i) != page.NumNulls() || index.NullPage(i) != (page.NumNulls() == page.NumValues())) {
			t.Fatalf("the index is wrong about the %d NULLs of page %d", page.NumNulls(), i)
		}
		for _, v := range values {
			var text string
			if !v.IsNull() {
				text = fmt.Sprint("=", readAs(v))
				number, _ := readAs(v).(float64)
				ordered = ordered && v.Kind() != pq.Int96 && !math.IsNaN(number)
				if compare := chunk.Type().Compare; indexed && (compare(v, index.MinValue(i)) < 0 || compare(v, index.MaxValue(i)) > 0) {
					t.Fatalf("%v is outside the bounds of page %d", v, i)
				}
			}
			entries = append(entries, fmt.Sprint(v.RepetitionLevel(), v.DefinitionLevel(), text))
		}
	}
	if indexed != ordered {
		t.Fatalf("has a column index: %t; has only ordered values: %t", indexed, ordered)
	}
	return entries
}
