package source

import (
	"context"
	"errors"
	"io/fs"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// history reads the snapshots that led to a table's. One that is damaged counts as expired.
type history struct {
	env   *query.Env
	table *table.Table
}

// unlessGone keeps only the errors that may pass, and so must not decide what is cached.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.ErrCorrupt) || errors.Is(err, fault.ErrUnsupported) {
		return nil
	}
	return err
}

// at returns an ancestor of the table's snapshot, or nil if it has expired.
func (h history) at(ctx context.Context, id int64) (*snapshot.Snapshot, error) {
	type ancestor struct{ *snapshot.Snapshot }
	pinned, own := h.table.Snapshot, h.table.History(h.env)
	if id >= pinned.ID {
		return pinned, nil
	}
	key := cache.Key{Path: own.Dir + "\x00" + pinned.DeltaManifestList, Part: id}
	found, err := cache.Load(ctx, h.env.Cache, key, func() (ancestor, int64, error) {
		const size = 1024
		s, err := ancestorIn(ctx, own, pinned, id)
		if s == nil && err == nil && own.Dir != h.table.Path {
			s, err = h.beforeBranch(ctx, id)
		}
		return ancestor{s}, size, unlessGone(err)
	})
	return found.Snapshot, err
}

// ancestorIn returns a snapshot of a branch that also has the later one. After a rollback its ids are other commits'.
func ancestorIn(ctx context.Context, branch snapshot.History, later *snapshot.Snapshot, id int64) (*snapshot.Snapshot, error) {
	s, err := branch.Find(ctx, id)
	if s == nil || err != nil {
		return nil, err
	}
	if twin, err := branch.Find(ctx, later.ID); twin == nil || err != nil || twin.DeltaManifestList != later.DeltaManifestList {
		return nil, err
	}
	return s, nil
}

// beforeBranch looks in the main branch, since another starts with a copy of just one snapshot.
func (h history) beforeBranch(ctx context.Context, id int64) (*snapshot.Snapshot, error) {
	own := h.table.History(h.env)
	first, err := own.Earliest(ctx)
	if first == nil || err != nil || id >= first.ID || first.ID > h.table.Snapshot.ID {
		return nil, err
	}
	if first, err = ancestorIn(ctx, own, h.table.Snapshot, first.ID); first == nil || err != nil {
		return nil, err
	}
	return ancestorIn(ctx, snapshot.History{Env: h.env, Dir: h.table.Path}, first, id)
}

// indexRanges are the row ranges of a snapshot's index files, by name.
type indexRanges map[string]rowset.Range

func rangeOf(x *manifest.GlobalIndex) rowset.Range {
	return rowset.Range{Start: x.FirstRow, End: x.LastRow + 1}
}

// indexesAt returns an ancestor and what it lists, or nil if either has expired.
func (h history) indexesAt(ctx context.Context, id int64) (*snapshot.Snapshot, indexRanges, error) {
	s, err := h.at(ctx, id)
	if s == nil || err != nil {
		return nil, nil, err
	}
	ranges, err := cache.Load(ctx, h.env.Cache, cache.Key{Path: layout.Manifest(h.table.Path, s.IndexManifest)}, func() (indexRanges, int64, error) {
		const perEntry = 64
		entries, err := manifest.ReadIndexes(ctx, h.env, h.table.Path, s.IndexManifest)
		ranges := indexRanges{}
		for _, x := range entries.Records {
			if x.Global != nil {
				ranges[x.Name] = rangeOf(x.Global)
			}
		}
		return ranges, entries.Bytes + perEntry*int64(len(ranges)), err
	})
	if err != nil {
		return nil, nil, unlessGone(err)
	}
	return s, ranges, nil
}

// listing is when an index file entered the table.
type listing struct {
	// first is the oldest snapshot that is known to list it.
	first int64
	// before is the snapshot on top of which it was committed, or unknown if first may not be that commit.
	before build
}

// listingOf bisects the history for the commit of an index file that the table's snapshot lists.
func (h history) listingOf(ctx context.Context, ix *plan.Index) (listing, error) {
	return cache.Load(ctx, h.env.Cache, cache.Key{Path: ix.Path + "\x00" + h.table.Branch}, func() (listing, int64, error) {
		var before *snapshot.Snapshot
		first := h.table.Snapshot
		for low := int64(0); first.ID-low > 1; {
			middle := low + (first.ID-low)/2
			s, listed, err := h.indexesAt(ctx, middle)
			if err != nil {
				return listing{}, 0, err
			}
			if _, ok := listed[ix.Name]; ok {
				first = s
			} else {
				low, before = middle, s
			}
		}
		// An overwrite builds no index. It may bring back an old one, as a rollback that keeps the history does.
		if before == nil || first.CommitKind == snapshot.Overwrite {
			return listing{first.ID, build{unknown, unknown}}, 0, nil
		}
		return listing{first.ID, build{before.ID, before.SchemaID}}, 0, nil
	})
}

// filesAt returns the data files that had some of an index file's rows in an ancestor, or nil if that is not known.
func (h history) filesAt(ctx context.Context, id int64, ix *plan.Index, rows rowset.Set) (files []*plan.File, err error) {
	s, listed, err := h.indexesAt(ctx, id)
	if s == nil || listed[ix.Name] != rangeOf(ix.Global) { // rows may have been given new ids since
		return nil, err
	}
	all, err := manifest.OfSnapshot(ctx, h.env, h.table.Path, s)
	if err != nil {
		return nil, unlessGone(err)
	}
	var manifests []*manifest.Meta
	for _, m := range all {
		if m.MinRowID == manifest.Unknown || m.MaxRowID == manifest.Unknown || rows.Overlaps(m.MinRowID, m.MaxRowID+1) {
			manifests = append(manifests, m)
		}
	}
	entries, _, err := manifest.ReadAll(ctx, h.env, h.table.Path, manifests)
	if err != nil {
		return nil, unlessGone(err)
	}
	for _, e := range manifest.Live(entries) {
		if f := &e.File; f.FirstRowID != manifest.Unknown && rows.Overlaps(f.FirstRowID, f.FirstRowID+f.Rows) {
			files = append(files, &plan.File{DataFile: f})
		}
	}
	return files, nil
}
