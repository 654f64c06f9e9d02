package datafile

import (
	"unicode"
	"unicode/utf8"
)

// truncateMin returns the first n characters of text, or else bytes.
func truncateMin(v string, n int, text bool) string {
	if !text || len(v) <= n {
		return v[:min(len(v), n)]
	}
	for i := range v {
		if n == 0 {
			return v[:i]
		}
		n--
	}
	return v
}

// truncateMax returns a value of at most n characters, or else bytes, that is no less than v, if there is one.
func truncateMax(v string, n int, text bool) (string, bool) {
	prefix := truncateMin(v, n, text)
	if len(prefix) == len(v) {
		return v, true
	}
	for prefix != "" {
		last, size := rune(prefix[len(prefix)-1]), 1
		if text {
			last, size = utf8.DecodeLastRuneInString(prefix)
		}
		prefix = prefix[:len(prefix)-size]
		switch {
		case !text && last < 0xFF:
			return prefix + string([]byte{byte(last + 1)}), true
		case text && last == 0xD7FF:
			// Java raises this to a lone surrogate, which it stores as "?": no upper bound.
			return prefix + "\uE000", true
		case text && last < unicode.MaxRune:
			return prefix + string(last+1), true
		}
	}
	return "", false
}
