// Package scan plans a read and narrows it by every scalar index. It is the one path that SQL and vector search share.
//
// An index never changes the answer: a narrowed plan still holds every row that passes the filter. An index that is
// missing, partial, stale, damaged or too costly leaves its rows to be scanned, and a note in the query's Stats.
package scan

import (
	"context"
	"slices"

	"duckdb-paimon-go/index/narrow"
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
	// Shard and Shards are as in plan.Options.
	Shard, Shards int
	// Fast leaves out the rows of a data-evolution table that the chosen indexes were not built over.
	Fast bool
	// Top, unless nil, lets the plan keep any superset of the first rows in an order.
	Top *Top
}

// Top is ORDER BY with a LIMIT. Rows that tie with the last are kept, so further sort keys may follow its Field.
type Top = narrow.Top

// Plan is plan.Scan, with each split's Rows narrowed by the indexes and the empty splits dropped.
func Plan(ctx context.Context, env *query.Env, t *table.Table, o Options) (*plan.Plan, error) {
	var p *plan.Plan
	err := env.Overlap(ctx, t.Path, func(ctx context.Context) (err error) {
		p, err = plan.Scan(ctx, env, t, plan.Options{Filter: o.Filter, Unmerged: o.Unmerged, Shard: o.Shard, Shards: o.Shards})
		return err
	}, func(ctx context.Context) error {
		if !o.NoIndexes {
			fetchIndexTails(ctx, env, t, o.Filter)
		}
		return nil
	})
	if err != nil || len(p.Splits) == 0 || o.NoIndexes || o.Filter == nil && o.Top == nil {
		return p, err
	}
	for _, source := range t.Sources() {
		if err := byTableIndexes(ctx, env, source, p.Splits, o); err != nil {
			return nil, err
		}
	}
	if o.Filter != nil {
		if err := byFileIndexes(ctx, env, p, o.Filter); err != nil {
			return nil, err
		}
	}
	p.Splits = slices.DeleteFunc(p.Splits, func(s plan.Split) bool { return len(s.Rows) == 0 })
	return p, nil
}

func byTableIndexes(ctx context.Context, env *query.Env, t *table.Table, splits []plan.Split, o Options) error {
	// Unmerged, a data-evolution table shows the old versions of its columns, of which its indexes know nothing.
	if !t.HasPrimaryKey() && (!t.EvolvesData() || o.Unmerged) {
		return nil
	}
	fast := o.Fast && o.Filter != nil && !t.HasPrimaryKey()
	if o.Top != nil && !fast {
		if narrowed, err := narrow.ByTop(ctx, env, t, splits, o.Filter, *o.Top); narrowed || err != nil || o.Filter == nil {
			return err
		}
	}
	if !fast {
		return narrow.ByFilter(ctx, env, t, splits, o.Filter)
	}
	buckets, err := plan.Buckets(ctx, env, t)
	if err != nil {
		return err
	}
	return narrow.ByFilterFast(ctx, env, t, buckets, splits, o.Filter)
}
