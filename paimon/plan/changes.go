package plan

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// Changes plans a read of what changed in a range of commits.
//
// A delta or a changelog is the stored records of each commit in turn, as Raw splits (or Columns) without deletion
// vectors. The diff of a primary-key table is Diff splits; that of an append table is the rows that were added.
func Changes(ctx context.Context, env *query.Env, c *table.Changes, filter *predicate.P) (*Plan, error) {
	p := &Plan{Table: c.Table, Filter: filter}
	if c.IsEmpty() {
		return p, nil
	}
	pruner := newPruner(env, c.Table, filter)
	var err error
	switch {
	case !c.IsDiff():
		p.Splits, err = pruner.committed(ctx, c)
	case c.Table.HasPrimaryKey():
		p.Splits, err = pruner.diffKeys(ctx, c)
	default:
		p.Splits, err = pruner.diffRows(ctx, c)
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

// readCommits returns the commits of the range that wanted accepts.
func readCommits(ctx context.Context, env *query.Env, c *table.Changes, wanted func(*snapshot.Snapshot) bool) ([]commit, error) {
	t := c.Table
	snapshots, err := t.History(env).Between(ctx, c.After, t.Snapshot.ID-1)
	if err != nil {
		return nil, err
	}
	var commits []commit
	for _, s := range append(snapshots, t.Snapshot) {
		if !s.HasKnownKind() {
			return nil, fault.Unsupported("%s has the unknown commitKind %.40q, so its changes cannot be read", t.History(env).Path(s.ID), s.CommitKind)
		}
		if wanted(s) {
			commits = append(commits, commit{Snapshot: s})
		}
	}
	var budget manifest.Budget
	err = env.Fetch(ctx, t.Path, len(commits), func(ctx context.Context, i int) error {
		readList := manifest.ReadDelta
		if c.Mode == table.Changelog {
			readList = manifest.ReadChangelog
		}
		list, err := readList(ctx, env, t.Path, commits[i].Snapshot)
		for j := 0; j < len(list.Records) && err == nil; j++ {
			var entries manifest.File[manifest.Entry]
			entries, err = budget.Read(ctx, env, t.Path, &list.Records[j])
			commits[i].entries = append(commits[i].entries, entries.Pointers()...)
		}
		return err
	})
	return commits, err
}

func (p *pruner) committed(ctx context.Context, c *table.Changes) ([]Split, error) {
	commits, err := readCommits(ctx, p.env, c, func(s *snapshot.Snapshot) bool {
		if c.Mode == table.Changelog {
			return s.CommitKind != snapshot.Overwrite
		}
		return s.CommitKind == snapshot.Append
	})
	if err != nil {
		return nil, err
	}
	if c.Mode == table.Changelog && c.Table.Schema.Options.Word("changelog-producer", "none") == "none" {
		p.env.Stats.Note("the table has no changelog-producer; mode 'delta' or 'diff' shows its changes")
	}
	splits, err := p.recordsOf(ctx, commits)
	return p.prune(ctx, splits), err
}

// recordsOf returns splits of the records that commits added to wanted buckets.
func (p *pruner) recordsOf(ctx context.Context, commits []commit) ([]Split, error) {
	commitOf := map[*manifest.DataFile]int64{}
	var batches [][]*manifest.Entry
	for _, c := range commits {
		for _, e := range c.entries {
			if commitOf[&e.File] = c.ID; e.Deleted {
				return nil, fault.Unsupported("the changes of snapshot %d of %s cannot be read: it appends, yet removes %s",
					c.ID, p.table.Path, e.File.Name)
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
	return splits, nil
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
