package fileindex

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/parquet"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

func valueAt(values arrow.Array, row int, mapKey types.Value) types.Value {
	maps, isMap := values.(*array.Map)
	if !isMap {
		return column.ValueAt(values, row)
	}
	for i, end := maps.ValueOffsets(row); i < end && maps.IsValid(row); i++ {
		if column.ValueAt(maps.Keys(), int(i)) == mapKey {
			return column.ValueAt(maps.Items(), int(i))
		}
	}
	return types.Value{}
}

// scanFor returns the rows of a Parquet file that pass a test of this field.
func scanFor(t *testing.T, env *query.Env, f *plan.File, field types.Field, leaf *predicate.P) (rows rowset.Set) {
	source := fileio.Lazy(env.FS, f.Path, f.Size)
	defer source.Close()
	data := must(parquet.Open(t.Context(), env, source, format.Options{Rows: f.Rows, Zone: time.UTC}))
	stream := must(data.Read(t.Context(), []types.Field{field}, rowset.Span(0, f.Rows)))
	defer stream.Close()
	for row := int64(0); ; {
		batch, err := stream.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return rows
		}
		for i := range must(batch, err).Rows {
			if leaf.Accepts(valueAt(batch.Columns[0], i, leaf.MapKey)) {
				rows = rows.Append(row, row+1)
			}
			row++
		}
		batch.Release()
	}
}

func TestLargerTablesAndMapKeys(t *testing.T) {
	for _, c := range []struct {
		table, column, key string
		op                 predicate.Op
		value              string
		index              string // none if empty
	}{
		{"file-map-keys", "attributes", "colour", predicate.In, "c7", "file:bitmap(attributes[colour])"},
		{"file-map-keys", "attributes", "colour", predicate.NotIn, "c7", "file:bitmap(attributes[colour])"},
		{"file-map-keys", "attributes", "colour", predicate.IsNull, "", "file:bitmap(attributes[colour])"},
		{"file-map-keys", "attributes", "serial", predicate.In, "s500", "file:bloom-filter(attributes[serial])"},
		{"file-map-keys", "attributes", "size", predicate.In, "c7", ""},
		{"file-map-keys", "attributes", "", predicate.IsNull, "", ""},
		{"file-bitmap-versions", "old", "", predicate.StartsWith, "w5", "file:bitmap(old)"},
		{"file-bitmap-versions", "new", "", predicate.Contains, "once", "file:bitmap(new)"},
		{"file-range-bitmap", "word", "", predicate.Less, "w-5", "file:range-bitmap(word)"},
		{"file-range-bitmap", "word", "", predicate.IsNull, "", "file:range-bitmap(word)"},
		{"file-bloom-filter", "token", "", predicate.In, "tökén-500", "file:bloom-filter(token)"},
	} {
		env := paimontest.Env(t)
		tbl := must(table.Open(t.Context(), env, catalog.At(paimontest.Table(c.table)), nil, time.UTC))
		field := tbl.Schema.Fields[types.IndexOfName(tbl.Schema.Fields, c.column)]
		leaf := &predicate.P{Op: c.op, Field: field.ID}
		if c.key != "" {
			leaf.MapKey = types.BytesValue(c.key)
		}
		if c.value != "" {
			leaf.Values = []types.Value{types.BytesValue(c.value)}
		}
		var selected, all int64
		for _, f := range must(plan.Buckets(t.Context(), env, tbl))[0].Files {
			rows, answered, err := Select(t.Context(), env, tbl, f, leaf)
			if err != nil || answered != (c.index != "") {
				t.Fatalf("%+v: answered %v, %v, %v", c, answered, err, env.Stats.Report().Notes)
			}
			want, whole := scanFor(t, env, f, field, leaf), rowset.Span(0, f.Rows)
			if answered && !slices.Equal(rows, want) && !slices.Equal(rows, whole) {
				t.Errorf("%+v: got %v, want %v", c, rows, want)
			}
			selected, all = selected+rows.Count(), all+f.Rows
		}
		if used := env.Stats.Report().Indexes; c.index != "" && (selected == 0 || selected == all || !slices.Equal(used, []string{c.index})) {
			t.Errorf("%+v: %d of %d rows by %v", c, selected, all, used)
		}
	}
}
