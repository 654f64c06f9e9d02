package sst

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"duckdb-paimon-go/paimon/codec"
)

// TrailerSize is what follows a block's stored bytes.
const TrailerSize = 5

// MaxBlock bounds a block, stored or decompressed. One key's posting is never split, and Java's files hold up to
// 30 million rows of four bytes each.
const MaxBlock = 256 << 20

var compressionKinds = [...]codec.Kind{codec.None, codec.Zstd, codec.LZ4Block, codec.LZO}

var errBlock = errors.New("a block is malformed")

// Handle locates stored bytes in a file. A block's Size leaves out its trailer.
type Handle struct{ Offset, Size int64 }

// End returns the offset after the stored bytes.
func (h Handle) End() int64 { return h.Offset + h.Size }

// Within reports whether the bytes lie in a file of the given size and are no more than MaxBlock.
func (h Handle) Within(size int64) bool {
	return h.Offset >= 0 && h.Size >= 0 && h.Size <= MaxBlock && h.Offset <= size-h.Size
}

// DecodeHandle reads a varint offset and a varint size, and returns the bytes after them.
func DecodeHandle(data []byte) (h Handle, rest []byte, err error) {
	offset, n := binary.Uvarint(data)
	size, m := binary.Uvarint(data[max(n, 0):])
	if n <= 0 || m <= 0 || offset > math.MaxInt64 || size > math.MaxInt64 {
		return Handle{}, nil, errBlock
	}
	return Handle{int64(offset), int64(size)}, data[n+m:], nil
}

// unwrap checks a block as it is on disk and returns its body, which shares its memory unless it was compressed.
//
//	stored bytes | u8 compression | u32le CRC-32 (IEEE) of all that
//
//	0 none       the body
//	1 zstd       varint body size | one frame
//	2 lz4, 3 lzo varint body size | i32le compressed size | i32le body size | one raw block
func unwrap(block []byte) (body []byte, shared bool, err error) {
	end := len(block) - TrailerSize
	stored, compression := block[:end], block[end]
	if crc32.ChecksumIEEE(block[:end+1]) != binary.LittleEndian.Uint32(block[end+1:]) {
		return nil, false, errors.New("a block's checksum does not match")
	}
	if int(compression) >= len(compressionKinds) {
		return nil, false, fmt.Errorf("a block has the unknown compression %d", compression)
	}
	kind := compressionKinds[compression]
	if kind == codec.None {
		return stored, true, nil
	}
	size, n := binary.Uvarint(stored)
	if n <= 0 {
		return nil, false, errBlock
	} else if size > MaxBlock {
		return nil, false, fmt.Errorf("a block has %d bytes; the limit is %d", size, MaxBlock)
	}
	if stored = stored[n:]; kind != codec.Zstd {
		const framing = 8
		if len(stored) < framing || int(binary.LittleEndian.Uint32(stored)) != len(stored)-framing {
			return nil, false, errBlock
		}
		stored = stored[framing:]
	}
	if err := codec.CheckSize(kind, int64(len(stored)), int64(size)); err != nil {
		return nil, false, err
	}
	body = make([]byte, size)
	return body, false, codec.Decompress(kind, body, stored)
}

// Block is entries in key order. Each starts with a varint length and its key.
type Block struct {
	entries []byte
	starts  []byte // a u32le offset per entry, or nil if all have the same width
	width   int
	count   int
	// bare says that a value is the rest of its entry; otherwise a varint length precedes it.
	bare bool
}

// Len returns the number of entries.
func (b Block) Len() int { return b.count }

func (b Block) size() int64 { return int64(len(b.entries) + len(b.starts)) }

// Entry returns the ith key and its value, which share the block's memory.
func (b Block) Entry(i int) (key, value []byte, err error) {
	start, end := i*b.width, (i+1)*b.width
	if b.starts != nil {
		start, end = int(binary.LittleEndian.Uint32(b.starts[4*i:])), len(b.entries)
		if i+1 < b.count {
			end = int(binary.LittleEndian.Uint32(b.starts[4*i+4:]))
		}
		if start > end || end > len(b.entries) {
			return nil, nil, errBlock
		}
	}
	key, value, ok := cutSized(b.entries[start:end])
	if ok && !b.bare {
		var rest []byte
		value, rest, ok = cutSized(value)
		ok = ok && len(rest) == 0
	}
	if !ok {
		return nil, nil, errBlock
	}
	return key, value, nil
}

// cutSized cuts off a varint length and that many bytes.
func cutSized(data []byte) (field, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	return data[n : n+int(size)], data[n+int(size):], true
}

// parseBTreeBlock reads a body whose entries are a sized key and a sized value:
//
//	entries | i32le width of each entry              | u8 0
//	entries | i32le start of each entry | i32le count | u8 1
func parseBTreeBlock(body []byte) (Block, error) {
	end := len(body) - 5
	if end < 0 {
		return Block{}, errBlock
	}
	n := int(binary.LittleEndian.Uint32(body[end:]))
	switch kind := body[end+4]; {
	case kind == 0 && n > 0 && end%n == 0:
		return Block{entries: body[:end], width: n, count: end / n}, nil
	case kind == 1 && n <= end/4:
		return Block{entries: body[:end-4*n], starts: body[end-4*n : end], count: n}, nil
	}
	return Block{}, errBlock
}

// parseBitmapBlock reads a varint count and that many entries of a sized key and a handle.
func parseBitmapBlock(body []byte) (Block, error) {
	const leastEntry = 3
	count, n := binary.Uvarint(body)
	if n <= 0 || count > uint64(len(body)/leastEntry) {
		return Block{}, errBlock
	}
	b := Block{entries: body, starts: make([]byte, 0, 4*count), count: int(count), bare: true}
	rest := body[n:]
	for range count {
		b.starts = binary.LittleEndian.AppendUint32(b.starts, uint32(len(body)-len(rest)))
		_, value, ok := cutSized(rest)
		var err error
		if _, rest, err = DecodeHandle(value); !ok || err != nil {
			return Block{}, errBlock
		}
	}
	if len(rest) > 0 {
		return Block{}, errBlock
	}
	return b, nil
}
