package datafile

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

const (
	millisPerDay = 86_400_000
	julianEpoch  = 2_440_588
	// lengthSize is the size of the length before text or bytes.
	lengthSize = 4
)

// appendPlain appends these rows of values in the PLAIN encoding, but with a byte for each BOOLEAN.
func (st storage) appendPlain(dst []byte, values arrow.Array, rows []int32) []byte {
	if st.physical == format.ByteArray {
		return appendByteArrays(dst, values, rows)
	}
	out, data := extend(&dst, len(rows)*st.width), values.Data()
	switch kind := st.typ.Kind; {
	case kind == types.Boolean:
		flags := values.(*array.Boolean)
		for i, row := range rows {
			out[i] = 0
			if flags.Value(int(row)) {
				out[i] = 1
			}
		}
	case kind == types.TinyInt:
		gather[int8, int32](out, data, rows)
	case kind == types.SmallInt:
		gather[int16, int32](out, data, rows)
	case kind == types.Decimal && st.physical == format.Int32:
		gather[int64, int32](out, data, rows)
	case st.physical == format.FixedLenByteArray:
		putWideDecimals(out, st.width, column.Raw[decimal128.Num](data), rows)
	case st.physical == format.Int96:
		putInt96s(out, values, rows)
	case kind.IsTimestamp() && st.typ.Precision <= 3:
		micros, millis := column.Raw[int64](data), unsafecast.Slice[int64](out)
		for i, row := range rows {
			millis[i], _ = types.FloorDivMod(micros[row], 1000)
		}
	case st.width == 4:
		gather[int32, int32](out, data, rows)
	default:
		gather[int64, int64](out, data, rows)
	}
	return dst
}

func gather[From, To int8 | int16 | int32 | int64](dst []byte, data arrow.ArrayData, rows []int32) {
	in, out := column.Raw[From](data), unsafecast.Slice[To](dst)[:len(rows)]
	for i, row := range rows {
		out[i] = To(in[row])
	}
}

func appendByteArrays(dst []byte, values arrow.Array, rows []int32) []byte {
	offsets, data := byteArrays(values)
	for _, row := range rows {
		value := data[offsets[row]:offsets[row+1]]
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
	}
	return dst
}

// byteArrays returns the offsets of text or binary values, and the bytes that they point into.
func byteArrays(values arrow.Array) (offsets []int32, data []byte) {
	if values.Len() == 0 {
		return nil, nil
	}
	if buffer := values.Data().Buffers()[2]; buffer != nil {
		data = buffer.Bytes()
	}
	return column.Raw[int32](values.Data()), data
}

// cutByteArray splits the first of some PLAIN text or binary values from the rest.
func cutByteArray(plain []byte) (value, rest []byte) {
	end := lengthSize + int(binary.LittleEndian.Uint32(plain))
	return plain[lengthSize:end], plain[end:]
}

func putWideDecimals(out []byte, width int, values []decimal128.Num, rows []int32) {
	var wide [16]byte
	for i, row := range rows {
		binary.BigEndian.PutUint64(wide[:], uint64(values[row].HighBits()))
		binary.BigEndian.PutUint64(wide[8:], values[row].LowBits())
		copy(out[i*width:], wide[len(wide)-width:])
	}
}

// putInt96s writes the nanoseconds of the day, then the Julian day. As in Java, the former are negative before 1970.
func putInt96s(out []byte, values arrow.Array, rows []int32) {
	ticks, timestamp := column.Raw[int64](values.Data()), types.TimestampFromMicros
	if column.UnitOf(values.DataType()) == arrow.Nanosecond {
		timestamp = types.TimestampFromNanos
	}
	for i, row := range rows {
		millis, nanos := timestamp(ticks[row]).Timestamp()
		binary.LittleEndian.PutUint64(out[12*i:], uint64(millis%millisPerDay*1e6+nanos))
		binary.LittleEndian.PutUint32(out[12*i+8:], uint32(millis/millisPerDay+julianEpoch))
	}
}

// appendBits packs booleans of a byte each.
func appendBits(dst, flags []byte) []byte {
	out := extend(&dst, (len(flags)+7)/8)
	clear(out)
	for i, flag := range flags {
		out[i/8] |= flag << (i % 8)
	}
	return dst
}
