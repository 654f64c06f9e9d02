package ftwrite

import (
	"encoding/binary"
	"math"
	"math/bits"

	"duckdb-paimon-go/index/fulltext/tantivy"
)

// A term's postings, in .idx, and its positions, in .pos (Tantivy 0.26):
//
//	postings   [vint size, skip entries]  blocks of 128 document gaps and of 128 frequencies, each less one  vint gaps  vint frequencies
//	skip       u32 last document, u8 width of gaps + 64, u8 width of frequencies, [u32 their sum], u8 norm, u8 frequency
//	positions  vint blocks, a width for each, the blocks of 128 gaps, vint gaps
const (
	blockSize = tantivy.BlockSize
	// gapsLessOne marks the width of a block of document gaps.
	gapsLessOne = 64
)

type block [blockSize]uint32

// postingsWriter encodes the terms of a segment in turn.
type postingsWriter struct {
	*inverter
	postings, positions *encoder
	// saturations, unless nil, has BM25's term for each norm under the file's average length.
	saturations *[256]float32

	docs, frequencies, gaps block
}

func saturationsOf(v *inverter) *[256]float32 {
	const k1, b float32 = 1.2, 0.75
	var table [256]float32
	average := float32(v.tokens) / float32(len(v.norms.items))
	for norm := range table {
		table[norm] = k1 * (1 - b + b*float32(tantivy.Length(byte(norm)))/average)
	}
	return &table
}

func (w *postingsWriter) skipSize() int {
	if w.hasPositions {
		return 12
	}
	return 8
}

func (w *postingsWriter) write(t *term) {
	var skip, width int // where the next skip entry goes, and the next width of positions
	if size := int(t.docs/blockSize) * w.skipSize(); size > 0 {
		w.postings.vint(uint64(size))
		skip = w.postings.extend(size)
	}
	if w.hasPositions {
		w.positions.vint(uint64(t.count / blockSize))
		width = w.positions.extend(int(t.count / blockSize))
	}
	var doc, next uint32 // next follows the last document of the last block
	docs, gaps := 0, 0
	for c := w.chainOf(t); c.more(); {
		n := c.next()
		if n&1 == 1 {
			if docs == blockSize {
				w.writeBlock(next, skip)
				docs, next, skip = 0, doc+1, skip+w.skipSize()
			}
			doc += uint32(n >> 1)
			w.docs[docs], w.frequencies[docs] = doc, 0
			docs++
			continue
		}
		if w.frequencies[docs-1]++; !w.hasPositions {
			continue
		}
		w.gaps[gaps] = uint32(n >> 1)
		if gaps++; gaps == blockSize {
			packed := w.positions.pack(&w.gaps)
			w.positions.items[width], width, gaps = packed, width+1, 0
		}
	}
	if docs == blockSize {
		w.writeBlock(next, skip)
		docs = 0
	}
	previous := max(next, 1) - 1
	for _, doc := range w.docs[:docs] {
		w.postings.vint(uint64(doc - previous))
		previous = doc
	}
	for _, frequency := range w.frequencies[:docs] {
		w.postings.vint(uint64(frequency))
	}
	for _, gap := range w.gaps[:gaps] {
		w.positions.vint(uint64(gap))
	}
}

// writeBlock writes the full block of documents, none of which is below next, and its skip entry at the offset skip.
func (w *postingsWriter) writeBlock(next uint32, skip int) {
	norm, frequency := w.bestPair()
	var sum uint32
	for i, doc := range w.docs {
		sum += w.frequencies[i]
		w.docs[i], w.frequencies[i], next = doc-next, w.frequencies[i]-1, doc+1
	}
	docWidth, frequencyWidth := w.postings.pack(&w.docs), w.postings.pack(&w.frequencies)
	entry := append(binary.LittleEndian.AppendUint32(w.postings.items[skip:skip], next-1), docWidth|gapsLessOne, frequencyWidth)
	if w.hasPositions {
		entry = binary.LittleEndian.AppendUint32(entry, sum)
	}
	copy(w.postings.items[skip+len(entry):], []byte{norm, byte(min(frequency, math.MaxUint8))})
}

// bestPair returns a norm and a frequency that score no less than any document of the block, so that a search may skip it.
func (w *postingsWriter) bestPair() (norm byte, frequency uint32) {
	if w.saturations == nil {
		return w.boundingPair()
	}
	var best float32
	for i, doc := range w.docs {
		f := float32(w.frequencies[i])
		if score := f / (f + w.saturations[w.norms.items[doc]]); score >= best {
			best, norm, frequency = score, w.norms.items[doc], w.frequencies[i]
		}
	}
	return norm, frequency
}

// boundingPair is bestPair under any average length, since that of a file with several segments is not yet known. A score
// falls with a/frequency + b*length/frequency, so the pair has the highest frequency and the least length per occurrence.
func (w *postingsWriter) boundingPair() (norm byte, frequency uint32) {
	length, per := uint64(math.MaxUint32), uint64(1)
	for i, doc := range w.docs {
		l, f := uint64(tantivy.Length(w.norms.items[doc])), w.frequencies[i]
		if frequency = max(frequency, f); l*per < length*uint64(f) {
			length, per = l, uint64(f)
		}
	}
	return normOf(uint32(min(length*uint64(frequency)/per, math.MaxUint32))), frequency
}

// pack appends a block in as few bits a value as it needs, and returns that width. Value i goes to lane i % 4, low bit first,
// and the lanes take turns by 32-bit words.
func (e *encoder) pack(values *block) byte {
	const lanes = 4
	var all uint32
	for _, v := range values {
		all |= v
	}
	width := bits.Len32(all)
	start := e.extend(width * blockSize / 8)
	for lane := range lanes {
		var word uint64
		filled, at := 0, start+4*lane
		for i := lane; i < blockSize; i += lanes {
			word |= uint64(values[i]) << filled
			if filled += width; filled >= 32 {
				binary.LittleEndian.PutUint32(e.items[at:], uint32(word))
				word, filled, at = word>>32, filled-32, at+4*lanes
			}
		}
	}
	return byte(width)
}
