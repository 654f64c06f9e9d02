package parquet

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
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
		return smallIntegers[int8](node)
	case types.SmallInt:
		return smallIntegers[int16](node)
	case types.Int:
		if physical == meta.Int32 {
			return nil, isWhole(node)
		}
		return integers[int32](node)
	case types.Date:
		return nil, physical == meta.Int32 && isWhole(node)
	case types.BigInt:
		if node.Logical == meta.Date || node.Logical == meta.Time {
			return nil, false
		}
		if physical == meta.Int64 && node.Logical != meta.Unsigned {
			return nil, isWhole(node)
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
		return nil, physical == meta.Int32 && isWhole(node)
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
	case node.Logical == meta.Date:
		return "DATE"
	case node.Logical == meta.Time:
		return "TIME"
	case node.Logical == meta.Timestamp:
		return "TIMESTAMP in steps of " + time.Duration(node.Unit).String()
	}
	return node.Physical.String()
}

type signed interface{ int8 | int16 | int32 | int64 }

// isWhole reports whether a stored integer is neither a timestamp nor the digits of a fraction.
func isWhole(node *meta.Node) bool {
	return node.Logical != meta.Timestamp && (node.Logical != meta.Decimal || node.Scale == 0)
}

func integers[To signed](node *meta.Node) (converter, bool) {
	switch unsigned := node.Logical == meta.Unsigned; {
	case !isWhole(node):
		return nil, false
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
			return tooLarge(v)
		}
	}
	return nil
}

// errFit is wrapped by the error for a valid value that the declared type cannot hold.
var errFit = fault.Unsupported("does not fit")

func tooLarge(value any) error { return fmt.Errorf("%v %w", value, errFit) }

func smallIntegers[To int8 | int16](node *meta.Node) (converter, bool) {
	if node.Physical == meta.Int32 {
		return wrap[int32, To], isWhole(node)
	}
	return wrap[int64, To], node.Physical == meta.Int64 && isWhole(node)
}

// wrap keeps the low bits of what fits an INT, as Java does.
func wrap[From int32 | int64, To int8 | int16](dst []byte, src values) error {
	in := encoding.Cast[From](src.data)
	out := encoding.Cast[To](dst)[:len(in)]
	for i, v := range in {
		if out[i] = To(v); From(int32(v)) != v {
			return tooLarge(v)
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

// storedUnit falls back on the declared precision, since Paimon 0.6 and earlier wrote no annotation.
func storedUnit(node *meta.Node, t *types.Type) meta.Unit {
	switch {
	case node.Logical == meta.Timestamp:
		return node.Unit
	case t.Precision > 3 && t.Precision <= 6:
		return meta.Micros
	}
	return meta.Millis
}

func arrowUnit(t *types.Type) meta.Unit {
	return meta.Unit(column.UnitOf(t.Arrow()).Multiplier())
}

func timestamps(node *meta.Node, t *types.Type) (converter, bool) {
	from, to := storedUnit(node, t), arrowUnit(t)
	switch {
	case node.Physical == meta.Int96 && t.Precision <= 3:
		return wholeMillis(julian(to, t.Clamped)), true
	case node.Physical == meta.Int96:
		return julian(to, t.Clamped), true
	case node.Physical != meta.Int64 || node.Logical == meta.Decimal || node.Logical == meta.Time:
		return nil, false
	case from > to, from == to && to == meta.Nanos: // the last nanosecond, pandas' Timestamp.max, would read as infinity
		return finer(from, to, t.Clamped), true
	case from < to:
		return coarser[int64](int64(to / from)), true
	}
	return nil, true
}

func finer(from, to meta.Unit, clamps bool) converter {
	factor := int64(from / to)
	limit := column.MostTicks / factor
	return func(dst []byte, src values) error {
		in := encoding.Cast[int64](src.data)
		out := encoding.Cast[int64](dst)[:len(in)]
		for i, v := range in {
			if out[i] = v * factor; v > limit || v < -limit {
				if !clamps {
					return outOfRange(v/int64(time.Second/time.Duration(from)), to)
				}
				out[i] = column.Clamp(v)
			}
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
func julian(to meta.Unit, clamps bool) converter {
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
				seconds := day*secondsPerDay + rest/(perDay/secondsPerDay)
				if !clamps {
					return outOfRange(seconds, to)
				}
				lo = uint64(column.Clamp(seconds))
			}
			out[i] = int64(lo)
		}
		return nil
	}
}

// wholeMillis floors the microseconds of another converter.
func wholeMillis(toMicros converter) converter {
	return func(dst []byte, src values) error {
		if err := toMicros(dst, src); err != nil {
			return err
		}
		out := encoding.Cast[int64](dst)
		for i, v := range out {
			_, rest := types.FloorDivMod(v, 1000)
			out[i] = v - rest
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
