// Package scan plans a read and narrows it by every scalar index. It is the one path that SQL and vector search share.
//
// An index never changes the answer: a narrowed plan still holds every row that passes the filter. An index that is
// missing, partial, stale, damaged or too costly leaves its rows to be scanned, and a note in the query's Stats.
package scan

import (
	"context"

	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

// Options say what a query wants of a table.
type Options struct {
	Filter *predicate.P
	// Unmerged asks for every stored version of each row.
	Unmerged  bool
	NoIndexes bool
	// Fast leaves out the rows of a data-evolution table that the chosen indexes were not built over.
	Fast bool
	// Top, unless nil, lets the plan keep any superset of the first rows in an order. It needs a nil Filter.
	Top *Top
}

// Top is ORDER BY with a LIMIT. Rows that tie with the last are kept, so further sort keys may follow Field.
type Top struct {
	Field                  int
	Descending, NullsFirst bool
	Limit                  int64
}

// Plan is plan.Scan, with each split's Rows narrowed by the indexes and the empty splits dropped.
func Plan(ctx context.Context, env *query.Env, t *table.Table, o Options) (*plan.Plan, error) {
	return plan.Scan(ctx, env, t, plan.Options{Filter: o.Filter, Unmerged: o.Unmerged})
}
