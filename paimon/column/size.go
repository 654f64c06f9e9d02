package column

import (
	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/types"
)

// FlatSize returns about how many bytes the values of an array would take if it were flattened.
func FlatSize(values arrow.Array) int {
	data := values.Data()
	if !isDictionary(data) {
		return sizeOfRows(data, 0, data.Len())
	}
	entries := data.Dictionary()
	const tooSmallToMatter = 256
	size := sizeOfRows(entries, 0, entries.Len())
	if _, fixed := entries.DataType().(arrow.FixedWidthDataType); fixed || size <= tooSmallToMatter {
		return size / max(entries.Len(), 1) * data.Len()
	}
	size = 0
	valid := validBits(data)
	if id := entries.DataType().ID(); id == arrow.STRING || id == arrow.BINARY {
		offsets := Raw[int32](entries)
		for i, index := range Raw[int32](data) {
			if valid.get(int32(i)) {
				size += int(offsets[index+1] - offsets[index])
			}
		}
		return size
	}
	for i, index := range Raw[int32](data) {
		if valid.get(int32(i)) {
			size += sizeOfRows(entries, int(index), int(index)+1)
		}
	}
	return size
}

func sizeOfRows(data arrow.ArrayData, start, end int) int {
	if start == end {
		return 0
	}
	switch t := data.DataType().(type) {
	case arrow.FixedWidthDataType:
		return (end - start) * t.Bytes()
	case *arrow.StructType:
		size := 0
		for _, member := range data.Children() {
			size += sizeOfRows(member, data.Offset()+start, data.Offset()+end)
		}
		return size
	case *arrow.FixedSizeListType:
		return sizeOfRows(data.Children()[0], (data.Offset()+start)*int(t.Len()), (data.Offset()+end)*int(t.Len()))
	case arrow.ListLikeType:
		offsets := Raw[int32](data)
		return sizeOfRows(data.Children()[0], int(offsets[start]), int(offsets[end]))
	default:
		offsets := Raw[int32](data)
		return int(offsets[end] - offsets[start])
	}
}

// RowsWithin returns how many rows a batch of so many bytes may have, as far as the types of its fields tell.
func RowsWithin(bytes int, fields []types.Field) int {
	// Fewer rows would cost more in arrays than they save in values.
	const leastRows, hostRows = 64, 2048
	rows := min(max(bytes/max(slotBytes(fields), 1), leastRows), BatchRows)
	if rows > hostRows {
		rows = (rows + hostRows/4) / hostRows * hostRows
	}
	return rows
}

// slotBytes guesses the size of a row without long strings or lists, which readers bound as they meet them.
func slotBytes(fields []types.Field) (bytes int) {
	for _, f := range fields {
		switch kind := f.Type.Kind; {
		case kind == types.Row:
			bytes += slotBytes(f.Type.Fields)
		case kind == types.Vector:
			bytes += 4 * f.Type.Length
		case kind == types.Decimal || !kind.IsScalar() || kind.IsString() || kind.IsBinary():
			bytes += 16
		default:
			bytes += 8
		}
	}
	return bytes
}
