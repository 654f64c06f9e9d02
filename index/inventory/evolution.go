package inventory

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"duckdb-paimon-go/index/source"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
)

func (l Loader) ofEvolvingData(ctx context.Context, b *plan.Bucket) (*Inventory, error) {
	type place struct {
		index       *Index
		first, last int64
	}
	c, groups := &Inventory{}, map[place]*Group{}
	for _, entry := range b.Indexes {
		if entry.Global == nil {
			continue
		}
		ix := c.Find(identify(entry.Type, entry.Global.Fields))
		if ix == nil {
			var err error
			if ix, err = l.define(ctx, entry.Type, entry.Global.Fields); err != nil {
				return nil, err
			}
			c.Indexes = append(c.Indexes, ix)
		}
		at := place{ix, entry.Global.FirstRow, entry.Global.LastRow}
		if groups[at] == nil {
			groups[at] = &Group{}
			ix.Groups = append(ix.Groups, groups[at])
		}
		ix.AddFile(groups[at], entry)
	}
	files := newRowRanges(b.Files)
	for _, ix := range c.Indexes {
		for _, g := range ix.Groups {
			if err := cmp.Or(query.Checkpoint(ctx), l.validate(ctx, ix, g, files)); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func (l Loader) validate(ctx context.Context, ix *Index, g *Group, all rowRanges) error {
	first, last := g.Files[0].Global.FirstRow, g.Files[0].Global.LastRow
	if first < 0 || last < first || last == math.MaxInt64 {
		g.reject("%s has the row range %d to %d", g.Files[0].Name, first, last)
		return nil
	}
	g.IDs = last + 1 - first
	g.Segments = []Segment{{0, first, g.IDs}}
	files := all.around(first, last+1)
	for _, f := range files {
		g.Covers = g.Covers.Append(max(f.FirstRowID, first), min(f.FirstRowID+f.Rows, last+1))
	}
	if ix.Problem != "" {
		return nil
	}
	if slices.ContainsFunc(files, source.HasUnreliableRowIDs) {
		g.reject("Java misreads the row ids of files in the row format, so only a private index can serve them")
	}
	for i, file := range g.Files {
		// A group's files are committed together.
		if g.Problem != "" || i > 0 && bytes.Equal(file.Global.SourceMeta, g.Files[i-1].Global.SourceMeta) {
			continue
		}
		var err error
		if g.Problem, err = source.Stale(ctx, l.env, l.table, files, file.Index); err != nil {
			return err
		}
	}
	if ix.IsScalar() && !ix.Kind.OfElements && lacksRows(g, files) {
		g.reject("its files hold fewer rows than their range, %d to %d", first, last)
	}
	return l.checkZone(ctx, ix, g, files)
}

// lacksRows reports whether a group has lost a file. The files divide the range by key, so nothing else would show it.
func lacksRows(g *Group, files []*plan.File) bool {
	missing := g.Covers.Count()
	for _, file := range g.Files {
		missing -= file.Rows
	}
	for _, f := range files {
		switch {
		case f.Deletion == nil:
		case f.Deletion.Cardinality == manifest.Unknown:
			missing -= f.Rows
		default:
			missing -= f.Deletion.Cardinality
		}
	}
	return missing > 0
}

// rowRanges finds data files by row id.
type rowRanges struct {
	files []*plan.File // by first row id
	reach []int64      // the end of the files up to each
}

func newRowRanges(files []*plan.File) rowRanges {
	r := rowRanges{files: slices.DeleteFunc(slices.Clone(files), func(f *plan.File) bool { return f.FirstRowID == manifest.Unknown })}
	slices.SortFunc(r.files, func(a, b *plan.File) int { return cmp.Compare(a.FirstRowID, b.FirstRowID) })
	var end int64
	for _, f := range r.files {
		end = max(end, f.FirstRowID+f.Rows)
		r.reach = append(r.reach, end)
	}
	return r
}

// around returns all files with rows from start up to end, and perhaps some others.
func (r rowRanges) around(start, end int64) []*plan.File {
	rest := r.files[sort.Search(len(r.files), func(i int) bool { return r.reach[i] > start }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].FirstRowID >= end })]
}
