package datafile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

var scalarTypes = []string{
	"BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "STRING", "VARCHAR(500)", "BYTES", "DATE", "TIME(3)",
	"DECIMAL(9, 2)", "DECIMAL(10, 0)", "DECIMAL(18, 4)", "DECIMAL(19, 1)", "DECIMAL(26, 6)", "DECIMAL(38, 10)",
	"TIMESTAMP(0)", "TIMESTAMP(3)", "TIMESTAMP(6)", "TIMESTAMP(9)",
	"TIMESTAMP(3) WITH LOCAL TIME ZONE", "TIMESTAMP(6) WITH LOCAL TIME ZONE", "TIMESTAMP(9) WITH LOCAL TIME ZONE",
}

func drawType(t *rapid.T, depth int) string {
	sql := rapid.SampledFrom(scalarTypes).Draw(t, "scalar")
	if depth > 0 {
		switch rapid.IntRange(0, 8).Draw(t, "nesting") {
		case 4:
			sql = fmt.Sprintf("ARRAY<%s>", drawType(t, depth-1))
		case 5:
			sql = fmt.Sprintf("MAP<%s, %s>", sql, drawType(t, depth-1))
		case 6:
			sql = fmt.Sprintf("ROW<a %s, b %s>", drawType(t, depth-1), drawType(t, depth-1))
		case 7:
			sql = fmt.Sprintf("MULTISET<%s>", sql)
		case 8:
			sql = "VECTOR<FLOAT, 3>"
		}
	}
	return sql + rapid.SampledFrom([]string{"", "", " NOT NULL"}).Draw(t, "nullable")
}

// source makes a column's values. They come from a seed, since rapid is too slow to fill pages.
type source struct {
	*rand.Rand
	nulls    float64 // their share
	distinct int     // about how many values there are to choose from
	drift    int     // values move on by one after so many, so that pages differ; 0 for never
	nan      bool
	made     int
}

func drawSource(t *rapid.T) *source {
	return &source{
		Rand:     rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)),
		nulls:    rapid.SampledFrom([]float64{0, 0.3, 0.0001, 0.99, 1}).Draw(t, "nulls"),
		distinct: rapid.SampledFrom([]int{5, 1, 300, 1 << 40}).Draw(t, "distinct"),
		drift:    rapid.SampledFrom([]int{0, 3, 1000}).Draw(t, "drift"),
		nan:      rapid.Bool().Draw(t, "nan"),
	}
}

// column returns rows with an offset, now and then as a dictionary.
func (s *source) column(t *types.Type, rows int) arrow.Array {
	skip, isCoded := s.IntN(10), s.IntN(3) == 0
	n := rows
	if isCoded {
		n = 1 + s.IntN(rows+1)
	}
	builder := array.NewBuilder(heap, t.Arrow())
	for range skip + n + 1 {
		s.append(builder, t, !t.NotNull)
	}
	values := array.NewSlice(builder.NewArray(), int64(skip), int64(skip+n))
	if !isCoded {
		return values
	}
	indices := array.NewInt32Builder(heap)
	for range skip + rows {
		if !t.NotNull && s.Float64() < s.nulls {
			indices.AppendNull()
		} else {
			indices.Append(int32(s.IntN(n)))
		}
	}
	return array.NewSlice(coded(values, indices.NewArray()), int64(skip), int64(skip+rows))
}

func (s *source) append(builder array.Builder, t *types.Type, nullable bool) {
	if nullable && s.Float64() < s.nulls {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.ListBuilder:
		b.Append(true)
		for range s.IntN(4) {
			s.append(b.ValueBuilder(), t.Elem, !t.Elem.NotNull)
		}
	case *array.FixedSizeListBuilder:
		b.Append(true)
		for range t.Length {
			s.append(b.ValueBuilder(), t.Elem, false)
		}
	case *array.MapBuilder:
		b.Append(true)
		for range s.IntN(3) {
			s.append(b.KeyBuilder(), t.Key, false)
			if t.Kind == types.Multiset {
				column.AppendValue(b.ItemBuilder(), types.IntValue(1+s.Int64N(5)))
			} else {
				s.append(b.ItemBuilder(), t.Elem, !t.Elem.NotNull)
			}
		}
	case *array.StructBuilder:
		b.Append(true)
		for i, f := range t.Fields {
			s.append(b.FieldBuilder(i), f.Type, !f.Type.NotNull)
		}
	default:
		n := int64(s.IntN(s.distinct) - s.distinct/2)
		if s.made++; s.drift > 0 {
			n += int64(s.made / s.drift)
		}
		column.AppendValue(builder, s.scalar(t, n))
	}
}

// scalar makes a value of a number, such that equal numbers give equal values.
func (s *source) scalar(t *types.Type, n int64) types.Value {
	switch t.Kind {
	case types.Boolean:
		return types.BoolValue(n&1 != 0)
	case types.TinyInt:
		return types.IntValue(int64(int8(n)))
	case types.SmallInt:
		return types.IntValue(int64(int16(n)))
	case types.Int, types.Date:
		return types.IntValue(int64(int32(n)))
	case types.Time:
		return types.IntValue(max(n, -n) % 86_400_000)
	case types.Float, types.Double:
		special := map[int64]float64{1: math.Copysign(0, -1), 100: math.Inf(1), -100: math.Inf(-1)}
		if s.nan {
			special[2] = math.NaN()
		}
		if v, ok := special[n]; ok {
			return types.FloatValue(v)
		}
		return types.FloatValue(float64(float32(n) / 4))
	case types.Decimal:
		return types.DecimalValue(decimal128.FromI64(n % 1e9).Mul(decimal128.GetScaleMultiplier(t.Precision - 9)))
	case types.Varchar, types.Varbinary:
		starts := []string{"", "\x00", "é", "a common start ", strings.Repeat("\U0010FFFF", 70), strings.Repeat("\uD7FF", 70)}
		if t.Kind == types.Varbinary {
			starts = append(starts, "\x80", strings.Repeat("\xff", 70))
		}
		if n == 0 {
			return types.BytesValue("")
		}
		return types.BytesValue(fmt.Sprint(starts[uint64(n)%uint64(len(starts))], n))
	case types.Timestamp, types.TimestampLTZ:
		if t.Precision <= 3 {
			return types.TimestampValue(n*1000, 0)
		} else if column.UnitOf(t.Arrow()) == arrow.Nanosecond {
			return types.TimestampFromNanos(n * 999_983)
		}
		return types.TimestampFromMicros(n * 997)
	}
	return types.IntValue(n * 1_000_003)
}
