package functions

import (
	"context"
	"slices"
	"strings"

	"duckdb-paimon-go/index/fileindex"
	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// indexFile is a row of paimon_table_indexes.
type indexFile struct {
	*manifest.IndexFile
	partition string
}

func tableIndexesOf(t contents) *Call {
	type deletion = manifest.DeletionRange
	global := func(name string, kind types.Kind, get func(*manifest.GlobalIndex) types.Value) attribute[indexFile] {
		return scalar(name, types.Of(kind), func(x indexFile) (v types.Value) {
			if x.Global != nil && len(x.Global.Fields) > 0 {
				v = get(x.Global)
			}
			return v
		})
	}
	return listing[indexFile]{
		text("partition", func(x indexFile) string { return x.partition }),
		integer("bucket", func(x indexFile) int { return x.Bucket }),
		text("index_type", func(x indexFile) string { return x.Type }),
		text("file_name", func(x indexFile) string { return x.Name }),
		bigint("file_size", func(x indexFile) int64 { return x.Size }),
		bigint("row_count", func(x indexFile) int64 { return x.Rows }),
		list(record("dv_ranges", listing[deletion]{
			text("f0", func(d deletion) string { return d.DataFile }),
			integer("f1", func(d deletion) int { return int(d.Offset) }),
			integer("f2", func(d deletion) int { return int(d.Length) }),
			bigintIfKnown("_CARDINALITY", func(d deletion) int64 { return d.Cardinality }),
		}), func(x indexFile) ([]deletion, bool) { return x.Deletions, x.Type == manifest.DeletionVectors }),
		global("row_range_start", types.BigInt, func(g *manifest.GlobalIndex) types.Value { return types.IntValue(g.FirstRow) }),
		global("row_range_end", types.BigInt, func(g *manifest.GlobalIndex) types.Value { return types.IntValue(g.LastRow) }),
		global("index_field_id", types.Int, func(g *manifest.GlobalIndex) types.Value { return types.IntValue(int64(g.Fields[0])) }),
		global("index_field_name", types.Varchar, func(g *manifest.GlobalIndex) types.Value { return namesOf(t.Schema.Fields, g.Fields) }),
	}.call(func(ctx context.Context, env *query.Env) (files []indexFile, _ error) {
		if t.Snapshot == nil {
			return nil, nil
		}
		all, err := manifest.ReadIndexes(ctx, env, t.Path, t.Snapshot.IndexManifest)
		if err != nil {
			return nil, err
		}
		for _, x := range all.Pointers() {
			values, err := binaryrow.Decode(x.Partition, t.Schema.PartitionKeys)
			if err != nil {
				return nil, fault.Corrupt("the index manifest of "+t.Path, "the partition of %s: %w", x.Name, err)
			}
			files = append(files, indexFile{x, partitionRow(t, values)})
		}
		return files, nil
	})
}

// namesOf is NULL if one of the columns has been dropped.
func namesOf(fields []types.Field, ids []int) types.Value {
	names := make([]string, len(ids))
	for i, id := range ids {
		at := types.IndexOf(fields, id)
		if at < 0 {
			return types.Value{}
		}
		names[i] = fields[at].Name
	}
	return textValue(strings.Join(names, ","))
}

// fileIndex is a row of paimon_file_indexes.
type fileIndex struct {
	file liveFile
	fileindex.Entry
}

func fileIndexesOf(t contents) *Call {
	var columns listing[fileIndex]
	for _, a := range fileColumns(t).only("partition", "bucket", "file_path", "file_size_in_bytes", "record_count", "schema_id") {
		columns = append(columns, through(a, func(x fileIndex) liveFile { return x.file }))
	}
	return append(columns,
		text("column_name", func(x fileIndex) string { return x.Column }),
		text("index_type", func(x fileIndex) string { return x.Type }),
		text("storage_type", func(x fileIndex) string {
			if x.Path == "" {
				return "EMBEDDED"
			}
			return "FILE"
		}),
		textOrNull("index_file_path", func(x fileIndex) string { return x.Path }),
		bigint("index_size_in_bytes", func(x fileIndex) int64 { return x.Size }),
		bigint("index_container_size_in_bytes", func(x fileIndex) int64 { return x.ContainerSize }),
		boolean("is_empty", func(x fileIndex) bool { return x.Size == 0 }),
	).call(func(ctx context.Context, env *query.Env) ([]fileIndex, error) {
		files, err := t.liveFiles(ctx, env)
		if err != nil {
			return nil, err
		}
		indexes := make([][]fileIndex, len(files))
		err = env.Fetch(ctx, t.Path, len(files), func(ctx context.Context, i int) error {
			entries, err := fileindex.List(ctx, env, files[i].File, files[i].written.Fields)
			for _, e := range entries {
				indexes[i] = append(indexes[i], fileIndex{files[i], e})
			}
			return err
		})
		return slices.Concat(indexes...), err
	})
}
