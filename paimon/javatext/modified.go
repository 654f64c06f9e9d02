package javatext

import "unicode/utf16"

// FromModifiedUTF8 decodes what Java's writeUTF wrote: each UTF-16 unit in one to three bytes.
func FromModifiedUTF8(data []byte) (text string, ok bool) {
	units := make([]uint16, 0, len(data))
	for len(data) > 0 {
		unit, size := uint16(data[0]), 1
		switch {
		case unit < 0x80:
		case unit&0xe0 == 0xc0:
			unit, size = unit&0x1f, 2
		case unit&0xf0 == 0xe0:
			unit, size = unit&0x0f, 3
		default:
			return "", false
		}
		if size > len(data) {
			return "", false
		}
		for _, b := range data[1:size] {
			if b&0xc0 != 0x80 {
				return "", false
			}
			unit = unit<<6 | uint16(b&0x3f)
		}
		units, data = append(units, unit), data[size:]
	}
	return string(utf16.Decode(units)), true
}

// ToModifiedUTF8 undoes FromModifiedUTF8.
func ToModifiedUTF8(text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit > 0 && unit < 0x80:
			data = append(data, byte(unit))
		case unit < 0x800:
			data = append(data, 0xc0|byte(unit>>6), 0x80|byte(unit&0x3f))
		default:
			data = append(data, 0xe0|byte(unit>>12), 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
		}
	}
	return data
}
