package rowfilter_test

import (
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowfilter"
	"duckdb-paimon-go/paimon/types"
)

var scalarTypes = []*types.Type{
	types.Of(types.Boolean), types.Of(types.TinyInt), types.Of(types.Int), types.Of(types.BigInt), types.Of(types.Date),
	types.Of(types.Time), types.Of(types.Float), types.Of(types.Double), {Kind: types.Varchar, Length: 9}, {Kind: types.Varbinary, Length: 9},
	{Kind: types.Decimal, Precision: 9, Scale: 2}, {Kind: types.Decimal, Precision: 30},
	{Kind: types.Timestamp, Precision: 9}, {Kind: types.TimestampLTZ, Precision: 6},
}

// drawValue returns one of few values. A literal need not fit the type.
func drawValue(t *rapid.T, typ *types.Type, literal bool) types.Value {
	n := rapid.Int64Range(-3, 3).Draw(t, "value")
	odd := (literal || typ.Kind == types.BigInt || typ.Kind.IsFloat()) && rapid.IntRange(0, 3).Draw(t, "odd") == 0
	switch kind := typ.Kind; {
	case kind == types.Boolean:
		return types.BoolValue(n > 0)
	case kind.IsFloat() && odd:
		return types.FloatValue([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}[n&3])
	case kind.IsFloat():
		return types.FloatValue(float64(n) / 4)
	case kind == types.Decimal && odd:
		return types.DecimalValue(decimal128.New(n, 1))
	case kind == types.Decimal:
		return types.DecimalValue(decimal128.FromI64(n))
	case kind.IsTimestamp() && odd:
		return []types.Value{types.TimestampFromNanos(n*1000 + 1), types.TimestampValue(n<<60, 0)}[n&1]
	case kind.IsTimestamp():
		return types.TimestampFromMicros(n)
	case kind.IsString() || kind.IsBinary():
		return types.BytesValue(strings.Repeat("ab", 3)[n&1 : 1+(n+3)/2])
	case odd:
		return types.IntValue([]int64{math.MinInt64, math.MaxInt64, 1<<32 + 1, -1 << 32}[n&3])
	}
	return types.IntValue(n)
}

// drawColumn returns a slice of an array or of a dictionary, and its values.
func drawColumn(t *rapid.T, typ *types.Type, rows int) (arrow.Array, []types.Value) {
	offset, nullable := rapid.IntRange(0, 9).Draw(t, "offset"), rapid.Bool().Draw(t, "nullable")
	values := make([]types.Value, offset+rows)
	for i := range values {
		if !nullable || rapid.IntRange(0, 3).Draw(t, "null") > 0 {
			values[i] = drawValue(t, typ, false)
		}
	}
	whole := column.FromValues(memory.DefaultAllocator, typ, values)
	if rapid.Bool().Draw(t, "dictionary") {
		entries, indices := values, array.NewInt32Builder(memory.DefaultAllocator)
		values = make([]types.Value, len(entries))
		for row := range values {
			i := rapid.IntRange(-1, len(entries)-1).Draw(t, "index")
			if indices.AppendValues([]int32{int32(i)}, []bool{i >= 0}); i >= 0 {
				values[row] = entries[i]
			}
		}
		coded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: typ.Arrow()}
		whole = array.NewDictionaryArray(coded, indices.NewArray(), whole)
	}
	return array.NewSlice(whole, int64(offset), int64(offset+rows)), values[offset:]
}

func drawFilter(t *rapid.T, fields []types.Field, depth int) *predicate.P {
	if shape := rapid.IntRange(0, 2).Draw(t, "shape"); depth > 0 && shape < 2 {
		return []func(...*predicate.P) *predicate.P{predicate.And, predicate.Or}[shape](drawFilter(t, fields, depth-1), drawFilter(t, fields, depth-1))
	}
	f, last := rapid.SampledFrom(fields).Draw(t, "field"), predicate.NotNull
	if f.Type.Kind.IsString() {
		last = predicate.Contains
	}
	op, count := predicate.Op(rapid.IntRange(int(predicate.In), int(last)).Draw(t, "op")), 1
	switch op {
	case predicate.In, predicate.NotIn:
		count = rapid.IntRange(0, 4).Draw(t, "count")
	case predicate.IsNull, predicate.NotNull:
		count = 0
	}
	values := make([]types.Value, count)
	for i := range values {
		values[i] = drawValue(t, f.Type, true)
	}
	return predicate.Leaf(op, f.ID, values...)
}

func TestMarksAreThoseOfThePredicate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fields := make([]types.Field, 2)
		for id := range fields {
			fields[id] = types.Field{ID: id, Type: rapid.SampledFrom(scalarTypes).Draw(t, "type")}
		}
		for range 20 {
			filter := drawFilter(t, fields, 2)
			s := rowfilter.New(filter, fields)
			for range 2 {
				batch, values := column.Batch{Rows: rapid.IntRange(1, 12).Draw(t, "rows")}, map[int][]types.Value{}
				for _, f := range s.Fields {
					drawn, held := drawColumn(t, f.Type, batch.Rows)
					batch.Columns, values[f.ID] = append(batch.Columns, drawn), held
				}
				for row, mark := range s.Mark(batch) {
					if want := filter.Matches(func(id int) (types.Value, bool) { return values[id][row], true }); want != (mark == 1) || mark > 1 {
						t.Fatalf("row %d of %v has the mark %d under %v", row, values, mark, filter)
					}
				}
			}
		}
	})
}

func TestOtherFieldsPassEverything(t *testing.T) {
	number, list := types.Field{ID: 0, Type: types.Of(types.Int)}, types.Field{ID: 1, Type: &types.Type{Kind: types.Array, Elem: types.Of(types.Int)}}
	is := func(op predicate.Op, id int) *predicate.P { return predicate.Leaf(op, id, types.IntValue(1)) }
	for _, other := range []*predicate.P{is(predicate.HasAny, list.ID), is(predicate.In, 7)} {
		if s := rowfilter.New(predicate.Or(is(predicate.In, 0), other), []types.Field{number, list}); s != nil {
			t.Errorf("OR %v is tested", other)
		}
		if s := rowfilter.New(predicate.And(is(predicate.In, 0), other), []types.Field{number, list}); len(s.Fields) != 1 || s.Fields[0] != number {
			t.Errorf("AND %v tests %v", other, s.Fields)
		}
	}
}
