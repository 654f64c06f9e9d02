package parquet

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

const testPath = "test.parquet"

var anyRows = format.Options{Rows: format.UnknownRows}

// fieldsOf parses a list such as "a INT, b STRING". The ids count from 0.
func fieldsOf(sql string) []types.Field {
	fields := must(types.Parse("ROW<" + sql + ">")).Fields
	for i := range fields {
		fields[i].ID = i
	}
	return fields
}

func openBytes(t testing.TB, data []byte) format.File {
	t.Helper()
	f, err := Open(t.Context(), paimontest.Env(t), fileio.InMemory(testPath, data), anyRows)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func eachBatch(t testing.TB, f format.File, fields []types.Field, rows rowset.Set, visit func(column.Batch)) error {
	stream, err := f.Read(t.Context(), fields, rows)
	if err != nil {
		return err
	}
	defer stream.Close()
	for {
		batch, err := stream.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(batch)
		batch.Release()
	}
}

// readRows returns each row as text.
func readRows(t testing.TB, f format.File, fields []types.Field, rows rowset.Set) (out []string, err error) {
	err = eachBatch(t, f, fields, rows, func(batch column.Batch) {
		for c, values := range batch.Columns {
			got := values.DataType()
			if dictionary, ok := got.(*arrow.DictionaryType); ok {
				got = dictionary.ValueType
			}
			if values.Len() != batch.Rows || !arrow.TypeEqual(got, fields[c].Type.Arrow()) {
				t.Errorf("%s has %d of %d rows, of type %v", fields[c].Name, values.Len(), batch.Rows, got)
			}
		}
		for i := range batch.Rows {
			out = append(out, joined(len(fields), func(c int) string { return show(batch.Columns[c], i) }))
		}
	})
	return out, err
}

func readBytes(t testing.TB, env *query.Env, data []byte, fields []types.Field, rows rowset.Set) ([]string, error) {
	f, err := Open(t.Context(), env, fileio.InMemory(testPath, data), anyRows)
	if err != nil {
		return nil, err
	}
	return readRows(t, f, fields, rows)
}

func joined(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, " ")
}

func show(values arrow.Array, i int) string {
	if values.IsNull(i) {
		return "NULL"
	}
	switch a := values.(type) {
	case array.ListLike:
		start, end := a.ValueOffsets(i)
		return "[" + joined(int(end-start), func(j int) string { return show(a.ListValues(), int(start)+j) }) + "]"
	case *array.Struct:
		return "{" + joined(a.NumField(), func(j int) string { return show(a.Field(j), i) }) + "}"
	}
	return column.ValueAt(values, i).String()
}

// someRows returns a selection that is anything from single rows to nearly all.
func someRows(r *rand.Rand, rows int64) (s rowset.Set) {
	run, gap := 1+r.Int64N(1+rows>>r.IntN(12)), 1+r.Int64N(1+rows>>r.IntN(12))
	for start := r.Int64N(gap); start < rows; {
		end := min(rows, start+1+r.Int64N(run))
		s, start = s.Append(start, end), end+r.Int64N(gap+1)
	}
	return s
}

func checkRows(t testing.TB, f format.File, fields []types.Field, rows rowset.Set, all []string) {
	t.Helper()
	got, err := readRows(t, f, fields, rows)
	if err != nil || int64(len(got)) != rows.Count() {
		t.Fatalf("got %d of %d rows: %v", len(got), rows.Count(), err)
	}
	for i, row := range slices.Collect(rows.Rows()) {
		if got[i] != all[row] {
			t.Fatalf("row %d:\n got %.300s\nwant %.300s", row, got[i], all[row])
		}
	}
}

// fixture returns the columns and the data files of a table of testdata/.
func fixture(name string) (fields []types.Field, files [][]byte) {
	dir := paimontest.Table(name)
	for _, path := range must(filepath.Glob(filepath.Join(dir, "bucket-0", "*.parquet"))) {
		files = append(files, must(os.ReadFile(path)))
	}
	if len(files) == 0 {
		panic("no files in " + dir)
	}
	return must(schema.Parse(name, must(os.ReadFile(filepath.Join(dir, "schema", "schema-0"))))).Fields, files
}
