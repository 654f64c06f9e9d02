package encoding

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"
)

// Deltas decodes DELTA_BINARY_PACKED, which must hold exactly len(dst) values, and returns what follows.
//
//	header  varints: values in a block, miniblocks in a block, values in all; the first value, zigzag
//	block   the least delta, zigzag; a byte for each miniblock's width; the miniblocks that are needed, bit-packed
func Deltas[T int32 | int64](dst []T, src []byte) (rest []byte, err error) {
	var header [3]uint64
	for i := range header {
		v, n := binary.Uvarint(src)
		if n <= 0 {
			return nil, ErrShort
		}
		header[i], src = v, src[n:]
	}
	block, miniblocks, total := header[0], header[1], header[2]
	if block == 0 || block > 1<<30 || miniblocks == 0 || block%miniblocks != 0 || block/miniblocks%8 != 0 {
		return nil, fmt.Errorf("it has delta blocks of %d values in %d parts", block, miniblocks)
	}
	if total != uint64(len(dst)) {
		return nil, fmt.Errorf("it has %d delta-encoded values in place of %d", total, len(dst))
	}
	first, n := binary.Varint(src)
	if n <= 0 {
		return nil, ErrShort
	}
	if src = src[n:]; total == 0 {
		return src, nil
	}
	dst[0] = T(first)
	return deltaBlocks(dst[1:], src, T(first), int(miniblocks), int(block/miniblocks))
}

func deltaBlocks[T int32 | int64](dst []T, src []byte, value T, miniblocks, perMiniblock int) ([]byte, error) {
	for len(dst) > 0 {
		least, n := binary.Varint(src)
		if n <= 0 || len(src)-n < miniblocks {
			return nil, ErrShort
		}
		widths := src[n : n+miniblocks]
		src = src[n+miniblocks:]
		for ; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			width, out := int(widths[0]), dst[:min(len(dst), perMiniblock)]
			if width > 8*int(unsafe.Sizeof(value)) {
				return nil, fmt.Errorf("its deltas have %d bits", width)
			} else if len(out)*width > len(src)*8 {
				return nil, ErrShort
			}
			unpack(out, src, uint(width))
			for i, delta := range out {
				value += delta + T(least)
				out[i] = value
			}
			dst, src = dst[len(out):], src[min(len(src), perMiniblock/8*width):]
		}
	}
	return src, nil
}

// DeltaLengths decodes DELTA_LENGTH_BYTE_ARRAY, which is the lengths as deltas and then all the bytes.
// Value i is data[offsets[i]:offsets[i+1]], and data is a part of src.
func DeltaLengths(offsets []int32, src []byte) (data []byte, err error) {
	if data, err = Deltas(offsets[1:], src); err != nil {
		return nil, err
	}
	end := 0
	offsets[0] = 0
	for i, length := range offsets[1:] {
		if end += int(length); length < 0 || end > len(data) {
			return nil, ErrShort
		}
		offsets[i+1] = int32(end)
	}
	return data[:end], nil
}

// Prefixed is a page in DELTA_BYTE_ARRAY: as deltas, how many bytes each value shares with the one before; then the
// suffixes in DELTA_LENGTH_BYTE_ARRAY.
type Prefixed struct {
	Size     int // of all the values together
	shared   []int32
	offsets  []int32
	suffixes []byte
}

// ParsePrefixed checks a page of len(shared) values. It uses shared and offsets, which is one longer, as scratch space.
func ParsePrefixed(shared, offsets []int32, src []byte) (p Prefixed, err error) {
	p = Prefixed{shared: shared, offsets: offsets}
	if src, err = Deltas(shared, src); err != nil {
		return p, err
	}
	if p.suffixes, err = DeltaLengths(offsets, src); err != nil {
		return p, err
	}
	length := 0
	for i, prefix := range shared {
		if prefix < 0 || int(prefix) > length {
			return p, errors.New("a value shares more bytes than the one before it has")
		}
		length = int(prefix) + int(offsets[i+1]-offsets[i])
		p.Size += length
	}
	return p, nil
}

// Expand writes the values to data, which has Size bytes, and their offsets to those given to ParsePrefixed.
func (p Prefixed) Expand(data []byte) {
	var previous, end, suffix int32
	for i, prefix := range p.shared {
		next := p.offsets[i+1]
		copy(data[end:], data[previous:previous+prefix])
		copy(data[end+prefix:], p.suffixes[suffix:next])
		previous, end, suffix = end, end+prefix+next-suffix, next
		p.offsets[i+1] = end
	}
}

// Unsplit decodes BYTE_STREAM_SPLIT, which is the first byte of every value, then the second, and so on.
// src is as long as dst.
func Unsplit(dst, src []byte, width int) {
	n, stream := len(dst)/width, 0
	for ; stream+4 <= width; stream += 4 {
		a, b, c, d := src[stream*n:][:n], src[(stream+1)*n:][:n], src[(stream+2)*n:][:n], src[(stream+3)*n:][:n]
		for i := range a {
			binary.LittleEndian.PutUint32(dst[i*width+stream:], uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24)
		}
	}
	for ; stream < width; stream++ {
		for i, b := range src[stream*n:][:n] {
			dst[i*width+stream] = b
		}
	}
}
