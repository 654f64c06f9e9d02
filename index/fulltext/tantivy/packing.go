package tantivy

import (
	"encoding/binary"

	"duckdb-paimon-go/paimon/binio"
)

// BlockSize is the number of values in a bit-packed block. One of width w has 16w bytes: value i is in lane i % 4, low bit
// first, and the lanes take turns in u32le words.
const BlockSize = 128

const bytesPerWidth = BlockSize / 8

// readVint reads seven bits to a byte, low bits first. The top bit marks the last byte.
func readVint(in *binio.Cursor) (v uint64) {
	for i, b := range in.Rest[:min(len(in.Rest), binary.MaxVarintLen64)] {
		if v |= uint64(b&127) << (7 * i); b >= 128 {
			in.Rest = in.Rest[i+1:]
			return v
		}
	}
	in.Fail(binio.ErrShort)
	return 0
}

// unpack decodes a whole block, whose width is at most 32.
func unpack(block []byte, out *[BlockSize]uint32) {
	width := uint(len(block) / bytesPerWidth)
	mask := uint64(1)<<width - 1
	var a, b, c, d uint64
	for i, have := 0, uint(0); i < BlockSize; i += 4 {
		if have < width {
			words := block[:16]
			a |= uint64(binary.LittleEndian.Uint32(words)) << (have & 63)
			b |= uint64(binary.LittleEndian.Uint32(words[4:])) << (have & 63)
			c |= uint64(binary.LittleEndian.Uint32(words[8:])) << (have & 63)
			d |= uint64(binary.LittleEndian.Uint32(words[12:])) << (have & 63)
			block, have = block[16:], have+32
		}
		*(*[4]uint32)(out[i:]) = [4]uint32{uint32(a & mask), uint32(b & mask), uint32(c & mask), uint32(d & mask)}
		a, b, c, d, have = a>>(width&63), b>>(width&63), c>>(width&63), d>>(width&63), have-width
	}
}

// unpackOne returns value i of a block.
func unpackOne(block []byte, i uint) uint32 {
	width := uint(len(block) / bytesPerWidth)
	if width == 0 {
		return 0
	}
	bit := i / 4 * width
	at, shift := bit/32*16+i%4*4, bit%32
	v := uint64(binary.LittleEndian.Uint32(block[at:]))
	if shift+width > 32 {
		v |= uint64(binary.LittleEndian.Uint32(block[at+16:])) << 32
	}
	return uint32(v >> shift & (1<<width - 1))
}

// bitReader reads numbers that are packed one after another, low bit first. It remembers if it went past the end.
type bitReader struct {
	data []byte
	at   uint64
	bad  bool
}

func (r *bitReader) read(width uint8) uint64 {
	start, end := r.at, r.at+uint64(width)
	// Tantivy has no width between 56 and 64, so a value never spans nine bytes.
	if end > uint64(len(r.data))*8 || start%8+uint64(width) > 64 {
		r.bad = true
		return 0
	}
	r.at = end
	var buf [8]byte
	copy(buf[:], r.data[start/8:])
	return binary.LittleEndian.Uint64(buf[:]) >> (start % 8) & (1<<width - 1)
}
