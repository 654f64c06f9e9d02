// Package rank finds the rows of full-text index files that match a query best, by the BM25 of Paimon's library.
//
// A table is searched in two passes over its parts: Survey gathers the statistics, and Top scores by their sum. A row's score
// depends on its text, the query and those statistics alone.
//
// A segment is searched a window of documents at a time, by MaxScore: the clauses' upper bounds in a window say which
// documents could still reach the top k, and only those are scored.
package rank

import (
	"context"
	"slices"
	"sync"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/dsl"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// Part is an index file with the rows that count, by the ids that the file gives them.
type Part struct {
	Index *tantivy.Index
	Rows  rowset.Set
}

// Hit is a row that matches.
type Hit struct {
	Row   int64
	Score float32
}

// Search is a query, for parts that may differ in their analyzers. Goroutines may share it.
//
// Damage to a file is fault.ErrCorrupt. A query that is past a limit, or that an analyzer cannot serve, is fault.ErrInvalid.
type Search struct {
	query dsl.Query

	mu    sync.Mutex
	plans map[string]*plan // by the analyzer's key
}

// New returns a search. It ignores the columns that the query names.
func New(q dsl.Query) *Search {
	return &Search{query: q, plans: map[string]*plan{}}
}

// Check returns the error that the query would meet in any part with this analyzer.
func (s *Search) Check(config analyzer.Config) error {
	_, err := s.planFor(config, config.Key())
	return err
}

func (s *Search) planFor(config analyzer.Config, key string) (*plan, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.plans[key]; p != nil {
		return p, nil
	}
	a, err := analyzer.New(config)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(s.query, a)
	if err == nil {
		s.plans[key] = p
	}
	return p, err
}

// Top returns the best k hits of a part, best first and then by row id. It leaves out those that score below floor.
//
// With nil statistics it scores as Paimon's library does: by the whole file's own, with each segment's own fuzzy terms.
func (s *Search) Top(ctx context.Context, env *query.Env, part Part, stats *Statistics, k int, floor float32) ([]Hit, error) {
	x := part.Index
	p, err := s.planFor(x.Config(), x.ConfigKey())
	if err != nil || k <= 0 {
		return nil, err
	}
	perSegment := stats == nil
	if perSegment {
		if stats, err = fileStatistics(p, x); err != nil {
			return nil, err
		}
	}
	r := newRun(ctx, stats)
	defer r.release()
	best := topHits{k: k, floor: floor}
	for segments := range slices.Chunk(x.Segments(), tantivy.SegmentsAtOnce) {
		bound := make([]binder, len(segments))
		err := env.Each(ctx, x.Path(), len(segments), func(ctx context.Context, i int) error {
			bound[i] = binder{run: r, segment: segments[i], stats: stats, perSegment: perSegment}
			return bound[i].prepare(ctx, env, p.root, part.Rows)
		})
		for i := 0; i < len(bound) && err == nil; i++ {
			if b := &bound[i]; b.root != nil {
				err = r.search(b.segment, b.root, b.mask, &best)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return best.sorted(), query.Checkpoint(ctx)
}
