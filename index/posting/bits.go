package posting

import (
	"math/bits"

	"duckdb-paimon-go/paimon/rowset"
)

// Bits gathers ids in any order, at a bit for each possible one. The zero Bits is empty.
type Bits struct{ words []uint64 }

// Add adds an id.
func (b *Bits) Add(id int64) {
	if lacking := int(id/64) + 1 - len(b.words); lacking > 0 {
		b.words = append(b.words, make([]uint64, lacking)...)
	}
	b.words[id/64] |= 1 << (id % 64)
}

// Encode returns the ids as a Roaring64 bitmap.
func (b *Bits) Encode() []byte {
	var e rowset.Encoder
	for i, word := range b.words {
		for ; word != 0; word &= word - 1 {
			e.Add(int64(64*i + bits.TrailingZeros64(word)))
		}
	}
	return e.Finish(nil)
}
