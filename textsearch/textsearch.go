// Package textsearch finds the rows of a table whose text best matches a query.
//
// A search sees exactly the rows that a scan sees, and applies its condition before the top k. Rows under no index, or
// under one that is stale, damaged or unknown, are tokenized on the spot into an index in memory, and ranked by the same
// code. Scores take their statistics from all live rows, so that they depend on neither the condition nor the files.
//
// A Searcher belongs to one query, and goroutines may share it. Between calls it holds no file open.
package textsearch

import (
	"context"
	"errors"
	"sync"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/dsl"
	"duckdb-paimon-go/index/fulltext/rank"
	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/stored"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Options say what to search and how.
type Options struct {
	Column   types.Field
	Analysis Analysis
	NoIndex  bool
	// Fast leaves out the rows that no index was built over, unless NoIndex is set or the column has no index.
	Fast bool
	// ByFile scores as Paimon does: each index file by its own statistics, and all other rows as one more file.
	ByFile bool
	// IsNarrowed says that the eligible rows may be fewer than the table's.
	IsNarrowed bool
	// Memory is the budget in bytes for tokenizing rows.
	Memory int64
}

// Searcher is a planned search, for any number of queries.
type Searcher struct {
	env      *query.Env
	table    *table.Table
	options  Options
	analyzer *analyzer.Analyzer
	// all is the rows that statistics count, and eligible those that may be returned.
	all, eligible *stored.Splits
	allRows, rows *stored.Eligible

	mu      sync.Mutex
	layouts *layouts
	skipped map[string]bool // the paths of index files
}

// CheckColumn fails unless a column holds text.
func CheckColumn(field types.Field) error {
	if !field.Type.Kind.IsString() {
		return fault.Invalid("column %q holds no text: it is %v, not a STRING", field.Name, field.Type)
	}
	return nil
}

// FindEligible returns the rows that a search with these conditions chooses among.
func FindEligible(ctx context.Context, env *query.Env, t *table.Table, o scan.Options, exact *stored.Condition) (*stored.Eligible, error) {
	o.Merges = scan.ResolveMerges
	return stored.FindEligible(ctx, env, t, o, exact)
}

// New plans a search among rows, which FindEligible gave.
func New(ctx context.Context, env *query.Env, t *table.Table, rows *stored.Eligible, o Options) (_ *Searcher, err error) {
	s := &Searcher{env: env, table: t, options: o, allRows: rows, rows: rows, skipped: map[string]bool{}}
	if s.analyzer, err = analyzer.New(o.Analysis.Config); err != nil {
		return nil, err
	}
	if o.IsNarrowed {
		if s.allRows, err = FindEligible(ctx, env, t, scan.Options{}, nil); err != nil {
			return nil, err
		}
	}
	s.all, s.eligible = s.allRows.In(env), rows.In(env)
	s.layouts, err = s.layOut(ctx)
	return s, err
}

// Search returns the k best of the eligible rows in a subset, best first. A hit's distance is its score negated.
func (s *Searcher) Search(ctx context.Context, q dsl.Query, k int, subset stored.Subset) ([]topk.Hit, error) {
	search := rank.New(q)
	if err := search.Check(s.options.Analysis.Config); err != nil {
		return nil, err // also where there are no rows
	}
	for {
		s.mu.Lock()
		current := s.layouts
		s.mu.Unlock()
		r := &run{Searcher: s, layouts: current, search: search, k: k}
		hits, err := r.top(ctx, subset)
		if !errors.Is(err, errSkipped) {
			if current.tokenized > 0 && !s.options.NoIndex {
				s.env.Stats.Note("no usable full-text index holds %d rows of %s, so they were tokenized", current.tokenized, s.options.Column.Name)
			}
			return hits, err
		}
		if err := s.layOutAgain(ctx, r.failed); err != nil {
			return nil, err
		}
	}
}

// layOutAgain goes on without some index files. Queries that run meanwhile meet the same failures.
func (s *Searcher) layOutAgain(ctx context.Context, failed []string) error {
	s.mu.Lock()
	for _, path := range failed {
		s.skipped[path] = true
	}
	s.mu.Unlock()
	next, err := s.layOut(ctx)
	if err == nil {
		s.mu.Lock()
		s.layouts = next
		s.mu.Unlock()
	}
	return err
}

// Fetch streams fields of the rows of hits, in their order.
func (s *Searcher) Fetch(ctx context.Context, hits []topk.Hit, fields []types.Field) (column.Stream, error) {
	return s.eligible.Fetch(ctx, hits, fields)
}

// Close frees the rows that repeated calls of Fetch have kept. No other call may be running.
func (s *Searcher) Close() { s.eligible.Close() }
