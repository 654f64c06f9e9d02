package functions

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/stored"
)

const defaultK = 10

var (
	vectorParams = []Param{{"nprobe", sqlInteger}, {"l_search", sqlInteger}, {"refine_factor", sqlInteger}, {"metric", sqlText}, {"max_distance", sqlDouble}}
	// searchParams are those of every kind of search.
	searchParams = slices.Concat(
		[]Param{{"k", sqlInteger}, {"use_index", sqlBoolean}, {"prefilter", sqlBoolean}, {"search_mode", sqlText}, nanosecondsParam},
		snapshotParams, shardParams)
)

func searchFunction() Function {
	required := []Param{{"table", sqlText}, {"column", sqlText}, {"query", sqlVector}}
	return Function{
		Name:        "paimon_vector_search",
		Description: "Returns the k rows of an Apache Paimon table that are nearest to a vector, nearest first, with their _distance.",
		Example:     "FROM paimon_vector_search('warehouse/shop.db/products', 'embedding', [0.1, 0.2], 10) WHERE in_stock",
		Forms:       [][]Param{required, append(slices.Clone(required), Param{"k", sqlInteger})},
		Named:       slices.Concat(vectorParams, searchParams),
		Lateral:     []string{"query"},
		Bind:        bindSearch,
	}
}

type searchCall struct {
	table   *table.Table
	options vectorsearch.Options
	k       int
	vector  []float32 // nil in a lateral call
	rows    sharedRows
}

func bindSearch(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	s := &searchCall{}
	if err := s.parseOptions(in); err != nil {
		return nil, err
	}
	t, err := openTable(ctx, env, in)
	if err != nil {
		return nil, err
	}
	metric, err := s.bind(ctx, env, t, in, "column", "query")
	if err != nil {
		return nil, err
	}
	facts := slices.Concat(tableFacts(t), []Fact{{"Search", s.describe()}}, metric)
	columns := withVirtual(visible(append(in.shown(s.table.Schema.Fields), distanceField)...), append(rowFields(s.table), scoreField)...)
	rows := s.k
	if s.k == vectorsearch.All {
		rows = defaultK // a guess
	} else {
		rankBy(columns, distanceField, Ascending)
		rankBy(columns, scoreField, Descending)
	}
	return &Call{
		Columns:       searchColumns(columns, in, isComputed),
		EstimatedRows: min(int64(rows), estimatedRows(s.table)), Table: s.table,
		Facts: facts, Start: s.start, Repeatable: true,
	}, nil
}

// bind takes the column and the query from the arguments of these names, and returns what EXPLAIN says of the metric.
func (s *searchCall) bind(ctx context.Context, env *query.Env, t *table.Table, in Input, columnParam, queryParam string) ([]Fact, error) {
	name, err := in.Args.text(columnParam)
	if err != nil {
		return nil, err
	}
	s.table = t
	if s.options.Column, err = findColumn(t, name); err != nil {
		return nil, err
	}
	if err = vectorsearch.CheckColumn(s.options.Column); err == nil && !in.Lateral {
		s.vector, err = queryVector(s.options.Column, in.Args[queryParam])
	}
	if err != nil {
		return nil, err
	}
	chosen, err := vectorsearch.ChooseMetric(ctx, env, t, s.options)
	if err != nil {
		return nil, fault.IfFatal(err) // damage is left for the run to report, which also has the cache forget the table
	}
	s.options.Metric = chosen.String()
	return []Fact{{"Metric", s.options.Metric}}, nil
}

func (s *searchCall) parseOptions(in Input) (err error) {
	o := &s.options
	o.NoIndex, o.NoScalarIndexes = !optional(in.Args, "use_index", true), !in.UseIndexes
	if o.Metric = optional(in.Args, "metric", ""); in.Args.has("metric") {
		if _, err := metric.Parse(o.Metric); err != nil {
			return err
		}
	}
	s.k = defaultK
	for _, p := range []struct {
		name  string
		value *int
	}{{"k", &s.k}, {"nprobe", &o.NProbe}, {"l_search", &o.LSearch}, {"refine_factor", &o.Refine}} {
		if *p.value, err = in.Args.positive(p.name, *p.value); err != nil {
			return err
		}
	}
	if o.Shard, o.Shards, err = shardOf(in.Args); err != nil {
		return err
	}
	if o.Fast, err = isFast(in.Args); err != nil {
		return err
	}
	return s.parseRadius(in.Args)
}

func queryVector(field types.Field, argument any) ([]float32, error) {
	const nullElement = "element %d of the query vector is NULL; every element must be a finite number"
	if packed, ok := argument.(string); ok { // by extension/search/packed_query.cpp
		vector := make([]float32, len(packed)/4)
		if copy(arrow.GetBytes(vector), packed) < len(packed) {
			return nil, fault.Invalid(nullElement, len(vector)+1)
		}
		return vector, vectorsearch.CheckQuery(field, vector)
	}
	items, ok := argument.([]any)
	if !ok {
		return nil, fault.Invalid("the query vector must not be NULL")
	}
	vector := make([]float32, len(items))
	for i, item := range items {
		number, ok := item.(float64)
		if !ok {
			return nil, fault.Invalid(nullElement, i+1)
		}
		vector[i] = float32(number)
	}
	return vector, vectorsearch.CheckQuery(field, vector)
}

func (s *searchCall) start(ctx context.Context, env *query.Env, request Request) (*Source, error) {
	options := s.options
	options.Filter, options.Exact = request.Filter, request.Exact
	var err error
	options.Eligible, err = s.rows.get(request, func() (*stored.Eligible, error) { return vectorsearch.FindEligible(ctx, env, s.table, options) })
	if err != nil {
		return nil, err
	}
	if request.listsRows() {
		return listRows(env, options.Eligible, request), nil
	}
	searcher, err := vectorsearch.New(ctx, env, s.table, options)
	if err != nil {
		return nil, err
	}
	return searchSource(ctx, env, request, searcher, func(ctx context.Context, arguments []any, subset stored.Subset) (found, error) {
		hits, err := s.search(ctx, searcher, arguments, subset)
		return found{hits, func(field types.Field, i int) types.Value {
			if field.ID == scoreField.ID {
				return floatValue(searcher.Metric().Score(hits[i].Distance))
			}
			return floatValue(hits[i].Distance)
		}}, err
	})
}

// search answers the call's query or, in a lateral call, the first of the arguments.
func (s *searchCall) search(ctx context.Context, searcher *vectorsearch.Searcher, arguments []any, subset stored.Subset) (_ []vectorsearch.Hit, err error) {
	vector := s.vector
	if len(arguments) > 0 {
		if arguments[0] == nil {
			return nil, nil // nothing is near to NULL
		}
		if vector, err = queryVector(s.options.Column, arguments[0]); err != nil {
			return nil, err
		}
	}
	return searcher.SearchAmong(ctx, vector, s.k, subset)
}
