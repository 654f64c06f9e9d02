package plan

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// pruner applies one query's filter to the splits of one branch.
type pruner struct {
	env        *query.Env
	table      *table.Table
	filter     *predicate.P
	partitions *predicate.P // what filter says of the partition keys
	varies     bool         // filter names a partition key
	onlyBucket *int64       // scan.bucket

	// The bucket at hand: its number, what is left of filter there, and what that says of sort keys and of row ids.
	number     int
	rest, keys *predicate.P
	ids        rowset.Set

	versions map[int64]*version
	last     *version // of the file before, and so most likely of the next
	err      error    // the first failure to read a schema; until it is reported, everything might match
}

func newPruner(env *query.Env, t *table.Table, filter *predicate.P) *pruner {
	p := &pruner{env: env, table: t, filter: filter, partitions: onlyFields(filter, t.Schema.PartitionKeys), versions: map[int64]*version{}}
	if only := t.Schema.Config.ScanBucket; only.IsSet {
		p.onlyBucket = &only.Value
	}
	p.varies = slices.ContainsFunc(filter.Fields(), func(id int) bool { return types.IndexOf(t.Schema.PartitionKeys, id) >= 0 })
	p.setRest(filter)
	return p
}

func onlyFields(filter *predicate.P, fields []types.Field) *predicate.P {
	return filter.Only(func(field int) bool { return types.IndexOf(fields, field) >= 0 })
}

func partitionValue(t *table.Table, values []types.Value, field int) (v types.Value, known bool) {
	i := types.IndexOf(t.Schema.PartitionKeys, field)
	if i < 0 {
		return v, false
	}
	return asRead(t.Schema.PartitionKeys[i].Type, values[i]), true
}

func partitionMatches(t *table.Table, values []types.Value, filter *predicate.P) bool {
	return filter.Matches(func(field int) (types.Value, bool) { return partitionValue(t, values, field) })
}

// appendLikely appends those of some ordered buckets that might be wanted, and a few more. It halves them, so that one
// partition among thousands is found without looking at each.
func (p *pruner) appendLikely(likely, buckets []*Bucket) []*Bucket {
	const few = 4
	if len(buckets) <= few {
		return append(likely, buckets...)
	}
	keys, first, last := p.table.Schema.PartitionKeys, buckets[0].Partition, buckets[len(buckets)-1].Partition
	if !p.partitions.MightMatch(func(field int) predicate.Stats {
		i := types.IndexOf(keys, field)
		if compareKeys(first[:i], last[:i]) != 0 {
			return predicate.Stats{} // a key is in order only where the earlier ones are equal
		}
		return predicate.Stats{Min: asRead(keys[i].Type, first[i]), Max: asRead(keys[i].Type, last[i]), NoNulls: !first[i].IsNull()}
	}) {
		return likely
	}
	return p.appendLikely(p.appendLikely(likely, buckets[:len(buckets)/2]), buckets[len(buckets)/2:])
}

// wants reports whether b's partition and number might hold rows that are wanted. If so, its paths must be allowed.
func (p *pruner) wants(b *Bucket) bool {
	wanted := (p.onlyBucket == nil || *p.onlyBucket == int64(b.Number)) && partitionMatches(p.table, b.Partition, p.partitions)
	if wanted {
		p.fail(checkPaths(p.env, p.table, b))
	}
	return wanted
}

// enter makes b the bucket at hand.
func (p *pruner) enter(b *Bucket) {
	if p.number = b.Number; !p.varies {
		return
	}
	p.setRest(p.filter.Rewrite(func(leaf *predicate.P) *predicate.P {
		switch v, known := partitionValue(p.table, b.Partition, leaf.Field); {
		case !known:
			return leaf
		case leaf.Accepts(v):
			return nil
		}
		return predicate.False
	}))
}

func (p *pruner) setRest(rest *predicate.P) {
	p.rest, p.keys, p.ids = rest, onlyFields(rest, p.table.Schema.SortKeys), nil
	if ids := onlyFields(rest, []types.Field{types.RowID}); ids != nil && p.table.TracksRows() {
		p.ids = RowIDs(ids)
		if p.ids == nil {
			p.rest = predicate.False
		}
	}
}

