package stream

import "encoding/binary"

// Version 2 has four kinds of run, told by the top two bits. Fields are big-endian and start at the highest bit; their
// sizes are in bits. A width is an index into bitWidths. Packed values are padded to a whole byte.
//
//	repeat:  2 kind | 3 bytes-1 | 3 count-3 | value
//	direct:  2 kind | 5 width | 9 count-1 | packed values
//	patched: 2 kind | 5 width | 9 count-1 | 3 base bytes-1 | 5 patch width | 3 gap bits-1 | 5 patches |
//	         base, as sign and magnitude | packed values less the base | packed (gap, high bits) pairs
//	delta:   2 kind | 5 width, 0 for a fixed step | 9 count-1 | varint first | zigzag varint step |
//	         count-2 packed magnitudes of further steps
const (
	runRepeat = iota
	runDirect
	runPatched
	runDelta
)

var bitWidths = [32]uint8{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

func repeatHeader(b byte) (bytes, count int) { return int(b>>3&7) + 1, int(b&7) + 3 }

func longHeader(b []byte) (width, count int) {
	return int(bitWidths[b[0]>>1&31]), int(b[0]&1)<<8 + int(b[1]) + 1
}

func packedSize(count, width int) int { return (count*width + 7) >> 3 }

func (d *Ints[T]) decodeV2(dst *[maxRun]T) (int, error) {
	in := d.in
	if len(in.data) < 2 {
		if err := in.need(2); err != nil {
			return 0, err
		}
	}
	switch in.data[0] >> 6 {
	case runRepeat:
		bytes, count := repeatHeader(in.data[0])
		if len(in.data) <= bytes {
			if err := in.need(1 + bytes); err != nil {
				return 0, err
			}
		}
		v := d.value(binary.BigEndian.Uint64(in.data[1:9]) >> (uint(64-8*bytes) & 63))
		// Storing the longest such run spares a loop whose end the processor cannot predict.
		*(*[10]T)(dst[:]) = [10]T{v, v, v, v, v, v, v, v, v, v}
		in.data = in.data[1+bytes:]
		return count, nil
	case runDirect:
		width, count := longHeader(in.data)
		size := 2 + packedSize(count, width)
		if len(in.data) < size {
			if err := in.need(size); err != nil {
				return 0, err
			}
		}
		unpack(dst[:], in.data[2:], count, width)
		if in.data = in.data[size:]; d.signed {
			unzigzagAll(dst[:count])
		}
		return count, nil
	case runPatched:
		return d.decodePatched(dst)
	default:
		return d.decodeDelta(dst)
	}
}

// skipRuns skips the simplest runs without decoding them, and returns how many of n values are left.
func (d *Ints[T]) skipRuns(n int64) int64 {
	for data := d.in.data; len(data) >= 2; d.in.data = data {
		var size, count int
		switch data[0] >> 6 {
		case runRepeat:
			size, count = repeatHeader(data[0])
			size++
		case runDirect:
			size, count = longHeader(data)
			size = 2 + packedSize(count, size)
		default:
			return n
		}
		if size > len(data) || int64(count) > n {
			break
		}
		data, n = data[size:], n-int64(count)
	}
	return n
}

func (d *Ints[T]) decodePatched(dst *[maxRun]T) (int, error) {
	in := d.in
	if err := in.need(4); err != nil {
		return 0, err
	}
	width, count := longHeader(in.data)
	baseBytes, patchWidth := int(in.data[2]>>5)+1, int(bitWidths[in.data[2]&31])
	pairWidth, patches := patchWidth+int(in.data[3]>>5)+1, int(in.data[3]&31)
	if pairWidth > 64 {
		return 0, in.corrupt("has a patch of more than 64 bits")
	}
	for _, w := range bitWidths {
		if int(w) >= pairWidth {
			pairWidth = int(w)
			break
		}
	}
	pairsAt := 4 + baseBytes + packedSize(count, width)
	size := pairsAt + packedSize(patches, pairWidth)
	if err := in.need(size); err != nil {
		return 0, err
	}
	base := T(binary.BigEndian.Uint64(in.data[4:12]) << 1 >> (65 - 8*baseBytes))
	if in.data[4] >= 0x80 {
		base = -base
	}
	var pairs [32]int64
	unpack(dst[:], in.data[4+baseBytes:], count, width)
	unpack(pairs[:], in.data[pairsAt:], patches, pairWidth)
	in.data = in.data[size:]

	var at uint64
	for _, pair := range pairs[:patches] {
		// A gap above 255 is spelled with empty patches, which change nothing.
		if at += uint64(pair) >> patchWidth; at >= uint64(count) {
			return 0, in.corrupt("has a patch beyond its run")
		}
		dst[at] |= T(pair & (1<<patchWidth - 1) << width)
	}
	for i := range dst[:count] {
		dst[i] += base
	}
	return count, nil
}

func (d *Ints[T]) decodeDelta(dst *[maxRun]T) (int, error) {
	in := d.in
	width, count := longHeader(in.data)
	fixed := in.data[0]>>1&31 == 0
	in.data = in.data[2:]
	first, err := in.uvarint()
	if err != nil {
		return 0, err
	}
	stored, err := in.uvarint()
	if err != nil {
		return 0, err
	}
	v, step := d.value(first), unzigzag(stored)
	if fixed {
		sequence(dst[:count], v, T(step))
		return count, nil
	}
	if count < 2 {
		return 0, in.corrupt("has a run of differences with one value")
	}
	size := packedSize(count-2, width)
	if err := in.need(size); err != nil {
		return 0, err
	}
	unpack(dst[2:], in.data, count-2, width)
	in.data = in.data[size:]
	dst[0], v = v, v+T(step)
	dst[1] = v
	rest, sign := dst[2:count], T(step>>63|1)
	for i, magnitude := range rest {
		v += sign * magnitude
		rest[i] = v
	}
	return count, nil
}

// unpack decodes count values of a width from bitWidths. It may scribble on the rest of dst, and loads from src's spare
// capacity, up to overread bytes past the last value.
func unpack[T Integer](dst []T, src []byte, count, width int) {
	src = src[:cap(src)]
	w := uint(width) & 63
	down := (64 - w) & 63
	i := 0
	switch {
	case width <= 8:
		for ; i < count && i+8 <= len(dst); i += 8 {
			word, out := binary.BigEndian.Uint64(src[i>>3*width:]), (*[8]T)(dst[i:])
			out[0], word = T(word>>down), word<<w
			out[1], word = T(word>>down), word<<w
			out[2], word = T(word>>down), word<<w
			out[3], word = T(word>>down), word<<w
			out[4], word = T(word>>down), word<<w
			out[5], word = T(word>>down), word<<w
			out[6], out[7] = T(word>>down), T(word<<w>>down)
		}
	case width <= 16:
		for ; i < count && i+4 <= len(dst); i += 4 {
			bit := i * width
			word, out := binary.BigEndian.Uint64(src[bit>>3:])<<(bit&7), (*[4]T)(dst[i:])
			out[0], word = T(word>>down), word<<w
			out[1], word = T(word>>down), word<<w
			out[2], out[3] = T(word>>down), T(word<<w>>down)
		}
	case width <= 32:
		for ; i < count && i+2 <= len(dst); i += 2 {
			bit := i * width
			word, out := binary.BigEndian.Uint64(src[bit>>3:])<<(bit&7), (*[2]T)(dst[i:])
			out[0], out[1] = T(word>>down), T(word<<w>>down)
		}
	}
	for ; i < count; i++ {
		bit := i * width
		dst[i] = T(binary.BigEndian.Uint64(src[bit>>3:]) << (bit & 7) >> down)
	}
}
