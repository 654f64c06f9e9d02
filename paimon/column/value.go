package column

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/types"
)

// ValueAt returns row i of a column of a scalar type. The value outlives the array.
func ValueAt(values arrow.Array, i int) types.Value {
	if values.IsNull(i) {
		return types.Value{}
	}
	switch a := values.(type) {
	case *array.Dictionary:
		return ValueAt(a.Dictionary(), a.GetValueIndex(i))
	case *array.Boolean:
		return types.BoolValue(a.Value(i))
	case *array.Int8:
		return types.IntValue(int64(a.Value(i)))
	case *array.Int16:
		return types.IntValue(int64(a.Value(i)))
	case *array.Int32:
		return types.IntValue(int64(a.Value(i)))
	case *array.Int64:
		return types.IntValue(a.Value(i))
	case *array.Date32:
		return types.IntValue(int64(a.Value(i)))
	case *array.Time32:
		return types.IntValue(int64(a.Value(i)))
	case *array.Float32:
		return types.FloatValue(float64(a.Value(i)))
	case *array.Float64:
		return types.FloatValue(a.Value(i))
	case *array.Decimal64:
		return types.DecimalValue(decimal128.FromI64(int64(a.Value(i))))
	case *array.Decimal128:
		return types.DecimalValue(a.Value(i))
	case *array.String:
		return types.BytesValue(strings.Clone(a.Value(i)))
	case *array.Binary:
		return types.BytesValue(string(a.Value(i)))
	case *array.Timestamp:
		if UnitOf(a.DataType()) == arrow.Nanosecond {
			return types.TimestampFromNanos(int64(a.Value(i)))
		}
		return types.TimestampFromMicros(int64(a.Value(i)))
	}
	panic("column: " + values.DataType().String() + " is not a scalar type")
}

// AppendValue appends a value of the builder's scalar type, or NULL to any builder.
// It panics with the refusal of a timestamp that Ticks refuses, for fault.Recover to return.
func AppendValue(builder array.Builder, v types.Value) {
	if v.IsNull() {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(v.Bool())
	case *array.Int8Builder:
		b.Append(int8(v.Int()))
	case *array.Int16Builder:
		b.Append(int16(v.Int()))
	case *array.Int32Builder:
		b.Append(int32(v.Int()))
	case *array.Int64Builder:
		b.Append(v.Int())
	case *array.Date32Builder:
		b.Append(arrow.Date32(v.Int()))
	case *array.Time32Builder:
		b.Append(arrow.Time32(v.Int()))
	case *array.Float32Builder:
		b.Append(float32(v.Float()))
	case *array.Float64Builder:
		b.Append(v.Float())
	case *array.Decimal64Builder:
		b.Append(decimal.Decimal64(v.Decimal().LowBits()))
	case *array.Decimal128Builder:
		b.Append(v.Decimal())
	case *array.StringBuilder:
		CheckSize(b.DataLen() + len(v.Bytes()))
		b.Append(v.Bytes())
	case *array.BinaryBuilder:
		CheckSize(b.DataLen() + len(v.Bytes()))
		b.AppendString(v.Bytes())
	case *array.TimestampBuilder:
		n, err := Ticks(UnitOf(b.Type()), v)
		if err != nil {
			panic(err)
		}
		b.Append(arrow.Timestamp(n))
	default:
		panic("column: " + builder.Type().String() + " is not a scalar type")
	}
}

// AppendAs is AppendValue for a builder of type t, except that it returns the refusal of a timestamp.
func AppendAs(builder array.Builder, t *types.Type, v types.Value) error {
	if b, ok := builder.(*array.TimestampBuilder); ok && !v.IsNull() {
		ticks, err := TicksOf(t, v)
		b.Append(arrow.Timestamp(ticks))
		return err
	}
	AppendValue(builder, v)
	return nil
}

// FromValues returns a flat array of values of the scalar type t.
func FromValues(mem memory.Allocator, t *types.Type, values []types.Value) arrow.Array {
	builder := array.NewBuilder(mem, t.Arrow())
	defer builder.Release()
	builder.Reserve(len(values))
	for _, v := range values {
		if err := AppendAs(builder, t, v); err != nil {
			panic(err)
		}
	}
	return builder.NewArray()
}

// Constant returns n times v as a dictionary of one entry, or Nulls if v is NULL.
func Constant(mem memory.Allocator, t *types.Type, v types.Value, n int) arrow.Array {
	if v.IsNull() {
		return Nulls(mem, t, n)
	}
	entry := FromValues(mem, t, []types.Value{v})
	defer entry.Release()
	a := arena{mem: mem}
	defer a.release()
	buffer, indices := allocate[int32](&a, n)
	clear(indices)
	return array.MakeFromData(a.dictionary(n, validity{}, buffer, entry.Data()))
}