// add appends to splits what the filter leaves of s, a split of the bucket at hand.
func (p *pruner) add(ctx context.Context, splits []Split, s Split) []Split {
	switch s.Table = p.table; {
	case p.rest == nil:
		return append(splits, s)
	case s.Kind == Merge:
		return p.addMerge(ctx, splits, s)
	case s.Kind == Raw && (!p.inWantedBucket(ctx, s.Files[0]) || !p.mightHold(ctx, s.Files[0], p.rest)),
		s.Kind == Columns && !p.rest.MightMatch(func(field int) predicate.Stats { return p.groupStats(ctx, s.Files, field) }):
		return splits
	}
	if anchor := s.Files[0]; p.ids != nil && allHaveConsecutiveIDs(s.Files) {
		s.Rows = rowset.Intersect(s.Rows, p.ids.Clip(anchor.FirstRowID, anchor.FirstRowID+anchor.Rows).Shift(-anchor.FirstRowID))
	}
	if len(s.Rows) == 0 {
		return splits
	}
	return append(splits, s)
}

// addMerge drops single files by their keys only: a version whose values fail the filter still hides older ones.
func (p *pruner) addMerge(ctx context.Context, splits []Split, s Split) []Split {
	if files := p.withKeys(ctx, s.Files); len(files) < len(s.Files) {
		smaller, err := mergeSplits(p.table, s.Bucket, files)
		p.fail(err)
		for _, s := range smaller {
			splits = p.add(ctx, splits, s)
		}
		return splits
	}
	if s.picksRows() && !slices.ContainsFunc(s.Files, func(f *File) bool { return p.mightHold(ctx, f, p.rest) }) {
		return splits
	}
	return append(splits, s)
}

// picksRows reports whether each row of a Merge split is one of the stored versions. Other engines combine them into
// values outside every file's bounds.
func (s *Split) picksRows() bool {
	engine := s.Table.MergeEngine()
	return len(s.Runs) == 1 || engine == "deduplicate" || engine == "first-row"
}

// withKeys returns, in a new slice, the files that might hold a version of a wanted key.
func (p *pruner) withKeys(ctx context.Context, files []*File) []*File {
	if !slices.ContainsFunc(files, func(f *File) bool { return p.inWantedBucket(ctx, f) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return !p.mightHold(ctx, f, p.keys) })
}

// mightHold reports whether some stored row of f might pass the filter.
func (p *pruner) mightHold(ctx context.Context, f *File, filter *predicate.P) bool {
	v := p.version(ctx, f)
	return v == nil || filter.MightMatch(func(field int) predicate.Stats { return v.column(field).stats(f) })
}

// inWantedBucket reports whether a wanted row would have been put into the bucket at hand when f was written.
func (p *pruner) inWantedBucket(ctx context.Context, f *File) bool {
	v := p.version(ctx, f)
	return v == nil || v.padded && isORC(f) || v.buckets.Has(p.number, f.TotalBuckets)
}

// groupStats returns the statistics of a field in the file of a Columns split that it is read from.
func (p *pruner) groupStats(ctx context.Context, files []*File, field int) predicate.Stats {
	if field == types.RowID.ID && allHaveConsecutiveIDs(files) {
		return rowIDStats(files[0])
	}
	var winner *File
	var column *storedColumn
	for _, f := range slices.Backward(files) {
		v := p.version(ctx, f)
		switch {
		case v == nil || field < 0:
			return predicate.Stats{}
		case !v.column(field).isIn(f):
		case f.IsSidecar() || winner != nil && winner.MaxSequence == f.MaxSequence:
			return predicate.Stats{}
		case winner == nil:
			winner, column = f, v.column(field)
		case v.column(field).isRow(): // its members may come from several files
			return predicate.Stats{}
		}
	}
	if winner == nil {
		return predicate.Stats{AllNulls: true}
	}
	return column.stats(winner)
}

func (p *pruner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}
