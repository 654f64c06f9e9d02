package analyzer

import (
	"bytes"
	"hash/maphash"
)

// memo remembers the terms of words, since stemming costs twenty times a look-up. When it is full it forgets them all
// and, up to a limit, grows; so a query's few words cost little, and frequent words come to lie close together.
type memo struct {
	seed    maphash.Seed
	slots   []uint32 // an open hash table of offsets into entries, plus one
	entries []byte   // each is the word's length, the term's length or memoDropped, the word and the term
	count   int
}

const (
	memoDropped      = 255 // longer words and terms are not remembered
	memoMinSlots     = 1 << 6
	memoMaxSlots     = 1 << 18
	memoBytesPerSlot = 12
)

func (m *memo) get(word []byte) (term []byte, kept, known bool) {
	if m.slots == nil {
		return nil, false, false
	}
	mask := len(m.slots) - 1
	for i := int(maphash.Bytes(m.seed, word)) & mask; m.slots[i] != 0; i = (i + 1) & mask {
		entry := m.entries[m.slots[i]-1:]
		end := 2 + int(entry[0])
		if bytes.Equal(entry[2:end], word) {
			if entry[1] == memoDropped {
				return nil, false, true
			}
			return entry[end : end+int(entry[1])], true, true
		}
	}
	return nil, false, false
}

// put takes a word that get did not know.
func (m *memo) put(word, term []byte, kept bool) {
	if max(len(word), len(term)) >= memoDropped {
		return
	}
	if m.count >= len(m.slots)/2 || len(m.entries)+2+len(word)+len(term) > cap(m.entries) {
		m.reset()
	}
	mask := len(m.slots) - 1
	i := int(maphash.Bytes(m.seed, word)) & mask
	for m.slots[i] != 0 {
		i = (i + 1) & mask
	}
	m.slots[i] = uint32(len(m.entries)) + 1
	m.count++
	size := byte(memoDropped)
	if kept {
		size = byte(len(term))
	}
	m.entries = append(append(append(m.entries, byte(len(word)), size), word...), term...)
}

func (m *memo) reset() {
	if len(m.slots) == memoMaxSlots {
		clear(m.slots)
		m.entries, m.count = m.entries[:0], 0
		return
	}
	slots := max(8*len(m.slots), memoMinSlots)
	*m = memo{seed: maphash.MakeSeed(), slots: make([]uint32, slots), entries: make([]byte, 0, slots*memoBytesPerSlot)}
}
