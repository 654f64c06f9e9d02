package cover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sort"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
)

// indexesOf returns a bucket's inventory, and the column's indexes in it. The table may be a fallback branch.
func (c Column) indexesOf(ctx context.Context, env *query.Env, t *table.Table, b *plan.Bucket) (*inventory.Inventory, []*inventory.Index, error) {
	if len(b.Indexes) == 0 {
		return nil, nil, nil
	}
	all, err := inventory.NewLoader(env, t).Load(ctx, b)
	if err != nil {
		return nil, nil, err
	}
	return all, slices.DeleteFunc(slices.Clone(all.Indexes), func(ix *inventory.Index) bool {
		return !c.Fits(ix.Kind) || len(ix.Fields) == 0 || ix.Fields[0] != c.Field
	}), nil
}

// Files yields the column's index files in some of the table's buckets, usable or not, or an error.
func (c Column) Files(ctx context.Context, env *query.Env, buckets []*plan.Bucket) iter.Seq2[*plan.Index, error] {
	return func(yield func(*plan.Index, error) bool) {
		for _, b := range buckets {
			_, indexes, err := c.indexesOf(ctx, env, c.Table, b)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, ix := range indexes {
				for _, g := range ix.Groups {
					if !yield(g.Files[0].Index, nil) {
						return
					}
				}
			}
		}
	}
}

func (c Column) ownSegments(ctx context.Context, env *query.Env, splits []plan.Split) (segments []*Segment, _ error) {
	for start, end := 0, 0; start < len(splits); start = end {
		for end < len(splits) && splits[end].Bucket == splits[start].Bucket {
			end++
		}
		numbers, indexes, err := c.indexesOf(ctx, env, splits[start].Table, splits[start].Bucket)
		if err != nil {
			return nil, err
		} else if len(indexes) == 0 {
			continue
		}
		files := numberFiles(numbers, splits, start, end)
		for _, ix := range indexes {
			for _, g := range ix.Groups {
				s := &Segment{Name: ix.Name(), Entry: g.Files[0].Index, Ordinals: g.IDs}
				if s.Sources, s.problem = sourcesOf(g, files); s.problem != nil {
					s.Sources = nil
					for i := start; i < end; i++ { // it may be over any of these rows
						s.Sources = append(s.Sources, Source{File: int32(i), Positions: rowset.Range{End: math.MaxInt64}})
					}
				} else if problem := cmp.Or(ix.Problem, g.Problem); problem != "" {
					s.problem = errors.New(problem)
				} else if len(g.Files) > 1 {
					s.problem = errors.New("several of its files are over the same rows")
				}
				segments = append(segments, s)
			}
		}
	}
	return segments, nil
}

// numberedFile is a split that needs no merge, with the numbers that an inventory gives its rows.
type numberedFile struct {
	split int32
	name  string
	rowset.Range
}

func numberFiles(numbers *inventory.Inventory, splits []plan.Split, start, end int) (files []numberedFile) {
	for i := start; i < end; i++ {
		if span, ok := numbers.RowsOf(splits[i].Files[0]); ok && splits[i].Kind != plan.Merge && span.Len() > 0 {
			files = append(files, numberedFile{int32(i), splits[i].Files[0].Name, span})
		}
	}
	slices.SortFunc(files, func(a, b numberedFile) int { return cmp.Compare(a.Start, b.Start) })
	return files
}

// sourcesOf cuts a group's segments at the ends of files, which ascend.
func sourcesOf(g *inventory.Group, files []numberedFile) (sources []Source, _ error) {
	switch {
	case g.IDs == 0:
		return nil, errors.New(g.Problem)
	case g.IDs < 0 || g.IDs > math.MaxInt32:
		return nil, fmt.Errorf("%s claims %d rows", g.Files[0].Path, g.IDs)
	}
	listed := map[int32]bool{}
	for _, s := range g.Segments {
		next := s.Row
		from := sort.Search(len(files), func(i int) bool { return files[i].Start >= s.Row })
		for _, f := range files[max(from-1, 0):] {
			start, end := max(f.Start, s.Row), min(f.End, s.Row+s.Length)
			if f.Start >= s.Row+s.Length {
				break
			}
			switch {
			case start >= end:
				continue
			case start < next:
				return nil, fmt.Errorf("the row ids of %s are also another file's", f.name)
			case listed[f.split]:
				return nil, fmt.Errorf("%s lists %s twice among its sources", g.Files[0].Path, f.name)
			}
			positions := rowset.Range{Start: start - f.Start, End: end - f.Start}
			sources, next, listed[f.split] = append(sources, Source{f.split, positions, s.First + start - s.Row}), end, true
		}
	}
	return sources, nil
}
