package functions

import (
	"context"
	"math"
	"strings"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/vectorsearch"
	"duckdb-paimon-go/vectorsearch/stored"
)

// Past this many rows, fetching winners one by one costs more than the scan that it would replace.
const maxNearestRows = 10_000

// ordering is a DuckDB function that orders vectors as one of Paimon's metrics does.
type ordering struct {
	metric     string
	descending bool
}

// orderings are keyed without the prefix array_ or list_.
var orderings = map[string]ordering{
	"distance": {"l2", false}, "<->": {"l2", false},
	"cosine_distance": {"cosine", false}, "<=>": {"cosine", false}, "cosine_similarity": {"cosine", true},
	"negative_inner_product": {"inner_product", false}, "negative_dot_product": {"inner_product", false},
	"inner_product": {"inner_product", true}, "dot_product": {"inner_product", true},
}

func orderingOf(function string) (_ ordering, known bool) {
	order, known := orderings[strings.TrimPrefix(strings.TrimPrefix(function, "array_"), "list_")]
	return order, known
}

// nearestRows answers ORDER BY distance LIMIT k with only the rows that can win, among which DuckDB then sorts.
// It returns nil for any other request.
func (s *scanCall) nearestRows(ctx context.Context, env *query.Env, request Request) (source *Source, _ error) {
	top := request.Top
	// An index knows nothing of NULL vectors, which would come first.
	approximate := s.approximate && top != nil && !top.NullsFirst
	defer func() {
		// The optimizer may have removed the obstacle.
		if s.obstacle != "" && (source == nil || !approximate) {
			env.Stats.Note(noIndexNote, s.obstacle)
		}
	}()
	if top == nil || top.Limit < 1 || top.Limit > maxNearestRows || s.options.Unmerged || s.options.Shards > 0 ||
		top.Ties && top.NullsFirst {
		return nil, nil
	}
	metric, field, vector, ok := s.distanceKey(top)
	if !ok {
		return nil, nil
	}
	searcher, err := vectorsearch.New(ctx, env, s.table, vectorsearch.Options{
		Column: field, Metric: metric, NoIndex: !approximate, NoScalarIndexes: s.options.NoIndexes, Fast: s.options.Fast,
		Filter: request.Filter, Exact: request.Exact, KeepMerges: !approximate,
	})
	if err != nil {
		// The plain scan decides whether the query fails. It may test the conditions in another order, so that one guards the next.
		return nil, fault.IfFatal(err)
	}
	var hits []vectorsearch.Hit
	if approximate {
		hits, err = searcher.Winners(ctx, vector, int(top.Limit), 2*maxNearestRows, top.Ties, stored.Subset{})
	} else {
		hits, err = searcher.Candidates(ctx, vector, int(top.Limit))
	}
	// With too few distances, rows without one belong to the answer. Only an exact search has any, and not all that tie.
	if err != nil || len(hits) > 2*maxNearestRows || (approximate || top.Ties) && countFinite(hits) < top.Limit {
		return nil, fault.IfFatal(err)
	}
	return single(func(ctx context.Context) (column.Stream, error) { return searcher.Fetch(ctx, hits, request.Fields) }), nil
}

func countFinite(hits []vectorsearch.Hit) (n int64) {
	for _, hit := range hits {
		if math.Abs(float64(hit.Distance)) <= math.MaxFloat32 {
			n++
		}
	}
	return n
}

// distanceKey recognises a sort key that is the distance of a vector column from a valid query.
// Whatever it turns down, DuckDB answers, or rejects, on a plain scan.
func (s *scanCall) distanceKey(top *Top) (metric string, field types.Field, vector []float32, ok bool) {
	call, _ := top.Key.(expr.Call)
	order, known := orderingOf(call.Name)
	if !known || order.descending != top.Descending || len(call.Args) != 2 {
		return "", field, nil, false
	}
	vectors, other := call.Args[0], call.Args[1]
	if _, swapped := vectors.(expr.Constant); swapped {
		vectors, other = other, vectors
	}
	for {
		cast, isCast := vectors.(expr.Cast)
		if !isCast || cast.Type != "FLOAT[]" && cast.Type != "DOUBLE[]" {
			break
		}
		vectors = cast.Arg
	}
	index, isColumn := vectors.(expr.Column)
	constant, isConstant := other.(expr.Constant)
	if !isColumn || !isConstant {
		return "", field, nil, false
	}
	field = s.columns[index].Field
	vector, err := queryVector(field, constant.Value)
	return order.metric, field, vector, err == nil
}
