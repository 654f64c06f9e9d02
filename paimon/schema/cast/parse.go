package cast

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// fromText returns the cast of text to a type that is neither text nor bytes, or nil.
func fromText(to *types.Type, zone *time.Location) Func {
	switch to.Kind {
	case types.Boolean:
		return chain(parsed(to, arrow.PrimitiveTypes.Int8, parseBoolean), fromInteger[int8](to))
	case types.TinyInt:
		return parsed(to, to.Arrow(), parseInteger[int8])
	case types.SmallInt:
		return parsed(to, to.Arrow(), parseInteger[int16])
	case types.Int:
		return parsed(to, to.Arrow(), parseInteger[int32])
	case types.BigInt:
		return parsed(to, to.Arrow(), parseInteger[int64])
	case types.Float:
		return parsed(to, to.Arrow(), func(text string) (float32, bool) {
			v, ok := ParseFloat(text, 32)
			return float32(v), ok
		})
	case types.Double:
		return parsed(to, to.Arrow(), func(text string) (float64, bool) { return ParseFloat(text, 64) })
	case types.Decimal:
		return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
			texts := values.(*array.String)
			return decimals(mem, to, texts, func(row int) (number, error) {
				if n, ok := parseNumber(texts.Value(row)); ok {
					return n, nil
				}
				return number{}, cannotCast(texts.Value(row), to)
			})
		}
	case types.Date:
		return parsed(to, to.Arrow(), parseDate)
	case types.Time:
		return parsed(to, to.Arrow(), parseTime)
	case types.Timestamp, types.TimestampLTZ:
		return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
			texts := values.(*array.String)
			return timestamps(mem, to, texts, func(row int) (moment, error) {
				if m, ok := parseTimestamp(texts.Value(row), to, zone); ok {
					return m, nil
				}
				return moment{}, cannotCast(texts.Value(row), to)
			})
		}
	default:
		return nil
	}
}

// parsed is the cast of text to the fixed-width type t, on the way to the type to.
func parsed[Out any](to *types.Type, t arrow.DataType, parse func(string) (Out, bool)) Func {
	return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
		var failure error
		texts := values.(*array.String)
		out := column.FillEach(mem, t, texts, func(row int) (Out, bool) {
			v, ok := parse(texts.Value(row))
			if !ok && failure == nil {
				failure = cannotCast(texts.Value(row), to)
			}
			return v, ok
		})
		return unless(failure, out)
	}
}

func cannotCast(text string, to *types.Type) error {
	return fault.Invalid("%.100q cannot be cast to %v", text, to)
}

func parseBoolean(text string) (int8, bool) {
	switch strings.ToLower(text) {
	case "t", "true", "y", "yes", "1":
		return 1, true
	case "f", "false", "n", "no", "0":
		return 0, true
	}
	return 0, false
}

// parseInteger takes a sign, digits, and a fraction that it cuts off. Either run of digits may be empty beside a point.
func parseInteger[T integer](text string) (T, bool) {
	whole, fraction, pointed := strings.Cut(text, ".")
	if fraction != "" && !isDigits(fraction) {
		return 0, false
	}
	if _, digits := cutSign(whole); pointed && digits == "" {
		return 0, true
	}
	v, err := strconv.ParseInt(whole, 10, 64)
	return T(v), err == nil && int64(T(v)) == v
}

// ParseFloat reads what Double.parseDouble does, which is neither more nor less than strconv would.
func ParseFloat(text string, bits int) (float64, bool) {
	text = trim(text)
	negative, rest := cutSign(text)
	switch {
	case rest == "NaN":
		return math.NaN(), true
	case rest == "Infinity" && negative:
		return math.Inf(-1), true
	case rest == "Infinity":
		return math.Inf(1), true
	case rest == "" || rest[0] != '.' && !isDigits(rest[:1]) || strings.Contains(rest, "_"):
		return 0, false
	case strings.ContainsAny(rest[len(rest)-1:], "fFdD"):
		text = text[:len(text)-1]
	}
	v, err := strconv.ParseFloat(text, bits)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

// trim is Java's String.trim.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

func cutSign(text string) (negative bool, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func leadingDigits(text string) int {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

func isDigits(text string) bool { return text != "" && leadingDigits(text) == len(text) }
