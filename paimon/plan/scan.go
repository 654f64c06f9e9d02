package plan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

// Options say what a scan wants.
type Options struct {
	Filter *predicate.P
	// Unmerged asks for every stored record: files of every level, as Raw splits without deletion vectors.
	// The files that share rows under data evolution still come together.
	Unmerged bool
	// TopLevel asks for only those files of a primary-key table that a full compaction wrote.
	TopLevel bool
	// Shard, from 0, is which of Shards parts to read; all are read if Shards is 0. The parts are about equal in bytes,
	// and do not depend on the filter.
	Shard, Shards int
}

// source is the buckets that one branch gives to a scan.
type source struct {
	table   *table.Table
	buckets []*Bucket
}

// Scan plans a read of the table's rows.
func Scan(ctx context.Context, env *query.Env, t *table.Table, options Options) (*Plan, error) {
	if err := checkShard(options); err != nil {
		return nil, err
	}
	sources, err := loadSources(ctx, env, t, options)
	if err != nil {
		return nil, err
	}
	p := &Plan{Table: t, Filter: options.Filter}
	shard := newShard(sources, options)
	var pending int64
	for _, source := range sources {
		pruner := newPruner(env, source.table, options.Filter)
		if options.Filter == nil {
			p.Splits = slices.Grow(p.Splits, source.countSplits())
		}
		buckets := source.buckets
		if shard == nil && pruner.partitions != nil {
			buckets = pruner.appendLikely(nil, buckets)
		}
		for _, b := range buckets {
			if !pruner.wants(b) {
				shard.skip(b)
				continue
			}
			if b.refusal != nil {
				return nil, b.refusal
			}
			pruner.enter(b)
			for _, s := range b.splits {
				if shard.take(&s) {
					p.Splits = pruner.add(ctx, p.Splits, s)
				}
			}
			if pruner.fail(query.Checkpoint(ctx)); pruner.err != nil {
				return nil, pruner.err
			}
			pending += b.pending
		}
	}
	notePending(env, pending)
	return p, nil
}

func (s source) countSplits() (n int) {
	for _, b := range s.buckets {
		n += len(b.splits)
	}
	return n
}

// loadSources gives each partition to the first branch that has it, whatever the filter says of other columns.
func loadSources(ctx context.Context, env *query.Env, t *table.Table, options Options) ([]source, error) {
	filter := options.Filter
	if options.Shards > 1 {
		filter = nil
	}
	var sources []source
	for _, branch := range t.Sources() {
		buckets, err := loadBuckets(ctx, env, branch, filter, options)
		if err != nil {
			return nil, err
		}
		if len(sources) > 0 {
			taken := partitionsWithRows(sources[0].buckets)
			buckets = slices.DeleteFunc(slices.Clone(buckets), func(b *Bucket) bool { return taken[b.PartitionRow] })
		}
		sources = append(sources, source{branch, buckets})
	}
	if t.Chain == nil {
		return sources, nil
	}
	chained, err := chainSource(ctx, env, t, sources[0].buckets, filter, options)
	return append(sources, chained), err
}

// loadBuckets returns at least those buckets of one branch that pass the filter, with the splits that the options ask for.
func loadBuckets(ctx context.Context, env *query.Env, branch *table.Table, filter *predicate.P, options Options) ([]*Bucket, error) {
	inv, err := loadInventory(ctx, env, branch, branch.Snapshot, filter)
	switch {
	case err != nil:
		return nil, err
	case options.Unmerged:
		return unmerged(branch, inv.buckets), nil
	case options.TopLevel && branch.HasPrimaryKey():
		return topLevel(branch, inv.buckets)
	}
	return inv.buckets, nil
}

func partitionsWithRows(buckets []*Bucket) map[string]bool {
	taken := map[string]bool{}
	for _, b := range buckets {
		if len(b.splits) > 0 || b.refusal != nil {
			taken[b.PartitionRow] = true
		}
	}
	return taken
}

// unmerged returns copies of buckets whose splits give every stored record.
func unmerged(t *table.Table, buckets []*Bucket) []*Bucket {
	copies := make([]*Bucket, len(buckets))
	for i, b := range buckets {
		c := *b
		c.Key, c.Files, c.pending = b.Key+"#unmerged", make([]*File, len(b.Files)), 0
		for j, f := range b.Files {
			if c.Files[j] = f; f.Deletion != nil {
				whole := *f
				whole.Deletion, c.Files[j] = nil, &whole
			}
		}
		c.splits, c.refusal = storedSplits(t, &c)
		copies[i] = &c
	}
	return copies
}

// topLevel returns copies of buckets whose splits give the rows of the highest level that the options allow.
func topLevel(t *table.Table, buckets []*Bucket) ([]*Bucket, error) {
	top, err := highestLevel(t)
	if err != nil {
		return nil, err
	}
	copies := make([]*Bucket, len(buckets))
	for i, b := range buckets {
		c := *b
		c.Key, c.pending = b.Key+"#top", 0
		c.Files = slices.DeleteFunc(slices.Clone(b.Files), func(f *File) bool { return int64(f.Level) != top })
		c.splits, c.refusal = makeSplits(t, &c, c.visibleFiles(t))
		copies[i] = &c
	}
	return copies, nil
}

// highestLevel returns the level that a full compaction writes.
func highestLevel(t *table.Table) (int64, error) {
	trigger, levels := t.Schema.Config.CompactionTrigger, t.Schema.Config.Levels
	if !levels.IsSet {
		return min(trigger.Value, math.MaxInt32-1), trigger.Err
	}
	return levels.Value - 1, cmp.Or(trigger.Err, levels.Err)
}

// StoredSplits returns the Raw or Columns splits of a bucket of t, which give its records without merging them.
func (b *Bucket) StoredSplits(t *table.Table) ([]Split, error) {
	splits, err := storedSplits(t, b)
	for i := range splits {
		splits[i].Table = t
	}
	return splits, err
}

// storedSplits returns splits that give the records of a bucket's files without merging them.
func storedSplits(t *table.Table, b *Bucket) ([]Split, error) {
	if t.HasPrimaryKey() {
		return rawSplits(b, b.Files), nil
	}
	return makeSplits(t, b, slices.Clone(b.Files))
}
