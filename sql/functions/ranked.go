package functions

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/stored"
	"duckdb-paimon-go/vectorsearch/topk"
)

// The columns that searches compute. Their ids lie below those of the system fields.
var (
	distanceField  = types.Field{ID: -101, Name: "_distance", Type: types.Of(types.Float)}
	scoreField     = types.Field{ID: -102, Name: "__paimon_search_score", Type: types.Of(types.Float)}
	rankingField   = types.Field{ID: -104, Name: "_score", Type: types.Of(types.Float)}
	textScoreField = types.Field{ID: -105, Name: "_text_score", Type: types.Of(types.Float)}
)

func isComputed(f types.Field) bool {
	return f.ID == distanceField.ID || f.ID == scoreField.ID || f.ID == rankingField.ID || f.ID == textScoreField.ID
}

// found is the answer to one query.
type found struct {
	hits []topk.Hit
	// compute returns a computed column of the hit at an index.
	compute func(field types.Field, hit int) types.Value
}

// fetcher reads the rows that a searcher finds.
type fetcher interface {
	Fetch(ctx context.Context, hits []topk.Hit, fields []types.Field) (column.Stream, error)
	Close()
}

// finder answers one query of a search. A lateral call has arguments, in the order of Function.Lateral.
type finder func(ctx context.Context, arguments []any, subset stored.Subset) (found, error)

// searchSource returns the rows of a planned search of any kind.
func searchSource(ctx context.Context, env *query.Env, request Request, searcher fetcher, find finder) (*Source, error) {
	fetch := func(ctx context.Context, answer found) (column.Stream, error) {
		rows, err := searcher.Fetch(ctx, answer.hits, slices.DeleteFunc(slices.Clone(request.Fields), isComputed))
		if err != nil {
			return nil, err
		}
		return &hitStream{Stream: rows, found: answer, env: env, fields: request.Fields}, nil
	}
	if request.PerInput {
		return &Source{Close: searcher.Close, OpenFor: func(ctx context.Context, input any) (column.Stream, error) {
			arguments, subset, err := searchInput(input)
			if err != nil {
				return nil, err
			}
			answer, err := find(ctx, arguments, subset)
			if err != nil {
				return nil, err
			}
			return fetch(ctx, answer)
		}}, nil
	}
	answer, err := find(ctx, nil, stored.Subset{})
	if err != nil {
		return nil, err
	}
	return single(func(ctx context.Context) (column.Stream, error) { return fetch(ctx, answer) }), nil
}

// hitStream puts the computed columns among the stored ones.
type hitStream struct {
	column.Stream
	found
	env    *query.Env
	fields []types.Field
	next   int
}

func (h *hitStream) Next(ctx context.Context) (column.Batch, error) {
	batch, err := h.Stream.Next(ctx)
	if err != nil {
		return batch, err
	}
	fetched, first := batch.Columns, h.next
	h.next, batch.Columns = h.next+batch.Rows, make([]arrow.Array, len(h.fields))
	for i, f := range h.fields {
		if !isComputed(f) {
			batch.Columns[i], fetched = fetched[0], fetched[1:]
			continue
		}
		values := make([]types.Value, batch.Rows)
		for row := range values {
			values[row] = h.compute(f, first+row)
		}
		batch.Columns[i] = column.FromValues(h.env.Mem, f.Type, values)
	}
	return batch, nil
}

func floatValue(v float32) types.Value { return types.FloatValue(float64(v)) }

// scoreOf undoes the negation by which a score ranks as a distance. Zero gets no sign.
func scoreOf(distance float32) float32 { return 0 - distance }
