package stream

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// The digits of a decimal are a zigzag varint of up to 128 bits: seven bits a byte, the lowest first, with the top bit
// set in every byte but the last.
const continuations = 0x8080808080808080

func (r *Reader) skipVarints(n int64) error {
	for n > 0 {
		if err := r.need(1); err != nil {
			return err
		}
		data := r.data
		for ; n > 8 && len(data) >= 8; data = data[8:] {
			n -= int64(bits.OnesCount64(^binary.LittleEndian.Uint64(data) & continuations))
		}
		for ; n > 0 && len(data) > 0; data = data[1:] {
			n -= int64(^data[0] >> 7)
		}
		r.data = data
	}
	return nil
}

// shortVarints decodes values until one is longer than eight bytes or near the chunk's end, and returns how many.
func (r *Reader) shortVarints(dst []int64) (n int) {
	data, at := r.data, 0
	for ; n < len(dst) && at+8 <= len(data); n++ {
		word := binary.LittleEndian.Uint64(data[at : at+8])
		ends := ^word & continuations
		if ends == 0 {
			break
		}
		at += bits.TrailingZeros64(ends)>>3 + 1
		word &= ends ^ (ends - 1)
		word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
		word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
		dst[n] = unzigzag(word&0x000000000fffffff | word&0x0fffffff00000000>>4)
	}
	r.data = data[at:]
	return n
}

func (r *Reader) wideVarint() (decimal128.Num, error) {
	var hi, lo uint64
	for shift := 0; ; shift += 7 {
		b, err := r.byte()
		if err != nil {
			return decimal128.Num{}, err
		}
		if shift == 126 && b > 3 {
			return decimal128.Num{}, r.corrupt("has a decimal of more than 128 bits")
		}
		if digits := uint64(b & 0x7f); shift < 64 {
			hi, lo = hi|digits>>(64-shift), lo|digits<<shift
		} else {
			hi |= digits << (shift - 64)
		}
		if b < 0x80 {
			sign := -(lo & 1)
			return decimal128.New(int64(hi>>1^sign), (lo>>1|hi<<63)^sign), nil
		}
	}
}

// ReadDecimals fills dst with the digits that spans take. It calls wide, in order, for those that exceed 64 bits, and
// leaves 0 in their place.
func (r *Reader) ReadDecimals(dst []int64, spans []Span, wide func(i int, digits decimal128.Num)) error {
	at := 0
	for _, span := range spans {
		if err := r.skipVarints(span.Skip); err != nil {
			return err
		}
		for end := at + int(span.Take); ; at++ {
			if at += r.shortVarints(dst[at:end]); at == end {
				break
			}
			v, err := r.wideVarint()
			if err != nil {
				return err
			}
			if dst[at] = int64(v.LowBits()); dst[at]>>63 != v.HighBits() {
				dst[at] = 0
				wide(at, v)
			}
		}
	}
	return nil
}
