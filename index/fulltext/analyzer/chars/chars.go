// Package chars classifies and maps single characters as Paimon's full-text library does.
//
// The library has Unicode 17 and Go has 15. What the standard library lacks is listed here.
package chars

import (
	"sync"
	"unicode"
	"unicode/utf8"
)

// IsAlphanumeric reports whether r has Unicode's property Alphabetic, or is a number.
func IsAlphanumeric(r rune) bool {
	if r < basicPlaneSize {
		return basicPlane()[r/64]>>(r%64)&1 != 0
	}
	return searchAlphanumeric(r)
}

const basicPlaneSize = 1 << 16

var basicPlane = sync.OnceValue(func() *[basicPlaneSize / 64]uint64 {
	var bits [basicPlaneSize / 64]uint64
	set := func(first, last, stride rune) {
		for r := first; r <= min(last, basicPlaneSize-1); r += stride {
			bits[r/64] |= 1 << (r % 64)
		}
	}
	for _, table := range []*unicode.RangeTable{unicode.Letter, unicode.Number, unicode.Other_Alphabetic} {
		for _, span := range table.R16 {
			set(rune(span.Lo), rune(span.Hi), rune(span.Stride))
		}
	}
	for _, span := range newerAlphanumerics {
		set(span[0], span[1], 1)
	}
	return &bits
})

func searchAlphanumeric(r rune) bool {
	for _, span := range newerAlphanumerics {
		if r >= span[0] && r <= span[1] {
			return true
		}
	}
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Other_Alphabetic)
}

// newerAlphanumerics are inclusive ranges.
var newerAlphanumerics = [][2]rune{
	{0x0363, 0x036F}, {0x088F, 0x088F}, {0x0897, 0x0897}, {0x0C5C, 0x0C5C}, {0x0CDC, 0x0CDC}, {0x1C89, 0x1C8A},
	{0x1DD3, 0x1DE6}, {0xA7CB, 0xA7CF}, {0xA7D2, 0xA7D2}, {0xA7D4, 0xA7D4}, {0xA7DA, 0xA7DC}, {0xA7F1, 0xA7F1},
	{0x105C0, 0x105F3}, {0x10940, 0x10959}, {0x10D40, 0x10D65}, {0x10D69, 0x10D69}, {0x10D6F, 0x10D85}, {0x10EC2, 0x10EC7},
	{0x10EFA, 0x10EFC}, {0x11380, 0x11389}, {0x1138B, 0x1138B}, {0x1138E, 0x1138E}, {0x11390, 0x113B5}, {0x113B7, 0x113C0},
	{0x113C2, 0x113C2}, {0x113C5, 0x113C5}, {0x113C7, 0x113CA}, {0x113CC, 0x113CD}, {0x113D1, 0x113D1}, {0x113D3, 0x113D3},
	{0x116D0, 0x116E3}, {0x11B60, 0x11B67}, {0x11BC0, 0x11BE0}, {0x11BF0, 0x11BF9}, {0x11DB0, 0x11DDB}, {0x11DE0, 0x11DE9},
	{0x13460, 0x143FA}, {0x16100, 0x1612E}, {0x16130, 0x16139}, {0x16D40, 0x16D6C}, {0x16D70, 0x16D79}, {0x16EA0, 0x16EB8},
	{0x16EBB, 0x16ED3}, {0x16FF2, 0x16FF6}, {0x187F8, 0x187FF}, {0x18CFF, 0x18CFF}, {0x18D09, 0x18D1E}, {0x18D80, 0x18DF2},
	{0x1CCF0, 0x1CCF9}, {0x1E5D0, 0x1E5ED}, {0x1E5F0, 0x1E5FA}, {0x1E6C0, 0x1E6DE}, {0x1E6E0, 0x1E6F5}, {0x1E6FE, 0x1E6FF},
	{0x2B73A, 0x2B73F}, {0x2CEA2, 0x2CEAD}, {0x2EBF0, 0x2EE5D}, {0x323B0, 0x33479},
}

// AppendLower appends word, which must be UTF-8, in lower case. Context is ignored, so there is no final sigma.
func AppendLower(dst, word []byte) []byte {
	for len(word) > 0 {
		r, size := utf8.DecodeRune(word)
		if r == 'İ' {
			dst = append(dst, "i\u0307"...)
		} else {
			dst = utf8.AppendRune(dst, toLower(r))
		}
		word = word[size:]
	}
	return dst
}

func toLower(r rune) rune {
	switch r {
	case 0x1C89, 0xA7CC, 0xA7CE, 0xA7D2, 0xA7D4, 0xA7DA:
		return r + 1
	case 0xA7CB:
		return 0x0264
	case 0xA7DC:
		return 0x019B
	}
	switch {
	case r >= 0x10D50 && r <= 0x10D65: // Garay
		return r + 0x20
	case r >= 0x16EA0 && r <= 0x16EB8: // Beria Erfe
		return r + 0x1B
	}
	return unicode.ToLower(r)
}
