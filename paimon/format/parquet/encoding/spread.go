package encoding

import (
	"encoding/binary"
	"math/bits"
)

// wordRows is the rows of one word of a bitmap. Going by words makes a column that is mostly NULL several times cheaper.
const wordRows = 64

// Spread moves the first count values apart, to the places whose bits are set in valid, and zeroes the others.
func Spread[T uint8 | uint16 | uint32 | uint64](values []T, valid []byte, count int) {
	for end := len(values); end > count; {
		start := (end - 1) &^ (wordRows - 1)
		if end-start == wordRows && count <= start { // no value that is still to be moved lies here
			word, out := binary.LittleEndian.Uint64(valid[start/8:]), (*[wordRows]T)(values[start:])
			*out = [wordRows]T{}
			from := values[count-bits.OnesCount64(word) : count]
			for _, v := range from {
				out[bits.TrailingZeros64(word)%wordRows] = v
				word &= word - 1
			}
			end, count = start, count-len(from)
			continue
		}
		for ; end > max(start, count); end-- {
			// No branch, since NULLs come at random. values[count] is read for a NULL too, and masked.
			bit := valid[(end-1)>>3] >> ((end - 1) & 7) & 1
			count -= int(bit)
			values[end-1] = values[count] & -T(bit)
		}
	}
}

// SpreadOffsets is Spread for the offsets of count strings. NULLs become empty.
func SpreadOffsets(offsets []int32, valid []byte, count int) {
	end := len(offsets) - 1
	for ; end%wordRows != 0; end-- {
		offsets[end] = offsets[count]
		count -= int(valid[(end-1)>>3] >> ((end - 1) & 7) & 1)
	}
	for ; end > count; end -= wordRows {
		word := binary.LittleEndian.Uint64(valid[end/8-8:])
		for ends := offsets[end-wordRows+1 : end+1]; len(ends) >= 8; ends, word = ends[:len(ends)-8], word<<8 {
			out := (*[8]int32)(ends[len(ends)-8:])
			if v := offsets[count]; word == 0 {
				*out = [8]int32{v, v, v, v, v, v, v, v}
				continue
			}
			out[7], count = offsets[count], count-int(word>>63)
			out[6], count = offsets[count], count-int(word>>62&1)
			out[5], count = offsets[count], count-int(word>>61&1)
			out[4], count = offsets[count], count-int(word>>60&1)
			out[3], count = offsets[count], count-int(word>>59&1)
			out[2], count = offsets[count], count-int(word>>58&1)
			out[1], count = offsets[count], count-int(word>>57&1)
			out[0], count = offsets[count], count-int(word>>56&1)
		}
	}
}

// SpreadWide is Spread for values of any width.
func SpreadWide(values []byte, width int, valid []byte, count int) {
	for i := len(values)/width - 1; i >= count; i-- {
		if place := values[i*width:][:width]; valid[i>>3]>>(i&7)&1 == 0 {
			clear(place)
		} else {
			count--
			copy(place, values[count*width:])
		}
	}
}
