package posting

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Encoder turns ascending ids into a Roaring64 bitmap. It chooses each container's form as Java's library does, which
// the Go one does not, and holds little more than the result. The zero Encoder is empty.
//
//	i64le buckets | per bucket: u32le high half | cookie | per container: u16le key, u16le count-1 | offsets | containers
type Encoder struct {
	containers []container
	bodies     []byte
	key        int64    // the id's bits above the lowest 16, of the open container
	lows       []uint16 // its members
}

type container struct {
	key         int64
	count, size int
	isRuns      bool
}

const (
	cookieWithoutRuns = 12346
	cookieWithRuns    = 12347
	bitsetBytes       = 1 << 16 / 8
)

// Add adds an id above all earlier ones.
func (e *Encoder) Add(id int64) {
	if id>>16 != e.key {
		e.closeContainer()
		e.key = id >> 16
	}
	e.lows = append(e.lows, uint16(id))
}

// IsEmpty reports whether there is no id.
func (e *Encoder) IsEmpty() bool { return len(e.lows) == 0 && len(e.containers) == 0 }

// Size returns about how many bytes it holds.
func (e *Encoder) Size() int { return len(e.bodies) + 2*len(e.lows) + 32*len(e.containers) }

func (e *Encoder) closeContainer() {
	if len(e.lows) == 0 {
		return
	}
	le, start, runs := binary.LittleEndian, len(e.bodies), 1
	for i, low := range e.lows[1:] {
		if low != e.lows[i]+1 {
			runs++
		}
	}
	isRuns := 2+4*runs < min(2*len(e.lows), bitsetBytes)
	switch {
	case isRuns:
		e.bodies = le.AppendUint16(e.bodies, uint16(runs))
		first := e.lows[0]
		for i, low := range e.lows {
			if last := i+1 == len(e.lows); last || e.lows[i+1] != low+1 {
				e.bodies = le.AppendUint16(le.AppendUint16(e.bodies, first), low-first)
				first = e.lows[min(i+1, len(e.lows)-1)]
			}
		}
	case 2*len(e.lows) <= bitsetBytes:
		for _, low := range e.lows {
			e.bodies = le.AppendUint16(e.bodies, low)
		}
	default:
		e.bodies = append(e.bodies, make([]byte, bitsetBytes)...)
		for _, low := range e.lows {
			e.bodies[start+int(low/8)] |= 1 << (low % 8)
		}
	}
	e.containers, e.lows = append(e.containers, container{e.key, len(e.lows), len(e.bodies) - start, isRuns}), e.lows[:0]
}

// Finish appends the bitmap to dst, and empties the encoder.
func (e *Encoder) Finish(dst []byte) []byte {
	e.closeContainer()
	le, countAt, buckets := binary.LittleEndian, len(dst), uint64(0)
	dst = le.AppendUint64(dst, 0)
	for rest, bodies := e.containers, e.bodies; len(rest) > 0; buckets++ {
		n, size, high := 0, 0, rest[0].key>>16
		for ; n < len(rest) && rest[n].key>>16 == high; n++ {
			size += rest[n].size
		}
		dst = append(appendHeader(le.AppendUint32(dst, uint32(high)), rest[:n]), bodies[:size]...)
		rest, bodies = rest[n:], bodies[size:]
	}
	le.PutUint64(dst[countAt:], buckets)
	e.containers, e.bodies = e.containers[:0], e.bodies[:0]
	return dst
}

func appendHeader(dst []byte, containers []container) []byte {
	le, start, n := binary.LittleEndian, len(dst), len(containers)
	hasRuns := slices.ContainsFunc(containers, func(c container) bool { return c.isRuns })
	if hasRuns {
		dst = append(le.AppendUint32(dst, cookieWithRuns|uint32(n-1)<<16), make([]byte, (n+7)/8)...)
	} else {
		dst = le.AppendUint32(le.AppendUint32(dst, cookieWithoutRuns), uint32(n))
	}
	for i, c := range containers {
		if c.isRuns {
			dst[start+4+i/8] |= 1 << (i % 8)
		}
		dst = le.AppendUint16(le.AppendUint16(dst, uint16(c.key)), uint16(c.count-1))
	}
	if !hasRuns || n >= 4 {
		offset := len(dst) - start + 4*n
		for _, c := range containers {
			dst, offset = le.AppendUint32(dst, uint32(offset)), offset+c.size
		}
	}
	return dst
}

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
	var e Encoder
	for i, word := range b.words {
		for ; word != 0; word &= word - 1 {
			e.Add(int64(64*i + bits.TrailingZeros64(word)))
		}
	}
	return e.Finish(nil)
}
