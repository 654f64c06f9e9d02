package scan

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/paimon/deletion"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

// PrivateCoverage is Coverage for the table's private indexes.
func PrivateCoverage(ctx context.Context, env *query.Env, t *table.Table) (infos []IndexInfo, err error) {
	store, err := private.Open(ctx, env, t)
	if err != nil || len(store.Indexes) == 0 {
		return nil, err
	}
	splits, live, err := storedRows(ctx, env, t)
	if err != nil {
		return nil, err
	}
	for _, ix := range store.Indexes {
		s := newSummary(store.Env, t, &ix.Definition, nil)
		s.Metric, s.IsPrivate = ix.Metric, true
		if err := s.addPrivate(ctx, store, ix, splits, live); err != nil {
			return nil, err
		}
		infos = append(infos, s.IndexInfo)
	}
	slices.SortFunc(infos, compareInfos)
	return infos, nil
}

// storedRows returns the splits of all stored records, and how many of each one's are not deleted.
func storedRows(ctx context.Context, env *query.Env, t *table.Table) (splits []plan.Split, live []int64, err error) {
	if t.Snapshot == nil {
		return nil, nil, nil
	}
	buckets, err := plan.IndexedBuckets(ctx, env, t)
	for i := 0; err == nil && i < len(buckets); i++ {
		var own []plan.Split
		own, err = buckets[i].StoredSplits(t)
		splits = append(splits, own...)
	}
	if err != nil {
		return nil, nil, err
	}
	live = make([]int64, len(splits))
	return splits, live, env.FetchSmall(ctx, t.Path, len(splits), func(ctx context.Context, i int) error {
		deleted, err := deletion.Read(ctx, env, splits[i].Files[0].Deletion)
		live[i] = splits[i].Files[0].Rows - deleted.Count()
		return err
	})
}

func (s *summary) addPrivate(ctx context.Context, store *private.Store, ix *private.Index, splits []plan.Split, live []int64) error {
	s.explain(ix.Problem)
	for _, g := range ix.Segments {
		for _, f := range g.Files {
			s.Files, s.Bytes = s.Files+1, s.Bytes+f.Size
		}
	}
	starts := private.EndToEnd(splits)
	groups, err := store.Groups(ctx, ix, splits, starts)
	if err != nil {
		return err
	}
	var listed int
	for _, g := range groups {
		problem := g.Problem
		for _, file := range g.Files {
			if err := s.open(ctx, file); fault.Fatal(err) {
				return err
			} else if err != nil {
				problem = cmp.Or(problem, err.Error())
			}
		}
		if s.explain(problem); problem == "" {
			s.RowsCovered += liveRowsOf(g, starts, live)
		}
		listed += len(g.Segments)
	}
	for _, rows := range live {
		s.RowsTotal += rows
	}
	if listed < len(splits) && ix.Problem == "" {
		s.explain("some data files were written after it was built, or are now read with another type or time zone")
	}
	return nil
}

func liveRowsOf(g *inventory.Group, starts, live []int64) (rows int64) {
	for _, segment := range g.Segments {
		if after, _ := slices.BinarySearch(starts, segment.Row+1); segment.Length > 0 {
			rows += live[after-1]
		}
	}
	return rows
}
