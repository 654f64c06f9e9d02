package javatext

import (
	"strings"
	"unicode"
)

// IsBlank reports whether text is all whitespace to Java, which leaves out no-break spaces and takes in ASCII's separators.
func IsBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		switch r {
		case 0x85, 0xA0, 0x2007, 0x202F:
			return true
		}
		return !unicode.IsSpace(r) && (r < 0x1C || r > 0x1F)
	})
}
