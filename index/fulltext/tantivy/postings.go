package tantivy

import (
	"errors"
	"math"
	"math/bits"

	"duckdb-paimon-go/paimon/binio"
)

// A field's part of .idx is the u64le number of tokens, and then the postings of each term.
//
//	if there is a full block  vint size of the skip entries, an entry for each full block, the blocks
//	the documents left over   vint gaps, then vint frequencies
//	skip entry                u32le last document, u8 64 + width of gaps, u8 width of frequencies, u32le sum of frequencies (only
//	                          with positions), u8 norm and u8 frequency of the best document
//	block                     bit-packed gaps less 1, then bit-packed frequencies less 1
const strictGaps = 64

var errPostings = errors.New("the postings of a term are malformed")

// Postings is the decoded list of the documents that hold a term.
type Postings struct {
	// Docs ascends.
	Docs []uint32
	// starts[i] counts the term's occurrences before Docs[i]. It has one more entry.
	starts []uint32

	peaks      []Peak
	peakStarts []uint32

	// words is a bitmap of Docs for a common term, and else nil.
	words []word
}

// word has a bit for each of 32 documents, and the number of bits in the words before.
type word struct{ bits, rank uint32 }

// Peak is a frequency and a norm. A Frequency of MaxPeak stands for any from there up.
type Peak struct{ Frequency, Norm uint8 }

// MaxPeak is the largest frequency of a Peak.
const MaxPeak = math.MaxUint8

// Frequency returns how often Docs[i] holds the term.
func (p *Postings) Frequency(i int) uint32 { return p.starts[i+1] - p.starts[i] }

// Peaks returns the documents of a block of BlockSize for which no other is both as short and as rich in the term. Whatever
// the statistics, one of them scores best. That is not so for the one in the file's skip entry.
func (p *Postings) Peaks(block int) []Peak { return p.peaks[p.peakStarts[block]:p.peakStarts[block+1]] }

// IsDense reports whether Find may be called.
func (p *Postings) IsDense() bool { return p.words != nil }

// Find returns the place of a document in Docs, in constant time.
func (p *Postings) Find(doc uint32) (i int, found bool) {
	w, bit := p.words[doc/32], uint32(1)<<(doc%32)
	return int(w.rank) + bits.OnesCount32(w.bits&(bit-1)), w.bits&bit != 0
}

func (p *Postings) size() int64 {
	return int64(4*(len(p.Docs)+len(p.starts)+len(p.peakStarts))+2*cap(p.peaks)+8*len(p.words))*9/8 + 128
}

// decodePostings decodes the postings of count documents. It checks all that the format says twice, since a list that is read
// alone has no checksum.
func decodePostings(data []byte, count int, norms []byte, hasPositions bool) (*Postings, error) {
	if count > len(norms) || count/BlockSize > len(data) {
		return nil, errPostings
	}
	p := &Postings{Docs: make([]uint32, count), starts: make([]uint32, count+1)}
	in := binio.Cursor{Rest: data}
	var skips binio.Cursor
	if count >= BlockSize {
		skips.Rest = in.Take(int64(readVint(&in)))
	}
	var values [BlockSize]uint32
	var next, total uint64 // the document after the last, and the occurrences so far
	full := count - count%BlockSize
	for at := 0; at < full; at += BlockSize {
		last, gapWidth, width := skips.LittleEndian(4), skips.Byte()-strictGaps, skips.Byte()
		gaps, frequencies := in.Take(int64(gapWidth)*bytesPerWidth), in.Take(int64(width)*bytesPerWidth)
		if gapWidth > 32 || width > 32 {
			return nil, errPostings
		}
		unpack(gaps, &values)
		docs := (*[BlockSize]uint32)(p.Docs[at:])
		for i, gap := range &values {
			next += uint64(gap) + 1
			docs[i] = uint32(next - 1)
		}
		unpack(frequencies, &values)
		before, starts := total, (*[BlockSize]uint32)(p.starts[at+1:])
		for i, frequency := range &values {
			total += uint64(frequency) + 1
			starts[i] = uint32(total)
		}
		if next-1 != last || hasPositions && skips.LittleEndian(4) != total-before {
			return nil, errPostings
		}
		skips.Take(2)
	}
	for i := full; i < count; i++ {
		doc := max(next, 1) - 1 + min(readVint(&in), math.MaxUint32)
		if doc < next {
			return nil, errPostings
		}
		p.Docs[i], next = uint32(doc), doc+1
	}
	for i := full; i < count; i++ {
		total += min(readVint(&in), math.MaxUint32+1)
		p.starts[i+1] = uint32(total)
	}
	if in.Err != nil || skips.Err != nil || in.Left() != 0 || skips.Left() != 0 || next > uint64(len(norms)) ||
		total > math.MaxUint32 || !p.findPeaks(norms) {
		return nil, errPostings
	}
	if count >= BlockSize && count >= len(norms)/64 {
		p.fillWords(len(norms))
	}
	return p, nil
}

// findPeaks also reports whether each frequency is possible for its document's length.
func (p *Postings) findPeaks(norms []byte) bool {
	blocks := (len(p.Docs) + BlockSize - 1) / BlockSize
	p.peaks, p.peakStarts = make([]Peak, 0, 3*blocks), make([]uint32, blocks+1)
	var shortness [MaxPeak + 1]uint16 // by frequency: 256 less the least norm, or 0
	for block := range blocks {
		var most uint32
		for i := block * BlockSize; i < min(len(p.Docs), (block+1)*BlockSize); i++ {
			frequency, norm := p.Frequency(i), norms[p.Docs[i]]
			if frequency-1 >= uint32(norm) && (frequency == 0 || uint64(frequency) > longest(norm)) {
				return false
			}
			frequency = min(frequency, MaxPeak)
			shortness[frequency], most = max(shortness[frequency], 256-uint16(norm)), max(most, frequency)
		}
		for frequency, best := most, uint16(0); frequency > 0; frequency-- {
			if shortness[frequency] > best {
				best = shortness[frequency]
				p.peaks = append(p.peaks, Peak{uint8(frequency), uint8(256 - best)})
			}
			shortness[frequency] = 0
		}
		p.peakStarts[block+1] = uint32(len(p.peaks))
	}
	return true
}

func (p *Postings) fillWords(docs int) {
	p.words = make([]word, (docs+31)/32)
	for _, doc := range p.Docs {
		p.words[doc/32].bits |= 1 << (doc % 32)
	}
	for i := 1; i < len(p.words); i++ {
		p.words[i].rank = p.words[i-1].rank + uint32(bits.OnesCount32(p.words[i-1].bits))
	}
}

// Length returns the number of tokens that a norm stands for. Lengths from 40 up are rounded down.
func Length(norm uint8) uint32 {
	if norm < 32 {
		return uint32(norm)
	}
	c := uint32(norm - 24)
	return 24 + (8+c%8)<<(c/8-1)
}

// longest returns the most tokens that a document with this norm can have.
func longest(norm uint8) uint64 {
	if norm == math.MaxUint8 {
		return math.MaxUint32
	}
	return uint64(Length(norm+1)) - 1
}
