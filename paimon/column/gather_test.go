package column_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/types"
)

var scalarTypes = []*types.Type{
	types.Of(types.Boolean), types.Of(types.TinyInt), types.Of(types.SmallInt), types.Of(types.Int), types.Of(types.BigInt),
	types.Of(types.Float), types.Of(types.Double), types.Of(types.Varchar), types.Of(types.Varbinary), types.Of(types.Date),
	types.Of(types.Time), {Kind: types.Decimal, Precision: 9, Scale: 2}, {Kind: types.Decimal, Precision: 30},
	{Kind: types.Timestamp, Precision: 9}, {Kind: types.TimestampLTZ, Precision: 6},
}

func drawType(t *rapid.T, depth int) *types.Type {
	switch choice := rapid.IntRange(0, 7).Draw(t, "shape"); {
	case depth == 0 || choice < 4:
		return rapid.SampledFrom(scalarTypes).Draw(t, "scalar")
	case choice == 4:
		return &types.Type{Kind: types.Array, Elem: drawType(t, depth-1)}
	case choice == 5:
		return &types.Type{Kind: types.Vector, Length: 3, Elem: drawType(t, 0)}
	case choice == 6:
		return &types.Type{Kind: types.Map, Key: drawType(t, 0), Elem: drawType(t, depth-1)}
	}
	return &types.Type{Kind: types.Row, Fields: []types.Field{{Name: "a", Type: drawType(t, depth-1)}, {Name: "b", Type: drawType(t, 0)}}}
}

func scalar(t *types.Type, n int64) types.Value {
	switch {
	case t.Kind == types.Boolean:
		return types.BoolValue(n%2 == 0)
	case t.Kind.IsFloat():
		return types.FloatValue(float64(n) / 4)
	case t.Kind == types.Decimal:
		return types.DecimalValue(decimal128.FromI64(n))
	case t.Kind.IsTimestamp():
		return types.TimestampFromMicros(n * 777)
	case t.Kind.IsString() || t.Kind.IsBinary():
		return types.BytesValue(strings.Repeat(string(rune('a'+n&15)), int(n&31)))
	}
	return types.IntValue(n)
}

func appendDrawn(t *rapid.T, builder array.Builder, typ *types.Type, nullable bool) {
	n := rapid.Int64Range(-100, 100).Draw(t, "value")
	if nullable && n%5 == 0 {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.MapBuilder:
		b.Append(true)
		for range n & 3 {
			appendDrawn(t, b.KeyBuilder(), typ.Key, false)
			appendDrawn(t, b.ItemBuilder(), typ.Elem, true)
		}
	case array.ListLikeBuilder:
		b.Append(true)
		for range max(int64(typ.Length), n&3) {
			appendDrawn(t, b.ValueBuilder(), typ.Elem, true)
		}
	case *array.StructBuilder:
		b.Append(true)
		for i, f := range typ.Fields {
			appendDrawn(t, b.FieldBuilder(i), f.Type, true)
		}
	default:
		column.AppendValue(b, scalar(typ, n))
	}
}

// drawArray returns a slice of an array or of a dictionary, in memory that needs no release.
func drawArray(t *rapid.T, typ *types.Type) arrow.Array {
	builder := array.NewBuilder(memory.DefaultAllocator, typ.Arrow())
	n, nullable := rapid.SampledFrom([]int{0, 1, 4, 9, 80}).Draw(t, "rows"), rapid.Bool().Draw(t, "nullable")
	for range n {
		appendDrawn(t, builder, typ, nullable)
	}
	values := builder.NewArray()
	if n > 0 && rapid.Bool().Draw(t, "dictionary") {
		indices := array.NewInt32Builder(memory.DefaultAllocator)
		for _, i := range rapid.SliceOfN(rapid.Int32Range(-1, int32(n-1)), 1, 40).Draw(t, "indices") {
			indices.AppendValues([]int32{i}, []bool{i >= 0})
		}
		dictionary := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: typ.Arrow()}
		values = array.NewDictionaryArray(dictionary, indices.NewArray(), values)
	}
	return array.NewSlice(values, int64(min(rapid.IntRange(0, 3).Draw(t, "offset"), values.Len())), int64(values.Len()))
}

func texts(values arrow.Array) []string {
	out := make([]string, values.Len())
	for i := range out {
		out[i] = values.ValueStr(i)
	}
	return out
}

