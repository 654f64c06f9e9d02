// Package vectorsearch finds the rows of a table whose vectors are nearest to a query.
//
// A search sees exactly the rows that a scan sees, applies its condition before the top k, and returns k rows if k
// qualify, each with its true distance. Its only approximation is which lists or graph nodes an index visits. Rows under
// no index, or under one that is stale, damaged, of another metric or of an unknown type, are searched exactly.
//
// A Searcher belongs to one query, and goroutines may share it. Between calls it holds no file open.
package vectorsearch

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/stored"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Hit is a row that a Searcher found, and its distance.
type Hit = topk.Hit

// Condition is an evaluator of a whole WHERE clause.
type Condition = stored.Condition

// All is the k of a search that only Options.MaxDistance limits. It leaves room to add to it.
const All = math.MaxInt / 8

// Options say what to search and how.
type Options struct {
	Column types.Field
	// Metric is a metric's name. If it is empty the metric is the index's or the table's, or else l2.
	Metric string
	// NoIndex asks for an exact search.
	NoIndex         bool
	NoScalarIndexes bool
	// Fast leaves out the rows that no index was built over, unless NoIndex is set or the column has no index.
	Fast bool
	// NProbe is the least number of lists to probe, LSearch the width of a graph search, and Refine the number of an
	// index's hits to re-rank on stored vectors for each that is wanted. 0 is the default.
	NProbe, LSearch, Refine int
	// MaxDistance, unless nil, leaves out the rows that are farther. Exhaustive then asks for every one of the others,
	// which no index can promise. Unlike NoIndex, it leaves Fast its meaning.
	MaxDistance *float32
	Exhaustive  bool
	// KeepMerges has the rows of merged files in the order of a scan, at the price of private indexes.
	KeepMerges bool
	// Shard and Shards restrict the search to a part of the rows, as in plan.Options.
	Shard, Shards int
	// Filter prunes files and consults scalar indexes. It must hold wherever Exact does.
	Filter *predicate.P
	// Exact decides which rows qualify. If it is nil, Filter does.
	Exact *Condition
	// Eligible, unless nil, is what FindEligible gave for these options.
	Eligible *stored.Eligible
}

// Searcher is a planned search, for any number of query vectors.
type Searcher struct {
	env      *query.Env
	options  Options
	metric   metric.Metric
	eligible *stored.Eligible
	splits   *stored.Splits
	vectors  *stored.Vectors
	budget   int64
	kernel   atomic.Pointer[bucket.Kernel]
	narrowed narrowedKernels
}

// New plans a search: it finds the qualifying rows and opens the indexes over them.
func New(ctx context.Context, env *query.Env, t *table.Table, o Options) (*Searcher, error) {
	if err := CheckColumn(o.Column); err != nil {
		return nil, err
	}
	if min(o.NProbe, o.LSearch, o.Refine) < 0 {
		return nil, fault.Invalid("nprobe, l_search and refine_factor must be at least 1")
	}
	s := &Searcher{env: env, options: o, budget: env.Cache.Capacity() / 4 * 3}
	var err error
	if s.metric, err = ChooseMetric(ctx, env, t, o); err != nil {
		return nil, err
	}
	env.Stats.UsedMetric(s.metric.String())
	if s.eligible = o.Eligible; s.eligible == nil {
		if s.eligible, err = FindEligible(ctx, env, t, o); err != nil {
			return nil, err
		}
	}
	s.splits = s.eligible.In(env)
	indexBytes, err := s.bind(ctx, t, s.eligible.Live)
	if err != nil {
		return nil, err
	}
	if o.Exhaustive {
		indexBytes = 0
	}
	// The indexes come first in the cache, but leave room for the few rows that are usually not under them.
	s.vectors = s.splits.Vectors(o.Column, min(max(s.budget-indexBytes, s.budget/8), env.Cache.Room()/8*7))
	return s, nil
}

// FindEligible returns the rows that qualify under the options.
func FindEligible(ctx context.Context, env *query.Env, t *table.Table, o Options) (*stored.Eligible, error) {
	if o.Exact == nil && o.Filter != nil {
		o.Exact = conditionOf(t, o.Filter)
	}
	merges := scan.ResolveMerges // with or without an index, so that none changes how ties are broken
	if o.KeepMerges {
		merges = scan.KeepMerges
	}
	return stored.FindEligible(ctx, env, t, scan.Options{
		Merges: merges,
		Filter: o.Filter, NoIndexes: o.NoScalarIndexes, Fast: o.Fast, Shard: o.Shard, Shards: o.Shards,
	}, o.Exact)
}

