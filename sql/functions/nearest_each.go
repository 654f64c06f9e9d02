package functions

import (
	"context"
	"fmt"
	"math"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch"
	"duckdb-paimon-go/vectorsearch/stored"
)

// nearestEach is a scan that the shell has turned into a lateral search, since the query orders it by a distance and keeps
// the first rows. DuckDB still filters and sorts, so any superset of those will do. extension/search/nearest_scan.hpp has
// the other side.
type nearestEach struct {
	table   *table.Table
	options vectorsearch.Options
	limit   int
	ties    bool
	rows    sharedRows
}

// The notes, each of which ends in a reason.
const (
	noIndexNote = "ORDER BY a distance used no vector index: %s"
	allRowsNote = "ORDER BY a distance read all rows that qualify for some query vector: %v"
)

// bindOrder reads the arguments with which the shell binds a scan again, and changes the call if it can be a search.
func (s *scanCall) bindOrder(in Input, call *Call) {
	s.obstacle = optional(in.Args, "order.obstacle", "")
	s.approximate = s.approximate && !optional(in.Args, "order.exact", false)
	if !in.Lateral {
		return
	}
	name, limit := optional(in.Args, "order.function", ""), optional(in.Args, "order.limit", int64(0))
	field := s.columns[optional(in.Args, "order.column", int64(0))].Field
	order, known := orderingOf(name)
	switch {
	case !known:
		s.obstacle = name + " is not the metric of any index"
	case order.descending != optional(in.Args, "order.descending", false):
		s.obstacle = "the order asks for the farthest rows"
	case vectorsearch.CheckColumn(field) != nil:
		s.obstacle = fmt.Sprintf("column %q holds no vectors", field.Name)
	case limit > maxNearestRows:
		s.obstacle = fmt.Sprintf("it keeps more than %d rows", maxNearestRows)
	case s.options.Unmerged:
		s.obstacle = "the scan has merge := false"
	default:
		n := &nearestEach{table: s.table, limit: int(limit), ties: optional(in.Args, "order.ties", false)}
		n.options = vectorsearch.Options{
			Column: field, Metric: order.metric, NoScalarIndexes: s.options.NoIndexes, Fast: s.options.Fast,
			Shard: s.options.Shard, Shards: s.options.Shards,
		}
		call.Columns = searchColumns(call.Columns, in, func(types.Field) bool { return false })
		call.EstimatedRows, call.Start = limit, n.start
		call.Facts = append(call.Facts, Fact{"Search", fmt.Sprintf("%d nearest by %s", limit, field.Name)}, Fact{"Metric", order.metric})
	}
}

func (n *nearestEach) start(ctx context.Context, env *query.Env, request Request) (*Source, error) {
	options := n.options
	options.Filter, options.Exact = request.Filter, request.Exact
	var err error
	options.Eligible, err = n.rows.get(request, func() (*stored.Eligible, error) { return vectorsearch.FindEligible(ctx, env, n.table, options) })
	if err != nil {
		return nil, err
	}
	if request.listsRows() {
		return listRows(env, options.Eligible, request), nil
	}
	searcher, err := vectorsearch.New(ctx, env, n.table, options)
	if err != nil {
		return nil, err
	}
	return &Source{Close: searcher.Close, OpenFor: func(ctx context.Context, input any) (column.Stream, error) {
		arguments, subset, err := searchInput(input)
		if err != nil {
			return nil, err
		}
		argument, enough := arguments[0], int64(math.MaxInt64)
		if argument == nil && !n.ties {
			enough = int64(n.limit) // every distance is NULL, so any rows are the first
		} else if hits, err := n.winners(ctx, env, searcher, argument, subset); err != nil {
			return nil, err
		} else if hits != nil {
			return searcher.Fetch(ctx, hits, request.Fields)
		}
		return options.Eligible.Stream(env, subset, request.Fields, enough)
	}}, nil
}

// winners returns nil if DuckDB is to see all rows. It then decides whether an odd vector fails the query.
func (n *nearestEach) winners(ctx context.Context, env *query.Env, s *vectorsearch.Searcher, argument any, subset stored.Subset) ([]vectorsearch.Hit, error) {
	var hits []vectorsearch.Hit
	vector, err := queryVector(n.options.Column, argument)
	if err == nil {
		hits, err = s.Winners(ctx, vector, n.limit, 2*maxNearestRows, n.ties, subset)
	}
	switch {
	case fault.Fatal(err):
		return nil, err
	case err != nil:
		env.Stats.Note(allRowsNote, err)
	case hits == nil:
		env.Stats.Note(allRowsNote, "fewer than the LIMIT have a distance, or too many have the same")
	}
	return hits, nil
}
