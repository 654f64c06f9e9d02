package cast

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

type (
	integer interface{ int8 | int16 | int32 | int64 }
	float   interface{ float32 | float64 }
)

// numeric returns the cast among numbers and BOOLEAN, or nil.
func numeric(from, to *types.Type) Func {
	switch from.Kind {
	case types.Boolean:
		return chain(booleanToTinyInt, fromInteger[int8](to))
	case types.TinyInt:
		return fromInteger[int8](to)
	case types.SmallInt:
		return fromInteger[int16](to)
	case types.Int:
		return fromInteger[int32](to)
	case types.BigInt:
		return fromInteger[int64](to)
	case types.Float:
		return fromFloat[float32](to)
	case types.Double:
		return fromFloat[float64](to)
	case types.Decimal:
		return fromDecimal(from, to)
	default:
		return nil
	}
}

func convertAll[In, Out integer | float](out []Out, in []In) {
	for i, v := range in {
		out[i] = Out(v)
	}
}

func fromInteger[In integer](to *types.Type) Func {
	switch to.Kind {
	case types.Boolean:
		return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
			in := column.Raw[In](values.Data())
			return booleans(mem, values, func(row int) bool { return in[row] != 0 }), nil
		}
	case types.TinyInt:
		return all(to, convertAll[In, int8])
	case types.SmallInt:
		return all(to, convertAll[In, int16])
	case types.Int:
		return all(to, convertAll[In, int32])
	case types.BigInt:
		return all(to, convertAll[In, int64])
	case types.Float:
		return all(to, convertAll[In, float32])
	case types.Double:
		return all(to, convertAll[In, float64])
	case types.Decimal:
		return toDecimal(to, func(v In) (number, error) { return number{small: int64(v)}, nil })
	default:
		return nil
	}
}

func fromFloat[In float](to *types.Type) Func {
	switch to.Kind {
	case types.TinyInt:
		return each(to, func(v In) int8 { return int8(saturate(float64(v), math.MaxInt32)) })
	case types.SmallInt:
		return each(to, func(v In) int16 { return int16(saturate(float64(v), math.MaxInt32)) })
	case types.Int:
		return each(to, func(v In) int32 { return int32(saturate(float64(v), math.MaxInt32)) })
	case types.BigInt:
		return each(to, func(v In) int64 { return saturate(float64(v), math.MaxInt64) })
	case types.Float:
		return all(to, convertAll[In, float32])
	case types.Double:
		return all(to, convertAll[In, float64])
	case types.Decimal:
		return toDecimal(to, func(v In) (number, error) { return floatNumber(float64(v), to) })
	default:
		return nil
	}
}

// saturate converts as Java does; Go leaves the result open where it does not fit.
func saturate(v float64, most int64) int64 {
	switch {
	case v >= float64(most):
		return most
	case v <= float64(-most-1):
		return -most - 1
	case math.IsNaN(v):
		return 0
	}
	return int64(v)
}

func booleanToTinyInt(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
	in := values.(*array.Boolean)
	return column.FillEach(mem, arrow.PrimitiveTypes.Int8, in, func(row int) (int8, bool) {
		return int8(types.BoolValue(in.Value(row)).Int()), true
	}), nil
}

// booleans returns the value of each row that is not NULL in like.
func booleans(mem memory.Allocator, like arrow.Array, value func(row int) bool) arrow.Array {
	b := array.NewBooleanBuilder(mem)
	defer b.Release()
	b.Reserve(like.Len())
	for row := range like.Len() {
		if like.IsNull(row) {
			b.AppendNull()
		} else {
			b.UnsafeAppend(value(row))
		}
	}
	return b.NewArray()
}
