package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/types"
)

// values are decoded values of a physical type, without NULLs.
type values struct {
	data    []byte
	width   int     // 0 if they have offsets
	offsets []int32 // one more than there are values
}

func (v values) at(i int) []byte {
	if v.width == 0 {
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
	return v.data[i*v.width:][:v.width]
}

// converter fills dst with src in the form that Arrow wants. It is nil where that is the stored form.
// An error is fault.ErrUnsupported if the value is valid but beyond what the host can hold.
type converter func(dst []byte, src values) error

// converterFor reports whether node can hold values of the scalar type t, and how to convert them.
func converterFor(node *meta.Node, t *types.Type) (c converter, ok bool) {
	physical := node.Physical
	switch t.Kind {
	case types.Boolean:
		return nil, physical == meta.Boolean
	case types.TinyInt:
		return integers[int8](node)
	case types.SmallInt:
		return integers[int16](node)
	case types.Int, types.Date:
		if physical == meta.Int32 {
			return nil, true
		}
		return integers[int32](node)
	case types.BigInt:
		if physical == meta.Int64 && node.Logical != meta.Unsigned {
			return nil, true
		}
		return integers[int64](node)
	case types.Float:
		if physical == meta.Double {
			return floats[float64, float32], true
		}
		return nil, physical == meta.Float
	case types.Double:
		if physical == meta.Float {
			return floats[float32, float64], true
		}
		return nil, physical == meta.Double
	case types.Decimal:
		return decimals(node, t)
	case types.Time:
		if physical == meta.Int64 && node.Logical == meta.Time {
			return coarser[int32](int64(meta.Millis / node.Unit)), true
		}
		return nil, physical == meta.Int32
	case types.Timestamp, types.TimestampLTZ:
		return timestamps(node, t)
	default:
		return nil, physical == meta.ByteArray || physical == meta.FixedLenByteArray
	}
}

// describe names a node's type for a message.
func describe(node *meta.Node) string {
	switch {
	case node.Repeated:
		return "a list of " + node.Physical.String()
	case node.Logical == meta.Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", node.Precision, node.Scale)
	case node.Logical == meta.Time:
		return "TIME"
	case node.Logical == meta.Timestamp:
		return "TIMESTAMP in steps of " + time.Duration(node.Unit).String()
	}
	return node.Physical.String()
}

type signed interface{ int8 | int16 | int32 | int64 }

func integers[To signed](node *meta.Node) (converter, bool) {
	switch unsigned := node.Logical == meta.Unsigned; {
	case node.Physical == meta.Int32 && unsigned:
		return resize[uint32, To], true
	case node.Physical == meta.Int32:
		return resize[int32, To], true
	case unsigned:
		return resize[uint64, To], node.Physical == meta.Int64
	}
	return resize[int64, To], node.Physical == meta.Int64
}

func resize[From int32 | int64 | uint32 | uint64, To signed](dst []byte, src values) error {
	in := encoding.Cast[From](src.data)
	out := encoding.Cast[To](dst)[:len(in)]
	for i, v := range in {
		if out[i] = To(v); From(To(v)) != v || (To(v) < 0) != (v < 0) {
			return fmt.Errorf("%d does not fit the column's type", v)
		}
	}
	return nil
}

func floats[From, To float32 | float64](dst []byte, src values) error {
	out := encoding.Cast[To](dst)
	for i, v := range encoding.Cast[From](src.data) {
		out[i] = To(v)
	}
	return nil
}

func decimals(node *meta.Node, t *types.Type) (converter, bool) {
	if node.Logical == meta.Decimal && node.Scale != t.Scale {
		return nil, false
	}
	compact := t.Precision <= types.MaxCompactDecimal
	switch {
	case node.Physical == meta.Int64 && compact:
		return nil, true
	case node.Physical == meta.Int32 && compact:
		return resize[int32, int64], true
	case node.Physical == meta.Int64:
		return wideDecimals[int64], true
	case node.Physical == meta.Int32:
		return wideDecimals[int32], true
	case node.Physical != meta.ByteArray && node.Physical != meta.FixedLenByteArray:
		return nil, false
	case compact:
		return compactBinaryDecimals, true
	}
	return binaryDecimals, true
}

func wideDecimals[From int32 | int64](dst []byte, src values) error {
	out := encoding.Cast[decimal128.Num](dst)
	for i, v := range encoding.Cast[From](src.data) {
		out[i] = decimal128.FromI64(int64(v))
	}
	return nil
}

var errDecimal = errors.New("a decimal is empty or does not fit the column's type")

func binaryDecimals(dst []byte, src values) error {
	out := encoding.Cast[decimal128.Num](dst)
	for i := range out {
		hi, lo, ok := bigEndian(src.at(i))
		if !ok {
			return errDecimal
		}
		out[i] = decimal128.New(hi, lo)
	}
	return nil
}

func compactBinaryDecimals(dst []byte, src values) error {
	out := encoding.Cast[int64](dst)
	for i := range out {
		hi, lo, ok := bigEndian(src.at(i))
		if !ok || hi != int64(lo)>>63 {
			return errDecimal
		}
		out[i] = int64(lo)
	}
	return nil
}

// bigEndian decodes a two's complement number of any length, if it fits 128 bits.
func bigEndian(b []byte) (hi int64, lo uint64, ok bool) {
	if len(b) == 0 {
		return 0, 0, false
	}
	sign := int64(int8(b[0])) >> 7
	for len(b) > 16 && b[0] == byte(sign) {
		b = b[1:]
	}
	if len(b) < 8 {
		lo = uint64(sign)
		for _, digit := range b {
			lo = lo<<8 | uint64(digit)
		}
		return sign, lo, true
	}
	high := len(b) - 8 // bytes
	hi = int64(binary.BigEndian.Uint64(b)) >> max(0, 64-8*high)
	return hi, binary.BigEndian.Uint64(b[high:]), len(b) <= 16 && hi>>63 == sign
}

// storedUnit falls back on the declared precision, since Paimon 0.6 and earlier wrote no annotation.
func storedUnit(node *meta.Node, t *types.Type) meta.Unit {
	switch {
	case node.Logical == meta.Timestamp:
		return node.Unit
	case t.Precision <= 3:
		return meta.Millis
	case t.Precision <= 6:
		return meta.Micros
	}
	return meta.Nanos
}

func arrowUnit(t *types.Type) meta.Unit {
	return meta.Unit(column.UnitOf(t.Arrow()).Multiplier())
}

func timestamps(node *meta.Node, t *types.Type) (converter, bool) {
	from, to := storedUnit(node, t), arrowUnit(t)
	switch {
	case node.Physical == meta.Int96:
		return julian(to), true
	case node.Physical != meta.Int64:
		return nil, false
	case from > to, from == to && to == meta.Nanos: // the last nanosecond, pandas' Timestamp.max, would read as infinity
		return finer(from, to), true
	case from < to:
		return coarser[int64](int64(to / from)), true
	}
	return nil, true
}

func finer(from, to meta.Unit) converter {
	factor := int64(from / to)
	limit := column.MostTicks / factor
	return func(dst []byte, src values) error {
		in := encoding.Cast[int64](src.data)
		out := encoding.Cast[int64](dst)[:len(in)]
		for i, v := range in {
			if v > limit || v < -limit {
				return outOfRange(v/int64(time.Second/time.Duration(from)), to)
			}
			out[i] = v * factor
		}
		return nil
	}
}

func coarser[To int32 | int64](divisor int64) converter {
	return func(dst []byte, src values) error {
		out := encoding.Cast[To](dst)
		for i, v := range encoding.Cast[int64](src.data) {
			floor, _ := types.FloorDivMod(v, divisor)
			out[i] = To(floor)
		}
		return nil
	}
}

// julian converts INT96: nanoseconds of the day as an int64, which Paimon makes negative before 1970, then the Julian
// day as an int32.
func julian(to meta.Unit) converter {
	const epochDay, secondsPerDay = 2_440_588, 86_400
	perDay := int64(secondsPerDay * time.Second / time.Duration(to))
	return func(dst []byte, src values) error {
		out := encoding.Cast[int64](dst)
		for i := range out {
			b := src.data[i*12:][:12]
			rest, day := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))-epochDay
			if to == meta.Micros {
				rest, _ = types.FloorDivMod(rest, 1000)
			}
			// In 128 bits, because near the limits the day alone may overflow where the sum does not.
			hi, lo := bits.Mul64(uint64(day), uint64(perDay))
			lo, carry := bits.Add64(lo, uint64(rest), 0)
			if int64(hi+carry)+(day>>63)*perDay+rest>>63 != int64(lo)>>63 || int64(lo) > column.MostTicks || int64(lo) < -column.MostTicks {
				return outOfRange(day*secondsPerDay+rest/(perDay/secondsPerDay), to)
			}
			out[i] = int64(lo)
		}
		return nil
	}
}

func outOfRange(seconds int64, unit meta.Unit) error {
	if unit == meta.Nanos {
		return column.OutOfRange(time.Unix(seconds, 0), arrow.Nanosecond)
	}
	return column.OutOfRange(time.Unix(seconds, 0), arrow.Microsecond)
}
