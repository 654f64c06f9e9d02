// Package sortkey spells values as bytes that compare, and are equal, as the values do in Paimon.
//
//	NULL                      00
//	number, date, timestamp   01, big-endian with the sign bit flipped; a negative float has its other bits flipped too
//	string, binary            01, the bytes with 00 written as 00 FF, 00 00
//	ROW                       01, each member
//	ARRAY, MAP                01, 01 before each item, 00; a map's entries are sorted first
//
// No spelling is a prefix of another of its type, so they can be joined. They are never stored.
package sortkey

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

// Encoder appends the spelling of one row. It is valid as long as its arrays are.
type Encoder func(dst []byte, row int) []byte

// Exact reports whether arrays of type t tell apart all values that Paimon does. Instants arrive in microseconds.
func Exact(t *types.Type) bool {
	if t == nil {
		return true
	}
	return (t.Kind != types.TimestampLTZ || t.Precision <= 6) && Exact(t.Key) && Exact(t.Elem) &&
		!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !Exact(f.Type) })
}

// Of returns the encoder of one or more columns, of which the first counts most.
func Of(columns ...arrow.Array) Encoder {
	encoders := make([]Encoder, len(columns))
	for i, values := range columns {
		encoders[i] = ofColumn(values)
	}
	return Join(encoders...)
}

// Join spells a row by each encoder in turn.
func Join(encoders ...Encoder) Encoder {
	if len(encoders) == 1 {
		return encoders[0]
	}
	return func(dst []byte, row int) []byte {
		for _, encode := range encoders {
			dst = encode(dst, row)
		}
		return dst
	}
}

// Descending is Of in reverse order, except that NULL still comes first.
func Descending(columns ...arrow.Array) Encoder {
	encoders := make([]Encoder, len(columns))
	for i, values := range columns {
		encode := ofColumn(values)
		encoders[i] = func(dst []byte, row int) []byte {
			start := len(dst) + 1
			dst = encode(dst, row)
			for i := start; i < len(dst); i++ {
				dst[i] = ^dst[i]
			}
			return dst
		}
	}
	return Join(encoders...)
}

// AnyOrder is Of for a flat ARRAY column in which the order of the items does not count.
func AnyOrder(list array.ListLike) Encoder { return nullable(list, ofItems(list, true)) }

func ofColumn(values arrow.Array) Encoder {
	data := values.Data()
	switch a := values.(type) {
	case *array.Dictionary:
		indices, encode := column.Raw[int32](data), ofColumn(a.Dictionary())
		return nullable(a, func(dst []byte, row int) []byte { return encode(dst, int(indices[row])) })
	case *array.Boolean:
		return nullable(a, func(dst []byte, row int) []byte {
			if a.Value(row) {
				return append(dst, 1, 1)
			}
			return append(dst, 1, 0)
		})
	case *array.Int8:
		return nullable(a, ofIntegers(column.Raw[int8](data)))
	case *array.Int16:
		return nullable(a, ofIntegers(column.Raw[int16](data)))
	case *array.Int32, *array.Date32, *array.Time32:
		return nullable(a, ofIntegers(column.Raw[int32](data)))
	case *array.Float32:
		return nullable(a, func(dst []byte, row int) []byte { return appendFloat(dst, float64(a.Value(row))) })
	case *array.Float64:
		return nullable(a, func(dst []byte, row int) []byte { return appendFloat(dst, a.Value(row)) })
	case *array.Decimal128:
		return nullable(a, func(dst []byte, row int) []byte {
			return binary.BigEndian.AppendUint64(appendInt64(dst, a.Value(row).HighBits()), a.Value(row).LowBits())
		})
	case *array.String:
		return nullable(a, func(dst []byte, row int) []byte {
			text := a.Value(row)
			return appendBytes(dst, unsafe.Slice(unsafe.StringData(text), len(text)))
		})
	case *array.Binary:
		return nullable(a, func(dst []byte, row int) []byte { return appendBytes(dst, a.Value(row)) })
	case *array.Struct:
		members := make([]arrow.Array, a.NumField())
		for i := range members {
			members[i] = a.Field(i)
		}
		encode := Of(members...)
		return nullable(a, func(dst []byte, row int) []byte { return encode(append(dst, 1), row) })
	case array.ListLike:
		return nullable(a, ofItems(a, a.DataType().ID() == arrow.MAP))
	default: // BIGINT, a compact DECIMAL or a timestamp
		raw := column.Raw[int64](data)
		return nullable(a, func(dst []byte, row int) []byte { return appendInt64(dst, raw[row]) })
	}
}

func nullable(values arrow.Array, encode Encoder) Encoder {
	if values.NullN() == 0 {
		return encode
	}
	return func(dst []byte, row int) []byte {
		if values.IsNull(row) {
			return append(dst, 0)
		}
		return encode(dst, row)
	}
}

func ofIntegers[T int8 | int16 | int32](raw []T) Encoder {
	return func(dst []byte, row int) []byte {
		return binary.BigEndian.AppendUint32(append(dst, 1), uint32(int32(raw[row]))^1<<31)
	}
}

func ofItems(list array.ListLike, sorted bool) Encoder {
	encode := ofColumn(list.ListValues())
	return func(dst []byte, row int) []byte {
		dst = append(dst, 1)
		start, end := list.ValueOffsets(row)
		if !sorted {
			for i := start; i < end; i++ {
				dst = encode(append(dst, 1), int(i))
			}
			return append(dst, 0)
		}
		items := make([][]byte, end-start)
		for i := range items {
			items[i] = encode(nil, int(start)+i)
		}
		slices.SortFunc(items, bytes.Compare)
		for _, item := range items {
			dst = append(append(dst, 1), item...)
		}
		return append(dst, 0)
	}
}

func appendInt64(dst []byte, v int64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, 1), uint64(v)^1<<63)
}

func appendFloat(dst []byte, v float64) []byte {
	if math.IsNaN(v) {
		return appendInt64(dst, math.MaxInt64)
	}
	bits := int64(math.Float64bits(v))
	return appendInt64(dst, bits^int64(uint64(bits>>63)>>1))
}

func appendBytes(dst, v []byte) []byte {
	dst = append(dst, 1)
	for {
		zero := bytes.IndexByte(v, 0)
		if zero < 0 {
			return append(append(dst, v...), 0, 0)
		}
		dst, v = append(append(dst, v[:zero]...), 0, 0xFF), v[zero+1:]
	}
}

// Rows holds the spellings of a batch's rows. The zero Rows is ready to use.
type Rows struct {
	bytes   []byte
	offsets []int
}

// Encode replaces the content by rows 0 to n-1.
func (r *Rows) Encode(encode Encoder, n int) {
	out, offsets := r.bytes[:0], slices.Grow(r.offsets[:0], n+1)[:n+1]
	offsets[0] = 0
	for row := range n {
		out = encode(out, row)
		offsets[row+1] = len(out)
		if row == 0 {
			out = slices.Grow(out, n*min(len(out), 64))
		}
	}
	r.bytes, r.offsets = out, offsets
}

// At returns one row's spelling, which is valid until the next Encode.
func (r *Rows) At(row int32) string {
	spelling := r.bytes[r.offsets[row]:r.offsets[row+1]]
	return unsafe.String(unsafe.SliceData(spelling), len(spelling))
}