// conditionOf evaluates a filter on the table's columns.
func conditionOf(t *table.Table, filter *predicate.P) *Condition {
	tested := filter.Fields()
	fields := slices.DeleteFunc(slices.Concat(t.Schema.Fields, []types.Field{types.RowID, types.SequenceNumber}),
		func(f types.Field) bool { return !slices.Contains(tested, f.ID) })
	return &Condition{Fields: fields, Select: func(_ context.Context, batch column.Batch) (passed []int32, _ error) {
		var row int
		value := func(id int) (types.Value, bool) {
			at := types.IndexOf(fields, id)
			if at < 0 || !fields[at].Type.Kind.IsScalar() {
				return types.Value{}, false
			}
			return column.ValueAt(batch.Columns[at], row), true
		}
		for row = range batch.Rows {
			if filter.Matches(value) {
				passed = append(passed, int32(row))
			}
		}
		return passed, nil
	}}
}

// Metric returns the metric of the distances.
func (s *Searcher) Metric() metric.Metric { return s.metric }

// Search returns the k nearest qualifying rows that have a vector, nearest first.
func (s *Searcher) Search(ctx context.Context, vector []float32, k int) ([]Hit, error) {
	return s.SearchAmong(ctx, vector, k, stored.Subset{})
}

// search runs a narrowed kernel, and goes on without the segments that fail.
func (s *Searcher) search(ctx context.Context, vector []float32, k int, narrow func(*bucket.Kernel) (*bucket.Kernel, error)) ([]Hit, error) {
	request := bucket.Request{
		Query: s.metric.From(vector), K: k, Column: s.options.Column.Name,
		NProbe: s.options.NProbe, LSearch: s.options.LSearch, Refine: s.options.Refine, Budget: s.budget,
	}
	for {
		kernel := s.kernel.Load()
		narrowed, err := narrow(kernel)
		if err != nil {
			return nil, err
		}
		var hits []Hit
		if distance := s.options.MaxDistance; distance != nil {
			hits, err = narrowed.Within(ctx, s.env, s.vectors, request, *distance, s.options.Exhaustive)
		} else {
			hits, err = narrowed.Search(ctx, s.env, s.vectors, request)
		}
		failure, ok := errors.AsType[*bucket.SegmentError](err)
		if !ok {
			return hits, err
		}
		cover.Skip(s.env, failure.Segment.Name, fault.Blame(failure.Segment.Entry.Path, failure.Err))
		s.kernel.CompareAndSwap(kernel, kernel.Without(failure.Segment))
	}
}

// Candidates returns, in the order of a scan, a superset of the rows that SQL's ORDER BY distance LIMIT k could return
// when the host computes the distances itself. These are the k nearest and those within rounding of the k-th; rows whose
// distance is not finite, or which are zero under cosine; up to k NULL vectors; and up to k vectors with another length
// or a NULL element, on which the host will fail. It searches exactly.
func (s *Searcher) Candidates(ctx context.Context, vector []float32, k int) ([]Hit, error) {
	if err := s.check(vector, k); err != nil {
		return nil, err
	}
	hits, err := s.kernel.Load().Candidates(ctx, s.vectors, s.metric.From(vector), k)
	slices.SortStableFunc(hits, func(a, b Hit) int { return s.eligible.Order[a.File] - s.eligible.Order[b.File] })
	return hits, err
}

// Fetch streams fields of the rows of hits, in their order. Hits may come from several searches, and may repeat.
func (s *Searcher) Fetch(ctx context.Context, hits []Hit, fields []types.Field) (column.Stream, error) {
	return s.vectors.Fetch(ctx, hits, fields)
}

// Close frees the rows that repeated calls of Fetch have kept. No other call may be running.
func (s *Searcher) Close() { s.vectors.Close() }

func (s *Searcher) check(vector []float32, k int) error {
	if k < 1 {
		return fault.Invalid("k must be at least 1, not %d", k)
	}
	return CheckQuery(s.options.Column, vector)
}

// CheckColumn fails unless a column holds vectors.
func CheckColumn(field types.Field) error {
	if t := field.Type; t.Kind != types.Vector && t.Kind != types.Array || !t.Elem.Kind.IsFloat() && !t.Elem.Kind.IsInteger() {
		return fault.Invalid("column %q holds no vectors: it is %v, not a VECTOR or ARRAY of FLOAT, DOUBLE or integers", field.Name, t)
	}
	return nil
}

// CheckQuery fails unless a column can be searched for a vector.
func CheckQuery(field types.Field, vector []float32) error {
	if err := CheckColumn(field); err != nil {
		return err
	}
	if t := field.Type; t.Kind == types.Vector && t.Length != len(vector) {
		return fault.Invalid("the query vector has %d elements, but column %q holds vectors of %d elements", len(vector), field.Name, t.Length)
	}
	if len(vector) == 0 {
		return fault.Invalid("the query vector is empty; it must be as long as the vectors of column %q", field.Name)
	}
	for i, v := range vector {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return fault.Invalid("the query vector must be finite as FLOAT, but its element %d is %v", i+1, v)
		}
	}
	return nil
}
