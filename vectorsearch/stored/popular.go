package stored

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
	"duckdb-paimon-go/vectorsearch/topk"
)

const (
	// stretchRows is about the rows of a Parquet page.
	stretchRows = 1 << 14
	// popularAfter is the fetches that together cost about as much as reading their stretch whole.
	popularAfter = 4
	// popularShare is the part of the cache's size that one query may hold in addition.
	popularShare = 8
)

// stretch is some fields of stretchRows positions of a split.
type stretch struct {
	fields string
	file   int32
	number int64
}

// popular keeps, until the query ends, the stretches in which its searches keep finding winners. Each winner would
// otherwise cost a page of each column, which is most of the time of a lateral join.
type popular struct {
	mu      sync.Mutex
	fetches map[stretch]int
	kept    map[stretch]pieces
	bytes   atomic.Int64
}

var errNoRoom = errors.New("no room")

// popularPieces returns the kept pieces around hits, and the hits that lie elsewhere. The pieces are only lent.
func (s *Splits) popularPieces(ctx context.Context, hits []topk.Hit, fields []types.Field) (found pieces, rest []topk.Hit, _ error) {
	key, p := fmt.Sprint(fields), &s.popular
	var last stretch
	var kept pieces
	for _, hit := range slices.SortedFunc(slices.Values(hits), topk.CompareRows) {
		if at := (stretch{key, hit.File, hit.Row / stretchRows}); at != last {
			var fetches int
			if kept, fetches = p.note(at); fetches == popularAfter {
				var err error
				// Rows that nobody asked for must not fail the query.
				if kept, err = s.keep(ctx, at, fields); err != nil && fault.Fatal(err) {
					return nil, nil, err
				}
			}
			last, found = at, append(found, kept...)
		}
		if kept == nil {
			rest = append(rest, hit)
		}
	}
	return found, rest, nil
}

func (p *popular) note(at stretch) (kept pieces, fetches int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fetches == nil {
		p.fetches, p.kept = map[stretch]int{}, map[stretch]pieces{}
	}
	p.fetches[at]++
	return p.kept[at], p.fetches[at]
}

// keep reads a stretch whole. What it reads in vain counts too, so that it soon stops trying.
func (s *Splits) keep(ctx context.Context, at stretch, fields []types.Field) (pieces, error) {
	p, room := &s.popular, s.Env.Cache.Capacity()/popularShare
	if p.bytes.Load() >= room {
		return nil, errNoRoom
	}
	rows := rowset.Span(at.number*stretchRows, min((at.number+1)*stretchRows, Rows(&s.List[at.file])))
	kept, err := s.readPieces(ctx, fields, []bucket.Rows{{File: at.file, Rows: rows}}, func(batch column.Batch) error {
		bytes := 8 * batch.Rows // for the positions
		for _, c := range batch.Columns {
			bytes += column.FlatSize(c)
		}
		if p.bytes.Add(int64(bytes)) > room {
			return errNoRoom
		}
		return nil
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept[at] = kept
	return kept, err
}

// Close frees what Fetch has kept. Its streams stay valid.
func (s *Splits) Close() {
	for _, kept := range s.popular.kept {
		kept.release()
	}
	clear(s.popular.kept)
}
