package encoding

import (
	"encoding/binary"
	"fmt"
	"math/bits"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// Width returns the bits that levels up to highest take.
func Width(highest byte) uint { return uint(bits.Len8(highest)) }

// Levels decodes the hybrid into a byte for each level. highest is from 1 to 127, and dst needs Slack.
func Levels(dst, src []byte, highest byte) error {
	width, bias := Width(highest), uint64(127-highest)*lowBits
	for len(dst) > 0 {
		r, rest, err := nextRun(src, width, len(dst))
		if err != nil {
			return err
		}
		if r.packed == nil {
			fillBytes(dst[:r.count], byte(r.value))
		} else if widen(dst[:r.count], r.packed, width, bias) {
			r.value = 128
		}
		if r.value > uint32(highest) {
			return fmt.Errorf("a level is above %d", highest)
		}
		dst, src = dst[r.count:], rest
	}
	return nil
}

// fillBytes may write up to 31 bytes past the end.
func fillBytes(dst []byte, v byte) {
	word := uint64(v) * lowBits
	for i := 0; i < len(dst); i += 32 {
		block := dst[i : i+32]
		binary.LittleEndian.PutUint64(block, word)
		binary.LittleEndian.PutUint64(block[8:], word)
		binary.LittleEndian.PutUint64(block[16:], word)
		binary.LittleEndian.PutUint64(block[24:], word)
	}
}

// widen gives each packed value a byte, eight at a time, by halving the group three times. It reports whether adding
// bias makes any value reach 128.
func widen(dst, src []byte, width uint, bias uint64) (tooHigh bool) {
	four, two, one := uint64(1)<<(4*width)-1, (uint64(1)<<(2*width)-1)*(1<<32+1), (uint64(1)<<width-1)*0x0001000100010001
	var seen uint64
	for i, at := 0, 0; i < len(dst); i, at = i+8, at+int(width) {
		x := load(src[at:])
		x = x&four | (x>>(4*width&63)&four)<<32
		x = x&two | (x>>(2*width&63)&two)<<16
		x = x&one | (x>>(width&63)&one)<<8
		if left := len(dst) - i; left < 8 {
			x &= 1<<(8*left) - 1
		}
		seen |= x + bias
		binary.LittleEndian.PutUint64(dst[i:i+8], x)
	}
	return seen&highBits != 0
}

// load returns up to eight bytes, of which those past the length are arbitrary.
func load(src []byte) uint64 {
	if cap(src) >= 8 {
		return binary.LittleEndian.Uint64(src[:8])
	}
	var word [8]byte
	copy(word[:], src)
	return binary.LittleEndian.Uint64(word[:])
}

// OldLevels decodes the deprecated BIT_PACKED encoding, in which the high bits come first.
func OldLevels(dst, src []byte, highest byte) error {
	width := int(Width(highest))
	if len(dst)*width > len(src)*8 {
		return ErrShort
	}
	for i := range dst {
		var level byte
		for at := i * width; at < (i+1)*width; at++ {
			level = level<<1 | src[at/8]>>(7-at%8)&1
		}
		if dst[i] = level; level > highest {
			return fmt.Errorf("a level is above %d", highest)
		}
	}
	return nil
}

// Booleans decodes PLAIN booleans into a byte each. dst needs Slack.
func Booleans(dst, src []byte) error {
	if len(dst) > len(src)*8 {
		return ErrShort
	}
	widen(dst, src, 1, 0)
	return nil
}

// Bitmap sets a bit of dst for each level that is at least floor, clears the others, and returns how many it set.
func Bitmap(dst, levels []byte, floor byte) (count int) {
	bias := uint64(128-floor) * lowBits
	for i := range (len(levels) + 7) / 8 {
		rest := levels[i*8:]
		b := byte(((load(rest) + bias) & highBits >> 7) * 0x0102040810204080 >> 56)
		if len(rest) < 8 {
			b &= 1<<len(rest) - 1
		}
		dst[i] = b
		count += bits.OnesCount8(b)
	}
	return count
}
