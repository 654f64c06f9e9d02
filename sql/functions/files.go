package functions

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// liveFile is a row of paimon_files.
type liveFile struct {
	*plan.File
	bucket  *plan.Bucket
	written *schema.Schema
}

func filesOf(t contents) *Call { return fileColumns(t).call(t.liveFiles) }

func keyRangesOf(t contents) *Call {
	return fileColumns(t).only("partition", "bucket", "file_path", "file_format", "schema_id", "level", "record_count",
		"file_size_in_bytes", "min_key", "max_key", "first_row_id").call(t.liveFiles)
}

func fileColumns(t contents) listing[liveFile] {
	varchar := types.Of(types.Varchar)
	sources := map[manifest.Source]string{manifest.SourceAppend: "APPEND", manifest.SourceCompaction: "COMPACT"}
	return listing[liveFile]{
		text("partition", func(f liveFile) string { return partitionRow(t, f.bucket.Partition) }),
		integer("bucket", func(f liveFile) int { return f.bucket.Number }),
		text("file_path", func(f liveFile) string { return f.Path }),
		text("file_format", func(f liveFile) string { return formatName(f.Name) }),
		bigint("schema_id", func(f liveFile) int64 { return f.SchemaID }),
		integer("level", func(f liveFile) int { return f.Level }),
		bigint("record_count", func(f liveFile) int64 { return f.Rows }),
		bigint("file_size_in_bytes", func(f liveFile) int64 { return f.Size }),
		keyColumn("min_key", func(f liveFile) string { return f.MinKey }),
		keyColumn("max_key", func(f liveFile) string { return f.MaxKey }),
		statsColumn(t, "null_value_counts", types.Of(types.BigInt), func(s plan.RecordedStats) types.Value { return s.Nulls }),
		statsColumn(t, "min_value_stats", varchar, func(s plan.RecordedStats) types.Value { return castableText(s.Type, s.Min) }),
		statsColumn(t, "max_value_stats", varchar, func(s plan.RecordedStats) types.Value { return castableText(s.Type, s.Max) }),
		bigint("min_sequence_number", func(f liveFile) int64 { return f.MinSequence }),
		bigint("max_sequence_number", func(f liveFile) int64 { return f.MaxSequence }),
		instant("creation_time", func(f liveFile) time.Time { return creationTime(t, f.File) }),
		bigintIfKnown("deleteRowCount", func(f liveFile) int64 { return f.DeleteRows }),
		textOrNull("file_source", func(f liveFile) string { return sources[f.Source] }),
		bigintIfKnown("first_row_id", func(f liveFile) int64 { return f.FirstRowID }),
		list(text("write_cols", itself[string]), func(f liveFile) ([]string, bool) { return f.WriteCols, f.WriteCols != nil }),
	}
}

func (t contents) liveFiles(ctx context.Context, env *query.Env) (files []liveFile, _ error) {
	buckets, err := plan.Buckets(ctx, env, t.Table)
	if err != nil {
		return nil, err
	}
	for _, b := range buckets {
		for _, f := range b.Files {
			written, err := t.FileSchema(ctx, env, f.SchemaID)
			if err != nil {
				return nil, err
			}
			files = append(files, liveFile{f, b, written})
		}
	}
	return files, nil
}

// formatName returns a file's extension, or the one before it if the last names a compression.
func formatName(file string) string {
	extension := path.Ext(file)
	if slices.Contains([]string{".gz", ".bz2", ".deflate", ".snappy", ".lz4", ".zst"}, extension) {
		extension = path.Ext(strings.TrimSuffix(file, extension))
	}
	return strings.TrimPrefix(extension, ".")
}

func keyColumn(name string, row func(liveFile) string) attribute[liveFile] {
	return list(scalar(name, types.Of(types.Varchar), itself[types.Value]), func(f liveFile) ([]types.Value, bool) {
		keys := f.written.SortKeys
		values, err := binaryrow.Decode(row(f), keys)
		if err != nil || len(keys) == 0 {
			return nil, false
		}
		for i, key := range keys {
			values[i] = castableText(key.Type, values[i])
		}
		return values, true
	})
}

// statsColumn maps the name that each column has in t to one of its statistics.
func statsColumn(t contents, name string, typ *types.Type, get func(plan.RecordedStats) types.Value) attribute[liveFile] {
	type entry struct {
		column string
		value  types.Value
	}
	return mapOf(name, listing[entry]{
		text("key", func(e entry) string { return e.column }),
		scalar("value", typ, func(e entry) types.Value { return e.value }),
	}, func(f liveFile) []entry {
		entries := make([]entry, len(t.Schema.Fields))
		for i, field := range t.Schema.Fields {
			entries[i] = entry{field.Name, get(f.RecordedStats(f.written, field.ID))}
		}
		return entries
	})
}
