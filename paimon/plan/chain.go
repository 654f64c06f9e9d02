package plan

import (
	"context"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/partitiontime"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// link is a partition of a chain table's snapshot or delta branch.
type link struct {
	partition []types.Value
	buckets   []*Bucket // their Files are those that a scan sees, with a Link each
	isFull    bool
	time      time.Time
	hasTime   bool
}

// chain plans the partitions that a chain table takes from its two branches. One that the snapshot branch has is read from
// there. Any other is the last such partition before it, merged with those of the delta branch from there on.
type chain struct {
	*table.Chain
	options     Options
	full, delta []*link // ascending
	layout      *partitiontime.Layout
	layoutErr   error
}

// chainSource returns the buckets of the partitions that pass the filter, but for those that the table has itself.
func chainSource(ctx context.Context, env *query.Env, t *table.Table, own []*Bucket, filter *predicate.P, options Options) (source, error) {
	c := &chain{Chain: t.Chain, options: options}
	var names []string
	for _, key := range c.Full.Schema.PartitionKeys[c.GroupKeys:] {
		names = append(names, key.Name)
	}
	c.layout, c.layoutErr = partitiontime.New(names, c.Full.Schema.Config.TimePattern, c.Full.Schema.Config.TimeFormatter)

	// A partition needs earlier ones, so only the choice of chains narrows the manifests.
	groups := onlyFields(filter, t.Schema.PartitionKeys[:c.GroupKeys])
	var err error
	if c.full, err = c.loadLinks(ctx, env, c.Full, groups); err != nil {
		return source{}, err
	}
	if c.delta, err = c.loadLinks(ctx, env, c.Delta, groups); err != nil {
		return source{}, err
	}
	targets := slices.Concat(c.full, c.delta)
	slices.SortStableFunc(targets, func(a, b *link) int { return compareKeys(a.partition, b.partition) })

	merged, taken, wanted := source{table: c.Delta}, partitionsWithRows(own), onlyFields(filter, t.Schema.PartitionKeys)
	for _, target := range targets {
		if err := query.Checkpoint(ctx); err != nil {
			return source{}, err
		}
		if row := target.buckets[0].PartitionRow; !taken[row] && partitionMatches(t, target.partition, wanted) {
			taken[row], merged.buckets = true, append(merged.buckets, c.bucketsOf(target)...)
		}
	}
	return merged, nil
}

func (c *chain) loadLinks(ctx context.Context, env *query.Env, branch *table.Table, filter *predicate.P) (links []*link, _ error) {
	buckets, err := loadBuckets(ctx, env, branch, filter, c.options)
	if err != nil {
		return nil, err
	}
	var pending int64
	for _, b := range buckets {
		if pending += b.pending; len(b.splits) == 0 && b.refusal == nil {
			continue
		}
		if len(links) == 0 || links[len(links)-1].buckets[0].PartitionRow != b.PartitionRow {
			l := &link{partition: b.Partition, isFull: branch == c.Full}
			l.time, l.hasTime = c.timeOf(b.Partition)
			links = append(links, l)
		}
		l := links[len(links)-1]
		if l.isFull {
			l.buckets = append(l.buckets, linked(b, 1, table.FullSchemaID))
		} else {
			l.buckets = append(l.buckets, linked(b, 1+len(links), nil))
		}
	}
	notePending(env, pending)
	return links, nil
}

// linked returns a bucket with copies of the files in its splits, at a place in the chain.
func linked(b *Bucket, place int, schemaID func(int64) int64) *Bucket {
	c := *b
	c.Files = nil
	for _, s := range b.splits {
		for _, f := range s.Files {
			file := *f
			if file.Link = place; schemaID != nil {
				file.DataFile = new(*f.DataFile)
				file.SchemaID = schemaID(f.SchemaID)
			}
			c.Files = append(c.Files, &file)
		}
	}
	return &c
}

// timeOf tries both spellings of a date or a timestamp. The formatter can match only one.
func (c *chain) timeOf(partition []types.Value) (_ time.Time, ok bool) {
	if c.layoutErr != nil {
		return time.Time{}, false
	}
	for _, legacy := range []bool{false, true} {
		var values []partitiontime.Value
		for i, key := range c.Full.Schema.PartitionKeys[c.GroupKeys:] {
			text := partitionText(c.Full, key, partition[c.GroupKeys+i], legacy)
			values = append(values, partitiontime.Value{Text: text, IsNumber: key.Type.Kind.IsInteger()})
		}
		if t, ok := c.layout.Time(values); ok {
			return t, true
		}
	}
	return time.Time{}, false
}

// linksOf returns the partitions whose versions make up one. As in Java, the order of the keys' values finds the last
// whole partition, but their times say which changes follow it.
func (c *chain) linksOf(target *link) ([]*link, error) {
	if target.isFull {
		return []*link{target}, nil
	} else if slices.ContainsFunc(target.partition, types.Value.IsNull) {
		return nil, fault.Unsupported("%s: the partition %s has a NULL, and so no place in a chain", c.Delta.Path, PartitionName(c.Delta, target.partition))
	}
	before := func(links []*link) int {
		return sort.Search(len(links), func(i int) bool { return compareKeys(links[i].partition, target.partition) >= 0 })
	}
	full, delta := c.inGroup(c.full, target), c.inGroup(c.delta, target)
	if full = full[:before(full)]; len(full) == 0 {
		return delta[:before(delta)+1], nil
	}
	anchor, options := full[len(full)-1], c.Full.Schema.Config
	if c.layoutErr != nil {
		return nil, fault.Unsupported("%s: partition.timestamp-pattern '%s' and partition.timestamp-formatter '%s' cannot order a chain: %v",
			c.Full.Path, options.TimePattern, options.TimeFormatter, c.layoutErr)
	}
	for _, end := range []*link{anchor, target} {
		if !end.hasTime {
			return nil, fault.Invalid("%s: the partition %s is no time under partition.timestamp-pattern '%s' and partition.timestamp-formatter '%s'",
				c.Full.Path, PartitionName(c.Full, end.partition), options.TimePattern, options.TimeFormatter)
		}
	}
	if !target.time.After(anchor.time) { // Java then merges all partitions of the delta branch, even other chains'
		return nil, fault.Unsupported("%s: the partition %s sorts after the snapshot branch's %s, but is not later, so its chain has no start",
			c.Full.Path, PartitionName(c.Full, target.partition), PartitionName(c.Full, anchor.partition))
	}
	links := []*link{anchor}
	for _, l := range delta {
		if l.hasTime && l.time.After(anchor.time) && !l.time.After(target.time) {
			links = append(links, l)
		}
	}
	return links, nil
}

// inGroup returns those of some ascending links that are of the same chain as another. One with a NULL is of none.
func (c *chain) inGroup(links []*link, other *link) []*link {
	order := func(i int) int { return compareKeys(links[i].partition[:c.GroupKeys], other.partition[:c.GroupKeys]) }
	start, end := sort.Search(len(links), func(i int) bool { return order(i) >= 0 }), sort.Search(len(links), func(i int) bool { return order(i) > 0 })
	return slices.DeleteFunc(slices.Clone(links[start:end]), func(l *link) bool { return slices.ContainsFunc(l.partition, types.Value.IsNull) })
}

// bucketsOf returns a partition's buckets, each with the files of that number in all of its links.
func (c *chain) bucketsOf(target *link) (buckets []*Bucket) {
	like := target.buckets[0]
	links, err := c.linksOf(target)
	byNumber := map[int][]*Bucket{}
	for _, l := range links {
		for _, b := range l.buckets {
			byNumber[b.Number] = append(byNumber[b.Number], b)
		}
	}
	if err == nil && len(links) > 1 {
		err = c.checkBucketCounts(links)
	}
	if err != nil {
		// The number is one that the scan wants.
		return []*Bucket{{Partition: like.Partition, PartitionRow: like.PartitionRow, Number: int(c.Delta.Schema.Config.ScanBucket.Value), refusal: err}}
	}
	for number, parts := range byNumber {
		b := &Bucket{Partition: like.Partition, PartitionRow: like.PartitionRow, Number: number, Dir: parts[len(parts)-1].Dir}
		digest := xxhash.New()
		for _, part := range parts {
			_, _ = digest.WriteString(part.Key) // a digest takes everything
			b.Files, b.restricted = append(b.Files, part.Files...), append(b.restricted, part.restricted...)
			if b.refusal == nil {
				b.refusal = part.refusal
			}
		}
		b.Key = b.Dir + "#chain" + strconv.FormatUint(digest.Sum64(), 36) + like.PartitionRow
		if b.refusal == nil {
			b.splits, b.refusal = c.splitsOf(b)
		}
		buckets = append(buckets, b)
	}
	slices.SortFunc(buckets, compareBuckets)
	return buckets
}

func (c *chain) splitsOf(b *Bucket) ([]Split, error) {
	switch {
	case c.options.Unmerged:
		return rawSplits(b, b.Files), nil
	case !isSortedByKey(c.Full) || !isSortedByKey(c.Delta):
		return nil, errUnsorted(b)
	}
	return mergeSplits(c.Delta, b, b.Files)
}

// checkBucketCounts makes sure that all versions of a key have the same bucket.
func (c *chain) checkBucketCounts(links []*link) error {
	var first *File
	for _, l := range links {
		for _, b := range l.buckets {
			for _, f := range b.Files {
				if first == nil {
					first = f
				}
				if f.TotalBuckets != first.TotalBuckets || f.TotalBuckets <= 0 {
					return fault.Unsupported("the partitions of a chain must have one fixed number of buckets, but %s is of %d and %s of %d",
						first.Path, first.TotalBuckets, f.Path, f.TotalBuckets)
				}
			}
		}
	}
	return nil
}
