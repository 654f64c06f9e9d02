package ann

import (
	"math"
	"slices"

	"duckdb-paimon-go/paimon/rowset"
)

// Mask says which of an index's ordinals a search may return. It is immutable.
type Mask struct {
	// Ordinals is one more than the highest id that the index may hold, and at most MaxOrdinals.
	Ordinals int64
	Allowed  int64
	words    []uint64 // up to the last allowed ordinal; nil if all are allowed
}

// NewMask allows some of the ordinals below n.
func NewMask(n int64, allowed rowset.Set) *Mask {
	m := &Mask{Ordinals: n, Allowed: allowed.Count()}
	if m.All() {
		return m
	}
	words := make([]uint64, (allowed.Bounds().End+63)/64)
	for _, r := range allowed {
		at, last := uint64(r.Start), uint64(r.End-1)
		for ; at/64 < last/64; at = (at/64 + 1) * 64 {
			words[at/64] |= math.MaxUint64 << (at % 64)
		}
		words[at/64] |= math.MaxUint64 << (at % 64) & (math.MaxUint64 >> (63 - last%64))
	}
	m.words = words
	return m
}

// All reports whether nothing is hidden.
func (m *Mask) All() bool { return m.Allowed == m.Ordinals }

// Allows reports whether an ordinal below m.Ordinals may be returned.
func (m *Mask) Allows(ordinal uint32) bool {
	if word := int(ordinal / 64); word < len(m.words) {
		return m.words[word]>>(ordinal%64)&1 != 0
	}
	return m.All()
}

// Select returns the places of the allowed among ascending ordinals, in buffer if there is room. m must hide some.
func (m *Mask) Select(buffer []int32, ordinals []uint32) []int32 {
	places, words, n := slices.Grow(buffer[:0], len(ordinals))[:len(ordinals)], m.words, 0
	for i, ordinal := range ordinals {
		word := int(ordinal / 64)
		if word >= len(words) {
			break
		}
		places[n] = int32(i) // without a branch, which a filter would mispredict
		n += int(words[word] >> (ordinal % 64) & 1)
	}
	return places[:n]
}

// Widen scales the width of a search so that it meets as many allowed vectors as it would with no mask, up to limit.
func (m *Mask) Widen(width, limit int) int {
	return int(min(math.Ceil(float64(width)*float64(m.Ordinals)/float64(max(m.Allowed, 1))), float64(limit)))
}
