package datafile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/types"
)

// boundBytes is about the longest bound of text or bytes in the footer and the column index.
const boundBytes = 64

// extremes are the least and the greatest of some values, as stored. They are nil if there are no values.
type extremes struct {
	min, max []byte
	nan      bool
}

// extremesOf points into plain, which holds values as appendPlain writes them.
func (st storage) extremesOf(plain []byte) extremes {
	if len(plain) == 0 {
		return extremes{}
	}
	switch st.physical {
	case format.Int32:
		return numberExtremes(unsafecast.Slice[int32](plain), 0)
	case format.Int64:
		return numberExtremes(unsafecast.Slice[int64](plain), 0)
	case format.Float:
		return st.withNaN(numberExtremes(unsafecast.Slice[int32](plain), math.MaxInt32))
	case format.Double:
		return st.withNaN(numberExtremes(unsafecast.Slice[int64](plain), math.MaxInt64))
	case format.ByteArray:
		return byteArrayExtremes(plain)
	}
	x := extremes{min: plain[:st.width], max: plain[:st.width]}
	for ; len(plain) > 0; plain = plain[st.width:] {
		if v := plain[:st.width]; st.compare(v, x.min) < 0 {
			x.min = v
		} else if st.compare(v, x.max) > 0 {
			x.max = v
		}
	}
	return x
}

// numberExtremes orders integers, with the bits of flip inverted in negative ones. Inverting all but the sign orders
// the bits of floats: -0.0 before +0.0, and NaNs at both ends.
func numberExtremes[T int32 | int64](values []T, flip T) extremes {
	key := func(v T) T { return v ^ T(int64(v)>>63)&flip }
	low, high := key(values[0]), key(values[0])
	for _, v := range values {
		low, high = min(low, key(v)), max(high, key(v))
	}
	both := unsafecast.Slice[byte]([]T{key(low), key(high)})
	return extremes{min: both[:len(both)/2], max: both[len(both)/2:]}
}

func (st storage) withNaN(x extremes) extremes {
	x.nan = st.value(x.min).IsNaN() || st.value(x.max).IsNaN()
	return x
}

func byteArrayExtremes(plain []byte) extremes {
	low, plain := cutByteArray(plain)
	high := low
	for len(plain) > 0 {
		var v []byte
		v, plain = cutByteArray(plain)
		if before(v, low) {
			low = v
		} else if before(high, v) {
			high = v
		}
	}
	return extremes{min: low, max: high}
}

// before spares most comparisons their call.
func before(a, b []byte) bool {
	if len(a) > 0 && len(b) > 0 && a[0] != b[0] {
		return a[0] < b[0]
	}
	return string(a) < string(b)
}

func (st storage) compare(a, b []byte) int {
	switch st.physical {
	case format.Boolean:
		return cmp.Compare(a[0], b[0])
	case format.ByteArray:
		return bytes.Compare(a, b)
	case format.FixedLenByteArray:
		return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
	}
	return types.CompareTotal(st.value(a), st.value(b))
}

// widen makes x cover other, from which it copies.
func (st storage) widen(x *extremes, other extremes) {
	x.nan = x.nan || other.nan
	if other.min == nil {
		return
	}
	if x.min == nil || st.compare(other.min, x.min) < 0 {
		x.min = bytes.Clone(other.min)
	}
	if x.max == nil || st.compare(other.max, x.max) > 0 {
		x.max = bytes.Clone(other.max)
	}
}

// values returns NULLs if the extremes are no bounds.
func (st storage) values(x extremes) (low, high types.Value) {
	if x.min == nil || x.nan {
		return types.Value{}, types.Value{}
	}
	return st.value(x.min), st.value(x.max)
}

func (st storage) value(stored []byte) types.Value {
	var n int64
	switch st.physical {
	case format.Boolean:
		return types.BoolValue(stored[0] != 0)
	case format.ByteArray:
		return types.BytesValue(string(stored))
	case format.Float:
		return types.FloatValue(float64(math.Float32frombits(binary.LittleEndian.Uint32(stored))))
	case format.Double:
		return types.FloatValue(math.Float64frombits(binary.LittleEndian.Uint64(stored)))
	case format.FixedLenByteArray:
		high := int64(int8(stored[0]))
		for _, b := range stored[1 : len(stored)-8] {
			high = high<<8 | int64(b)
		}
		return types.DecimalValue(decimal128.New(high, binary.BigEndian.Uint64(stored[len(stored)-8:])))
	case format.Int96:
		millis, nanos := types.FloorDivMod(int64(binary.LittleEndian.Uint64(stored)), 1e6)
		days := int64(int32(binary.LittleEndian.Uint32(stored[8:]))) - julianEpoch
		return types.TimestampValue(days*millisPerDay+millis, nanos)
	case format.Int32:
		n = int64(int32(binary.LittleEndian.Uint32(stored)))
	default:
		n = int64(binary.LittleEndian.Uint64(stored))
	}
	switch t := st.typ; {
	case t.Kind == types.Decimal:
		return types.DecimalValue(decimal128.FromI64(n))
	case t.Kind.IsTimestamp() && t.Precision <= 3:
		return types.TimestampValue(n, 0)
	case t.Kind.IsTimestamp():
		return types.TimestampFromMicros(n)
	}
	return types.IntValue(n)
}

// published returns copies of x as Parquet wants bounds, or nils where it wants none: INT96 and NaN have no order there.
func (st storage) published(x extremes) (low, high []byte) {
	if x.min == nil || x.nan || st.physical == format.Int96 {
		return nil, nil
	}
	if st.physical == format.ByteArray {
		text := st.typ.Kind.IsString()
		// One more character than is kept shows that the value is longer.
		head := func(v []byte) string { return string(v[:min(len(v), 4*(boundBytes+1))]) }
		raised, ok := truncateMax(head(x.max), boundBytes, text)
		if !ok {
			raised = string(x.max)
		}
		return []byte(truncateMin(head(x.min), boundBytes, text)), []byte(raised)
	}
	low, high = bytes.Clone(x.min), bytes.Clone(x.max)
	if st.typ.Kind.IsFloat() {
		// A bound of zero must cover both zeros.
		if st.value(low).Float() == 0 {
			low[st.width-1] = 0x80
		}
		if st.value(high).Float() == 0 {
			high[st.width-1] = 0
		}
	}
	return low, high
}
