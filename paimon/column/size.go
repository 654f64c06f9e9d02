package column

import (
	"github.com/apache/arrow-go/v18/arrow"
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
