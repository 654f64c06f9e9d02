// Package binaryrow reads and writes the rows in which Paimon stores partitions, keys and bounds (Java's BinaryRow).
//
//	count     int32, big-endian; everything after it is little-endian, and offsets count from the header
//	header    (count + 71) / 64 * 8 bytes: the row kind, then a null bit per field, lowest bit first
//	slots     8 bytes per field
//	variable  items padded with zeros to a multiple of 8 bytes
//
// A slot holds:
//
//	fixed width               the value in its low bytes, then zeros
//	text, binary < 8 bytes    the bytes, and 0x80 | length in the last
//	text, binary              offset << 32 | length
//	DECIMAL, precision > 18   offset << 32 | length of a big-endian two's-complement integer in 16 bytes of room
//	TIMESTAMP, precision > 3  offset << 32 | nanoseconds; the milliseconds are at the offset
//
// Rows are strings, so that they can be map keys and so that decoded text shares their memory. They do not carry their
// types. Errors name no file: the caller knows it and marks them.
package binaryrow

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

// CountSize is the length of the field count that a row starts with.
const CountSize = 4

const (
	slotSize            = 8
	inlineMark          = 0x80
	wideDecimalSize     = 16
	maxCompactTimestamp = 3
)

var (
	errTruncated = errors.New("a binary row is shorter than its fields need")
	errOutside   = errors.New("a value lies outside its binary row")
)

func headerSize(count int) int { return (count + 71) / 64 * 8 }

// Count returns the number of fields in a row.
func Count(row string) (int, error) {
	if len(row) < CountSize {
		return 0, errTruncated
	}
	count := int64(bits.ReverseBytes32(uint32At(row)))
	if count > int64(len(row)/slotSize) || CountSize+headerSize(int(count))+int(count)*slotSize > len(row) {
		return 0, errTruncated
	}
	return int(count), nil
}

// Decode returns the values of a row that has exactly these fields.
func Decode(row string, fields []types.Field) ([]types.Value, error) {
	return Append(make([]types.Value, 0, len(fields)), row, fields)
}

// Append is Decode onto the end of values.
func Append(values []types.Value, row string, fields []types.Field) ([]types.Value, error) {
	count, err := Count(row)
	if err != nil {
		return nil, err
	}
	if count != len(fields) {
		return nil, fmt.Errorf("a binary row has %d fields instead of %d", count, len(fields))
	}
	for i, f := range fields {
		v, err := field(row[CountSize:], count, i, f.Type)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// Field returns field i, of type t, without allocating. A type that is not scalar gives NULL.
func Field(row string, i int, t *types.Type) (types.Value, error) {
	count, err := Count(row)
	if err != nil {
		return types.Value{}, err
	}
	if i < 0 || i >= count {
		return types.Value{}, fmt.Errorf("a binary row of %d fields has no field %d", count, i)
	}
	return field(row[CountSize:], count, i, t)
}

func field(body string, count, i int, t *types.Type) (types.Value, error) {
	if body[1+i/8]&(1<<(i%8)) != 0 {
		return types.Value{}, nil
	}
	slot := body[headerSize(count)+i*slotSize:][:slotSize]
	word := uint64At(slot)
	switch t.Kind {
	case types.Boolean:
		return types.BoolValue(slot[0] != 0), nil
	case types.TinyInt:
		return types.IntValue(int64(int8(word))), nil
	case types.SmallInt:
		return types.IntValue(int64(int16(word))), nil
	case types.Int, types.Date, types.Time:
		return types.IntValue(int64(int32(word))), nil
	case types.BigInt:
		return types.IntValue(int64(word)), nil
	case types.Float:
		return types.FloatValue(float64(math.Float32frombits(uint32(word)))), nil
	case types.Double:
		return types.FloatValue(math.Float64frombits(word)), nil
	case types.Char, types.Varchar, types.Binary, types.Varbinary:
		return bytesField(body, slot)
	case types.Decimal:
		return decimalField(body, word, t.Precision)
	case types.Timestamp, types.TimestampLTZ:
		return timestampField(body, word, t.Precision)
	default:
		return types.Value{}, nil
	}
}

func bytesField(body, slot string) (types.Value, error) {
	if last := slot[slotSize-1]; last&inlineMark != 0 {
		length := int(last &^ inlineMark)
		if length >= slotSize {
			return types.Value{}, errOutside
		}
		return types.BytesValue(slot[:length]), nil
	}
	word := uint64At(slot)
	data, err := item(body, word>>32, word&math.MaxUint32)
	return types.BytesValue(data), err
}

func decimalField(body string, word uint64, precision int) (types.Value, error) {
	if precision <= types.MaxCompactDecimal {
		return types.DecimalValue(decimal128.FromI64(int64(word))), nil
	}
	data, err := item(body, word>>32, word&math.MaxUint32)
	if err != nil || len(data) == 0 || len(data) > wideDecimalSize {
		return types.Value{}, errOutside
	}
	hi := int64(int8(data[0])) >> 63
	lo := uint64(hi)
	for i := range len(data) {
		hi, lo = hi<<8|int64(lo>>56), lo<<8|uint64(data[i])
	}
	return types.DecimalValue(decimal128.New(hi, lo)), nil
}

func timestampField(body string, word uint64, precision int) (types.Value, error) {
	if precision <= maxCompactTimestamp {
		return types.TimestampValue(int64(word), 0), nil
	}
	data, err := item(body, word>>32, slotSize)
	if err != nil {
		return types.Value{}, err
	}
	nanos := int64(word & math.MaxUint32)
	if nanos > 999_999 {
		return types.Value{}, fmt.Errorf("a timestamp has %d nanoseconds in its millisecond", nanos)
	}
	return types.TimestampValue(int64(uint64At(data)), nanos), nil
}

func item(body string, offset, length uint64) (string, error) {
	if offset+length > uint64(len(body)) {
		return "", errOutside
	}
	return body[offset : offset+length], nil
}

func uint32At(s string) uint32 {
	_ = s[3]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

func uint64At(s string) uint64 { return uint64(uint32At(s)) | uint64(uint32At(s[4:]))<<32 }
