package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// ends is the wanted buckets of one partition at the start and at the end of a diff.
type ends struct{ before, after []*Bucket }

func (e ends) anyBucket() *Bucket {
	if len(e.after) > 0 {
		return e.after[0]
	}
	return e.before[0]
}

func (p *pruner) loadEnds(ctx context.Context, c *table.Changes) ([]*ends, error) {
	var partitions []*ends
	byRow := map[string]*ends{}
	for side, s := range []*snapshot.Snapshot{c.Before, c.Table.Snapshot} {
		inv, err := loadInventory(ctx, p.env, c.Table, s, p.filter)
		if err != nil {
			return nil, err
		}
		for _, b := range inv.buckets {
			if !p.wants(b) || b.Number < 0 && c.Table.HasPrimaryKey() {
				continue
			}
			e := byRow[b.PartitionRow]
			if e == nil {
				e = &ends{}
				byRow[b.PartitionRow], partitions = e, append(partitions, e)
			}
			if side == 0 {
				e.before = append(e.before, b)
			} else {
				e.after = append(e.after, b)
			}
		}
	}
	slices.SortFunc(partitions, func(a, b *ends) int { return compareBuckets(a.anyBucket(), b.anyBucket()) })
	return partitions, nil
}

// diffKeys compares the ends bucket by bucket. Like Java it sees level 0, also where a scan does not.
func (p *pruner) diffKeys(ctx context.Context, c *table.Changes) ([]Split, error) {
	partitions, err := p.loadEnds(ctx, c)
	if err != nil {
		return nil, err
	}
	var splits []Split
	for _, e := range partitions {
		before, after := e.before, e.after
		if len(before) > 0 && len(after) > 0 && before[0].Files[0].TotalBuckets != after[0].Files[0].TotalBuckets {
			return nil, fault.Unsupported("a diff is not supported across a change in the number of buckets, which for %s went from %d to %d",
				after[0].Dir, before[0].Files[0].TotalBuckets, after[0].Files[0].TotalBuckets)
		}
		for len(before)+len(after) > 0 {
			var earlier, later *Bucket
			if len(before) > 0 && (len(after) == 0 || before[0].Number <= after[0].Number) {
				earlier, before = before[0], before[1:]
			}
			if len(after) > 0 && (earlier == nil || earlier.Number == after[0].Number) {
				later, after = after[0], after[1:]
			}
			if splits, err = p.diffBucket(ctx, splits, earlier, later); err != nil {
				return nil, err
			}
		}
	}
	return splits, nil
}

// diffBucket appends a split for each range of keys whose files differ. One of the buckets may be nil.
func (p *pruner) diffBucket(ctx context.Context, splits []Split, earlier, later *Bucket) ([]Split, error) {
	b := cmp.Or(later, earlier)
	switch {
	case earlier != nil && later != nil && earlier.Key == later.Key:
		return splits, nil
	case !isSortedByKey(p.table):
		return nil, errUnsorted(b)
	}
	var files []*File
	isOld := map[*File]bool{}
	if earlier != nil {
		for _, f := range earlier.Files {
			files, isOld[f] = append(files, f), true
		}
	}
	if later != nil {
		files = append(files, later.Files...)
	}
	if p.enter(b); p.rest != nil {
		files = p.withKeys(ctx, files)
	}
	spans, err := keySpans(p.table, files)
	for _, section := range sections(spans) {
		before := slices.DeleteFunc(slices.Clone(section), func(s keySpan) bool { return !isOld[s.file] })
		after := slices.DeleteFunc(slices.Clone(section), func(s keySpan) bool { return isOld[s.file] })
		if !slices.EqualFunc(before, after, func(x, y keySpan) bool { return sameRows(x.file, y.file) }) {
			splits = append(splits, Split{
				Kind: Diff, Table: p.table, Bucket: b, Files: filesOf(section),
				Before: runs(before), Runs: runs(after), Rows: rowset.Everything(),
			})
		}
	}
	return splits, cmp.Or(err, ctx.Err())
}

// sameRows compares a file with its later self. Deletion vectors only grow, so equal sizes mean equal rows.
func sameRows(x, y *File) bool {
	if x.Path != y.Path || (x.Level == 0) != (y.Level == 0) {
		return false
	}
	if x.Deletion == nil || y.Deletion == nil {
		return x.Deletion == y.Deletion
	}
	return *x.Deletion == *y.Deletion || x.Deletion.Cardinality >= 0 && x.Deletion.Cardinality == y.Deletion.Cardinality
}

