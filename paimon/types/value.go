package types

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

type class uint8

const (
	classNull class = iota
	classInt
	classFloat
	classDecimal
	classTimestamp
	classBytes
)

// Value is one value of a scalar type: a literal, a bound, a key or a partition value. The zero Value is NULL.
// It does not know its type; only values of one type may be compared. == is equality under CompareTotal.
type Value struct {
	class  class
	hi, lo int64
	bytes  string
}

// IntValue holds any integer, a DATE in days or a TIME in milliseconds.
func IntValue(v int64) Value { return Value{class: classInt, lo: v} }

// BoolValue holds a BOOLEAN, as the integer 0 or 1.
func BoolValue(v bool) Value {
	if v {
		return IntValue(1)
	}
	return IntValue(0)
}

// FloatValue holds a DOUBLE or a widened FLOAT. All NaNs become one.
func FloatValue(v float64) Value {
	const canonicalNaN = 0x7ff8000000000000
	if math.IsNaN(v) {
		return Value{class: classFloat, lo: canonicalNaN}
	}
	return Value{class: classFloat, lo: int64(math.Float64bits(v))}
}

// DecimalValue holds a DECIMAL of any precision, unscaled, at its type's scale.
func DecimalValue(v decimal128.Num) Value {
	return Value{class: classDecimal, hi: v.HighBits(), lo: int64(v.LowBits())}
}

// TimestampValue holds either kind of timestamp: milliseconds since 1970, floored, and 0 to 999,999 further nanoseconds.
func TimestampValue(millis, nanos int64) Value {
	return Value{class: classTimestamp, hi: millis, lo: nanos}
}

// TimestampFromMicros is TimestampValue for microseconds since 1970.
func TimestampFromMicros(micros int64) Value {
	millis, rest := FloorDivMod(micros, 1000)
	return TimestampValue(millis, rest*1000)
}

// TimestampFromNanos is TimestampValue for nanoseconds since 1970.
func TimestampFromNanos(nanos int64) Value { return TimestampValue(FloorDivMod(nanos, 1_000_000)) }

// BytesValue holds text or binary data.
func BytesValue(v string) Value { return Value{class: classBytes, bytes: v} }

// FloorDivMod divides by a positive d, rounding down, so that the remainder is never negative.
func FloorDivMod(n, d int64) (quotient, remainder int64) {
	quotient, remainder = n/d, n%d
	if remainder < 0 {
		return quotient - 1, remainder + d
	}
	return quotient, remainder
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.class == classNull }

// IsFloat reports whether v came from FloatValue.
func (v Value) IsFloat() bool { return v.class == classFloat }

// IsNaN reports whether v is a floating-point NaN.
func (v Value) IsNaN() bool { return v.IsFloat() && math.IsNaN(v.Float()) }

// Int undoes IntValue.
func (v Value) Int() int64 { return v.lo }

// Bool undoes BoolValue.
func (v Value) Bool() bool { return v.lo != 0 }

// Float undoes FloatValue.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.lo)) }

// Decimal undoes DecimalValue.
func (v Value) Decimal() decimal128.Num { return decimal128.New(v.hi, uint64(v.lo)) }

// Timestamp undoes TimestampValue.
func (v Value) Timestamp() (millis, nanos int64) { return v.hi, v.lo }

// Bytes undoes BytesValue.
func (v Value) Bytes() string { return v.bytes }

// String is for plans and tests; it shows what is stored, not what a user would type.
func (v Value) String() string {
	switch v.class {
	case classInt:
		return strconv.FormatInt(v.lo, 10)
	case classFloat:
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case classDecimal:
		return v.Decimal().BigInt().String()
	case classTimestamp:
		return fmt.Sprintf("%dms+%dns", v.hi, v.lo)
	case classBytes:
		return strconv.Quote(v.bytes)
	default:
		return "NULL"
	}
}

// Compare orders values as DuckDB's comparisons do: the two zeros are equal, and NaN equals itself and exceeds
// every number. NULL comes first.
func Compare(a, b Value) int {
	if a.IsFloat() && b.IsFloat() && a.Float() == b.Float() {
		return 0
	}
	return CompareTotal(a, b)
}

// CompareTotal orders values as Paimon's keys and indexes do. It differs from Compare in putting -0.0 before +0.0.
func CompareTotal(a, b Value) int {
	if a.class != b.class {
		return cmp.Compare(a.class, b.class)
	}
	switch a.class {
	case classBytes:
		return strings.Compare(a.bytes, b.bytes)
	case classFloat:
		return cmp.Compare(orderedBits(a.lo), orderedBits(b.lo))
	case classInt:
		return cmp.Compare(a.lo, b.lo)
	default:
		return cmp.Or(cmp.Compare(a.hi, b.hi), cmp.Compare(uint64(a.lo), uint64(b.lo)))
	}
}

// orderedBits turns a float's sign and magnitude into an integer of the same order.
func orderedBits(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
