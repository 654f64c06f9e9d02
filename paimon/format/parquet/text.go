package parquet

import (
	"encoding/binary"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/javatext"
)

// mendText makes the collected strings UTF-8 as Java does when it decodes them.
func (l *leaf) mendText() {
	var mended vec[byte]
	defer mended.free(l.mem)
	start := int32(0)
	for i, end := range l.offsets.s[1:] {
		mended.reserve(l.mem, int(end-start)*utf8.RuneLen(utf8.RuneError))
		mended.s = javatext.AppendUTF8(mended.s, l.data.s[start:end])
		start, l.offsets.s[i+1] = end, int32(len(mended.s))
	}
	l.data, mended = mended, l.data
}

// validText reports whether every string is UTF-8. It checks them as one, and then that none starts inside a character.
func validText(data []byte, offsets []int32) bool {
	if isASCII(data) {
		return true
	}
	for _, offset := range offsets {
		if int(offset) < len(data) && !utf8.RuneStart(data[offset]) {
			return false
		}
	}
	return utf8.Valid(data)
}

func isASCII(data []byte) bool {
	const highBits = 0x8080808080808080
	word := binary.LittleEndian.Uint64
	var seen uint64
	for ; len(data) > 64 && seen&highBits == 0; data = data[64:] {
		seen = word(data) | word(data[8:]) | word(data[16:]) | word(data[24:]) |
			word(data[32:]) | word(data[40:]) | word(data[48:]) | word(data[56:])
	}
	for _, b := range data[:min(len(data), 64)] {
		seen |= uint64(b)
	}
	return seen&highBits == 0
}
