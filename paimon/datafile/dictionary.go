package datafile

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
	"github.com/parquet-go/bitpack/unsafecast"
)

const (
	// dictionaryBytes bounds a dictionary, all of which a look-up must decode.
	dictionaryBytes = 256 << 10
	// fewValues are not worth a dictionary page.
	fewValues = 32
)

// dictionary numbers the distinct values of a chunk.
type dictionary struct {
	plain  []byte   // the entries, as the dictionary page has them
	keys   []uint64 // for each entry: a number, or the byteArrayKey
	starts []int32  // for each entry of text or bytes: where it is in plain
	slots  []int32  // a hash table with linear probing, of entry numbers plus one
	shift  uint8    // takes a hash to a slot
}

func (d *dictionary) heapBytes() int {
	return cap(d.plain) + 8*cap(d.keys) + 4*cap(d.starts) + 4*cap(d.slots)
}

// encode finds the entry of each value of a page, and reports whether that is smaller than the values. If it is not,
// the entries stay as they were, and encode must not be called again.
func (d *dictionary) encode(indices []int32, plain []byte, width int) bool {
	entries, size := len(d.keys), len(d.plain)
	if d.slots == nil {
		d.rehash(256)
	}
	switch width {
	case 4:
		encodeNumbers(d, indices, unsafecast.Slice[uint32](plain))
	case 8:
		encodeNumbers(d, indices, unsafecast.Slice[uint64](plain))
	default:
		d.encodeByteArrays(indices, plain)
	}
	cost := len(d.plain) - size + len(indices)*d.indexBits()/8
	if cost < len(plain) && len(d.plain) <= dictionaryBytes {
		return true
	}
	*d = dictionary{plain: bytes.Clone(d.plain[:size]), keys: append([]uint64(nil), d.keys[:entries]...)}
	return false
}

// indexBits is never 0, which some readers mishandle.
func (d *dictionary) indexBits() int { return max(1, bits.Len(uint(len(d.keys)-1))) }

func (d *dictionary) firstSlot(key uint64) int {
	return int(key * 0x9E3779B97F4A7C15 >> (d.shift & 63))
}

func (d *dictionary) rehash(slots int) {
	d.slots, d.shift = make([]int32, slots), uint8(64-bits.TrailingZeros(uint(slots)))
	for entry, key := range d.keys {
		slot := d.firstSlot(key)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (slots - 1)
		}
		d.slots[slot] = int32(entry + 1)
	}
}

func (d *dictionary) insert(slot int, key uint64, plain []byte) int32 {
	d.keys, d.plain = append(d.keys, key), append(d.plain, plain...)
	d.slots[slot] = int32(len(d.keys))
	if 4*len(d.keys) > len(d.slots) {
		d.rehash(2 * len(d.slots))
	}
	return int32(len(d.keys) - 1)
}

func encodeNumbers[T uint32 | uint64](d *dictionary, indices []int32, values []T) {
	for i, v := range values {
		key := uint64(v)
		for slot := d.firstSlot(key); ; slot = (slot + 1) & (len(d.slots) - 1) {
			entry := d.slots[slot] - 1
			if entry < 0 {
				entry = d.insert(slot, key, unsafecast.Slice[byte](values[i:i+1]))
			} else if d.keys[entry] != key {
				continue
			}
			indices[i] = entry
			break
		}
	}
}

func (d *dictionary) encodeByteArrays(indices []int32, plain []byte) {
	for i := range indices {
		value, rest := cutByteArray(plain)
		key, stored := byteArrayKey(value), plain[:lengthSize+len(value)]
		for slot := d.firstSlot(key); ; slot = (slot + 1) & (len(d.slots) - 1) {
			entry := d.slots[slot] - 1
			if entry < 0 {
				d.starts = append(d.starts, int32(len(d.plain)))
				entry = d.insert(slot, key, stored)
			} else if d.keys[entry] != key || len(value) >= 8 && !bytes.HasPrefix(d.plain[d.starts[entry]:], stored) {
				continue
			}
			indices[i] = entry
			break
		}
		plain = rest
	}
}

// byteArrayKey is a value below 8 bytes itself, with its length in the top byte, or else a hash with the top bit set.
func byteArrayKey(value []byte) uint64 {
	n := len(value)
	if n >= 8 {
		return xxhash.Sum64(value) | 1<<63
	}
	if cap(value) < 8 {
		value = append(make([]byte, 0, 8), value...)
	}
	return binary.LittleEndian.Uint64(value[:8])&(1<<(8*n)-1) | uint64(n)<<56
}

// distinct appends each entry of text or bytes that indices name, once.
func (d *dictionary) distinct(dst []byte, indices []int32) []byte {
	seen := make([]bool, len(d.keys))
	for _, entry := range indices {
		if !seen[entry] {
			seen[entry] = true
			stored := d.plain[d.starts[entry]:]
			value, _ := cutByteArray(stored)
			dst = append(dst, stored[:lengthSize+len(value)]...)
		}
	}
	return dst
}
