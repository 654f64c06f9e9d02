package codec

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"duckdb-paimon-go/paimon/fault"
)

// Compressor appends the compressed form of src to dst. It serves one goroutine at a time.
type Compressor func(dst, src []byte) ([]byte, error)

// NewCompressor returns a compressor of the kind Zstd, LZ4Block or LZO. Only zstd has levels.
func NewCompressor(kind Kind, level int) (Compressor, error) {
	switch kind {
	case Zstd:
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
			zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
		return func(dst, src []byte) ([]byte, error) { return encoder.EncodeAll(src, dst), nil }, err
	case LZ4Block:
		var compressor lz4.Compressor
		return func(dst, src []byte) ([]byte, error) {
			dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
			n, err := compressor.CompressBlock(src, dst[len(dst):cap(dst)])
			return dst[:len(dst)+n], err
		}, nil
	case LZO:
		return new(lzoCompressor).compress, nil
	}
	return nil, fault.Unsupported("%s can be read but not written", kinds[kind].name)
}

// lzoCompressor remembers where it last saw each hash of four bytes. It writes this much of LZO1X:
//
//	literals, at the start   17 + count (up to 238) | bytes
//	1 to 3 after a match     the count in the match's two spare bits | bytes
//	4 or more                0000 count-3 | bytes
//	match up to 16K back     001 length-2 | u16le (distance-1) << 2
//	match up to 32K back     00010 length-2 | u16le (distance-16K) << 2
//	end                      11 00 00
//
// A count or length that does not fit its bits leaves them 0, and follows as a zero byte per 255 and then the rest.
type lzoCompressor struct{ seen [1 << lzoHashBits]int32 }

const (
	lzoHashBits = 14
	lzoNear     = 16 << 10
	lzoMinMatch = 4
)

func (c *lzoCompressor) compress(dst, src []byte) ([]byte, error) {
	clear(c.seen[:])
	written := 0
	for at := 0; at+lzoMinMatch <= len(src); {
		word := binary.LittleEndian.Uint32(src[at:])
		slot := &c.seen[word*2654435761>>(32-lzoHashBits)]
		earlier := int(*slot)
		*slot = int32(at)
		distance := at - earlier
		if distance == 0 || distance >= 2*lzoNear || binary.LittleEndian.Uint32(src[earlier:]) != word {
			at++
			continue
		}
		length := lzoMinMatch
		for at+length < len(src) && src[earlier+length] == src[at+length] {
			length++
		}
		dst = appendLZOLiterals(dst, src[written:at], written == 0)
		if distance <= lzoNear {
			dst, distance = appendLZOCount(dst, 0x20, 31, length-2), distance-1
		} else {
			dst, distance = appendLZOCount(dst, 0x10, 7, length-2), distance-lzoNear
		}
		dst = binary.LittleEndian.AppendUint16(dst, uint16(distance<<2))
		at += length
		written = at
	}
	return append(appendLZOLiterals(dst, src[written:], written == 0), 0x11, 0, 0), nil
}

func appendLZOLiterals(dst, literals []byte, first bool) []byte {
	switch n := len(literals); {
	case n == 0:
	case first && n <= 238:
		dst = append(dst, byte(17+n))
	case n <= 3:
		dst[len(dst)-2] |= byte(n)
	default:
		dst = appendLZOCount(dst, 0, 15, n-3)
	}
	return append(dst, literals...)
}

func appendLZOCount(dst []byte, opcode byte, most, count int) []byte {
	if count <= most {
		return append(dst, opcode|byte(count))
	}
	dst = append(dst, opcode)
	for count -= most; count > 255; count -= 255 {
		dst = append(dst, 0)
	}
	return append(dst, byte(count))
}
