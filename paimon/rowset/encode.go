package rowset

import (
	"encoding/binary"
	"slices"
)

// Encoder turns ascending rows into a Roaring bitmap, and holds little more than the result. The zero Encoder is empty.
//
// It chooses each container's form as Java's library does and Go's does not. That counts because users see the bytes of
// rbm32, and because tests compare our index files with Java's byte for byte.
type Encoder struct {
	// HadRuns, unless nil, marks the keys of the containers that were runs in the bitmaps which this one unites.
	HadRuns map[int64]bool

	containers []container
	bodies     []byte
	key        int64 // the bits above the lowest 16 of the open container's rows
	runs       []run // its members
	count      int
}

type run struct{ first, last uint16 }

type container struct {
	key         int64
	count, size int
	isRuns      bool
}

// Add adds a row above all earlier ones.
func (e *Encoder) Add(row int64) { e.addRun(row>>16, run{uint16(row), uint16(row)}) }

// AddSet adds rows above all earlier ones.
func (e *Encoder) AddSet(rows Set) {
	for _, r := range rows {
		for first := r.Start; first < r.End; first = (first | (containerRows - 1)) + 1 {
			e.addRun(first>>16, run{uint16(first), uint16(min(r.End-1, first|(containerRows-1)))})
		}
	}
}

func (e *Encoder) addRun(key int64, r run) {
	if key != e.key {
		e.closeContainer()
		e.key = key
	}
	e.count += int(r.last-r.first) + 1
	if at := len(e.runs) - 1; at >= 0 && e.runs[at].last+1 == r.first {
		e.runs[at].last = r.last
	} else {
		e.runs = append(e.runs, r)
	}
}

// IsEmpty reports whether there is no row.
func (e *Encoder) IsEmpty() bool { return e.count == 0 && len(e.containers) == 0 }

// Size returns about how many bytes it holds.
func (e *Encoder) Size() int { return len(e.bodies) + 4*len(e.runs) + 32*len(e.containers) }

func (e *Encoder) closeContainer() {
	if e.count == 0 {
		return
	}
	le, start, runBytes := binary.LittleEndian, len(e.bodies), 2+4*len(e.runs)
	// Java turns a container into runs if that is smaller, but turns it back only if that saves more than a word.
	isRuns := runBytes < 2*min(e.count, mostListedRows) || e.HadRuns[e.key] && runBytes <= min(2*e.count+2, 2*mostListedRows)
	switch {
	case isRuns:
		e.bodies = le.AppendUint16(e.bodies, uint16(len(e.runs)))
		for _, r := range e.runs {
			e.bodies = le.AppendUint16(le.AppendUint16(e.bodies, r.first), r.last-r.first)
		}
	case e.count <= mostListedRows:
		for _, r := range e.runs {
			for low := int(r.first); low <= int(r.last); low++ {
				e.bodies = le.AppendUint16(e.bodies, uint16(low))
			}
		}
	default:
		var words [containerRows / 64]uint64
		for _, r := range e.runs {
			Range{int64(r.first), int64(r.last) + 1}.SetBits(words[:])
		}
		for _, word := range words {
			e.bodies = le.AppendUint64(e.bodies, word)
		}
	}
	e.containers = append(e.containers, container{e.key, e.count, len(e.bodies) - start, isRuns})
	e.runs, e.count = e.runs[:0], 0
}

// Finish32 appends the 32-bit bitmap to dst, and empties the encoder.
func (e *Encoder) Finish32(dst []byte) []byte {
	e.closeContainer()
	dst = append(appendHeader(dst, e.containers), e.bodies...)
	e.containers, e.bodies = e.containers[:0], e.bodies[:0]
	return dst
}

// Finish appends the 64-bit bitmap to dst, and empties the encoder.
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

// MarkRuns adds to marks the keys for which a valid 32-bit bitmap has a container of runs. See Encoder.HadRuns.
func MarkRuns(marks map[int64]bool, data []byte) {
	if uint16At(data, 0) != cookieWithRuns {
		return
	}
	n := int(uint16At(data, 1)) + 1
	flags, headers := data[4:], data[4+(n+7)/8:]
	for i := range n {
		if flags[i/8]>>(i%8)&1 != 0 {
			marks[uint16At(headers, 2*i)] = true
		}
	}
}
