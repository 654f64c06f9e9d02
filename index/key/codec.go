// Package key holds the keys of sorted index files: their bytes, their order, and intervals of them.
//
// A key is a tuple of one or more values, ordered column by column by types.CompareTotal. Keys are compared as values,
// never as bytes, so a literal that does not fit a column's width or precision still bounds an interval exactly.
// Everything here is immutable. Errors name no file; the caller knows which it is.
package key

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/types"
)

// Codec reads and writes the keys of one index. A single column's key is its value, which is never NULL:
//
//	BOOLEAN, integers, DATE, TIME, floats  1 to 8 bytes, little-endian
//	DECIMAL                                i64le unscaled; above 18 digits, the shortest big-endian two's complement
//	TIMESTAMP                              i64le milliseconds; above precision 3, then a varint of nanoseconds
//	strings                                UTF-8
//
// A composite key is a zero byte, a null flag per column (lowest bit first), and then each value that is not NULL,
// with a varint length before strings and wide decimals.
type Codec struct{ columns []column }

type column struct {
	kind  types.Kind
	width int // in bytes, or varying
	nanos bool
}

const varying = 0

var errMalformed = errors.New("a key does not fit the types of its columns")

// NewCodec returns the codec for keys of these column types.
func NewCodec(columnTypes ...*types.Type) (Codec, error) {
	columns := make([]column, len(columnTypes))
	for i, t := range columnTypes {
		c := column{kind: t.Kind, width: 8}
		switch t.Kind {
		case types.Boolean, types.TinyInt:
			c.width = 1
		case types.SmallInt:
			c.width = 2
		case types.Int, types.Date, types.Time, types.Float:
			c.width = 4
		case types.BigInt, types.Double:
		case types.Timestamp, types.TimestampLTZ:
			c.nanos = t.Precision > 3
		case types.Decimal:
			if t.Precision > types.MaxCompactDecimal {
				c.width = varying
			}
		case types.Char, types.Varchar:
			c.width = varying
		default:
			return Codec{}, fmt.Errorf("%v cannot be a key", t)
		}
		columns[i] = c
	}
	return Codec{columns}, nil
}

// Columns returns the length of a tuple.
func (c Codec) Columns() int { return len(c.columns) }

// IsComposite reports whether keys have several columns, and so may hold NULLs.
func (c Codec) IsComposite() bool { return len(c.columns) > 1 }

// Decode appends a key's values to tuple. Strings share the key's memory.
func (c Codec) Decode(tuple []types.Value, key []byte) ([]types.Value, error) {
	r := c.reader(key)
	for i, column := range c.columns {
		tuple = append(tuple, r.value(i, column))
	}
	if r.Err != nil || len(r.Rest) > 0 {
		return nil, errMalformed
	}
	return tuple, nil
}

// Below reports whether a key comes before a bound. It decodes no more columns than it must.
func (c Codec) Below(key []byte, b Bound) (bool, error) {
	r := c.reader(key)
	for i, limit := range b.Prefix {
		v := r.value(i, c.columns[i])
		if r.Err != nil {
			return false, errMalformed
		}
		if order := types.CompareTotal(v, limit); order != 0 {
			return order < 0, nil
		}
	}
	return b.After, nil
}

type reader struct {
	binio.Cursor
	nulls []byte // nil for a single column
}

func (c Codec) reader(key []byte) reader {
	r := reader{Cursor: binio.Cursor{Rest: key}}
	if c.IsComposite() {
		r.Byte()
		r.nulls = r.Take(int64(c.headerSize() - 1))
	}
	return r
}

func (c Codec) headerSize() int { return 1 + (len(c.columns)+7)/8 }

func (r *reader) failIf(malformed bool) {
	if malformed {
		r.Fail(binio.ErrShort)
	}
}

