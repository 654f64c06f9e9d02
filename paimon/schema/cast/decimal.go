package cast

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/types"
)

const maxDigits = 38

// number is an integer divided by 10^scale. Only one that exceeds 64 bits needs large.
type number struct {
	small int64
	large *big.Int
	scale int
}

func decimalNumber(v decimal128.Num, scale int) number {
	if low := int64(v.LowBits()); v.HighBits() == low>>63 {
		return number{small: low, scale: scale}
	}
	return number{large: v.BigInt(), scale: scale}
}

// floatNumber goes by Java's spelling of v, so that 1.005 rounds up although the double is less.
func floatNumber(v float64, to *types.Type) (number, error) {
	if v == 0 {
		return number{}, nil
	} else if math.IsNaN(v) || math.IsInf(v, 0) {
		return number{}, cannotCast(string(javatext.AppendFloat(nil, v, 64)), to)
	}
	digits, exponent := javatext.Digits(math.Abs(v), 64)
	if v < 0 {
		return number{small: -int64(digits), scale: -exponent}, nil
	}
	return number{small: int64(digits), scale: -exponent}, nil
}

// parseNumber reads what java.math.BigDecimal does: a sign, digits with a point among them, and an exponent.
func parseNumber(text string) (n number, ok bool) {
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 32)
		if err != nil {
			return n, false
		}
		text, n.scale = text[:at], -int(exponent)
	}
	negative, text := cutSign(text)
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if !isDigits(digits) {
		return n, false
	}
	n.scale += len(fraction)
	// Rounding half up looks at one digit beyond the widest decimal, so the others may go.
	if digits = strings.TrimLeft(digits, "0"); len(digits) > maxDigits+1 {
		digits, n.scale = digits[:maxDigits+1], n.scale-(len(digits)-maxDigits-1)
	}
	if len(digits) > types.MaxCompactDecimal {
		if n.large, _ = new(big.Int).SetString(digits, 10); negative {
			n.large.Neg(n.large)
		}
		return n, true
	}
	for _, c := range []byte(digits) {
		n.small = n.small*10 + int64(c-'0')
	}
	if negative {
		n.small = -n.small
	}
	return n, true
}

func pow10(n int) uint64 { return decimal128.GetScaleMultiplier(n).LowBits() }

// round returns n unscaled for a DECIMAL, or false if it has too many digits.
func (n number) round(to *types.Type) (v decimal128.Num, fits bool) {
	const mostInWord = 19
	shift := to.Scale - n.scale
	if n.large != nil || shift > mostInWord || shift < -mostInWord {
		return n.roundLarge(shift, to.Precision)
	}
	var high uint64
	low := uint64(max(n.small, -n.small))
	if shift >= 0 {
		high, low = bits.Mul64(low, pow10(shift))
	} else {
		low = (low + pow10(-shift)/2) / pow10(-shift)
	}
	v = decimal128.New(int64(high), low)
	fits = v.Less(decimal128.GetScaleMultiplier(to.Precision))
	if n.small < 0 {
		v = v.Negate()
	}
	return v, fits
}

func (n number) roundLarge(shift, precision int) (v decimal128.Num, fits bool) {
	x := big.NewInt(n.small)
	if n.large != nil {
		x.Set(n.large)
	}
	switch {
	case x.Sign() == 0 || shift < -maxDigits-1:
		return v, true
	case shift > maxDigits:
		return v, false
	case shift >= 0:
		x.Mul(x, bigPow10(shift))
	default:
		x.Quo(x, bigPow10(-shift-1))
		x.Quo(x.Add(x, big.NewInt(5*int64(x.Sign()))), big.NewInt(10))
	}
	if x.CmpAbs(bigPow10(precision)) >= 0 {
		return v, false
	}
	return decimal128.FromBigInt(x), true
}

func bigPow10(n int) *big.Int { return decimal128.GetScaleMultiplier(n).BigInt() }

// toDecimal is the cast of a fixed-width type to a DECIMAL.
func toDecimal[In any](to *types.Type, convert func(In) (number, error)) Func {
	return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
		in := column.Raw[In](values.Data())
		return decimals(mem, to, values, func(row int) (number, error) { return convert(in[row]) })
	}
}

func decimals(mem memory.Allocator, to *types.Type, like arrow.Array, value func(row int) (number, error)) (arrow.Array, error) {
	var failure error
	wide := func(row int) (decimal128.Num, bool) {
		n, err := value(row)
		if failure == nil {
			failure = err
		}
		return n.round(to)
	}
	var out arrow.Array
	if to.Precision > types.MaxCompactDecimal {
		out = column.FillEach(mem, to.Arrow(), like, wide)
	} else {
		out = column.FillEach(mem, to.Arrow(), like, func(row int) (int64, bool) {
			v, fits := wide(row)
			return int64(v.LowBits()), fits
		})
	}
	return unless(failure, out)
}

// unless returns out, or releases it if err is not nil.
func unless(err error, out arrow.Array) (arrow.Array, error) {
	if err != nil {
		out.Release()
		return nil, err
	}
	return out, nil
}

func fromDecimal(from, to *types.Type) Func {
	bigint, double := types.Of(types.BigInt), types.Of(types.Double)
	compact := from.Precision <= types.MaxCompactDecimal
	switch {
	case to.Kind == types.Decimal && compact:
		return toDecimal(to, func(v int64) (number, error) { return number{small: v, scale: from.Scale}, nil })
	case to.Kind == types.Decimal:
		return toDecimal(to, func(v decimal128.Num) (number, error) { return decimalNumber(v, from.Scale), nil })
	case to.Kind.IsInteger() && compact:
		unit := int64(pow10(from.Scale))
		return chain(each(bigint, func(v int64) int64 { return v / unit }), fromInteger[int64](to))
	case to.Kind.IsInteger():
		unit := bigPow10(from.Scale)
		return chain(each(bigint, func(v decimal128.Num) int64 {
			return int64(decimal128.FromBigInt(new(big.Int).Quo(v.BigInt(), unit)).LowBits())
		}), fromInteger[int64](to))
	case to.Kind.IsFloat() && compact: // rounded twice, as in Java
		unit := float64(pow10(from.Scale))
		return chain(each(double, func(v int64) float64 { return float64(v) / unit }), fromFloat[float64](to))
	case to.Kind.IsFloat():
		return chain(each(double, func(v decimal128.Num) float64 {
			var scratch [maxDigits + 4]byte
			nearest, _ := strconv.ParseFloat(string(javatext.AppendDecimal(scratch[:0], v, from.Scale)), 64)
			return nearest
		}), fromFloat[float64](to))
	}
	return nil
}
