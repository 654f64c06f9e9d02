// Package scan plans a read and narrows it by every scalar index. It is the one path that SQL and vector search share.
//
// An index never changes the answer: a narrowed plan still holds every row that passes the filter. An index that is
// missing, partial, stale, damaged or too costly leaves its rows to be scanned, and a note in the query's Stats.
package scan

import (
	"context"
	"slices"

	"duckdb-paimon-go/index/narrow"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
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
	// Merges says what may become of the splits whose files must be merged.
	Merges MergeMode
}

// MergeMode is a way to plan Merge splits.
type MergeMode uint8

// The modes.
const (
	// KeepMerges suits a caller who goes by the positions of merged rows.
	KeepMerges MergeMode = iota
	// NarrowMerges lets private indexes choose their keys.
	NarrowMerges
	// ResolveMerges replaces them by Raw splits of the versions that win, if the engine picks whole rows. Those rows
	// have the same files and positions under every filter, and an index may hold them.
	ResolveMerges
)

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
	if err == nil && o.Merges == ResolveMerges && t.HasPrimaryKey() && merge.PicksRows(t.Schema) {
		p.Splits, err = resolveMerges(ctx, env, t, p.Splits)
	}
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
	if t.EvolvesData() && o.Unmerged {
		return nil
	}
	store, err := private.Open(ctx, env, t)
	if err != nil || len(store.Indexes) == 0 && !t.HasPrimaryKey() && !t.EvolvesData() {
		return err
	}
	if o.Fast && o.Filter != nil && t.EvolvesData() {
		// Which rows are left out must not depend on private indexes.
		if err := byFilterFast(ctx, env, t, splits, o.Filter); err != nil || len(store.Indexes) == 0 {
			return err
		}
	} else if o.Top != nil {
		if narrowed, err := narrow.ByTop(ctx, env, t, store, splits, o.Filter, *o.Top); narrowed || err != nil || o.Filter == nil {
			return err
		}
	}
	if err := narrow.ByFilter(ctx, env, t, store, splits, o.Filter); err != nil || o.Merges != NarrowMerges || len(store.Indexes) == 0 {
		return err
	}
	return narrow.Merges(ctx, env, t, store, splits, o.Filter)
}

func resolveMerges(ctx context.Context, env *query.Env, t *table.Table, splits []plan.Split) ([]plan.Split, error) {
	resolved := make([][]plan.Split, len(splits))
	err := env.Fetch(ctx, t.Path, len(splits), func(ctx context.Context, i int) error {
		s := &splits[i]
		if s.Kind != plan.Merge || s.Table != t {
			resolved[i] = splits[i : i+1]
			return nil
		}
		winners, err := read.Winners(ctx, env, s)
		for n, rows := range winners {
			if len(rows) > 0 {
				resolved[i] = append(resolved[i], s.Alone(n, rows))
			}
		}
		return err
	})
	return slices.Concat(resolved...), err
}

func byFilterFast(ctx context.Context, env *query.Env, t *table.Table, splits []plan.Split, filter *predicate.P) error {
	buckets, err := plan.Buckets(ctx, env, t)
	if err != nil {
		return err
	}
	return narrow.ByFilterFast(ctx, env, t, buckets, splits, filter)
}
