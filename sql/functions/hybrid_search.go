package functions

import (
	"context"
	"fmt"
	"math"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/textsearch/hybrid"
	"duckdb-paimon-go/vectorsearch"
	"duckdb-paimon-go/vectorsearch/stored"
	"duckdb-paimon-go/vectorsearch/topk"
)

// defaultCandidates is more than the usual k, so that a row which is good in both routes can beat the best of one.
const defaultCandidates = 50

func hybridSearchFunction() Function {
	required := []Param{{"table", sqlText}, {"vector_column", sqlText}, {"vector", sqlVector}, {"text_column", sqlText}, {"query", sqlTextQuery}}
	return Function{
		Name:        "paimon_hybrid_search",
		Description: "Returns the k rows of an Apache Paimon table that rank best by a vector and by words together, with their _score.",
		Example:     "FROM paimon_hybrid_search('warehouse/shop.db/products', 'embedding', [0.1, 0.2], 'name', 'speaker', 10)",
		Forms:       [][]Param{required, append(slices.Clone(required), Param{"k", sqlInteger})},
		Named:       slices.Concat([]Param{{"ranker", sqlText}, {"weights", sqlVector}, {"candidates", sqlInteger}}, vectorParams, textParams, searchParams),
		Lateral:     []string{"vector", "query"},
		Bind:        bindHybridSearch,
	}
}

type hybridCall struct {
	vectors *searchCall
	words   *textRoute
	ranker  hybrid.Ranker
	weights [2]float32
	// Each route contributes so many candidates.
	k, candidates int
}

func bindHybridSearch(ctx context.Context, env *query.Env, in Input) (_ *Call, err error) {
	h, ranker := &hybridCall{vectors: &searchCall{}}, optional(in.Args, "ranker", "rrf")
	if err := h.parseOptions(in); err != nil {
		return nil, err
	}
	if h.words, err = bindTextRoute(ctx, env, in, "text_column"); err != nil {
		return nil, err
	}
	t := h.words.table
	if h.ranker, err = hybrid.ParseRanker(ranker, t.HasPrimaryKey()); err != nil {
		return nil, err
	}
	metric, err := h.vectors.bind(ctx, env, t, in, "vector_column", "vector")
	if err != nil {
		return nil, err
	}
	columns := visible(append(in.shown(t.Schema.Fields), rankingField, distanceField, textScoreField)...)
	columns = withVirtual(columns, append(rowFields(t), scoreField)...)
	rankBy(columns, rankingField, Descending)
	rankBy(columns, scoreField, Descending)
	what := fmt.Sprintf("%d best by %s of %d each by %s and %s", h.k, ranker, h.candidates, h.vectors.options.Column.Name, h.words.options.Column.Name)
	return &Call{
		Columns: searchColumns(columns, in, isComputed), EstimatedRows: min(int64(h.k), estimatedRows(t)), Table: t,
		Facts: slices.Concat(tableFacts(t), []Fact{{"Search", what}}, metric, []Fact{h.words.fact()}),
		Start: h.start, Repeatable: true,
	}, nil
}

func (h *hybridCall) parseOptions(in Input) (err error) {
	if h.k, err = in.Args.positive("k", defaultK); err != nil {
		return err
	}
	if h.candidates, err = in.Args.positive("candidates", max(h.k, defaultCandidates)); err != nil {
		return err
	}
	weights := optional(in.Args, "weights", []any{1.0, 1.0})
	for i := range h.weights {
		var weight float64
		if len(weights) == len(h.weights) {
			weight, _ = weights[i].(float64)
		}
		if h.weights[i] = float32(weight); !(h.weights[i] > 0 && weight <= math.MaxFloat32/2) {
			return fault.Invalid("weights must be two finite numbers above 0, for the vector and for the words, not %v", weights)
		}
	}
	err = h.vectors.parseOptions(in)
	h.vectors.k, h.vectors.options.Exhaustive = h.candidates, false
	return err
}

func (h *hybridCall) start(ctx context.Context, env *query.Env, request Request) (*Source, error) {
	rows, byWords, err := h.words.start(ctx, env, request)
	if err != nil {
		return nil, err
	} else if request.listsRows() {
		return listRows(env, rows, request), nil
	}
	options := h.vectors.options
	options.Eligible = rows
	byVector, err := vectorsearch.New(ctx, env, h.words.table, options)
	if err != nil {
		return nil, err
	}
	return searchSource(ctx, env, request, byVector, func(ctx context.Context, arguments []any, subset stored.Subset) (found, error) {
		routes := []hybrid.Route{{Weight: h.weights[0], Score: byVector.Metric().Score}, {Weight: h.weights[1], Score: scoreOf}}
		err := env.Fetch(ctx, h.words.table.Path, len(routes), func(ctx context.Context, i int) (err error) {
			if i == 0 {
				routes[i].Hits, err = h.vectors.search(ctx, byVector, arguments, subset)
			} else {
				routes[i].Hits, err = h.words.search(ctx, byWords, arguments, h.candidates, subset)
			}
			return err
		})
		if err != nil {
			return found{}, err
		}
		winners, err := hybrid.Fuse(ctx, h.ranker, routes, h.k)
		return fused(winners), err
	})
}

func fused(winners []hybrid.Winner) found {
	hits := make([]topk.Hit, len(winners))
	for i, w := range winners {
		hits[i] = w.Hit
	}
	return found{hits, func(field types.Field, i int) types.Value {
		switch byVector, byWords := winners[i].Found[0], winners[i].Found[1]; {
		case field.ID == rankingField.ID || field.ID == scoreField.ID:
			return floatValue(scoreOf(hits[i].Distance))
		case field.ID == distanceField.ID && byVector != nil:
			return floatValue(byVector.Distance)
		case field.ID == textScoreField.ID && byWords != nil:
			return floatValue(scoreOf(byWords.Distance))
		}
		return types.Value{}
	}}
}
