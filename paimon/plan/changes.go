package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// What errors advise.
const (
	diffOfEnds  = "mode := 'diff' compares the rows at the start with those at the end"
	diffFromTag = "mode := 'diff' needs only the two ends, and can start at a tag, or at 0 to give all rows"
)

// Changes plans a read of what changed in a range of commits.
//
// A delta or a changelog is the stored records of each commit in turn, as Raw splits (or Columns) without deletion
// vectors. The diff of a primary-key table is Diff splits; that of an append table is splits that have a Side.
// Complete changes have the diff of each commit whose records do not tell what it did.
func Changes(ctx context.Context, env *query.Env, c *table.Changes, filter *predicate.P) (*Plan, error) {
	// In a diff, system columns are not what files store, and equal rows must pass or fail alike.
	filter = filter.Only(func(field int) bool { return field >= 0 })
	p := &Plan{Table: c.Table, Filter: filter}
	if c.Complete && c.Earliest > 0 {
		return nil, fault.Invalid("the changes of %s since that time may include those of snapshots before %d, which have expired; %s",
			c.Table.Path, c.Earliest, diffFromTag)
	}
	if c.IsEmpty() {
		return p, nil
	}
	pruner := newPruner(env, c.Table, filter)
	var err error
	switch {
	case c.IsDiff():
		p.Splits, err = pruner.diff(ctx, c.Before, c.Table.Snapshot)
	case c.Complete:
		p.Splits, err = pruner.complete(ctx, c)
	default:
		p.Splits, err = pruner.committed(ctx, c)
	}
	if pruner.fail(err); pruner.err != nil {
		return nil, pruner.err
	}
	return p, nil
}

// commit is a snapshot with the entries of its delta or its changelog.
type commit struct {
	*snapshot.Snapshot
	entries []*manifest.Entry
}

// snapshotsOf returns the snapshots of the range, in order.
func (p *pruner) snapshotsOf(ctx context.Context, c *table.Changes) ([]*snapshot.Snapshot, error) {
	history, last := p.table.History(p.env), p.table.Snapshot
	snapshots, err := history.Between(ctx, c.After, last.ID-1)
	if errors.Is(err, fault.ErrInvalid) {
		return nil, fmt.Errorf("%w; %s", err, diffFromTag)
	} else if err != nil {
		return nil, err
	}
	snapshots = append(snapshots, last)
	for _, s := range snapshots {
		if !s.HasKnownKind() {
			return nil, fault.Unsupported("%s has the unknown commitKind %.40q, so its changes cannot be read; %s",
				history.Path(s.ID), s.CommitKind, diffOfEnds)
		}
	}
	return snapshots, nil
}

// readCommits reads the deltas or the changelogs of snapshots.
func (p *pruner) readCommits(ctx context.Context, snapshots []*snapshot.Snapshot, mode table.Mode) ([]commit, error) {
	readList, root := manifest.ReadDelta, p.table.Path
	if mode == table.Changelog {
		readList = manifest.ReadChangelog
	}
	commits := make([]commit, len(snapshots))
	var budget manifest.Budget
	err := p.env.Fetch(ctx, root, len(commits), func(ctx context.Context, i int) error {
		commits[i].Snapshot = snapshots[i]
		list, err := readList(ctx, p.env, root, snapshots[i])
		for j := 0; j < len(list.Records) && err == nil; j++ {
			var entries manifest.File[manifest.Entry]
			entries, err = budget.Read(ctx, p.env, root, &list.Records[j])
			commits[i].entries = append(commits[i].entries, entries.Pointers()...)
		}
		return err
	})
	return commits, err
}

// committed returns the records that Java reads, which skips commits of other kinds.
func (p *pruner) committed(ctx context.Context, c *table.Changes) ([]Split, error) {
	snapshots, err := p.snapshotsOf(ctx, c)
	if err != nil {
		return nil, err
	}
	commits, err := p.readCommits(ctx, slices.DeleteFunc(snapshots, func(s *snapshot.Snapshot) bool {
		return s.CommitKind == snapshot.Overwrite || c.Mode == table.Delta && s.CommitKind != snapshot.Append
	}), c.Mode)
	if err != nil {
		return nil, err
	}
	if c.Mode == table.Changelog && producerOf(c.Table.Schema) == "none" {
		p.env.Stats.Note("the table has no changelog-producer; mode 'delta' or 'diff' shows its changes")
	}
	return p.recordsOf(ctx, commits...)
}

func producerOf(s *schema.Schema) config.Word { return s.Config.ChangelogProducer }

// recordsOf returns splits of the records that commits added to wanted buckets.
func (p *pruner) recordsOf(ctx context.Context, commits ...commit) ([]Split, error) {
	commitOf := map[*manifest.DataFile]int64{}
	var batches [][]*manifest.Entry
	for _, c := range commits {
		for _, e := range c.entries {
			if commitOf[&e.File] = c.ID; e.Deleted {
				return nil, fault.Unsupported("the changes of snapshot %d of %s cannot be read: it appends, yet removes %s; %s",
					c.ID, p.table.Path, e.File.Name, diffOfEnds)
			}
		}
		batches = append(batches, c.entries)
	}
	if p.table.EvolvesData() { // columns that were written later in the range join their rows
		batches = [][]*manifest.Entry{slices.Concat(batches...)}
	}
	var splits []Split
	for _, entries := range batches {
		buckets, err := makeBuckets(ctx, p.table, entries, nil, p.partitions)
		if err != nil {
			return nil, err
		}
		for _, b := range buckets {
			if b.Number < 0 && p.table.HasPrimaryKey() || !p.wants(b) {
				continue
			}
			stored, err := storedSplits(p.table, b)
			if err != nil {
				return nil, err
			}
			splits = append(splits, stored...)
		}
	}
	for i := range splits {
		for _, f := range splits[i].Files {
			splits[i].SnapshotID = max(splits[i].SnapshotID, commitOf[f.DataFile])
		}
	}
	return p.prune(ctx, splits), nil
}

// prune returns what the filter leaves of splits.
func (p *pruner) prune(ctx context.Context, splits []Split) (left []Split) {
	for i, s := range splits {
		if i == 0 || s.Bucket != splits[i-1].Bucket {
			p.enter(s.Bucket)
		}
		left = p.add(ctx, left, s)
	}
	return left
}
