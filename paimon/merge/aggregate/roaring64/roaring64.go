// Package roaring64 unites bitmaps in the serialization of Java's Roaring64Bitmap, which no Go library reads: it is not
// the portable one, but a dump of a radix tree.
//
// A union has Java's bytes, unless values were once removed from its first bitmap. It has the same values even then.
package roaring64

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"duckdb-paimon-go/paimon/binio"
)

// The layout, from RoaringBitmap 1.2's HighLowContainer. Integers are little-endian.
//
//	bitmap: u8 0 if it is empty, else 1 | i64 leaves | the tree | i32 1 | u8 0xFE | i32 slots | each slot |
//	        i64 containers | i32 0 | i32 last slot in use
//	slot:   u8 0 if it is free, else 1 | a container
const untrimmed = 0xFE

var (
	le         = binary.LittleEndian
	errDamaged = errors.New("its tree or its containers are damaged")
)

// Bitmap is a set of 64-bit values.
type Bitmap struct {
	containers map[uint64]*container // by the upper 48 bits of their values
	// Java keeps the containers in a growing array, in order of arrival.
	slots, nextSlot int
}

// Decode reads the bitmap at the start of data.
func Decode(data []byte) (*Bitmap, error) {
	b, c := &Bitmap{containers: map[uint64]*container{}}, &binio.Cursor{Rest: data}
	if c.Byte() == 0 {
		return b, c.Err
	}
	count := c.LittleEndian(8)
	leaves := readTree(c, nil, 0)
	if arrays := c.LittleEndian(4); arrays != 1 || count != uint64(len(leaves)) {
		c.Fail(errDamaged)
	}
	c.Byte()
	b.slots = int(c.LittleEndian(4))
	stored := map[int]*container{}
	for slot := 0; slot < b.slots && c.Err == nil; slot++ {
		if c.Byte() != 0 {
			stored[slot] = readContainer(c, slot)
		}
	}
	c.Take(8 + 4)
	if b.nextSlot = int(c.LittleEndian(4)) + 1; b.nextSlot > b.slots {
		c.Fail(errDamaged)
	}
	for _, l := range leaves {
		if stored[l.slot] == nil || l.slot >= b.nextSlot || b.containers[l.key] != nil {
			c.Fail(errDamaged)
		}
		b.containers[l.key] = stored[l.slot]
		delete(stored, l.slot)
	}
	if c.Err != nil {
		return nil, c.Err
	}
	return b, nil
}

// Add takes over the values of another bitmap, in time that depends only on the size of that.
func (b *Bitmap) Add(other *Bitmap) {
	for _, key := range slices.Sorted(maps.Keys(other.containers)) {
		added := other.containers[key]
		if own := b.containers[key]; own != nil {
			own.add(added)
			continue
		}
		b.containers[key], added.slot = added, b.nextSlot
		if b.nextSlot++; b.nextSlot > b.slots {
			b.slots = max(b.slots+b.slots/2, b.nextSlot)
		}
	}
}

// Encode returns the bitmap with runs wherever they are smaller.
func (b *Bitmap) Encode() []byte {
	if len(b.containers) == 0 {
		return []byte{0}
	}
	leaves, slots := make([]leaf, 0, len(b.containers)), make([]*container, b.slots)
	for key, c := range b.containers {
		leaves, slots[c.slot] = append(leaves, leaf{key, c.slot}), c
	}
	slices.SortFunc(leaves, func(a, b leaf) int { return cmp.Compare(a.key, b.key) })
	out := appendTree(le.AppendUint64([]byte{1}, uint64(len(leaves))), leaves, 0)
	out = le.AppendUint32(append(le.AppendUint32(out, 1), untrimmed), uint32(b.slots))
	for _, c := range slots {
		if c == nil {
			out = append(out, 0)
		} else {
			out = c.append(append(out, 1))
		}
	}
	out = le.AppendUint64(out, uint64(len(leaves)))
	return le.AppendUint32(le.AppendUint32(out, 0), uint32(b.nextSlot-1))
}