// diffRows finds the rows that were added to an append table. They are those of the new files, unless old files have
// gone, whose rows the new ones may repeat; then only the commits in between can tell.
func (p *pruner) diffRows(ctx context.Context, c *table.Changes) ([]Split, error) {
	partitions, err := p.loadEnds(ctx, c)
	if err != nil {
		return nil, err
	}
	var splits []Split
	var between *interval
	for _, e := range partitions {
		before, beforeErr := splitsOf(e.before)
		after, err := splitsOf(e.after)
		if err = cmp.Or(beforeErr, err); err != nil {
			return nil, err
		}
		added, gone, altered := compareSplits(before, after)
		if gone && len(added) > 0 {
			if between == nil {
				if between, err = p.readInterval(ctx, c); err != nil {
					return nil, err
				}
			}
			if added, err = between.added(e.anyBucket(), before, after); err != nil {
				return nil, err
			}
		} else if gone || altered {
			p.env.Stats.Note("the diff of a table without a primary key has only added rows, not those removed or updated")
		}
		splits = append(splits, added...)
	}
	return p.prune(ctx, splits), nil
}

func splitsOf(buckets []*Bucket) (splits []Split, err error) {
	for _, b := range buckets {
		splits, err = append(splits, b.splits...), cmp.Or(err, b.refusal)
	}
	return splits, err
}

// compareSplits returns the new splits of after, and whether any of before is gone or has lost or changed rows.
func compareSplits(before, after []Split) (added []Split, gone, altered bool) {
	old := make(map[string]*Split, len(before))
	for i := range before {
		old[before[i].Files[0].Path] = &before[i]
	}
	for _, s := range after {
		if earlier := old[s.Files[0].Path]; earlier == nil {
			added = append(added, s)
		} else {
			altered = altered || !slices.EqualFunc(earlier.Files, s.Files, sameRows)
		}
	}
	return added, len(after)-len(added) < len(before), altered
}

// interval is what the commits between the ends of a diff did, by partition.
type interval struct {
	appended    map[string][]Split
	overwritten map[string]int64 // by this snapshot
}

const unknownAdditions = "a diff of a table without a primary key is not supported where old files were rewritten and "

func (p *pruner) readInterval(ctx context.Context, c *table.Changes) (*interval, error) {
	commits, err := readCommits(ctx, p.env, c, func(s *snapshot.Snapshot) bool {
		return s.CommitKind == snapshot.Append || s.CommitKind == snapshot.Overwrite
	})
	if errors.Is(err, fault.ErrInvalid) {
		return nil, fault.Unsupported(unknownAdditions+"commits in between are gone: %v", err)
	} else if err != nil {
		return nil, err
	}
	between := &interval{appended: map[string][]Split{}, overwritten: map[string]int64{}}
	var appends []commit
	for _, c := range commits {
		if c.CommitKind == snapshot.Append {
			appends = append(appends, c)
			continue
		}
		for _, e := range c.entries {
			between.overwritten[e.Partition] = c.ID
		}
	}
	splits, err := p.recordsOf(ctx, appends)
	for _, s := range splits {
		between.appended[s.Bucket.PartitionRow] = append(between.appended[s.Bucket.PartitionRow], s)
	}
	return between, err
}

// added returns what was appended to the partition of b, if that is all that happened to its rows.
func (v *interval) added(b *Bucket, before, after []Split) ([]Split, error) {
	appended := v.appended[b.PartitionRow]
	old, oldKnown := (&Plan{Splits: before}).ExactRows()
	all, allKnown := (&Plan{Splits: after}).ExactRows()
	fresh, _ := (&Plan{Splits: appended}).ExactRows()
	var reason string
	switch id, overwritten := v.overwritten[b.PartitionRow]; {
	case overwritten:
		reason = fmt.Sprintf("snapshot %d overwrote some", id)
	case !oldKnown || !allKnown || old+fresh != all:
		reason = "rows were also deleted or updated"
	default:
		return appended, nil
	}
	return nil, fault.Unsupported(unknownAdditions+"%s, as in %s; mode 'delta' shows what was appended", reason, b.Dir)
}
