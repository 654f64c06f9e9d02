package commit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Change is what a commit does, as plain data.
type Change struct {
	// Kind is one of package snapshot's. The empty one is Append.
	Kind string
	// Entries delete and add data files. Under row tracking, see Stamp.
	Entries, Changelog []*manifest.Entry
	// NextRowID, unless 0, is above the ids that Entries already have.
	NextRowID      int64
	AddedIndexes   []manifest.IndexFile
	RemovedIndexes map[string]bool // by file name
}

// Stamp returns the change as it would follow t's snapshot. Under row tracking, a new file with no sequence number takes
// that of its commit, and one that neither has nor stores row ids takes the next.
func (c Change) Stamp(t *table.Table) Change {
	if !t.TracksRows() {
		return c
	}
	id := int64(1)
	if s := t.Snapshot; s != nil {
		if id += s.ID; s.NextRowID != nil {
			c.NextRowID = max(c.NextRowID, *s.NextRowID)
		}
	}
	c.Entries = slices.Clone(c.Entries)
	for i, e := range c.Entries {
		if e.Deleted || e.File.MinSequence != 0 {
			continue
		}
		stamped := *e
		f := &stamped.File
		if f.MinSequence, f.MaxSequence = id, id; f.FirstRowID == manifest.Unknown && !slices.Contains(f.WriteCols, types.RowID.Name) {
			f.FirstRowID, c.NextRowID = c.NextRowID, c.NextRowID+f.Rows
		}
		c.Entries[i] = &stamped
	}
	return c
}

func rowsOf(entries []*manifest.Entry) (rows int64) {
	for _, e := range entries {
		if e.Deleted {
			rows -= e.File.Rows
		} else {
			rows += e.File.Rows
		}
	}
	return rows
}

// drafter writes the manifests of one snapshot, and remembers the first failure.
type drafter struct {
	*Transaction
	ctx   context.Context
	table *table.Table
	err   error
}

// Draft writes the manifests that have t's content after a change, and returns the snapshot that would name them.
func (x *Transaction) Draft(ctx context.Context, t *table.Table, change Change) (*snapshot.Snapshot, error) {
	d, previous, first := &drafter{Transaction: x, ctx: ctx, table: t}, t.Snapshot, len(x.own)
	change = change.Stamp(t)
	next := previous.Next(cmp.Or(change.Kind, snapshot.Append), t.Schema.ID)
	if len(change.AddedIndexes)+len(change.RemovedIndexes) > 0 {
		// Reading it checks its version.
		if _, err := manifest.ReadIndexes(ctx, x.env, t.Path, next.IndexManifest); err != nil {
			return nil, err
		}
		data, err := manifest.RewriteIndexes(ctx, x.env, t.Path, next.IndexManifest, change.RemovedIndexes, change.AddedIndexes)
		next.IndexManifest, _ = d.write(layout.NewName("index-manifest"), data, err)
	}
	next.BaseManifestList, next.BaseManifestListSize = d.baseList()
	next.DeltaManifestList, next.DeltaManifestListSize = d.listOf(change.Entries)
	if len(change.Changelog) > 0 {
		next.ChangelogManifestList, next.ChangelogManifestListSize = d.listOf(change.Changelog)
		next.ChangelogRecordCount = new(rowsOf(change.Changelog))
	}
	if next.DeltaRecordCount = new(rowsOf(change.Entries)); next.TotalRecordCount != nil {
		next.TotalRecordCount = new(*next.TotalRecordCount + *next.DeltaRecordCount)
	}
	if t.TracksRows() {
		next.NextRowID = &change.NextRowID
	}
	for _, e := range change.Entries {
		next.RaiseSequence(e.File.MaxSequence)
	}
	if d.err != nil {
		return nil, d.err
	}
	return next, x.syncNames(first)
}

func (d *drafter) write(name string, data []byte, err error) (_ string, size *int64) {
	if d.err = cmp.Or(d.err, err); d.err == nil {
		d.own = append(d.own, layout.Manifest(d.table.Path, name))
		d.err = fileio.WriteAll(d.writer, layout.Manifest(d.table.Path, name), data)
	}
	return name, new(int64(len(data)))
}

// list writes some manifests, and a list that has them beside those of other lists.
func (d *drafter) list(lists []string, removed map[string]bool, added []manifest.Written) (name string, size *int64) {
	var metas []*manifest.Meta
	for _, m := range added {
		d.write(m.Name, m.Data, nil)
		metas = append(metas, m.Meta)
	}
	data, err := manifest.JoinLists(d.ctx, d.env, d.table.Path, lists, removed, metas)
	return d.write(layout.NewName("manifest-list"), data, err)
}

func (d *drafter) listOf(entries []*manifest.Entry) (name string, size *int64) {
	manifests, err := manifest.Write(d.table.Path, d.table.Schema, entries)
	d.err = cmp.Or(d.err, err)
	return d.list(nil, nil, manifests)
}

// baseList lists the previous snapshot's manifests, and merges the last ones if they have piled up.
func (d *drafter) baseList() (name string, size *int64) {
	t, previous := d.table, d.table.Snapshot
	if previous == nil {
		return d.list(nil, nil, nil)
	}
	// Reading them checks their versions, and that the lists are whole before their copy is given a size.
	all, err := manifest.OfSnapshot(d.ctx, d.env, t.Path, previous)
	var merged []manifest.Written
	removed := map[string]bool{}
	if c := t.Schema.Config; err == nil {
		due := dueForMerging(all, cmp.Or(c.ManifestTargetSize.Value, 8<<20), int(c.ManifestMergeMinCount.Value))
		if merged, err = manifest.Merge(d.ctx, d.env, t.Path, t.Schema, due); errors.Is(err, fault.ErrUnsupported) {
			due, err = nil, nil // they are in another format, or have fields that would be lost
		}
		for _, m := range due {
			removed[m.Name] = true
		}
	}
	d.err = cmp.Or(d.err, err)
	return d.list([]string{previous.BaseManifestList, previous.DeltaManifestList}, removed, merged)
}

// dueForMerging returns the small manifests at the end, once there are so many. It leaves out those that have more entries
// than all after them, so that an entry is rewritten only a few times.
func dueForMerging(all []*manifest.Meta, targetSize int64, count int) []*manifest.Meta {
	start, entries, bytes := len(all), int64(0), int64(0)
	for ; start > 0 && all[start-1].Size < targetSize/2 && bytes < 4*targetSize; start-- {
		entries, bytes = entries+all[start-1].Added+all[start-1].Deleted, bytes+all[start-1].Size
	}
	due := all[start:]
	if len(due) < max(count, 2) {
		return nil
	}
	for least := max(count/2, 2); len(due) > least && 2*(due[0].Added+due[0].Deleted) > entries; due = due[1:] {
		entries -= due[0].Added + due[0].Deleted
	}
	return due
}
