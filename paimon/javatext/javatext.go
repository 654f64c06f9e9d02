// Package javatext spells values as Java Paimon does. Casts to text and the names of partition folders depend on it.
package javatext

import (
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

// Append appends what a cast to STRING makes of a scalar that is not NULL. An instant is shown in zone.
// Binary values are appended as they are.
func Append(dst []byte, t *types.Type, v types.Value, zone *time.Location) []byte {
	switch t.Kind {
	case types.Date:
		return AppendDate(dst, v.Int())
	case types.Time:
		return AppendTime(dst, v.Int(), t.Precision)
	case types.Timestamp, types.TimestampLTZ:
		millis, nanos := v.Timestamp()
		if t.Kind == types.TimestampLTZ {
			_, offset := time.UnixMilli(millis).In(zone).Zone()
			millis += int64(offset) * 1000
		}
		return AppendTimestamp(dst, millis, nanos, t.Precision)
	default:
		return AppendInternal(dst, t, v)
	}
}

// AppendInternal appends the toString of the object in which Java holds a scalar that is not NULL, as legacy partition
// names have it: a DATE is its day number, a TIME its milliseconds, and either timestamp is like 2024-01-01T10:00.
func AppendInternal(dst []byte, t *types.Type, v types.Value) []byte {
	switch t.Kind {
	case types.Boolean:
		return strconv.AppendBool(dst, v.Bool())
	case types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Date, types.Time:
		return strconv.AppendInt(dst, v.Int(), 10)
	case types.Float:
		return AppendFloat(dst, v.Float(), 32)
	case types.Double:
		return AppendFloat(dst, v.Float(), 64)
	case types.Decimal:
		return AppendDecimal(dst, v.Decimal(), t.Scale)
	case types.Timestamp, types.TimestampLTZ:
		millis, nanos := v.Timestamp()
		return appendISO(dst, millis, nanos)
	default:
		return append(dst, v.Bytes()...)
	}
}

// AppendDecimal appends an unscaled decimal with exactly scale digits after the point, and no exponent.
func AppendDecimal(dst []byte, v decimal128.Num, scale int) []byte {
	var scratch [40]byte
	var digits []byte
	if low := int64(v.LowBits()); v.HighBits() == low>>63 {
		digits = strconv.AppendInt(scratch[:0], low, 10)
	} else {
		digits = v.BigInt().Append(scratch[:0], 10)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	switch whole := len(digits) - scale; {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	default:
		return append(appendZeros(append(dst, "0."...), -whole), digits...)
	}
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
