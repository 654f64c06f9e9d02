package ftwrite

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A term's occurrences are uvarints in a chain of slabs, which double in size up to a limit. A full slab is followed by the
// address of the next. An odd number is twice the gap to a new document, plus one; an even one is twice a gap in positions.
const (
	firstSlab, largestSlab = 8, 1 << 10
	linkSize               = 4
)

// term is a term of the open segment. Its first slab follows its text in the pool.
type term struct {
	text          uint32
	length, slab  uint16 // in bytes, of the text and of the last slab
	tail, end     uint32 // the free part of the last slab
	doc, position uint32 // of the last occurrence
	docs, count   uint32 // how many documents have it, and how often in all
}

// inverter collects the occurrences of a segment's terms.
type inverter struct {
	hasPositions bool
	firstRow     int64
	// rows, less firstRow, and norms have an item for each finished document.
	rows  buffer[uint32]
	norms buffer[byte]
	// length counts the tokens of the open document, and tokens those of the others.
	length uint32
	tokens uint64

	terms buffer[term]
	pool  buffer[byte]
	// slots is a hash table. A slot is 0, or has a term's hash above its index plus one.
	slots buffer[uint64]
	seed  maphash.Seed
}

func newInverter(mem memory.Allocator, firstRow int64, hasPositions bool) *inverter {
	v := &inverter{hasPositions: hasPositions, firstRow: firstRow, seed: maphash.MakeSeed()}
	v.rows.mem, v.norms.mem, v.terms.mem, v.pool.mem, v.slots.mem = mem, mem, mem, mem, mem
	return v
}

func (v *inverter) held() int64 {
	return int64(len(v.rows.block) + len(v.norms.block) + len(v.terms.block) + len(v.pool.block) + len(v.slots.block))
}

func (v *inverter) free() {
	v.rows.free()
	v.norms.free()
	v.terms.free()
	v.pool.free()
	v.slots.free()
}

func (v *inverter) textOf(t *term) []byte { return v.pool.items[t.text:][:t.length] }

func (v *inverter) addToken(text []byte, position uint32) {
	t, doc := v.find(text), uint32(len(v.rows.items))
	if t.docs == 0 || t.doc != doc {
		v.put(t, uint64(doc-t.doc)<<1|1)
		t.doc, t.position = doc, 0
		t.docs++
	}
	if !v.hasPositions {
		position = 0
	}
	v.put(t, uint64(position-t.position)<<1)
	t.position = position
	t.count++
	v.length++
}

func (v *inverter) endDocument(row int64) {
	v.rows.add(uint32(row - v.firstRow))
	v.norms.add(normOf(v.length))
	v.tokens, v.length = v.tokens+uint64(v.length), 0
}

// find returns the term with this text, which it adds if need be.
func (v *inverter) find(text []byte) *term {
	if 2*len(v.terms.items) >= len(v.slots.items) {
		v.rehash()
	}
	hash, slots := maphash.Bytes(v.seed, text)>>32, v.slots.items
	mask := uint64(len(slots) - 1)
	at := hash & mask
	for ; slots[at] != 0; at = (at + 1) & mask {
		if slots[at]>>32 == hash {
			if t := &v.terms.items[uint32(slots[at])-1]; bytes.Equal(v.textOf(t), text) {
				return t
			}
		}
	}
	start := v.pool.extend(len(text) + firstSlab + linkSize)
	tail := uint32(start + copy(v.pool.items[start:], text))
	v.terms.add(term{text: uint32(start), length: uint16(len(text)), slab: firstSlab, tail: tail, end: tail + firstSlab})
	slots[at] = hash<<32 | uint64(len(v.terms.items))
	return &v.terms.items[len(v.terms.items)-1]
}

func (v *inverter) rehash() {
	const leastSlots = 256
	larger := buffer[uint64]{mem: v.slots.mem}
	larger.extend(max(2*len(v.slots.items), leastSlots))
	clear(larger.items)
	mask := uint64(len(larger.items) - 1)
	for _, slot := range v.slots.items {
		if slot != 0 {
			at := slot >> 32 & mask
			for larger.items[at] != 0 {
				at = (at + 1) & mask
			}
			larger.items[at] = slot
		}
	}
	v.slots.free()
	v.slots = larger
}

func (v *inverter) put(t *term, n uint64) {
	for {
		if t.tail == t.end {
			t.slab = min(2*t.slab, largestSlab)
			next := uint32(v.pool.extend(int(t.slab) + linkSize))
			binary.LittleEndian.PutUint32(v.pool.items[t.end:], next)
			t.tail, t.end = next, next+uint32(t.slab)
		}
		at := t.tail
		if t.tail++; n < 0x80 {
			v.pool.items[at] = byte(n)
			return
		}
		v.pool.items[at], n = byte(n)|0x80, n>>7
	}
}

// chain reads a term's slabs.
type chain struct {
	pool                []byte
	at, end, slab, tail uint32
}

func (v *inverter) chainOf(t *term) chain {
	start := t.text + uint32(t.length)
	return chain{pool: v.pool.items, at: start, end: start + firstSlab, slab: firstSlab, tail: t.tail}
}

func (c *chain) more() bool { return c.at != c.tail }

func (c *chain) next() (n uint64) {
	for shift := 0; ; shift += 7 {
		if c.at == c.end {
			c.at, c.slab = binary.LittleEndian.Uint32(c.pool[c.end:]), min(2*c.slab, largestSlab)
			c.end = c.at + c.slab
		}
		b := c.pool[c.at]
		c.at++
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
}

// exactNorms is how many lengths precede those that a norm keeps as a float with a mantissa of three bits.
const exactNorms = 24

// normOf returns the byte that stands for a document's length, rounded down.
func normOf(length uint32) byte {
	if length < exactNorms+8 {
		return byte(length)
	}
	rest := length - exactNorms
	shift := bits.Len32(rest) - 4
	return byte(min(exactNorms+uint32(shift)*8+rest>>shift, 255))
}
