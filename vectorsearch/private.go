package vectorsearch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
)

// privateIndexes returns a column's private vector indexes.
func privateIndexes(ctx context.Context, env *query.Env, t *table.Table, field types.Field) (*private.Store, []*private.Index, error) {
	store, err := private.Open(ctx, env, t)
	if err != nil {
		return nil, nil, err
	}
	indexes := slices.DeleteFunc(slices.Clone(store.Indexes), func(ix *private.Index) bool {
		return ix.Kind.Family != kind.Vector || ix.Problem != "" || ix.Fields[0] != field.ID
	})
	slices.SortFunc(indexes, func(a, b *private.Index) int { return cmp.Compare(a.ID, b.ID) })
	return store, indexes, nil
}

// mergeMode has merges resolved if a private index may then serve their files.
func mergeMode(ctx context.Context, env *query.Env, t *table.Table, o Options) (scan.MergeMode, error) {
	if o.NoIndex || !t.HasPrimaryKey() || !merge.PicksRows(t.Schema) {
		return scan.KeepMerges, nil
	}
	_, indexes, err := privateIndexes(ctx, env, t, o.Column)
	if len(indexes) == 0 {
		return scan.KeepMerges, err
	}
	return scan.ResolveMerges, nil
}

// describePrivate adds the private segments, after the table's own. They span buckets, so all groups become one.
func (s *Searcher) describePrivate(ctx context.Context, t *table.Table, groups []*group, openings []opening) ([]*group, []opening, error) {
	store, indexes, err := privateIndexes(ctx, s.env, t, s.options.Column)
	if len(indexes) == 0 {
		return groups, openings, err
	}
	s.env = store.Env
	all := joined(groups)
	var splits []plan.Split
	var files []bucket.File
	for i, split := range all.splits {
		if split.Table == t && split.Kind != plan.Merge {
			splits, files = append(splits, split), append(files, all.files[i])
		} else if split.Table == t {
			s.env.Stats.Note("%s was passed over where files must be merged under merge-engine=%s", indexes[0].Name(), t.MergeEngine())
		}
	}
	starts := private.EndToEnd(splits)
	for _, ix := range indexes {
		found, err := store.Groups(ctx, ix, splits, starts)
		if fault.Fatal(err) {
			return nil, nil, err
		} else if err != nil {
			s.skipIndex(&bucket.Segment{Name: ix.Name()}, err)
		}
		for _, g := range found {
			segment := &bucket.Segment{Name: ix.Name(), Ordinals: g.IDs}
			if g.Problem != "" {
				s.skipIndex(segment, errors.New(g.Problem))
				continue
			}
			for _, part := range g.Segments {
				if after, _ := slices.BinarySearch(starts, part.Row+1); part.Length > 0 {
					source := bucket.Source{Name: files[after-1].Name, Rows: part.Length, Positions: rowset.Range{End: part.Length}, Ordinal: part.First}
					segment.Sources = append(segment.Sources, source)
				}
			}
			if entry := g.Files[0].Index; entry.Size > 0 {
				segment.Path, segment.Size = entry.Path, entry.Size
				all.segments, openings = append(all.segments, segment), append(openings, opening{segment, entry, false})
			}
		}
	}
	return []*group{all}, openings, nil
}

// joined names each file by its bucket too, since adopted files share their names.
func joined(groups []*group) *group {
	all := &group{}
	for _, g := range groups {
		dir := g.splits[0].Bucket.Dir
		for _, f := range g.files {
			f.Name = fileio.Join(dir, f.Name)
			all.files = append(all.files, f)
		}
		for _, segment := range g.segments {
			for i, source := range segment.Sources {
				segment.Sources[i].Name = fileio.Join(dir, source.Name)
			}
		}
		all.splits, all.segments = append(all.splits, g.splits...), append(all.segments, g.segments...)
	}
	return all
}
