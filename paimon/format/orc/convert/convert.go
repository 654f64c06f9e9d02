// Package convert turns a column of an ORC file into another type, as Apache ORC's Java reader does when Hive has
// altered the column since.
//
// Unlike Paimon's own casts, these give NULL for a value that does not fit or does not parse. Numbers stand for seconds
// since 1970. Where Java goes by the zone of its process, they go by UTC, and the calendar is always Gregorian.
package convert

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// rule converts a value that is not NULL.
type rule func(types.Value) types.Value

var null types.Value

// New returns the conversion between two scalar types of different Arrow types, or nil if ORC has none.
func New(from, to *types.Type) cast.Func {
	if isCast(from.Kind, to.Kind) {
		f, _ := cast.New(from, to, time.UTC) // it has all of these
		return f
	}
	convert := ruleFor(from, to)
	if convert == nil {
		return nil
	}
	return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
		out := make([]types.Value, values.Len())
		for row := range out {
			if v := column.ValueAt(values, row); !v.IsNull() {
				out[row] = convert(v)
			}
			if to.Kind.IsTimestamp() && !out[row].IsNull() {
				if _, err := column.TicksOf(to, out[row]); err != nil {
					return nil, err
				}
			}
		}
		return column.FromValues(mem, to, out), nil
	}
}

// KeepsValues reports whether the conversion leaves a value as it is, unless it makes it NULL.
func KeepsValues(from, to types.Kind) bool {
	return from.IsInteger() && to.IsInteger() || from == types.Float && to == types.Double
}

// isCast reports whether Paimon's cast, which is faster, has the same results.
func isCast(from, to types.Kind) bool {
	if from.IsInteger() {
		return to.IsInteger() && from < to || to == types.Double || to == types.Decimal
	}
	return from.IsFloat() && to.IsFloat()
}

func ruleFor(from, to *types.Type) rule {
	switch k := to.Kind; {
	case k.IsString():
		return toText(from, to)
	case from.Kind == types.Date:
		return only(k.IsTimestamp(), func(v types.Value) types.Value { return timestamp(v.Int()*secondsPerDay, 0) })
	case from.Kind.IsBinary():
		return nil
	case k == types.Boolean && from.Kind == types.Decimal:
		return func(v types.Value) types.Value { return types.BoolValue(v.Decimal().Sign() != 0) }
	case k == types.Boolean, k == types.Time, k.IsInteger():
		return then(toBigInt(from), narrow(k))
	case k.IsFloat():
		return toDouble(from)
	case k == types.Decimal:
		return toDecimal(from, to)
	case k == types.Date:
		return toDate(from)
	case k.IsTimestamp():
		return toTimestamp(from, to)
	}
	return nil
}

func only(exists bool, r rule) rule {
	if exists {
		return r
	}
	return nil
}

func then(first, second rule) rule {
	return func(v types.Value) types.Value {
		if v = first(v); v.IsNull() {
			return null
		}
		return second(v)
	}
}

func toBigInt(from *types.Type) rule {
	switch k := from.Kind; {
	case k.IsFloat():
		return func(v types.Value) types.Value { return truncate(v.Float()) }
	case k == types.Decimal:
		return func(v types.Value) types.Value {
			whole, _, _ := strings.Cut(decimalText(v, from), ".")
			return parseBigInt(whole)
		}
	case k.IsString():
		return func(v types.Value) types.Value { return parseBigInt(v.Bytes()) }
	case k.IsTimestamp():
		return func(v types.Value) types.Value { return types.IntValue(timeOf(v).Unix()) }
	}
	return func(v types.Value) types.Value { return types.IntValue(v.Int()) }
}

func truncate(v float64) types.Value {
	if v >= math.MinInt64 && v < math.MaxInt64 {
		return types.IntValue(int64(v))
	}
	return null
}

func parseBigInt(text string) types.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.IntValue(n)
	}
	return null
}

