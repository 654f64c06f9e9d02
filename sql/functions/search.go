package functions

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/stored"
)

const defaultK = 10

// The columns that a search computes. Their ids lie below those of the system fields.
var (
	distanceField = types.Field{ID: -101, Name: "_distance", Type: types.Of(types.Float)}
	scoreField    = types.Field{ID: -102, Name: "__paimon_search_score", Type: types.Of(types.Float)}
)

func searchFunction() Function {
	required := []Param{{"table", sqlText}, {"column", sqlText}, {"query", sqlVector}}
	return Function{
		Name:        "paimon_vector_search",
		Description: "Returns the k rows of an Apache Paimon table that are nearest to a vector, nearest first, with their _distance.",
		Example:     "FROM paimon_vector_search('warehouse/shop.db/products', 'embedding', [0.1, 0.2], 10) WHERE in_stock",
		Forms:       [][]Param{required, append(slices.Clone(required), Param{"k", sqlInteger})},
		Named: slices.Concat([]Param{
			{"k", sqlInteger}, {"nprobe", sqlInteger}, {"l_search", sqlInteger}, {"refine_factor", sqlInteger},
			{"use_index", sqlBoolean}, {"metric", sqlText}, {"prefilter", sqlBoolean}, {"search_mode", sqlText},
			{"max_distance", sqlDouble},
		}, snapshotParams, shardParams),
		Lateral: "query",
		Bind:    bindSearch,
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
	name, err := in.Args.text("column")
	if err != nil {
		return nil, err
	}
	if s.table, err = openTable(ctx, env, in); err != nil {
		return nil, err
	}
	if s.options.Column, err = findColumn(s.table, name); err != nil {
		return nil, err
	}
	if err = vectorsearch.CheckColumn(s.options.Column); err == nil && !in.Lateral {
		s.vector, err = queryVector(s.options.Column, in.Args["query"])
	}
	if err != nil {
		return nil, err
	}
	facts := append(tableFacts(s.table), Fact{"Search", s.describe()})
	// Damage is left for the run to report, which also has the cache forget the table.
	if chosen, err := vectorsearch.ChooseMetric(ctx, env, s.table, s.options); err == nil {
		s.options.Metric = chosen.String()
		facts = append(facts, Fact{"Metric", s.options.Metric})
	} else if fault.Fatal(err) {
		return nil, err
	}
	columns := withVirtual(visible(append(slices.Clone(s.table.Schema.Fields), distanceField)...), append(rowFields(s.table), scoreField)...)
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
		Facts: facts, Start: s.start,
	}, nil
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
	items, ok := argument.([]any)
	if !ok {
		return nil, fault.Invalid("the query vector must not be NULL")
	}
	vector := make([]float32, len(items))
	for i, item := range items {
		number, ok := item.(float64)
		if !ok {
			return nil, fault.Invalid("element %d of the query vector is NULL; every element must be a finite number", i+1)
		}
		vector[i] = float32(number)
	}
	return vector, vectorsearch.CheckQuery(field, vector)
}

func (s *searchCall) start(ctx context.Context, env *query.Env, request Request) (*Source, error) {
	options := s.options
	options.Filter, options.Exact = request.Filter, request.Exact
	var err error
	options.Eligible, err = s.rows.get(func() (*stored.Eligible, error) { return vectorsearch.FindEligible(ctx, env, s.table, options) })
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
	fetch := func(ctx context.Context, hits []vectorsearch.Hit) (column.Stream, error) {
		rows, err := searcher.Fetch(ctx, hits, slices.DeleteFunc(slices.Clone(request.Fields), isComputed))
		if err != nil {
			return nil, err
		}
		return &hitStream{rows, env, request.Fields, searcher.Metric(), hits}, nil
	}
	if request.PerInput {
		return &Source{Close: searcher.Close, OpenFor: func(ctx context.Context, input any) (column.Stream, error) {
			hits, err := s.searchFor(ctx, searcher, input)
			if err != nil {
				return nil, err
			}
			return fetch(ctx, hits)
		}}, nil
	}
	hits, err := searcher.Search(ctx, s.vector, s.k)
	if err != nil {
		return nil, err
	}
	return single(func(ctx context.Context) (column.Stream, error) { return fetch(ctx, hits) }), nil
}

func (s *searchCall) searchFor(ctx context.Context, searcher *vectorsearch.Searcher, input any) ([]vectorsearch.Hit, error) {
	argument, subset, err := searchInput(input)
	if err != nil {
		return nil, err
	}
	vector := s.vector
	if vector == nil {
		if argument == nil {
			return nil, nil // nothing is near to NULL
		}
		if vector, err = queryVector(s.options.Column, argument); err != nil {
			return nil, err
		}
	}
	return searcher.SearchAmong(ctx, vector, s.k, subset)
}

func isComputed(f types.Field) bool { return f.ID == distanceField.ID || f.ID == scoreField.ID }

// hitStream puts the computed columns among the stored ones.
type hitStream struct {
	column.Stream
	env    *query.Env
	fields []types.Field
	metric metric.Metric
	hits   []vectorsearch.Hit // those still to come
}

func (h *hitStream) Next(ctx context.Context) (column.Batch, error) {
	batch, err := h.Stream.Next(ctx)
	if err != nil {
		return batch, err
	}
	fetched, hits := batch.Columns, h.hits[:batch.Rows]
	h.hits, batch.Columns = h.hits[batch.Rows:], make([]arrow.Array, len(h.fields))
	for i, f := range h.fields {
		if !isComputed(f) {
			batch.Columns[i], fetched = fetched[0], fetched[1:]
			continue
		}
		values := make([]types.Value, len(hits))
		for row, hit := range hits {
			value := hit.Distance
			if f.ID == scoreField.ID {
				value = h.metric.Score(value)
			}
			values[row] = types.FloatValue(float64(value))
		}
		batch.Columns[i] = column.FromValues(h.env.Mem, f.Type, values)
	}
	return batch, nil
}