func (r *reader) value(i int, c column) types.Value {
	if r.nulls != nil && r.nulls[i/8]>>(i%8)&1 != 0 {
		return types.Value{}
	}
	size := uint64(c.width)
	if c.width == varying {
		if size = uint64(len(r.Rest)); r.nulls != nil {
			size = r.Uvarint()
		}
	}
	data := r.Take(int64(size))
	if r.Err != nil {
		return types.Value{}
	}

	var n int64
	switch c.width {
	case varying:
		if c.kind == types.Decimal {
			r.failIf(size == 0 || size > 16)
			return types.DecimalValue(wideDecimal(data))
		}
		return types.BytesValue(unsafe.String(unsafe.SliceData(data), len(data)))
	case 1:
		n = int64(int8(data[0]))
	case 2:
		n = int64(int16(binary.LittleEndian.Uint16(data)))
	case 4:
		n = int64(int32(binary.LittleEndian.Uint32(data)))
	default:
		n = int64(binary.LittleEndian.Uint64(data))
	}
	switch c.kind {
	case types.Float:
		return types.FloatValue(float64(math.Float32frombits(uint32(n))))
	case types.Double:
		return types.FloatValue(math.Float64frombits(uint64(n)))
	case types.Decimal:
		return types.DecimalValue(decimal128.FromI64(n))
	case types.Timestamp, types.TimestampLTZ:
		var nanos uint64
		if c.nanos {
			nanos = r.Uvarint()
			r.failIf(r.Err != nil || nanos >= 1_000_000)
		}
		return types.TimestampValue(n, int64(nanos))
	default:
		return types.IntValue(n)
	}
}

func wideDecimal(bigEndian []byte) decimal128.Num {
	var high, low uint64
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		high, low = math.MaxUint64, math.MaxUint64
	}
	for _, b := range bigEndian {
		high, low = high<<8|low>>56, low<<8|uint64(b)
	}
	return decimal128.New(int64(high), low)
}

// Append adds a tuple's key to dst, byte for byte as Java writes it. It reports false if no key equals the tuple,
// since a value does not fit its column.
func (c Codec) Append(dst []byte, tuple []types.Value) (out []byte, fits bool) {
	flags := len(dst) + 1
	if c.IsComposite() {
		dst = append(dst, make([]byte, c.headerSize())...)
	}
	fits = true
	for i, v := range tuple {
		switch {
		case !v.IsNull():
			var ok bool
			dst, ok = c.columns[i].append(dst, v, c.IsComposite())
			fits = fits && ok
		case c.IsComposite():
			dst[flags+i/8] |= 1 << (i % 8)
		default:
			fits = false
		}
	}
	return dst, fits
}

func (c column) append(dst []byte, v types.Value, withLength bool) (out []byte, fits bool) {
	if c.width == varying {
		data := v.Bytes()
		if c.kind == types.Decimal {
			data = shortestBigEndian(v.Decimal())
		}
		if withLength {
			dst = binary.AppendUvarint(dst, uint64(len(data)))
		}
		return append(dst, data...), true
	}
	n, nanos, fits := v.Int(), int64(0), true
	switch c.kind {
	case types.Float:
		const canonicalNaN = 0x7fc00000
		if n = canonicalNaN; !v.IsNaN() {
			narrow := float32(v.Float())
			n, fits = int64(math.Float32bits(narrow)), float64(narrow) == v.Float()
		}
	case types.Double:
		n = int64(math.Float64bits(v.Float()))
	case types.Decimal:
		n = int64(v.Decimal().LowBits())
		fits = v.Decimal().HighBits() == n>>63
	case types.Timestamp, types.TimestampLTZ:
		n, nanos = v.Timestamp()
		fits = c.nanos || nanos == 0
	default:
		unused := 64 - 8*c.width
		fits = n<<unused>>unused == n
	}
	dst = binary.LittleEndian.AppendUint64(dst, uint64(n))[:len(dst)+c.width]
	if c.nanos {
		dst = binary.AppendUvarint(dst, uint64(nanos))
	}
	return dst, fits
}

func shortestBigEndian(n decimal128.Num) string {
	data := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(n.HighBits()))
	data = binary.BigEndian.AppendUint64(data, n.LowBits())
	for len(data) > 1 && int8(data[0]) == int8(data[1])>>7 {
		data = data[1:]
	}
	return string(data)
}
