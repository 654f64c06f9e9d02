package expr

import (
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

// A literal is a constant in a column's terms: the stored values from low to high equal it. If none does, low is above
// high: they are then the nearest stored values above and below it.
type literal struct{ low, high types.Value }

func exactly(v types.Value) (literal, bool) { return literal{v, v}, true }

func (l literal) isPoint() bool { return l.low == l.high }
func (l literal) isEmpty() bool { return types.Compare(l.low, l.high) > 0 }

// toLiteral converts a constant that is not NULL for comparison with values of type t, if it can.
func toLiteral(constant any, t *types.Type) (literal, bool) {
	switch v := constant.(type) {
	case bool:
		if t.Kind == types.Boolean {
			return exactly(types.BoolValue(v))
		}
	case int64:
		if t.Kind.IsInteger() {
			return exactly(types.IntValue(v))
		}
		return numberLiteral(Decimal{Unscaled: decimal128.FromI64(v)}, t)
	case Decimal:
		return numberLiteral(v, t)
	case float64:
		if t.Kind.IsFloat() {
			return exactly(types.FloatValue(v))
		}
		// Larger integers are rounded by the cast to DOUBLE, but never to one side of such a constant from the other.
		if t.Kind.IsInteger() && math.Abs(v) < 1<<53 {
			return literal{types.IntValue(int64(math.Ceil(v))), types.IntValue(int64(math.Floor(v)))}, true
		}
	case string:
		if t.Kind.IsString() || t.Kind.IsBinary() {
			return exactly(types.BytesValue(v))
		}
	case Date:
		if t.Kind == types.Date {
			return exactly(types.IntValue(int64(v)))
		}
	case Time:
		if t.Kind == types.Time {
			return literal{types.IntValue((int64(v) + 999) / 1000), types.IntValue(int64(v) / 1000)}, true
		}
	case Timestamp:
		return timestampLiteral(v, t)
	}
	return literal{}, false
}

func numberLiteral(d Decimal, t *types.Type) (literal, bool) {
	if !t.Kind.IsInteger() && t.Kind != types.Decimal {
		return literal{}, false
	}
	scaled := new(big.Int).Mul(d.Unscaled.BigInt(), powerOfTen(t.Scale))
	floor, rest := new(big.Int).DivMod(scaled, powerOfTen(d.Scale), new(big.Int))
	ceiling := new(big.Int).Add(floor, big.NewInt(int64(rest.Sign())))
	switch {
	case t.Kind == types.Decimal && floor.BitLen() < 128 && ceiling.BitLen() < 128:
		return literal{types.DecimalValue(decimal128.FromBigInt(ceiling)), types.DecimalValue(decimal128.FromBigInt(floor))}, true
	case t.Kind.IsInteger() && floor.IsInt64() && ceiling.IsInt64():
		return literal{types.IntValue(ceiling.Int64()), types.IntValue(floor.Int64())}, true
	}
	return literal{}, false
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func timestampLiteral(v Timestamp, t *types.Type) (literal, bool) {
	if !t.Kind.IsTimestamp() || v.Zoned != (t.Kind == types.TimestampLTZ) {
		return literal{}, false
	}
	if t.Precision > 6 && !t.IsNanos() {
		// DuckDB sees these floored to microseconds, while statistics and indexes hold the nanoseconds.
		millis, nanos := v.Value.Timestamp()
		carry, ceiling := types.FloorDivMod((nanos+999)/1000*1000, 1_000_000)
		return literal{types.TimestampValue(millis+carry, ceiling), types.TimestampValue(millis, nanos-nanos%1000+999)}, true
	}
	return exactly(v.Value)
}

// keepsValue reports whether casting values of type t leaves each what it was, as far as a literal can tell, or else fails.
func (c Cast) keepsValue(t *types.Type) bool {
	if inner, ok := c.Arg.(Cast); ok && inner.Type == "DOUBLE" {
		return false // it may have rounded
	}
	switch c.Type {
	case "SMALLINT", "INTEGER", "BIGINT", "HUGEINT":
		return t.Kind.IsInteger()
	case "DECIMAL":
		return t.Kind.IsInteger() || t.Kind == types.Decimal && c.Scale >= t.Scale
	case "DOUBLE":
		return t.Kind.IsFloat() || t.Kind.IsInteger()
	case "TIMESTAMP_NS":
		return t.Kind == types.Timestamp
	}
	return false
}
