package parquet

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	pq "github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

func TestPruningJavasFilesLosesNoRow(t *testing.T) {
	g, pruned := generator{rand.New(rand.NewPCG(3, 4))}, 0
	for _, name := range []string{"parquet-pages-v2", "types-scalar-parquet", "types-time-parquet"} {
		fields, files := fixture(name)
		fields = slices.DeleteFunc(fields, func(f types.Field) bool { return !f.Type.Kind.IsScalar() })
		for _, data := range files {
			f, values := openBytes(t, data), map[int][]types.Value{}
			err := eachBatch(t, f, fields, rowset.Everything(), func(b column.Batch) {
				for i := range b.Rows * len(fields) {
					id := fields[i/b.Rows].ID
					values[id] = append(values[id], column.ValueAt(b.Columns[i/b.Rows], i%b.Rows))
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			leaf := func() *predicate.P {
				id := oneOf(g, fields...).ID
				if v := oneOf(g, values[id]...); !v.IsNull() {
					return predicate.Leaf(oneOf(g, predicate.In, predicate.NotIn, predicate.Less, predicate.GreaterEq), id, v)
				}
				return predicate.Leaf(oneOf(g, predicate.IsNull, predicate.NotNull), id)
			}
			for range 100 {
				filter := oneOf(g, leaf(), predicate.And(leaf(), leaf()), predicate.Or(leaf(), predicate.And(leaf(), leaf())))
				for row := range rowset.Subtract(rowset.Span(0, f.Rows()), must(f.Prune(t.Context(), fields, filter, rowset.Everything()))).Rows() {
					if pruned++; filter.Matches(func(id int) (types.Value, bool) { return values[id][row], true }) {
						t.Fatalf("%s: %v lost row %d", name, filter, row)
					}
				}
			}
		}
	}
	if pruned < 1000 {
		t.Errorf("only %d rows were pruned", pruned)
	}
}

// endsAsBounds takes the first and the last value for bounds, whatever they are.
func endsAsBounds(entries []entry) (s pq.Statistics) {
	for _, e := range entries {
		if e.value == nil {
			s.NullCount++
		} else if s.MaxValue = e.value; s.MinValue == nil {
			s.MinValue = e.value
		}
	}
	return s
}

func TestPruning(t *testing.T) {
	double := func(v float64) []byte { return le64(int64(math.Float64bits(v))) }
	test := func(op predicate.Op, values ...types.Value) *predicate.P { return predicate.Leaf(op, 0, values...) }
	signedOrder := func(m *pq.FileMetaData) {
		for i := range m.RowGroups {
			s := &m.RowGroups[i].Columns[0].MetaData.Statistics
			s.Min, s.Max, s.MinValue, s.MaxValue = s.MinValue, s.MaxValue, nil, nil
		}
		m.ColumnOrders = nil
	}
	integers := []any{le64(1), le64(2), le64(3), le64(4), nil, nil, le64(7), le64(8)}
	texts := []any{[]byte("a"), []byte("b"), []byte("c"), []byte("d")}
	for _, c := range []struct {
		name     string
		physical pq.Type
		column   string
		values   []any
		edit     func(*pq.FileMetaData)
		filter   *predicate.P
		want     rowset.Set
	}{
		{"a page", pq.Int64, "c BIGINT", integers, nil, test(predicate.In, types.IntValue(3)), rowset.Span(2, 4)},
		{"NULLs", pq.Int64, "c BIGINT", integers, nil, test(predicate.IsNull), rowset.Span(4, 6)},
		{"either", pq.Int64, "c BIGINT", integers, nil,
			predicate.Or(test(predicate.Less, types.IntValue(2)), test(predicate.Greater, types.IntValue(4))), rowset.Of(0, 1, 6, 7)},
		{"both", pq.Int64, "c BIGINT", integers, nil,
			predicate.And(test(predicate.Less, types.IntValue(7)), test(predicate.Greater, types.IntValue(2))), rowset.Span(2, 4)},
		{"an absent column", pq.Int64, "other BIGINT", integers, nil, test(predicate.NotNull), nil},
		{"an unknown field", pq.Int64, "c BIGINT", integers, nil, predicate.Leaf(predicate.NotNull, 9), rowset.Span(0, 8)},
		{"milliseconds", pq.Int64, "c TIMESTAMP(3)", integers, nil, test(predicate.Greater, types.TimestampValue(7, 1)), rowset.Span(6, 8)},
		{"text", pq.ByteArray, "c STRING", texts, nil, test(predicate.StartsWith, types.BytesValue("c")), rowset.Span(2, 4)},
		{"text in signed order", pq.ByteArray, "c STRING", texts, signedOrder, test(predicate.In, types.BytesValue("é")), rowset.Span(0, 4)},
		{"integers in signed order", pq.Int64, "c BIGINT", integers, signedOrder, test(predicate.In, types.IntValue(9)), nil},
		{"INT96", pq.Int96, "c TIMESTAMP(9)", []any{append(le64(0), le32(2_440_588)...)}, nil,
			test(predicate.Greater, types.TimestampValue(1, 0)), rowset.Span(0, 1)},
		{"NaN as a bound", pq.Double, "c DOUBLE", []any{double(math.NaN()), double(1), double(2), double(3)}, nil,
			test(predicate.Less, types.FloatValue(2)), rowset.Span(0, 2)},
		{"NaN beyond the bounds", pq.Double, "c DOUBLE", []any{double(1), double(2)}, nil, test(predicate.Greater, types.FloatValue(5)), rowset.Span(0, 2)},
	} {
		l := layout{groupRows: 4, pageEntries: pagesOf(2), index: true, stats: endsAsBounds, edit: c.edit}
		f := openBytes(t, writeColumn(l, leafNode("c", pq.Optional, c.physical), c.values...))
		if got, err := f.Prune(t.Context(), fieldsOf(c.column), c.filter, rowset.Everything()); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", c.name, got, err, c.want)
		}
	}
}
