package column

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/javatext"
)

// MendText returns a flat array of strings with what is not UTF-8 replaced, as Java does when it decodes them.
// It retains and returns an array that is all UTF-8.
func MendText(mem memory.Allocator, text arrow.Array) arrow.Array {
	data, offsets := view[byte](text.Data().Buffers()[2]), Raw[int32](text.Data())
	if len(offsets) == 0 || ValidText(data, offsets) {
		text.Retain()
		return text
	}
	return FillBytes(mem, text.DataType(), text, func(dst []byte, row int) []byte {
		return javatext.AppendUTF8(dst, data[offsets[row]:offsets[row+1]])
	})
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
