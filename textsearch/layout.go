package textsearch

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/fulltext/choice"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/stored"
)

// stretchRows is how many positions of a split one thread tokenizes.
const stretchRows = 1 << 16

// part is rows that one index ranks: a file, or that of a stretch.
type part struct {
	segment  *cover.Segment
	stretch  *stretch // nil for a file
	rows     []cover.Rows
	ordinals rowset.Set
}

func newPart(segment *cover.Segment, made *stretch, rows []cover.Rows) part {
	return part{segment, made, rows, segment.OrdinalsOf(nil, rows)}
}

// layout gives each of some rows to one part.
type layout struct{ files, stretches []part }

// narrow returns the layout of some rows of each split.
func (l layout) narrow(rows []rowset.Set, combine func(live, rows rowset.Set) rowset.Set) layout {
	each := func(parts []part) (kept []part) {
		for _, p := range parts {
			if left := cover.Narrow(p.rows, func(file int32, live rowset.Set) rowset.Set { return combine(live, rows[file]) }); len(left) > 0 {
				kept = append(kept, newPart(p.segment, p.stretch, left))
			}
		}
		return kept
	}
	return layout{each(l.files), each(l.stretches)}
}

// layouts are those of the rows that count in statistics, and of the eligible ones.
type layouts struct {
	env           *query.Env // reads private indexes too
	all, eligible layout
	tokenized     int64 // the rows of all stretches
	// lastOnly serves the queries of a lateral join, which often share their rows.
	lastOnly atomic.Pointer[narrowed]
}

type narrowed struct {
	only stored.Numbers
	layout
}

// among returns the layout of a subset of the eligible rows.
func (l *layouts) among(rows *stored.Eligible, subset stored.Subset) (layout, error) {
	among := l.eligible
	if subset.Only != nil {
		last := l.lastOnly.Load()
		if last == nil || last.only != *subset.Only {
			numbers, err := subset.Only.Decode()
			if err != nil {
				return among, err
			}
			last = &narrowed{*subset.Only, among.narrow(rows.Positions(numbers), rowset.Intersect)}
			l.lastOnly.Store(last)
		}
		among = last.layout
	}
	if len(subset.Except) > 0 {
		among = among.narrow(rows.Positions(subset.Except), rowset.Subtract)
	}
	return among, nil
}

func (s *Searcher) layOut(ctx context.Context) (*layouts, error) {
	l := &layouts{}
	var rest []rowset.Set
	var err error
	if l.env, l.all.files, rest, err = s.findFiles(ctx, s.allRows); err != nil {
		return nil, err
	}
	// A stretch is tokenized whole, so that the cache has it for any other filter.
	whole := map[string]rowset.Set{}
	for i, rows := range rest {
		if len(rows) > 0 {
			whole[identify(&s.all.List[i])], l.tokenized = rows, l.tokenized+rows.Count()
		}
	}
	l.all.stretches = s.stretchesOf(s.all, rest, whole)
	if l.eligible = l.all; s.rows != s.allRows {
		if _, l.eligible.files, rest, err = s.findFiles(ctx, s.rows); err != nil {
			return nil, err
		}
		l.eligible.stretches = s.stretchesOf(s.eligible, rest, whole)
	}
	return l, nil
}

// findFiles gives rows to index files, and returns the rest.
func (s *Searcher) findFiles(ctx context.Context, rows *stored.Eligible) (_ *query.Env, files []part, rest []rowset.Set, _ error) {
	if s.options.NoIndex {
		return s.env, nil, rows.Live, nil
	}
	found, err := choice.Indexed(s.table, s.options.Column).Find(ctx, s.env, rows.Splits, rows.Live, s.options.Fast)
	if err != nil {
		return nil, nil, nil, err
	}
	rest = slices.Clone(found.Live)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, segment := range found.Segments {
		if s.skipped[segment.Entry.Path] {
			continue
		}
		if taken := segment.Take(rest); len(taken) > 0 {
			files = append(files, newPart(segment, nil, taken))
		}
	}
	return found.Env, files, rest, nil
}

// stretchesOf divides the rest of each split. The rows of whole, by split, are tokenized with them.
func (s *Searcher) stretchesOf(splits *stored.Splits, rest []rowset.Set, whole map[string]rowset.Set) (parts []part) {
	for i, rows := range rest {
		if len(rows) == 0 {
			continue
		}
		split, file := &splits.List[i], int32(i)
		name, step := identify(split), int64(stretchRows)
		if split.Kind == plan.Merge {
			step = math.MaxInt64 // a merge cannot start in the middle
		}
		tokenized := rowset.Union(whole[name], rows)
		positions := &cover.Segment{Sources: []cover.Source{{File: file, Positions: rowset.Range{End: math.MaxInt64}}}}
		for len(rows) > 0 {
			start := rows[0].Start / step * step
			end := start + min(step, math.MaxInt64-start)
			made := &stretch{s, splits, name, cover.Rows{File: file, Rows: tokenized.Clip(start, end)}}
			parts = append(parts, newPart(positions, made, []cover.Rows{{File: file, Rows: rows.Clip(start, end)}}))
			rows = rows.Clip(end, math.MaxInt64)
		}
	}
	return parts
}
