package plan

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/snapshot"
)

// ends is the wanted buckets of one partition at the start and at the end of a diff.
type ends struct{ before, after []*Bucket }

func (e ends) anyBucket() *Bucket {
	if len(e.after) > 0 {
		return e.after[0]
	}
	return e.before[0]
}

// diff returns the splits that tell the rows of after from those of before, which is nil for the empty table.
func (p *pruner) diff(ctx context.Context, before, after *snapshot.Snapshot) ([]Split, error) {
	var buckets [2][]*Bucket
	for side, s := range []*snapshot.Snapshot{before, after} {
		inv, err := loadInventory(ctx, p.env, p.table, s, p.filter)
		if err != nil {
			return nil, err
		}
		buckets[side] = inv.buckets
	}
	return p.diffPartitions(ctx, buckets)
}

// diffPartitions compares the buckets of an earlier and a later state.
func (p *pruner) diffPartitions(ctx context.Context, buckets [2][]*Bucket) (splits []Split, err error) {
	var partitions []*ends
	byRow := map[string]*ends{}
	for side := range buckets {
		for _, b := range buckets[side] {
			if !p.wants(b) || b.Number < 0 && p.table.HasPrimaryKey() {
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
	diff := p.diffRows
	if p.table.HasPrimaryKey() {
		diff = p.diffKeys
	}
	for _, e := range partitions {
		if splits, err = diff(ctx, splits, *e); err != nil {
			return nil, err
		}
	}
	return splits, nil
}

// diffKeys compares a partition bucket by bucket, or whole if its keys were dealt to another number of buckets.
// Like Java it sees level 0, also where a scan does not.
func (p *pruner) diffKeys(ctx context.Context, splits []Split, e ends) (_ []Split, err error) {
	before, after := e.before, e.after
	if len(before) > 0 && len(after) > 0 && before[0].Files[0].TotalBuckets != after[0].Files[0].TotalBuckets {
		return p.diffBuckets(ctx, splits, e)
	}
	for len(before)+len(after) > 0 && err == nil {
		var pair ends
		if len(before) > 0 && (len(after) == 0 || before[0].Number <= after[0].Number) {
			pair.before, before = before[:1], before[1:]
		}
		if len(after) > 0 && (pair.before == nil || pair.before[0].Number == after[0].Number) {
			pair.after, after = after[:1], after[1:]
		}
		splits, err = p.diffBuckets(ctx, splits, pair)
	}
	return splits, err
}

// diffBuckets appends a split for each range of keys whose files differ. At each end, a key is in one bucket at most.
func (p *pruner) diffBuckets(ctx context.Context, splits []Split, e ends) ([]Split, error) {
	b := e.anyBucket()
	switch {
	case slices.EqualFunc(e.before, e.after, func(x, y *Bucket) bool { return x.Key == y.Key }):
		return splits, nil
	case !isSortedByKey(p.table):
		return nil, errUnsorted(b)
	}
	var files []*File
	isOld := map[*File]bool{}
	for i, b := range slices.Concat(e.before, e.after) {
		wanted := b.Files
		if p.enter(b); p.rest != nil {
			wanted = p.withKeys(ctx, wanted)
		}
		for _, f := range wanted {
			files, isOld[f] = append(files, f), i < len(e.before)
		}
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
	return splits, cmp.Or(err, query.Checkpoint(ctx))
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

// diffRows appends the splits of an append table's partition that only one end has as they are.
func (p *pruner) diffRows(ctx context.Context, splits []Split, e ends) ([]Split, error) {
	before, beforeErr := splitsOf(e.before, Removed)
	after, err := splitsOf(e.after, Added)
	if err = cmp.Or(beforeErr, err, query.Checkpoint(ctx)); err != nil {
		return nil, err
	}
	old := make(map[string]*Split, len(before))
	for i := range before {
		old[before[i].Files[0].Path] = &before[i]
	}
	for i := range after {
		s := &after[i]
		if earlier := old[s.Files[0].Path]; earlier != nil && slices.EqualFunc(earlier.Files, s.Files, isUntouched) {
			earlier.Side, s.Side = 0, 0
		}
	}
	differing := slices.DeleteFunc(slices.Concat(before, after), func(s Split) bool { return s.Side == 0 })
	return append(splits, p.prune(ctx, differing)...), nil
}

func isUntouched(x, y *File) bool {
	return x.Path == y.Path && (x.Deletion == y.Deletion || x.Deletion != nil && y.Deletion != nil && *x.Deletion == *y.Deletion)
}

func splitsOf(buckets []*Bucket, side Side) (splits []Split, err error) {
	for _, b := range buckets {
		splits, err = append(splits, b.splits...), cmp.Or(err, b.refusal)
	}
	for i := range splits {
		splits[i].Side = side
	}
	return splits, err
}
