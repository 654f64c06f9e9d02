package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

const mostDigits = 38

func decimals(node *meta.Node, t *types.Type) (converter, bool) {
	annotated, isInteger := node.Logical == meta.Decimal, node.Physical == meta.Int32 || node.Physical == meta.Int64
	if annotated && (node.Scale != t.Scale || node.Precision > t.Precision) || !annotated && isInteger {
		return otherDecimals(node, t)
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

// otherDecimals reads integers, and decimals of another scale or more digits, by their value. Java takes their digits
// at the declared scale, which makes 1.50 into 0.150.
func otherDecimals(node *meta.Node, t *types.Type) (converter, bool) {
	var widen converter
	scale := 0
	switch {
	case node.Logical == meta.Decimal && node.Scale >= 0 && node.Scale <= mostDigits:
		scale = node.Scale
	case node.Logical != meta.Unannotated && node.Logical != meta.Signed:
		return nil, false
	}
	switch node.Physical {
	case meta.Int32:
		widen = wideDecimals[int32]
	case meta.Int64:
		widen = wideDecimals[int64]
	case meta.ByteArray, meta.FixedLenByteArray:
		widen = binaryDecimals
	default:
		return nil, false
	}
	width := byteWidth(t.Arrow())
	return func(dst []byte, src values) error {
		stored := make([]decimal128.Num, len(dst)/width)
		if err := widen(encoding.Cast[byte](stored), src); err != nil {
			return err
		}
		for i, digits := range stored {
			v, fits := cast.Rescale(digits, scale, t)
			switch {
			case !fits:
				return tooLarge(string(javatext.AppendDecimal(nil, digits, scale)))
			case t.Precision <= types.MaxCompactDecimal:
				encoding.Cast[int64](dst)[i] = int64(v.LowBits())
			default:
				encoding.Cast[decimal128.Num](dst)[i] = v
			}
		}
		return nil
	}, true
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
