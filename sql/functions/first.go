package functions

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
)

// firstRows describes an ORDER BY ... LIMIT that an index could answer from its keys alone: one on a column, with no
// condition on any other. It returns nil for any other request.
func (s *scanCall) firstRows(env *query.Env, request Request) *scan.Top {
	if request.Top == nil {
		return nil
	}
	position, isColumn := request.Top.Key.(expr.Column)
	if !isColumn {
		return nil
	}
	field, exact := request.asRead(s.columns[position].Field), request.Exact
	if field.Type.Micros { // keys that differ may tie
		return nil
	}
	top := &scan.Top{Field: field.ID, Descending: request.Top.Descending, NullsFirst: request.Top.NullsFirst, Limit: request.Top.Limit}
	if exact == nil && request.Filter == nil {
		return top
	}
	if exact == nil || len(exact.Fields) != 1 || exact.Fields[0].ID != field.ID {
		return nil
	}
	top.AllPass = func(ctx context.Context, keys []types.Value) (bool, error) {
		batch := column.Batch{Rows: len(keys), Columns: []arrow.Array{column.FromValues(env.Mem, field.Type, keys)}}
		defer batch.Release()
		passing, err := exact.Select(ctx, batch)
		return err == nil && len(passing) == len(keys), fault.IfFatal(err)
	}
	return top
}
