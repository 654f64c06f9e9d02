package cover

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// Private returns the column's private indexes.
func (c Column) Private(ctx context.Context, env *query.Env) (*private.Store, []*private.Index, error) {
	store, err := private.Open(ctx, env, c.Table)
	if err != nil {
		return nil, nil, err
	}
	indexes := slices.DeleteFunc(slices.Clone(store.Indexes), func(ix *private.Index) bool {
		return !c.Fits(ix.Kind) || ix.Problem != "" || ix.Fields[0] != c.Field
	})
	slices.SortFunc(indexes, func(a, b *private.Index) int { return cmp.Compare(a.ID, b.ID) })
	return store, indexes, nil
}

// privateSegments also returns the environment that reads them.
func (c Column) privateSegments(ctx context.Context, env *query.Env, all []plan.Split) (_ *query.Env, segments []*Segment, _ error) {
	store, indexes, err := c.Private(ctx, env)
	if len(indexes) == 0 {
		return env, nil, err
	}
	var splits []plan.Split
	var places []int32
	for i, split := range all {
		if split.Table == c.Table && split.Kind != plan.Merge {
			splits, places = append(splits, split), append(places, int32(i))
		} else if split.Table == c.Table {
			env.Stats.Note("%s was passed over where files must be merged under merge-engine=%s", indexes[0].Name(), c.Table.MergeEngine())
		}
	}
	starts := private.EndToEnd(splits)
	files := make([]numberedFile, len(splits))
	for i, split := range splits {
		files[i] = numberedFile{places[i], split.Files[0].Name, rowset.Range{Start: starts[i], End: starts[i+1]}}
	}
	for _, ix := range indexes {
		groups, err := store.Groups(ctx, ix, splits, starts)
		if fault.Fatal(err) {
			return nil, nil, err
		} else if err != nil {
			Skip(env, ix.Name(), err)
		}
		for _, g := range groups {
			if g.Problem != "" {
				Skip(env, ix.Name(), errors.New(g.Problem))
			} else if sources, err := sourcesOf(g, files); err != nil {
				Skip(env, ix.Name(), err)
			} else {
				segments = append(segments, &Segment{Name: ix.Name(), Entry: g.Files[0].Index, IsPrivate: true, Ordinals: g.IDs, Sources: sources})
			}
		}
	}
	return store.Env, segments, nil
}
