package javatext

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
)

// AppendFloat appends a float of 32 or 64 bits as Java's toString does: 1.0, 0.001, 1.0E7, NaN, -Infinity.
func AppendFloat(dst []byte, v float64, bits int) []byte {
	if math.IsNaN(v) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(v) {
		dst, v = append(dst, '-'), -v
	}
	switch {
	case v == 0:
		return append(dst, "0.0"...)
	case math.IsInf(v, 0):
		return append(dst, "Infinity"...)
	}
	unscaled, exponent := Digits(v, bits)
	var scratch [20]byte
	digits := strconv.AppendUint(scratch[:0], unscaled, 10)
	whole := len(digits) + exponent
	digits = bytes.TrimRight(digits, "0")
	switch {
	case whole < -2 || whole > 7:
		return strconv.AppendInt(append(appendPoint(dst, digits, 1), 'E'), int64(whole-1), 10)
	case whole <= 0:
		return append(appendZeros(append(dst, "0."...), -whole), digits...)
	}
	return appendPoint(dst, digits, whole)
}

// appendPoint appends digits with a point after the first whole of them, and at least one digit after that.
func appendPoint(dst, digits []byte, whole int) []byte {
	if len(digits) <= whole {
		return append(appendZeros(append(dst, digits...), whole-len(digits)), ".0"...)
	}
	return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
}

// Digits returns the decimal unscaled × 10^exponent by which Java spells a positive, finite float of 32 or 64 bits.
//
// That is mostly the shortest one which identifies the float, but Java 8 to 18, on which Flink and Spark mostly run,
// spend further digits on large numbers and powers of two: the FLOAT 2^31 is 2.14748365E9 and 2e23 is
// 1.9999999999999998E23.
func Digits(v float64, bits int) (unscaled uint64, exponent int) {
	precision, smallest := 53, -1074
	if bits == 32 {
		precision, smallest = 24, -149
	}
	fraction, above := math.Frexp(v)
	gap := max(above-precision, smallest) // neighbouring floats are 2^gap apart
	switch {
	case v < 1<<63 && v == math.Trunc(v):
		return wholeDigits(uint64(v), gap)
	case fraction == 0.5:
		return digitsWithin(v, gap-2)
	case v >= 1<<63 || above-precision < smallest:
		return digitsWithin(v, gap-1)
	}
	return shortestDigits(v, bits)
}

// wholeDigits rounds off only those digits of an integer that are worth less than a quarter of the gap.
func wholeDigits(n uint64, gap int) (unscaled uint64, exponent int) {
	unit := uint64(1)
	for gap > 2 && unit*10 <= 1<<(gap-2) {
		unit, exponent = unit*10, exponent+1
	}
	return (n + unit/2) / unit, exponent
}

func shortestDigits(v float64, bits int) (unscaled uint64, exponent int) {
	var scratch [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(scratch[:0], v, 'e', -1, bits), []byte("e"))
	exponent, _ = strconv.Atoi(string(power))
	for _, c := range mantissa {
		if c != '.' {
			unscaled, exponent = unscaled*10+uint64(c-'0'), exponent-1
		}
	}
	return unscaled, exponent + 1
}

// digitsWithin takes digits of v, two at least, until they or their successor come within 2^margin of it.
func digitsWithin(v float64, margin int) (unscaled uint64, exponent int) {
	// The tangent to the logarithm at 1.5 × 2^n gives the number of digits, or one more.
	fraction, n := math.Frexp(v)
	tangent := float64(math.Log10(1.5)) + (float64(2*fraction)-1.5)*math.Log10E/1.5
	exponent = int(math.Floor(tangent+float64(float64(n-1)*math.Log10(2)))) + 1
	// rest, reach and unit are v, 2^margin and 10^exponent over a common denominator.
	rest, _ := new(big.Float).SetMantExp(big.NewFloat(v), -margin).Int(nil)
	reach, unit, ten := big.NewInt(1), big.NewInt(1), big.NewInt(10)
	scale := func(factor *big.Int, up bool) {
		if up {
			rest.Mul(rest, factor)
			reach.Mul(reach, factor)
		} else {
			unit.Mul(unit, factor)
		}
	}
	scale(new(big.Int).Lsh(reach, uint(max(margin, -margin))), margin > 0)
	scale(new(big.Int).Exp(ten, big.NewInt(int64(max(exponent, -exponent))), nil), exponent < 0)
	twos := min(rest.TrailingZeroBits(), reach.TrailingZeroBits(), max(unit.TrailingZeroBits(), 1)-1)
	inLongs := max(rest.Rsh(rest, twos).BitLen(), unit.Rsh(unit, twos).BitLen()) < 64
	reach.Rsh(reach, twos)
	var digit, sum big.Int
	for taken := 1; ; taken++ {
		scale(ten, true)
		digit.QuoRem(rest, unit, rest)
		unscaled, exponent = unscaled*10+digit.Uint64(), exponent-1
		down, up := rest.Cmp(reach) < 0, sum.Add(rest, reach).Cmp(unit) >= 0
		if inLongs && reach.IsInt64() { // Java then excludes the bound, and lets the sum overflow
			up = rest.Int64()+reach.Int64() > unit.Int64()
		}
		if taken < 2 || !down && !up {
			continue
		}
		if half := sum.Lsh(rest, 1).Cmp(unit); up && (!down || half > 0 || half == 0 && unscaled%2 == 1) {
			unscaled++
		}
		return unscaled, exponent
	}
}
