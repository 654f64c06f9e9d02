package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// ErrConflict says that another writer has changed what a transaction depends on.
var ErrConflict = errors.New("conflict")

// errStands says that a third writer has carried our change on, from a snapshot that a second one then replaced.
var errStands = errors.New("the change is in the table already")

// guard is what must still hold of a bucket at the commit.
type guard uint8

const (
	// guardOrder: it has gained no version as new as ours.
	guardOrder guard = 1 << iota
	// guardFiles: its files are still there with the same deleted rows, and any new one is in level 0 or has new rows.
	guardFiles
	// guardBucket: it has not changed.
	guardBucket
	// guardHashes: no key of its partition has been given a dynamic bucket.
	guardHashes
	// guardPartition: no bucket of its partition has changed.
	guardPartition
)

type guards struct {
	byPlace map[place]guard
	// table guards all partitions, and snapshot allows no commit at all.
	table, snapshot bool
}

func (g *guards) isEmpty() bool { return g.byPlace == nil && !g.table && !g.snapshot }

func (g *guards) add(at place, more guard) {
	if g.byPlace == nil {
		g.byPlace = map[place]guard{}
	}
	g.byPlace[at] |= more
}

func (c *contents) hasAdded(e *manifest.Entry) bool {
	return !e.Deleted && slices.ContainsFunc(c.files(placeOf(e)), func(f *plan.File) bool { return f.Name == e.File.Name })
}

type fileState struct {
	name, vector string
	level        int
	offset       int64
}

func stateOf(f *plan.File) fileState {
	s := fileState{name: f.Name, level: f.Level}
	if f.Deletion != nil {
		s.vector, s.offset = f.Deletion.Path, f.Deletion.Offset
	}
	return s
}

// differences returns the files that a bucket has gained, and whether it has lost one or deleted more of one.
func differences(then, now []*plan.File) (gained []*plan.File, hasLost bool) {
	old := map[fileState]bool{}
	for _, f := range then {
		old[stateOf(f)] = true
	}
	gained = slices.DeleteFunc(slices.Clone(now), func(f *plan.File) bool { return old[stateOf(f)] })
	return gained, len(now)-len(gained) < len(then)
}

// broken reports whether a change to some contents, with these guards, is wrong on top of others.
func (g *guards) broken(entries []*manifest.Entry, then, now *contents) bool {
	wholePartitions, first, nextRowID := map[string]bool{}, map[place]int64{}, int64(0)
	for at, kinds := range g.byPlace {
		wholePartitions[at.partition] = wholePartitions[at.partition] || kinds&guardPartition != 0
		isSame := func(a, b *manifest.IndexFile) bool { return a.Name == b.Name }
		if kinds&guardHashes != 0 && !slices.EqualFunc(then.hashes[at.partition], now.hashes[at.partition], isSame) {
			return true
		}
	}
	for _, e := range entries {
		if known, ok := first[placeOf(e)]; !e.Deleted && (!ok || e.File.MinSequence < known) {
			first[placeOf(e)] = e.File.MinSequence
		}
		nextRowID = max(nextRowID, e.File.FirstRowID+e.File.Rows)
	}
	for _, side := range []*contents{then, now} {
		for at := range side.buckets {
			kinds, isWhole := g.byPlace[at], g.table || wholePartitions[at.partition]
			if kinds == 0 && !isWhole {
				continue
			}
			gained, hasLost := differences(then.files(at), now.files(at))
			isInTheWay := func(f *plan.File) bool {
				return kinds&guardOrder != 0 && f.MaxSequence >= first[at] ||
					kinds&guardFiles != 0 && (f.Level > 0 || f.FirstRowID != manifest.Unknown && f.FirstRowID < nextRowID)
			}
			if (isWhole || kinds&guardBucket != 0) && (hasLost || len(gained) > 0) || kinds&guardFiles != 0 && hasLost || slices.ContainsFunc(gained, isInTheWay) {
				return true
			}
		}
	}
	return false
}

// writesAlike reports whether files that were written under one schema are right under another.
func writesAlike(a, b *table.Table) bool {
	isSame := func(f, g types.Field) bool {
		return f.ID == g.ID && f.Name == g.Name && f.Type.String() == g.Type.String()
	}
	x, y := a.Schema.Config, b.Schema.Config
	return a.Schema.ID <= b.Schema.ID && slices.EqualFunc(a.Schema.Fields, b.Schema.Fields, isSame) &&
		slices.EqualFunc(a.Schema.PrimaryKeys, b.Schema.PrimaryKeys, isSame) && slices.EqualFunc(a.Schema.PartitionKeys, b.Schema.PartitionKeys, isSame) &&
		x.Buckets.Value == y.Buckets.Value && x.DeletionVectors == y.DeletionVectors && x.ChangelogProducer == y.ChangelogProducer &&
		x.MergeEngine == y.MergeEngine && x.RowTracking == y.RowTracking && x.DataEvolution == y.DataEvolution && x.DataDirectory == y.DataDirectory &&
		slices.Equal(x.BucketKey, y.BucketKey) && x.BucketFunction == y.BucketFunction
}

// verify fails unless the transaction's change is right on top of the latest snapshot.
func (x *Transaction) verify(ctx context.Context, env *query.Env, latest *table.Table) error {
	if !writesAlike(x.base, latest) {
		return fault.Invalid("nothing was committed to %s, since another writer has changed its columns or options meanwhile", latest.Path)
	}
	return x.verifyRows(ctx, env, latest)
}

// Check fails if it is plain already that Commit would. It is for a caller who is about to publish a schema first.
func (x *Transaction) Check(ctx context.Context, host Host) error {
	x.Resume(host)
	latest, err := x.latest(ctx, host.Env)
	if err == nil {
		err = x.verifyRows(ctx, host.Env, latest)
	}
	if x.isBlind && errors.Is(err, ErrConflict) {
		return nil
	}
	return err
}

func (x *Transaction) verifyRows(ctx context.Context, env *query.Env, latest *table.Table) error {
	if err := x.checkFiles(env); err != nil {
		return err
	}
	if latest.Snapshot.Is(x.base.Snapshot) || x.guards.isEmpty() && !x.files.WasSeen() {
		return nil
	}
	now, err := contentsOf(ctx, env, latest)
	if err == nil && x.files.WasSeen() && slices.ContainsFunc(x.change.Entries, now.hasAdded) {
		return errStands
	}
	if err == nil && !x.guards.isEmpty() && (x.guards.snapshot || x.guards.broken(x.change.Entries, x.original, now)) {
		err = fault.Mark(ErrConflict, fault.Mark(fault.ErrInvalid,
			fmt.Errorf("nothing was committed to %s: conflict with another writer, who has changed the same rows or partitions meanwhile; run it again", latest.Path)))
	}
	return err
}

// checkFiles notices that the table was dropped, renamed or replaced, since the transaction's first file has gone with it.
func (x *Transaction) checkFiles(env *query.Env) error {
	if len(x.created) == 0 {
		return nil
	}
	if found, err := env.FS.Exists(x.created[0]); !found {
		return cmp.Or(err, fault.Invalid("nothing was committed to %s, since it was dropped or replaced meanwhile", x.base.Path))
	}
	return nil
}
