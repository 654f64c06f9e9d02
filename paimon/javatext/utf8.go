package javatext

import (
	"unicode/utf8"

	"duckdb-paimon-go/paimon/fault"
)

// maxMended bounds a value that is not UTF-8, which may become three times as long.
const maxMended = 64 << 20

// AppendUTF8 appends bytes as Java decodes them: U+FFFD stands for each character that is cut short, each encoded
// surrogate and each other stray byte. It panics with the refusal of a huge such value, for fault.Recover to return.
func AppendUTF8(dst, data []byte) []byte {
	if utf8.Valid(data) {
		return append(dst, data...)
	} else if len(data) > maxMended {
		panic(fault.Unsupported("a text of %d bytes is not UTF-8; the limit for such a text is %d", len(data), maxMended))
	}
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			size = malformedLength(data)
		}
		dst, data = utf8.AppendRune(dst, r), data[size:]
	}
	return dst
}

func malformedLength(data []byte) int {
	n := 1
	if data[0] == 0xED {
		for n < min(len(data), 3) && !utf8.RuneStart(data[n]) {
			n++
		}
		return n
	}
	for n < len(data) && !utf8.FullRune(data[:n+1]) {
		n++
	}
	return n
}
