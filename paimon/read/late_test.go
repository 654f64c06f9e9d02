package read

import (
	"io"
	"math"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// values returns the rows that a reader gives of the fixture's splits.
func (f *fixture) values(r *Reader) (rows [][]types.Value) {
	for _, u := range r.Units(f.splits) {
		stream := must(r.Open(f.Context(), u))
		for batch, err := stream.Next(f.Context()); err != io.EOF; batch, err = stream.Next(f.Context()) { //nolint:errorlint // the end itself
			for i := range must(batch, err).Rows {
				row := make([]types.Value, len(batch.Columns))
				for j, values := range batch.Columns {
					row[j] = column.ValueAt(values, i)
				}
				rows = append(rows, row)
			}
			batch.Release()
		}
		stream.Close()
	}
	return rows
}

// Without a filter the reader is checked against Java elsewhere, so the rows that pass are known.
func TestSiftingKeepsThePassingRowsAndDropsOthers(t *testing.T) {
	for _, name := range []string{"demo-orders", "evolution-column-updates", "orc-stripes", "parquet-pages-v2", "btree-float-keys", "btree-stale-after-update"} {
		f := loadCase(t, name)
		fields := slices.DeleteFunc(slices.Clone(f.table.Schema.Fields), func(f types.Field) bool { return !f.Type.Kind.IsScalar() })
		fields = append(fields, types.Position, types.Filename)
		all, dropped := f.values(New(f.env, fields, nil)), 0
		for i, tested := range fields[:len(fields)-2] {
			for _, filter := range filtersOn(tested.ID, all[len(all)/3][i], all[len(all)-1][i]) {
				fails := func(row []types.Value) bool {
					return !filter.Matches(func(int) (types.Value, bool) { return row[i], true })
				}
				sifting, plain := New(f.env, fields, filter), New(f.env, fields, filter)
				sifting.lateMaterializer.leastBytes, plain.lateMaterializer.leastBytes = 0, math.MaxInt64
				got := f.values(sifting)
				dropped += len(f.values(plain)) - len(got)
				got, want := slices.DeleteFunc(got, fails), slices.DeleteFunc(slices.Clone(all), fails)
				if !slices.EqualFunc(got, want, slices.Equal) {
					t.Errorf("%s where %v: got %d rows, want %d", name, filter, len(got), len(want))
				}
			}
		}
		if dropped <= 0 {
			t.Errorf("%s: no row was sifted out", name)
		}
	}
}

func filtersOn(id int, a, b types.Value) []*predicate.P {
	if a.IsNull() || b.IsNull() {
		return []*predicate.P{predicate.Leaf(predicate.IsNull, id)}
	}
	return []*predicate.P{predicate.Leaf(predicate.In, id, a, b), predicate.Leaf(predicate.Less, id, a)}
}
