package orc

import (
	"errors"
	"io"
	"testing"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
)

func valuesOf(t *testing.T, f format.File, field types.Field) (values []types.Value) {
	stream := must(f.Read(t.Context(), []types.Field{field}, rowset.Everything()))
	defer stream.Close()
	for batch, err := stream.Next(t.Context()); !errors.Is(err, io.EOF); batch, err = stream.Next(t.Context()) {
		for i := range must(batch, err).Rows {
			values = append(values, column.ValueAt(batch.Columns[0], i))
		}
		batch.Release()
	}
	return values
}

func TestPruningKeepsEveryMatch(t *testing.T) {
	options := defaults
	options.Zone = must(zone.Load("Asia/Tokyo"))
	for _, name := range []string{"orc-stripes", "types-scalar-orc", "types-time-orc", "orc-local-zone-legacy"} {
		fields, files := fixture(name)
		for _, data := range files {
			f := must(open(t, data, options))
			for _, field := range fields {
				if !field.Type.Kind.IsScalar() {
					continue
				}
				for row, v := range valuesOf(t, f, field) {
					if row%1000 > 3 && row%1000 < 999 && row%303 != 0 {
						continue
					}
					filter := predicate.Leaf(predicate.IsNull, field.ID)
					if !v.IsNull() {
						filter = predicate.Leaf(predicate.In, field.ID, v)
					}
					if !must(f.Prune(t.Context(), fields, filter, rowset.Everything())).Contains(int64(row)) {
						t.Errorf("%s: %v loses row %d of %s", name, filter, row, field.Name)
					}
				}
			}
		}
	}
}

func TestPruningNarrowsToStrides(t *testing.T) {
	fields, files := fixture("orc-stripes")
	f := must(open(t, files[0], defaults))
	for _, name := range []string{"id", "steps", "amount", "ts", "x"} {
		field := fields[types.IndexOfName(fields, name)]
		filter := predicate.Leaf(predicate.In, field.ID, valuesOf(t, f, field)[500])
		// The bounds of x cannot be trusted in the stride that has its NaN.
		if got := must(f.Prune(t.Context(), fields, filter, rowset.Span(10, 3000))); got.Count() != 990 || !got.Covers(10, 1000) {
			t.Errorf("%s: got %v", name, got)
		}
	}
	fields = fieldsOf("sparse INT, few STRING, missing INT, constant INT")
	for filter, most := range map[*predicate.P]int64{
		predicate.Leaf(predicate.NotNull, 0):                         1000,
		predicate.Leaf(predicate.Greater, 1, types.BytesValue("c4")): 0,
		predicate.Leaf(predicate.NotNull, 2):                         0,
		predicate.Leaf(predicate.IsNull, 3):                          0,
	} {
		if got := must(f.Prune(t.Context(), fields, filter, rowset.Everything())); got.Count() > most {
			t.Errorf("%v: got %v", filter, got)
		}
	}
}
