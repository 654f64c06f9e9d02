package tantivy

import (
	"math/bits"
	"slices"
	"sort"

	"duckdb-paimon-go/paimon/rowset"
)

// Mask has a bit for each document of a segment, the lowest bit of a word first. The nil Mask has them all.
type Mask []uint64

// Mask returns the documents of the given rows, and whether there may be any.
func (s *Segment) Mask(rows rowset.Set) (m Mask, some bool) {
	if len(s.norms) == 0 || !rows.Overlaps(s.bounds.Start, s.bounds.End) {
		return nil, false
	}
	if rows.Covers(s.bounds.Start, s.bounds.End) {
		return nil, true
	}
	m = make(Mask, (len(s.norms)+63)/64)
	if !s.ascends {
		for doc, row := range s.rows {
			if rows.Contains(row) {
				m[doc/64] |= 1 << (doc % 64)
			}
		}
		return m, true
	}
	var docs rowset.Range
	for _, r := range rows[sort.Search(len(rows), func(i int) bool { return rows[i].End > s.bounds.Start }):] {
		if r.Start >= s.bounds.End {
			break
		}
		docs.Start = s.firstDoc(docs.End, max(r.Start, s.bounds.Start))
		docs.End = s.firstDoc(docs.Start, min(r.End, s.bounds.End))
		docs.SetBits(m)
	}
	return m, true
}

// firstDoc returns the first document whose row is not below the given one. None before from is.
func (s *Segment) firstDoc(from, row int64) int64 {
	if s.rows == nil {
		return row - s.bounds.Start
	}
	rest := s.rows[from:]
	if len(rest) == 0 || rest[0] >= row {
		return from
	}
	n, _ := slices.BinarySearch(rest[:min(int64(len(rest)), row-rest[0])], row)
	return from + int64(n)
}

// Count returns the numbers of documents and of tokens under a mask. The latter is exact if all the documents on one side of
// the mask are short enough for their norms to be.
func (s *Segment) Count(m Mask) (docs, tokens int64) {
	docs, tokens = int64(len(s.norms)), s.tokens
	most := s.mostTokens
	for i, word := range m {
		for hidden := ^word; hidden != 0; hidden &= hidden - 1 {
			if doc := i*64 + bits.TrailingZeros64(hidden); doc < len(s.norms) {
				docs--
				tokens -= int64(Length(s.norms[doc]))
				most -= longest(s.norms[doc])
			}
		}
	}
	return docs, int64(min(uint64(tokens), most))
}

// Count returns the number of documents under a mask.
func (p *Postings) Count(m Mask) (docs int64) {
	switch {
	case m == nil:
		return int64(len(p.Docs))
	case p.IsDense():
		for i, w := range p.words {
			docs += int64(bits.OnesCount32(w.bits & uint32(m[i/2]>>(i%2*32))))
		}
	default:
		for _, doc := range p.Docs {
			docs += int64(m[doc/64] >> (doc % 64) & 1)
		}
	}
	return docs
}
