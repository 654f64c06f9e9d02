package plan

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// step is a commit with its delta, its changelog if that is wanted, and the snapshot before it.
type step struct {
	commit
	changelog commit
	parent    *snapshot.Snapshot // nil before the first, or if it has expired
}

func (s step) lacksParent() bool { return s.parent == nil && s.ID > 1 }

// complete returns the changes of every commit of the range.
func (p *pruner) complete(ctx context.Context, c *table.Changes) ([]Split, error) {
	logged := c.Mode == table.Changelog && p.table.HasPrimaryKey()
	steps, err := p.readSteps(ctx, c, logged)
	if err != nil {
		return nil, err
	}
	deferred := logged && logsInCompaction(p.table.Schema)
	if deferred {
		if err := p.checkLogged(ctx, steps); err != nil {
			return nil, err
		}
	}
	var splits []Split
	for _, s := range steps {
		more, err := p.changesOf(ctx, s, deferred)
		if err != nil {
			return nil, err
		}
		splits = append(splits, more...)
	}
	return splits, nil
}

func (p *pruner) readSteps(ctx context.Context, c *table.Changes, logged bool) ([]step, error) {
	snapshots, err := p.snapshotsOf(ctx, c)
	if err != nil {
		return nil, err
	}
	parent, deltas, changelogs := c.Before, []commit(nil), make([]commit, len(snapshots))
	err = p.env.Overlap(ctx, p.table.Path, func(ctx context.Context) (err error) {
		deltas, err = p.readCommits(ctx, snapshots, table.Delta)
		return err
	}, func(ctx context.Context) (err error) {
		if logged {
			changelogs, err = p.readCommits(ctx, snapshots, table.Changelog)
		}
		return err
	}, func(ctx context.Context) (err error) {
		if parent == nil && c.After > 0 {
			parent, err = p.table.History(p.env).Find(ctx, c.After)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	steps := make([]step, len(snapshots))
	for i := range steps {
		steps[i], parent = step{deltas[i], changelogs[i], parent}, snapshots[i]
	}
	return steps, nil
}

// changesOf returns the changes of one commit. deferred says that compactions log what earlier commits wrote.
func (p *pruner) changesOf(ctx context.Context, s step, deferred bool) ([]Split, error) {
	effect, err := p.effectOf(ctx, s)
	switch hasLog := len(s.changelog.entries) > 0; {
	case err != nil:
		return nil, err
	case effect == rewritesRows, effect == revealsRows && !hasLog,
		effect == addsRecords && deferred && s.CommitKind == snapshot.Overwrite: // it drops its compactions' changelog
		return p.diffOf(ctx, s, deferred)
	case effect == addsRecords && p.table.HasPrimaryKey() && !slices.ContainsFunc(s.entries, isInBucket):
		p.env.Stats.Note("rows of the postponed bucket are hidden until compaction, and so are their changes")
	case deferred, hasLog && effect != keepsRows:
		return p.recordsOf(ctx, s.changelog)
	case effect == addsRecords:
		return p.recordsOf(ctx, s.commit)
	}
	return nil, nil
}

func isInBucket(e *manifest.Entry) bool { return e.Bucket >= 0 }

// diffOf compares a commit with its parent, if the result can stand among the records of other commits.
func (p *pruner) diffOf(ctx context.Context, s step, deferred bool) (splits []Split, err error) {
	t := p.table
	switch {
	case s.lacksParent():
		return nil, fault.Invalid("snapshot %d of %s may remove or replace rows of snapshot %d, which has expired; %s",
			s.ID, t.Path, s.ID-1, diffFromTag)
	case t.HasPrimaryKey() || t.HasDeletionVectors() || t.EvolvesData():
		splits, err = p.diff(ctx, s.parent, s.Snapshot)
	default:
		splits, err = p.diffFiles(ctx, s.commit)
	}
	const refusal = "snapshot %d of %s (%s) changes rows without %s; " + diffOfEnds
	switch {
	case err != nil || len(splits) == 0:
		return nil, err
	case deferred:
		return nil, fault.Unsupported(refusal, s.ID, t.Path, s.CommitKind, "a changelog")
	case t.HasPrimaryKey() && (t.MergeEngine() != "deduplicate" || len(t.Schema.Config.SequenceFields) > 0):
		return nil, fault.Unsupported(refusal, s.ID, t.Path, s.CommitKind, "records that the table's merge engine could apply")
	}
	detach(splits)
	for i := range splits {
		splits[i].SnapshotID = s.ID
	}
	return splits, nil
}

// diffFiles is diff for a table whose files each stand alone, so that those which a commit leaves alone do not matter.
func (p *pruner) diffFiles(ctx context.Context, c commit) (_ []Split, err error) {
	var buckets [2][]*Bucket
	for side, entries := range c.removedAndAdded() {
		if buckets[side], err = makeBuckets(ctx, p.table, entries, nil, p.partitions); err != nil {
			return nil, err
		}
		for _, b := range buckets[side] {
			b.splits, b.refusal = storedSplits(p.table, b)
		}
	}
	return p.diffPartitions(ctx, buckets)
}

// detach copies what splits need of their inventories, or else a plan would keep one in memory for each commit.
func detach(splits []Split) {
	buckets, files := map[*Bucket]*Bucket{}, map[*File]*File{}
	copyFiles := func(list []*File) []*File {
		list = slices.Clone(list)
		for i, f := range list {
			if files[f] == nil {
				files[f] = new(*f)
			}
			list[i] = files[f]
		}
		return list
	}
	for i := range splits {
		s := &splits[i]
		if b := s.Bucket; buckets[b] == nil {
			buckets[b] = &Bucket{Key: b.Key, Partition: b.Partition, PartitionRow: b.PartitionRow, Number: b.Number, Dir: b.Dir}
		}
		s.Bucket, s.Files = buckets[s.Bucket], copyFiles(s.Files)
		for _, runs := range [...][][]*File{s.Before, s.Runs} {
			for j := range runs {
				runs[j] = copyFiles(runs[j])
			}
		}
	}
}
