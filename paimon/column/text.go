package column

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/javatext"
)

// ToValidUTF8 returns any array with what is not UTF-8 in its strings replaced, as Java does when it decodes them.
// It retains and returns an array that is all UTF-8.
func ToValidUTF8(mem memory.Allocator, values arrow.Array) arrow.Array {
	data := repaired(mem, values.Data())
	if data == nil {
		values.Retain()
		return values
	}
	defer data.Release()
	return array.MakeFromData(data)
}

// repaired returns nil if there is nothing to replace.
func repaired(mem memory.Allocator, data arrow.ArrayData) arrow.ArrayData {
	switch data.DataType().ID() {
	case arrow.STRING:
		return repairedStrings(mem, data)
	case arrow.DICTIONARY:
		dictionary := repaired(mem, data.Dictionary())
		if dictionary == nil {
			return nil
		}
		defer dictionary.Release()
		return array.NewDataWithDictionary(data.DataType(), data.Len(), data.Buffers(), data.NullN(), data.Offset(), dictionary.(*array.Data))
	}
	var children []arrow.ArrayData
	for i, child := range data.Children() {
		if child = repaired(mem, child); child != nil {
			defer child.Release()
			if children == nil {
				children = slices.Clone(data.Children())
			}
			children[i] = child
		}
	}
	if children == nil {
		return nil
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

func repairedStrings(mem memory.Allocator, data arrow.ArrayData) arrow.ArrayData {
	bytes, offsets := view[byte](data.Buffers()[2]), Raw[int32](data)
	if len(offsets) == 0 || ValidText(bytes, offsets) {
		return nil
	}
	stored := array.MakeFromData(data)
	defer stored.Release()
	text := FillBytes(mem, data.DataType(), stored, func(dst []byte, row int) []byte {
		return javatext.AppendUTF8(dst, bytes[offsets[row]:offsets[row+1]])
	})
	defer text.Release()
	text.Data().Retain()
	return text.Data()
}

// ValidText reports whether the strings between some offsets, of which there is at least one, are UTF-8.
// They are if the whole is, and none starts within a character.
func ValidText(data []byte, offsets []int32) bool {
	data = data[:offsets[len(offsets)-1]]
	ascii, le := int(offsets[0]), binary.LittleEndian
	for rest := data[ascii:]; len(rest) >= 32; rest, ascii = rest[32:], ascii+32 {
		if (le.Uint64(rest)|le.Uint64(rest[8:])|le.Uint64(rest[16:])|le.Uint64(rest[24:]))&0x8080808080808080 != 0 {
			break
		}
	}
	for i := len(offsets) - 1; i >= 0 && int(offsets[i]) >= ascii; i-- {
		if at := int(offsets[i]); at < len(data) && !utf8.RuneStart(data[at]) {
			return false
		}
	}
	return utf8.Valid(data[ascii:])
}
