package tantivy

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// tokensSize is that of the count which comes before a field's postings.
const tokensSize = 8

func (o *opener) openSegment(ctx context.Context, x *Index, files *segmentFiles, field uint32) (*Segment, error) {
	s := &Segment{index: x}
	var terms []byte
	var rows piece
	steps := []func(context.Context) error{
		func(context.Context) (err error) { terms, err = o.readPart(files.terms, field); return err },
		func(context.Context) (err error) { s.norms, err = o.readPart(files.norms, field); return err },
		func(context.Context) (err error) { rows, _, err = o.body(files.rows, true); return err },
		func(ctx context.Context) (err error) {
			if s.postings, err = o.openLists(ctx, files.postings, field); err != nil {
				return err
			}
			s.tokens, err = o.readTokens(&s.postings)
			return err
		},
		func(ctx context.Context) (err error) {
			s.positions, err = o.openLists(ctx, files.positions, field)
			return err
		},
	}
	err := o.each(ctx, len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) })
	if err != nil {
		return nil, err
	}
	if s.dictionary, err = openDictionary(terms); err != nil {
		return nil, o.corrupt(files.terms, err)
	}
	if len(s.norms) != int(files.docs) || !s.checkTokens() {
		return nil, o.corrupt(files.norms, errors.New("it disagrees with the numbers of documents and tokens"))
	}
	ids, err := decodeRows(rows.data, len(s.norms))
	if err != nil {
		return nil, o.corrupt(files.rows, err)
	}
	s.setRows(ids)
	s.memory = 512 + 8*int64(len(s.rows))
	if !o.whole {
		s.memory += int64(cap(terms) + cap(s.norms) + cap(s.postings.held.data) + cap(s.positions.held.data))
	}
	return s, query.Checkpoint(ctx)
}

// keep returns bytes that hold no more alive than the index counts.
func (o *opener) keep(data []byte) []byte {
	if o.whole {
		return data
	}
	return bytes.Clone(data)
}

// readPart reads a whole member, and returns the part of a field.
func (o *opener) readPart(m member, field uint32) ([]byte, error) {
	body, _, err := o.body(m, true)
	if err != nil {
		return nil, err
	}
	part, err := findPart(m, body, field)
	if err != nil {
		return nil, o.corrupt(m, err)
	}
	return o.keep(body.slice(part)), nil
}

// verified is cached apart from the index, which may be too large to stay.
type verified struct{}

// openLists finds the part of a field in a member that is read by ranges, unless it is small.
func (o *opener) openLists(ctx context.Context, m member, field uint32) (lists, error) {
	whole := o.whole || m.size() <= smallSize
	body, sum, err := o.body(m, whole)
	if err == nil && !whole && !o.file.Cost().Waits {
		_, err = cache.Load(ctx, o.env.Cache, cache.Key{Path: o.file.Path(), Part: m.start}, func() (verified, int64, error) {
			return verified{}, 0, o.verify(ctx, m, body.span().end, sum)
		})
	}
	if err != nil {
		return lists{}, err
	}
	part, err := findPart(m, body, field)
	if err != nil || !whole {
		return lists{span: part}, o.corrupt(m, err)
	}
	return lists{part, piece{part.start, o.keep(body.slice(part))}}, nil
}

// readTokens takes the count of tokens off the start of the postings.
func (o *opener) readTokens(postings *lists) (int64, error) {
	if postings.size() < tokensSize {
		return 0, nil
	}
	from := source{o.file, []piece{postings.held}}
	data, err := from.read(span{postings.start, postings.start + tokensSize})
	if err != nil {
		return 0, err
	}
	postings.start += tokensSize
	return int64(binary.LittleEndian.Uint64(data)), nil
}

// checkTokens sets mostTokens, and reports whether the norms allow the number of tokens.
func (s *Segment) checkTokens() bool {
	var counts [256]uint64
	for _, norm := range s.norms {
		counts[norm]++
	}
	var least uint64
	for norm, count := range counts {
		least += count * uint64(Length(uint8(norm)))
		s.mostTokens += count * longest(uint8(norm))
	}
	return s.tokens >= 0 && least <= uint64(s.tokens) && uint64(s.tokens) <= s.mostTokens
}

func (s *Segment) setRows(rows []int64) {
	s.ascends = true
	if len(rows) == 0 {
		return
	}
	for i := 1; i < len(rows) && s.ascends; i++ {
		s.ascends = rows[i-1] < rows[i]
	}
	s.bounds = rowset.Range{Start: slices.Min(rows), End: slices.Max(rows) + 1}
	if !s.ascends || s.bounds.Len() != int64(len(rows)) {
		s.rows = rows
	}
}
