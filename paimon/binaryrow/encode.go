package binaryrow

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

// Encode returns the row that Java writes for these values, one for each of the scalar fields.
// A value that is too wide for its field is cut short.
func Encode(values []types.Value, fields []types.Field) string {
	header := headerSize(len(fields))
	body := make([]byte, header+len(fields)*slotSize)
	for i, f := range fields {
		if values[i].IsNull() {
			body[1+i/8] |= 1 << (i % 8)
			continue
		}
		var word uint64
		word, body = encodeField(body, values[i], f.Type)
		binary.LittleEndian.PutUint64(body[header+i*slotSize:], word)
	}
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(fields)))) + string(body)
}

// encodeField returns the slot of v, and body with whatever v adds to the variable part.
func encodeField(body []byte, v types.Value, t *types.Type) (uint64, []byte) {
	offset := uint64(len(body)) << 32
	switch t.Kind {
	case types.Boolean, types.TinyInt:
		return uint64(uint8(v.Int())), body
	case types.SmallInt:
		return uint64(uint16(v.Int())), body
	case types.Int, types.Date, types.Time:
		return uint64(uint32(v.Int())), body
	case types.Float:
		return uint64(math.Float32bits(float32(v.Float()))), body
	case types.Double:
		return math.Float64bits(v.Float()), body
	case types.Char, types.Varchar, types.Binary, types.Varbinary:
		data := v.Bytes()
		if len(data) < slotSize {
			slot := [slotSize]byte{slotSize - 1: inlineMark | byte(len(data))}
			copy(slot[:], data)
			return binary.LittleEndian.Uint64(slot[:]), body
		}
		return offset | uint64(len(data)), append(append(body, data...), make([]byte, -len(data)&(slotSize-1))...)
	case types.Decimal:
		if t.Precision <= types.MaxCompactDecimal {
			return v.Decimal().LowBits(), body
		}
		data := shortestBytes(v.Decimal())
		return offset | uint64(len(data)), append(append(body, data...), make([]byte, wideDecimalSize-len(data))...)
	case types.Timestamp, types.TimestampLTZ:
		millis, nanos := v.Timestamp()
		if t.Precision <= maxCompactTimestamp {
			return uint64(millis), body
		}
		return offset | uint64(nanos), binary.LittleEndian.AppendUint64(body, uint64(millis))
	default:
		return uint64(v.Int()), body
	}
}

// shortestBytes returns n in big-endian two's complement, without leading bytes that only repeat the sign.
func shortestBytes(n decimal128.Num) []byte {
	data := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(n.HighBits())), n.LowBits())
	for len(data) > 1 && data[0] == byte(int8(data[1])>>7) {
		data = data[1:]
	}
	return data
}