func narrow(to types.Kind) rule {
	switch to {
	case types.Boolean:
		return func(v types.Value) types.Value { return types.BoolValue(v.Int() != 0) }
	case types.Time: // ORC has no such type, so Paimon asks it for an INT
		to = types.Int
	}
	unused := 64 - 8<<(to-types.TinyInt)
	return func(v types.Value) types.Value {
		if v.Int()<<unused>>unused != v.Int() {
			return null
		}
		return v
	}
}

// toDouble also serves FLOAT, to which Java rounds a second time.
func toDouble(from *types.Type) rule {
	switch k := from.Kind; {
	case k == types.Decimal:
		return func(v types.Value) types.Value { return parseDouble(decimalText(v, from)) }
	case k.IsString():
		return func(v types.Value) types.Value { return parseDouble(v.Bytes()) }
	case k.IsTimestamp():
		return func(v types.Value) types.Value {
			t := timeOf(v)
			return types.FloatValue(float64(t.Unix()) + float64(t.Nanosecond())/1e9)
		}
	}
	return func(v types.Value) types.Value { return types.FloatValue(float64(v.Int())) }
}

func parseDouble(text string) types.Value {
	if v, ok := cast.ParseFloat(text, 64); ok {
		return types.FloatValue(v)
	}
	return null
}

func toDecimal(from, to *types.Type) rule {
	spell := spellerOf(from)
	switch {
	case from.Kind == types.Decimal:
		return func(v types.Value) types.Value {
			if digits, fits := cast.Rescale(v.Decimal(), from.Scale, to); fits {
				return types.DecimalValue(digits)
			}
			return null
		}
	case from.Kind == types.Boolean:
		spell = integerText
	case from.Kind.IsTimestamp():
		spell = secondsText
	}
	return func(v types.Value) types.Value {
		text := strings.Trim(spell(v), " ")
		if digits, ok := cast.ParseDecimal(text, to); ok && !hasLongExponent(text) {
			return types.DecimalValue(digits)
		}
		return null
	}
}

// hasLongExponent reports whether a number has an exponent beyond 99, which Hive's decimals do not take.
func hasLongExponent(text string) bool {
	at := strings.IndexAny(text, "eE")
	return at >= 0 && len(strings.TrimLeft(text[at+1:], "+-0")) > 2
}

// toText cuts to the length, and leaves a CHAR without spaces at its end.
func toText(from, to *types.Type) rule {
	spell := spellerOf(from)
	return func(v types.Value) types.Value {
		if v.IsNaN() {
			return null
		}
		text := spell(v) // ASCII
		if text = text[:min(len(text), to.Length)]; to.Kind == types.Char {
			text = strings.TrimRight(text, " ")
		}
		return types.BytesValue(text)
	}
}

func spellerOf(t *types.Type) func(types.Value) string {
	switch k := t.Kind; {
	case k == types.Boolean:
		return func(v types.Value) string { return strings.ToUpper(strconv.FormatBool(v.Bool())) }
	case k.IsFloat(): // a FLOAT too has the digits of a DOUBLE
		return func(v types.Value) string { return string(javatext.AppendFloat(nil, v.Float(), 64)) }
	case k == types.Decimal:
		return func(v types.Value) string { return decimalText(v, t) }
	case k.IsString():
		return types.Value.Bytes
	case k.IsBinary():
		return hexText
	case k == types.Date:
		return func(v types.Value) string { return dateText(time.Unix(v.Int()*secondsPerDay, 0).UTC()) }
	case k == types.Timestamp:
		return timestampText
	case k == types.TimestampLTZ:
		return func(v types.Value) string { return timestampText(v) + " UTC" }
	}
	return integerText
}

func integerText(v types.Value) string { return strconv.FormatInt(v.Int(), 10) }

// decimalText has no zeros at the end of its fraction.
func decimalText(v types.Value, t *types.Type) string {
	text := string(javatext.AppendDecimal(nil, v.Decimal(), t.Scale))
	if t.Scale > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

func hexText(v types.Value) string { return fmt.Sprintf("% x", v.Bytes()) }
