package functions

import (
	"context"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// contentsFunctions list what one snapshot is made of.
func contentsFunctions() []Function {
	return []Function{
		contentsFunction("partitions", "Lists the partitions of an Apache Paimon table with their rows, bytes and files.", partitionsOf),
		contentsFunction("buckets", "Lists the buckets of an Apache Paimon table with their rows, bytes and files.", bucketsOf),
		contentsFunction("manifests", "Lists the manifests of a snapshot of an Apache Paimon table.", manifestsOf),
		contentsFunction("files", "Lists the data files of an Apache Paimon table with their levels and statistics.", filesOf),
		contentsFunction("file_key_ranges", "Lists the data files of an Apache Paimon table with their least and greatest keys.", keyRangesOf),
		contentsFunction("file_indexes", "Lists the indexes that single data files of an Apache Paimon table have.", fileIndexesOf),
		contentsFunction("table_indexes", "Lists the index files of an Apache Paimon table, deletion vectors included.", tableIndexesOf),
		contentsFunction("statistics", "Shows what ANALYZE TABLE last found in an Apache Paimon table.", statisticsOf),
	}
}

// contents is a table whose snapshot is being listed.
type contents struct {
	*table.Table
	clock *time.Location // see Table.Clock
}

func contentsFunction(name, description string, call func(contents) *Call) Function {
	f := metadataFunction(name, description)
	f.Named = snapshotParams
	f.Bind = func(ctx context.Context, env *query.Env, in Input) (*Call, error) {
		t, err := openTable(ctx, env, in)
		if err != nil {
			return nil, err
		}
		clock, err := t.Clock(ctx, env)
		if err != nil {
			return nil, err
		}
		bound := call(contents{t, clock})
		bound.Facts = tableFacts(t)
		return bound, nil
	}
	return f
}

// usage sums up the live files of a partition or a bucket.
type usage struct {
	first              *plan.Bucket
	rows, bytes, files int64
	deleted            int64 // by deletion vectors, or manifest.Unknown
	newest             *plan.File
}

func (u *usage) add(b *plan.Bucket) {
	for _, f := range b.Files {
		u.rows, u.bytes, u.files = u.rows+f.Rows, u.bytes+f.Size, u.files+1
		if u.newest == nil || f.CreationMillis >= u.newest.CreationMillis {
			u.newest = f
		}
		switch {
		case f.Deletion == nil || u.deleted == manifest.Unknown:
		case f.Deletion.Cardinality == manifest.Unknown:
			u.deleted = manifest.Unknown
		default:
			u.deleted += f.Deletion.Cardinality
		}
	}
}

func usageColumns(t contents) listing[*usage] {
	return listing[*usage]{
		bigint("record_count", func(u *usage) int64 { return u.rows }),
		bigint("file_size_in_bytes", func(u *usage) int64 { return u.bytes }),
		bigint("file_count", func(u *usage) int64 { return u.files }),
		instant("last_update_time", func(u *usage) time.Time { return creationTime(t, u.newest) }),
	}
}

func creationTime(t contents, f *plan.File) time.Time {
	return onWallClock(timeUnlessUnknown(f.CreationMillis), t.clock)
}

func partitionsOf(t contents) *Call {
	varchar := types.Of(types.Varchar)
	return slices.Concat(
		listing[*usage]{text("partition", func(u *usage) string { return partitionSpec(t, u.first.Partition) })},
		usageColumns(t),
		listing[*usage]{
			// Only a catalog service knows these four, and done.
			unknown[*usage]("created_at", instantType()), unknown[*usage]("created_by", varchar),
			unknown[*usage]("updated_by", varchar), unknown[*usage]("options", &types.Type{Kind: types.Map, Key: varchar, Elem: varchar}),
			integer("total_buckets", func(u *usage) int { return u.newest.TotalBuckets }),
			boolean("done", func(*usage) bool { return false }),
			bigintIfKnown("deleted_record_count", func(u *usage) int64 { return u.deleted }),
		},
	).call(func(ctx context.Context, env *query.Env) (partitions []*usage, err error) {
		givenBy := map[string]*table.Table{}
		for _, branch := range t.Branches() {
			buckets, err := plan.Buckets(ctx, env, branch)
			if err != nil {
				return nil, err
			}
			for _, b := range buckets {
				if givenBy[b.PartitionRow] == nil {
					givenBy[b.PartitionRow], partitions = branch, append(partitions, &usage{first: b})
				}
				if givenBy[b.PartitionRow] == branch {
					partitions[len(partitions)-1].add(b)
				}
			}
		}
		return partitions, nil
	})
}

func bucketsOf(t contents) *Call {
	return append(listing[*usage]{
		text("partition", func(u *usage) string { return partitionRow(t, u.first.Partition) }),
		integer("bucket", func(u *usage) int { return u.first.Number }),
	}, usageColumns(t)...).call(func(ctx context.Context, env *query.Env) ([]*usage, error) {
		buckets, err := plan.Buckets(ctx, env, t.Table)
		usages := make([]*usage, len(buckets))
		for i, b := range buckets {
			usages[i] = &usage{first: b}
			usages[i].add(b)
		}
		return usages, err
	})
}

func manifestsOf(t contents) *Call {
	type meta = *manifest.Meta
	bound := func(row string) string {
		values, err := binaryrow.Decode(row, t.Schema.PartitionKeys)
		if err != nil {
			return ""
		}
		return partitionRow(t, values)
	}
	return listing[meta]{
		text("file_name", func(m meta) string { return m.Name }),
		bigint("file_size", func(m meta) int64 { return m.Size }),
		bigint("num_added_files", func(m meta) int64 { return m.Added }),
		bigint("num_deleted_files", func(m meta) int64 { return m.Deleted }),
		bigint("schema_id", func(m meta) int64 { return m.SchemaID }),
		textOrNull("min_partition_stats", func(m meta) string { return bound(m.PartitionStats.Min) }),
		textOrNull("max_partition_stats", func(m meta) string { return bound(m.PartitionStats.Max) }),
		bigintIfKnown("min_row_id", func(m meta) int64 { return m.MinRowID }),
		bigintIfKnown("max_row_id", func(m meta) int64 { return m.MaxRowID }),
	}.call(func(ctx context.Context, env *query.Env) ([]meta, error) {
		s := t.Snapshot
		if s == nil {
			return nil, nil
		}
		ofData, err := manifest.OfSnapshot(ctx, env, t.Path, s)
		if err != nil {
			return nil, err
		}
		ofChangelog, err := manifest.ReadChangelog(ctx, env, t.Path, s)
		return slices.Concat(ofData, ofChangelog.Pointers()), err
	})
}

func statisticsOf(t contents) *Call {
	type analysis = *snapshot.Statistics
	return listing[analysis]{
		bigint("snapshot_id", func(s analysis) int64 { return s.SnapshotID }),
		bigint("schema_id", func(s analysis) int64 { return s.SchemaID }),
		bigintOrNull("mergedRecordCount", func(s analysis) *int64 { return s.Rows }),
		bigintOrNull("mergedRecordSize", func(s analysis) *int64 { return s.Bytes }),
		textOrNull("colstat", func(s analysis) string { return string(s.Columns) }),
	}.call(func(ctx context.Context, env *query.Env) ([]analysis, error) {
		s, err := snapshot.ReadStatistics(ctx, env, t.Path, t.Snapshot)
		if s == nil {
			return nil, err
		}
		return []analysis{s}, nil
	})
}

func bigintIfKnown[T any](name string, get func(T) int64) attribute[T] {
	return bigintOrNull(name, func(item T) *int64 {
		if n := get(item); n != manifest.Unknown {
			return &n
		}
		return nil
	})
}