func TestKernelsReturnTheNamedRows(t *testing.T) {
	mem := paimontest.Env(t).Mem
	rapid.Check(t, func(t *rapid.T) {
		check := func(kernel string, got arrow.Array, want []string) {
			defer got.Release()
			if !slices.Equal(texts(got), want) {
				t.Fatalf("%s gave %q, want %q", kernel, texts(got), want)
			}
		}
		typ := drawType(t, 2)
		sources := []arrow.Array{drawArray(t, typ), drawArray(t, typ), drawArray(t, typ)}
		rowsOf := [][]string{texts(sources[0]), texts(sources[1]), texts(sources[2])}
		var refs []column.Ref
		var rows []int32
		var gathered, taken []string
		for range rapid.IntRange(0, 60).Draw(t, "refs") {
			source := rapid.IntRange(0, 2).Draw(t, "source")
			row := rapid.IntRange(-1, sources[source].Len()-1).Draw(t, "row")
			ref, text := column.NullRef, array.NullValueStr
			if row >= 0 {
				ref, text = column.Ref{Source: int32(source), Row: int32(row)}, rowsOf[source][row]
			}
			refs, gathered = append(refs, ref), append(gathered, text)
			if source == 0 {
				rows, taken = append(rows, int32(row)), append(taken, text)
			}
		}
		check("Gather", column.Gather(mem, typ.Arrow(), sources, refs), gathered)
		check("GatherCompact", column.GatherCompact(mem, typ.Arrow(), sources, refs), gathered)
		check("Take", column.Take(mem, sources[0], rows), taken)
		check("Flatten", column.Flatten(mem, sources[0]), rowsOf[0])
		check("Concat", column.Concat(mem, typ.Arrow(), sources), slices.Concat(rowsOf...))
		check("Nulls", column.Nulls(mem, typ, len(refs)), slices.Repeat([]string{array.NullValueStr}, len(refs)))
	})
}

func TestGatherCompactKeepsSmallDictionaries(t *testing.T) {
	mem, text := paimontest.Env(t).Mem, types.Of(types.Varchar)
	sources := column.Batch{Columns: []arrow.Array{
		column.Constant(mem, text, types.BytesValue("a"), 2), nil, column.Constant(mem, text, types.BytesValue("b"), 2),
	}}
	defer sources.Release()
	got := column.GatherCompact(mem, text.Arrow(), sources.Columns, []column.Ref{{2, 0}, {0, 1}, column.NullRef, {2, 1}})
	defer got.Release()
	if got.DataType().ID() != arrow.DICTIONARY || !slices.Equal(texts(got), []string{"b", "a", "(null)", "b"}) {
		t.Errorf("got %v", got)
	}
}

func TestValuesSurviveAnArray(t *testing.T) {
	mem := paimontest.Env(t).Mem
	for _, typ := range scalarTypes {
		want := []types.Value{scalar(typ, -7), {}, scalar(typ, 100)}
		values := column.FromValues(mem, typ, want)
		got := []types.Value{column.ValueAt(values, 0), column.ValueAt(values, 1), column.ValueAt(values, 2)}
		values.Release()
		if !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", typ, got, want)
		}
	}
}

func TestTimestampsOutOfRangeAreRefused(t *testing.T) {
	const year9999 = 253402214400000
	for _, n := range []int64{column.MostTicks, -column.MostTicks, -1} {
		if got, err := column.Ticks(arrow.Nanosecond, types.TimestampFromNanos(n)); got != n || err != nil {
			t.Errorf("%d: got %d, %v", n, got, err)
		}
	}
	for _, v := range []types.Value{
		types.TimestampValue(year9999, 0), types.TimestampValue(-year9999, 0),
		types.TimestampFromNanos(math.MaxInt64), types.TimestampFromNanos(-math.MaxInt64),
	} {
		if got, err := column.Ticks(arrow.Nanosecond, v); !errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("%v: got %d, %v", v, got, err)
		}
		if _, err := column.Ticks(arrow.Microsecond, v); err != nil {
			t.Errorf("%v in microseconds: %v", v, err)
		}
	}
}

func TestOffsetsDoNotOverflow(t *testing.T) {
	mem := paimontest.Env(t).Mem
	values := column.Constant(mem, types.Of(types.Varchar), types.BytesValue(strings.Repeat("x", 1<<20)), 2048)
	defer values.Release()
	flatten := func() (err error) {
		defer fault.Recover(&err)
		column.Flatten(mem, values).Release()
		return nil
	}
	if err := flatten(); !errors.Is(err, fault.ErrMemory) {
		t.Errorf("got %v", err)
	}
}
