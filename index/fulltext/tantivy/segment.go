package tantivy

import (
	"context"

	"duckdb-paimon-go/index/fulltext/fst"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// Segment is an inverted index of some of a file's documents, which it numbers from 0.
type Segment struct {
	index               *Index
	dictionary          dictionary
	postings, positions lists
	norms               []byte
	tokens              int64
	mostTokens          uint64 // that the norms allow

	rows    []int64 // nil if the documents are the rows of bounds, in order
	bounds  rowset.Range
	ascends bool

	memory int64
}

// lists is where the postings or the positions of all terms lie, with their bytes if those are kept.
type lists struct {
	span
	held piece
}

// place turns a span within the lists into one within the file.
func (l *lists) place(s span) (span, bool) {
	return span{l.start + s.start, l.start + s.end}, span{0, l.size()}.holds(s)
}

// Docs returns the number of documents.
func (s *Segment) Docs() uint32 { return uint32(len(s.norms)) }

// Norms returns a byte for each document, which stands for its Length.
func (s *Segment) Norms() []byte { return s.norms }

// Row returns the row id of a document.
func (s *Segment) Row(doc uint32) int64 {
	if s.rows == nil {
		return s.bounds.Start + int64(doc)
	}
	return s.rows[doc]
}

// Ascends reports whether later documents have higher row ids. They may not where the library has merged segments.
func (s *Segment) Ascends() bool { return s.ascends }

// Lookup returns the entry of a term, which has no Docs if the segment lacks it.
func (s *Segment) Lookup(term string) (Term, error) {
	rank, found, err := s.dictionary.ranks.Get(term)
	if err != nil || !found {
		return Term{}, s.corrupt(err)
	}
	return s.term(rank)
}

// Near calls visit with the terms of a pattern in byte order, until it returns false.
func (s *Segment) Near(ctx context.Context, p fst.Pattern, visit func(text string, t Term) bool) error {
	var failure error // not of the FST
	poll := func() error {
		failure = query.Checkpoint(ctx)
		return failure
	}
	err := s.dictionary.ranks.Near(p, poll, func(key []byte, rank uint64) bool {
		var t Term
		t, failure = s.term(rank)
		return failure == nil && visit(string(key), t)
	})
	if failure != nil {
		return failure
	}
	return s.corrupt(err)
}

func (s *Segment) term(rank uint64) (Term, error) {
	t, err := s.dictionary.term(rank)
	if err != nil {
		return Term{}, s.corrupt(err)
	}
	var hasPostings, hasPositions bool
	t.postings, hasPostings = s.postings.place(t.postings)
	t.positions, hasPositions = s.positions.place(t.positions)
	if !hasPostings || !hasPositions || t.postings.size() == 0 || t.Docs == 0 || t.Docs > s.Docs() {
		return Term{}, s.corrupt(errDictionary)
	}
	return t, nil
}

func (s *Segment) corrupt(err error) error {
	if err == nil {
		return nil
	}
	return fault.Corrupt(s.index.path, "%w", err)
}
