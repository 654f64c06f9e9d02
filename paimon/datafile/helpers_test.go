package datafile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/parquet-go/parquet-go"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/parquet"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// heap holds the tests' input, which needs no release.
var heap = memory.NewGoAllocator()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fieldsOf parses a list such as "a INT, b STRING".
func fieldsOf(sql string) []types.Field { return must(types.Parse("ROW<" + sql + ">")).Fields }

func fromJSON(t *types.Type, json string) arrow.Array {
	values, _, err := array.FromJSON(heap, t.Arrow(), strings.NewReader(json))
	return must(values, err)
}

func batchOf(columns ...arrow.Array) column.Batch {
	return column.Batch{Rows: columns[0].Len(), Columns: columns}
}

// generate returns n values of a scalar field.
func generate(f types.Field, n int, value func(i int) types.Value) arrow.Array {
	values := make([]types.Value, n)
	for i := range values {
		values[i] = value(i)
	}
	return column.FromValues(heap, f.Type, values)
}

func coded(entries arrow.Array, indices arrow.Array) arrow.Array {
	t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: entries.DataType()}
	return array.NewDictionaryArray(t, indices, entries)
}

func write(t testing.TB, fields []types.Field, s Settings, batches ...column.Batch) ([]byte, Summary) {
	mem := memory.NewCheckedAllocator(heap)
	defer mem.AssertSize(t, 0)
	var out bytes.Buffer
	w := must(NewWriter(&out, mem, fields, s))
	for _, b := range batches {
		if err := w.Write(b); err != nil {
			panic(err)
		}
	}
	summary := must(w.Close())
	return out.Bytes(), summary
}

func openOurs(t testing.TB, data []byte) format.File {
	return must(parquet.Open(t.Context(), paimontest.Env(t), fileio.InMemory("test.parquet", data), format.Options{Rows: format.UnknownRows}))
}

// openTheirs leaves the indexes for later, since parquet-go loads none on opening if the first column has none.
func openTheirs(data []byte) *pq.File {
	return must(pq.OpenFile(bytes.NewReader(data), int64(len(data)), pq.SkipPageIndex(true)))
}

func eachBatch(t testing.TB, f format.File, fields []types.Field, rows rowset.Set, visit func(column.Batch)) {
	stream := must(f.Read(t.Context(), fields, rows))
	defer stream.Close()
	for {
		batch, err := stream.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return
		}
		visit(must(batch, err))
		batch.Release()
	}
}

// appendRows appends each row as text.
func appendRows(rows []string, b column.Batch) []string {
	texts := make([]string, b.Rows)
	for _, values := range b.Columns {
		flat := column.Flatten(heap, values)
		for i := range texts {
			texts[i] += show(flat, i) + " "
		}
		flat.Release()
	}
	return append(rows, texts...)
}

func show(values arrow.Array, i int) string {
	if values.IsNull(i) {
		return "NULL"
	}
	var parts []string
	switch a := values.(type) {
	case array.ListLike:
		for j, end := a.ValueOffsets(i); j < end; j++ {
			parts = append(parts, show(a.ListValues(), int(j)))
		}
	case *array.Struct:
		for j := range a.NumField() {
			parts = append(parts, show(a.Field(j), i))
		}
	default:
		return column.ValueAt(values, i).String()
	}
	return "[" + strings.Join(parts, " ") + "]"
}
