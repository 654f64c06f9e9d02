package encoding

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unsafe"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// Width returns the bits that levels up to highest take.
func Width(highest byte) uint { return uint(bits.Len8(highest)) }

// Levels decodes the hybrid into a byte for each level. highest is from 1 to 127, and dst needs Slack.
//
// Lists make two short runs for each row, so this does without nextRun and without any call.
func Levels(dst, src []byte, highest byte) error {
	width := int(Width(highest))
	w, bias, seen := newWidener(uint(width)), uint64(127-highest)*lowBits, uint64(0)
	for done, at := 0, 0; done < len(dst); {
		if at+1 >= len(src) {
			return ErrShort
		}
		header, n := uint64(src[at]), 1
		if header >= 128 {
			if header, n = header&127|uint64(src[at+1])<<7, 2; header >= 128<<7 {
				header, n = binary.Uvarint(src[at:])
			}
			if n <= 0 || header>>33 != 0 || at+n >= len(src) {
				return ErrShort
			}
		}
		at += n
		if header&1 == 0 {
			word, end := uint64(src[at])*lowBits, min(len(dst), done+int(header>>1))
			for seen |= word | (word + bias); done < end; done += 32 {
				*(*[4]uint64)(unsafe.Pointer((*[32]byte)(dst[done : done+32]))) = [4]uint64{word, word, word, word}
			}
			done, at = end, at+1
			continue
		}
		end := min(len(dst), done+8*int(header>>1))
		if (end-done)*width > (len(src)-at)*8 {
			return ErrShort
		}
		for ; done < end; done, at = done+8, at+width {
			word := w.widen(load(src[at:]))
			if end-done < 8 {
				word &= 1<<(8*(end-done)) - 1
			}
			seen |= word + bias // carries into the top bit of a level that is too high
			binary.LittleEndian.PutUint64(dst[done:done+8], word)
		}
	}
	if seen&highBits != 0 {
		return fmt.Errorf("a level is above %d", highest)
	}
	return nil
}

// widener gives each of eight packed values a byte, by halving the group three times.
type widener struct {
	width          uint
	four, two, one uint64 // masks of so many values
}

func newWidener(width uint) widener {
	return widener{width, 1<<(4*width) - 1, (1<<(2*width) - 1) * (1<<32 + 1), (1<<width - 1) * 0x0001000100010001}
}

func (w widener) widen(x uint64) uint64 {
	x = x&w.four | (x>>(4*w.width&63)&w.four)<<32
	x = x&w.two | (x>>(2*w.width&63)&w.two)<<16
	return x&w.one | (x>>(w.width&63)&w.one)<<8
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
	for w, i := newWidener(1), 0; i < len(dst); i += 8 {
		binary.LittleEndian.PutUint64(dst[i:i+8], w.widen(uint64(src[i/8])))
	}
	return nil
}

// Bitmap sets a bit of dst for each level that is at least floor, clears the others, and returns how many it set.
func Bitmap(dst, levels []byte, floor byte) (count int) {
	bias := uint64(128-floor) * lowBits
	pack := func(eight uint64) uint64 { return ((eight + bias) & highBits >> 7) * 0x0102040810204080 >> 56 }
	for le := binary.LittleEndian; len(levels) >= 32; dst, levels = dst[4:], levels[32:] {
		word := uint32(pack(le.Uint64(levels)) | pack(le.Uint64(levels[8:]))<<8 |
			pack(le.Uint64(levels[16:]))<<16 | pack(le.Uint64(levels[24:]))<<24)
		le.PutUint32(dst, word)
		count += bits.OnesCount32(word)
	}
	for i := range (len(levels) + 7) / 8 {
		rest := levels[i*8:]
		b := byte(pack(load(rest)))
		if len(rest) < 8 {
			b &= 1<<len(rest) - 1
		}
		dst[i] = b
		count += bits.OnesCount8(b)
	}
	return count
}
