package sortkey

import (
	"bytes"
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

// Decoder takes a value off the front of what an Encoder wrote. Text may share that memory.
type Decoder func(spelling []byte) (v types.Value, rest []byte)

// DecoderOf returns the decoder for a column of a scalar type.
func DecoderOf(t *types.Type) Decoder {
	decode := decoderOfValid(t)
	return func(spelling []byte) (types.Value, []byte) {
		if spelling[0] == 0 {
			return types.Value{}, spelling[1:]
		}
		return decode(spelling[1:])
	}
}

func decoderOfValid(t *types.Type) Decoder {
	of64 := func(value func(int64) types.Value) Decoder {
		return func(s []byte) (types.Value, []byte) { return value(takeInt64(s)), s[8:] }
	}
	switch stored := t.Arrow(); stored.ID() {
	case arrow.BOOL:
		return func(s []byte) (types.Value, []byte) { return types.BoolValue(s[0] != 0), s[1:] }
	case arrow.INT64:
		return of64(types.IntValue)
	case arrow.FLOAT32, arrow.FLOAT64:
		return of64(func(n int64) types.Value {
			return types.FloatValue(math.Float64frombits(uint64(n) ^ uint64(n>>63)>>1))
		})
	case arrow.DECIMAL64:
		return of64(func(n int64) types.Value { return types.DecimalValue(decimal128.FromI64(n)) })
	case arrow.DECIMAL128:
		return func(s []byte) (types.Value, []byte) {
			return types.DecimalValue(decimal128.New(takeInt64(s), binary.BigEndian.Uint64(s[8:]))), s[16:]
		}
	case arrow.TIMESTAMP:
		if stored.(*arrow.TimestampType).Unit == arrow.Nanosecond {
			return of64(types.TimestampFromNanos)
		}
		return of64(types.TimestampFromMicros)
	case arrow.STRING, arrow.BINARY:
		return takeBytes
	default:
		return func(s []byte) (types.Value, []byte) {
			return types.IntValue(int64(int32(binary.BigEndian.Uint32(s) ^ 1<<31))), s[4:]
		}
	}
}

func takeInt64(s []byte) int64 { return int64(binary.BigEndian.Uint64(s) ^ 1<<63) }

func takeBytes(s []byte) (types.Value, []byte) {
	end := bytes.IndexByte(s, 0)
	if s[end+1] == 0 {
		return types.BytesValue(unsafe.String(unsafe.SliceData(s), end)), s[end+2:]
	}
	end = bytes.Index(s, []byte{0, 0})
	return types.BytesValue(string(bytes.ReplaceAll(s[:end], []byte{0, 0xFF}, []byte{0}))), s[end+2:]
}
