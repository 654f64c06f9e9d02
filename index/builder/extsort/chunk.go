package extsort

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// entry stands for a pair while it is sorted.
type entry struct {
	head         uint64 // the eight bytes of the key that are being sorted by
	offset, size uint32 // of the key in the arena, where the row follows it
}

const (
	entrySize = int(unsafe.Sizeof(entry{}))
	// arenaPerEntry gives the arena as much as the entries and their scratch copy.
	arenaPerEntry = 2 * entrySize
	rowSize       = 8
	leastEntries  = 256
	mostEntries   = 256 << 10
)

// Chunk takes pairs from one goroutine, in ascending order of their rows.
type Chunk struct {
	writer           runWriter
	capacity         int    // in entries
	block            []byte // holds entries and scratch
	entries, scratch []entry
	arena            []byte
}

// NewChunk returns a chunk for about so many pairs in all. The caller must Free it.
func (s *Sorter) NewChunk(expected int64) *Chunk {
	share := s.room.Memory / 2 / int64(s.env.Threads*(2*entrySize+arenaPerEntry))
	return &Chunk{writer: runWriter{sorter: s}, capacity: int(max(min(share, expected, mostEntries), leastEntries))}
}

// Add adds a pair. The key must not be empty.
func (c *Chunk) Add(key []byte, row int64) error {
	if len(c.entries) == cap(c.entries) || len(key)+rowSize > cap(c.arena)-len(c.arena) {
		if err := c.Flush(); err != nil {
			return err
		}
		c.makeRoom(len(key) + rowSize)
	}
	e := entry{offset: uint32(len(c.arena)), size: uint32(len(key))}
	c.arena = binary.LittleEndian.AppendUint64(append(c.arena, key...), uint64(row))
	e.head = c.headAt(e, 0)
	c.entries = append(c.entries, e)
	return nil
}

func (c *Chunk) makeRoom(pair int) {
	mem := c.writer.sorter.env.Mem
	if c.block == nil {
		c.block = mem.Allocate(2 * c.capacity * entrySize)
		all := unsafe.Slice((*entry)(unsafe.Pointer(&c.block[0])), 2*c.capacity)
		c.entries, c.scratch = all[:0:c.capacity], all[c.capacity:]
	}
	if size := max(pair, c.capacity*arenaPerEntry); size > cap(c.arena) {
		larger := mem.Allocate(size)
		mem.Free(c.arena[:cap(c.arena)])
		c.arena = larger[:0:size]
	}
}

// Free gives the memory back. Pairs that were not flushed are lost.
func (c *Chunk) Free() {
	mem := c.writer.sorter.env.Mem
	mem.Free(c.block)
	mem.Free(c.arena[:cap(c.arena)])
	c.block, c.arena, c.entries, c.scratch = nil, nil, nil, nil
}

// Flush turns the pairs into a run.
func (c *Chunk) Flush() error {
	if len(c.entries) == 0 {
		return nil
	}
	c.sort(c.entries, 0)
	var rows [128]uint64
	for entries := range slices.Chunk(c.entries, len(rows)) {
		// A loop of nothing but loads lets the processor wait for many cache misses at once.
		for i, e := range entries {
			rows[i] = binary.LittleEndian.Uint64(c.arena[e.offset+e.size:])
			entries[i].head = uint64(c.arena[e.offset])
		}
		for i, e := range entries {
			if err := c.writer.add(c.arena[e.offset:][:e.size], int64(rows[i])); err != nil {
				return err
			}
		}
	}
	c.writer.sorter.pairs.Add(int64(len(c.entries)))
	c.entries, c.arena = c.entries[:0], c.arena[:0]
	return c.writer.finish()
}

// headAt returns a key's bytes from depth on, padded with zeros. The row after the key makes it safe to load eight.
func (c *Chunk) headAt(e entry, depth uint32) uint64 {
	word := binary.BigEndian.Uint64(c.arena[e.offset+depth:])
	return word &^ (^uint64(0) >> (8 * min(e.size-depth, 8)))
}

// sort is a stable radix sort, from the highest bits down, of keys that agree up to depth and whose heads start there.
func (c *Chunk) sort(entries []entry, depth uint32) {
	const few = 32
	for {
		var differing uint64
		for _, e := range entries {
			differing |= e.head ^ entries[0].head
		}
		switch {
		case differing != 0 && len(entries) <= few:
			c.sortFew(entries, depth)
			return
		case differing != 0:
			c.distribute(entries, depth, max(bits.Len64(differing)-8, 0))
			return
		case entries[0].size <= depth+8:
			return // since no key is a prefix of another, they all end here
		}
		depth += 8
		for i, e := range entries {
			entries[i].head = c.headAt(e, depth)
		}
	}
}

func (c *Chunk) distribute(entries []entry, depth uint32, shift int) {
	var next [256]int32
	for _, e := range entries {
		next[byte(e.head>>shift)]++
	}
	var start int32
	for digit, count := range next {
		next[digit], start = start, start+count
	}
	for _, e := range entries {
		at := &next[byte(e.head>>shift)]
		c.scratch[*at] = e
		*at++
	}
	copy(entries, c.scratch)
	start = 0
	for _, end := range next {
		if end-start > 1 {
			c.sort(entries[start:end], depth)
		}
		start = end
	}
}

func (c *Chunk) sortFew(entries []entry, depth uint32) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1].head > e.head; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].head == entries[0].head {
			n++
		}
		if n > 1 {
			c.sort(entries[:n], depth)
		}
		entries = entries[n:]
	}
}
