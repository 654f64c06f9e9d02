package write

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/deletion"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// Compaction says what Compact did.
type Compaction struct {
	// Snapshot is the latest one's id, or 0.
	Snapshot, Removed, Added int64
}

// Compact commits a snapshot with the same rows in fewer files: each bucket of a primary-key table in its top level, and
// an append table's small files joined.
func Compact(ctx context.Context, host Host, t *table.Table, exclusive bool, progress func(share float64)) (result Compaction, err error) {
	x, err := Begin(ctx, host, t, exclusive)
	if err != nil {
		return result, err
	}
	defer x.Close()
	if err := x.checkJobs(ctx, host.Env, "a compaction"); err != nil {
		return result, err
	}
	w := x.newWork(host)
	if w.before, err = x.contents(ctx, host.Env); err != nil {
		return result, err
	}
	places := sortedPlaces(w.before.buckets)
	if err := checkChangelog(t, w.before); err != nil {
		return result, err
	}
	var done atomic.Int64
	err = host.Env.Parallel(ctx, len(places), func(ctx context.Context, i int) error {
		defer func() { progress(float64(done.Add(1)) / float64(len(places))) }()
		return w.compact(ctx, places[i])
	})
	if err = cmp.Or(err, w.writeVectors(ctx)); err != nil {
		return result, err
	}
	for _, e := range w.change.Entries {
		if e.Deleted {
			result.Removed++
		} else {
			result.Added++
		}
		x.guards.add(placeOf(e), guardFiles)
	}
	x.change, x.change.Kind, x.isBlind = w.change, snapshot.Compact, false
	if err = x.Commit(ctx, host); x.base.Snapshot != nil {
		result.Snapshot = x.base.Snapshot.ID
	}
	return result, err
}

// checkChangelog refuses to compact the files from which Java's own compaction has yet to make a changelog.
func checkChangelog(t *table.Table, c *contents) error {
	producer, top := t.Schema.Config.ChangelogProducer, t.Schema.Config.TopLevel()
	awaits := func(f *plan.File) bool {
		return producer == "lookup" && f.Level == 0 || producer == "full-compaction" && f.Level < top
	}
	for _, b := range c.buckets {
		if t.HasPrimaryKey() && slices.ContainsFunc(b.Files, awaits) {
			return fault.Unsupported("%s has 'changelog-producer' = '%s', and a compaction of ours would lose that changelog; compact it in Flink or Spark",
				t.Path, producer)
		}
	}
	return nil
}

func (w *work) compact(ctx context.Context, at place) error {
	files, top := w.before.files(at), w.table.Schema.Config.TopLevel()
	if w.table.HasPrimaryKey() {
		needsRewrite := func(f *plan.File) bool {
			return f.Level != top || f.Deletion != nil || f.DeleteRows > 0 || f.Source != manifest.SourceCompaction && hasSearchIndex(w.table)
		}
		if !slices.ContainsFunc(files, needsRewrite) {
			return nil
		}
		_, err := w.compactKeys(ctx, at, files, top)
		return err
	}
	splits, err := w.before.buckets[at].StoredSplits(w.table)
	if err != nil {
		return err
	}
	for _, batch := range w.batchesOf(splits) {
		if w.table.EvolvesData() {
			err = w.compactRanges(ctx, at, batch)
		} else {
			err = w.rewrite(ctx, at, batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// batchesOf returns the adjacent splits that are worth rewriting together.
func (w *work) batchesOf(splits []plan.Split) (batches [][]plan.Split) {
	target, evolves := cmp.Or(w.table.Schema.Config.TargetFileSize.Value, 256<<20), w.table.EvolvesData()
	var size, nextID int64
	for _, s := range splits {
		var own int64
		for _, f := range s.Files {
			own += f.Size
		}
		if len(batches) == 0 || size+own > target || evolves && s.Files[0].FirstRowID != nextID {
			batches, size = append(batches, nil), 0
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], s)
		size, nextID = size+own, s.Files[0].FirstRowID+s.Files[0].Rows
	}
	return slices.DeleteFunc(batches, func(b []plan.Split) bool {
		return len(b) == 1 && len(b[0].Files) == 1 && (evolves || b[0].Files[0].Deletion == nil)
	})
}

// compactRanges joins the files of adjacent ranges of row ids. Deleted rows stay, since ids follow from positions.
func (w *work) compactRanges(ctx context.Context, at place, splits []plan.Split) error {
	fields := w.table.Schema.Fields
	out := w.newSeries(at, fields)
	out.isWhole, out.like.Source, out.like.FirstRowID = true, manifest.SourceCompaction, splits[0].Files[0].FirstRowID
	out.like.MinSequence, out.like.MaxSequence = sequencesOf(splits)
	var deleted rowset.Set
	entries, err := out.copy(ctx, chain(len(splits), func(ctx context.Context, i int) (column.Stream, error) {
		anchor := splits[i].Files[0]
		rows, err := deletion.Read(ctx, w.Env, anchor.Deletion)
		if err != nil {
			return nil, err
		}
		deleted = rowset.Union(deleted, rows.Shift(anchor.FirstRowID-splits[0].Files[0].FirstRowID))
		w.remove(at, splits[i].Files...)
		return w.readSplit(ctx, withDeleted(splits[i]), fields)
	}))
	if w.add(entries...); err == nil && len(deleted) > 0 {
		w.setVector(at, entries[0].File.Name, deleted)
	}
	return err
}
