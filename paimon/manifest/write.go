package manifest

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
)

// The Avro schemas that Paimon 2.1 writes.
const (
	schemaHead = `{"type":"record","name":"record","namespace":"org.apache.paimon.avro.generated","fields":[`

	listSchema = schemaHead + `{"name":"_VERSION","type":"int"},{"name":"_FILE_NAME","type":"string"},` +
		`{"name":"_FILE_SIZE","type":"long"},{"name":"_NUM_ADDED_FILES","type":"long"},{"name":"_NUM_DELETED_FILES","type":"long"},` +
		`{"name":"_PARTITION_STATS","type":{"type":"record","name":"record__PARTITION_STATS","fields":[` +
		`{"name":"_MIN_VALUES","type":"bytes"},{"name":"_MAX_VALUES","type":"bytes"},` +
		`{"name":"_NULL_COUNTS","type":["null",{"type":"array","items":["null","long"]}],"default":null}]}},` +
		`{"name":"_SCHEMA_ID","type":"long"},` +
		`{"name":"_MIN_BUCKET","type":["null","int"],"default":null},{"name":"_MAX_BUCKET","type":["null","int"],"default":null},` +
		`{"name":"_MIN_LEVEL","type":["null","int"],"default":null},{"name":"_MAX_LEVEL","type":["null","int"],"default":null},` +
		`{"name":"_MIN_ROW_ID","type":["null","long"],"default":null},{"name":"_MAX_ROW_ID","type":["null","long"],"default":null},` +
		`{"name":"_TOTAL_BUCKETS","type":["null","int"],"default":null},` +
		`{"name":"_EXTRA_FILES","type":["null",{"type":"array","items":"string"}],"default":null}]}`

	indexSchema = schemaHead + `{"name":"_VERSION","type":"int"},{"name":"_KIND","type":"int"},{"name":"_PARTITION","type":"bytes"},` +
		`{"name":"_BUCKET","type":"int"},{"name":"_INDEX_TYPE","type":"string"},{"name":"_FILE_NAME","type":"string"},` +
		`{"name":"_FILE_SIZE","type":"long"},{"name":"_ROW_COUNT","type":"long"},` +
		`{"name":"_DELETIONS_VECTORS_RANGES","type":["null",{"type":"array","items":["null",` +
		`{"type":"record","name":"record__DELETIONS_VECTORS_RANGES","fields":[{"name":"f0","type":"string"},{"name":"f1","type":"int"},` +
		`{"name":"f2","type":"int"},{"name":"_CARDINALITY","type":["null","long"],"default":null}]}]}],"default":null},` +
		`{"name":"_EXTERNAL_PATH","type":["null","string"],"default":null},` +
		`{"name":"_GLOBAL_INDEX","type":["null",{"type":"record","name":"record__GLOBAL_INDEX","fields":[` +
		`{"name":"_ROW_RANGE_START","type":"long"},{"name":"_ROW_RANGE_END","type":"long"},{"name":"_INDEX_FIELD_ID","type":"int"},` +
		`{"name":"_EXTRA_FIELD_IDS","type":["null",{"type":"array","items":"int"}],"default":null},` +
		`{"name":"_INDEX_META","type":["null","bytes"],"default":null},` +
		`{"name":"_SOURCE_META","type":["null","bytes"],"default":null}]}],"default":null}]}`
)

// JoinLists returns a manifest list with the entries of the named ones of the table at root, in that order.
// Like RewriteIndexes it keeps the fields that we do not know, or fails.
func JoinLists(ctx context.Context, env *query.Env, root string, names ...string) ([]byte, error) {
	d := draft{schemas: []string{listSchema}}
	for _, name := range names {
		if err := d.take(ctx, env, layout.Manifest(root, name)); err != nil {
			return nil, err
		}
	}
	return d.encode(root)
}

// RewriteIndexes returns the named index manifest, less the files called removed, and with added scalar indexes.
func RewriteIndexes(ctx context.Context, env *query.Env, root, name string, removed map[string]bool, added []IndexFile) ([]byte, error) {
	d := draft{schemas: []string{indexSchema}}
	if name != "" {
		if err := d.take(ctx, env, layout.Manifest(root, name)); err != nil {
			return nil, err
		}
	}
	d.records = slices.DeleteFunc(d.records, func(r record) bool {
		file, _ := r["_FILE_NAME"].(string)
		return removed[file]
	})
	for i := range added {
		d.records = append(d.records, added[i].record())
	}
	return d.encode(root)
}

func (x *IndexFile) record() record {
	global := record{
		"_ROW_RANGE_START": x.Global.FirstRow, "_ROW_RANGE_END": x.Global.LastRow, "_INDEX_FIELD_ID": int32(x.Global.Fields[0]),
		"_INDEX_META": append([]byte{}, x.Global.Meta...), "_SOURCE_META": append([]byte{}, x.Global.SourceMeta...),
	}
	var extra []any
	for _, id := range x.Global.Fields[1:] {
		extra = append(extra, int32(id))
		global["_EXTRA_FIELD_IDS"] = extra
	}
	r := record{
		"_VERSION": int32(1), "_KIND": int32(0), "_PARTITION": []byte(x.Partition), "_BUCKET": int32(x.Bucket), "_INDEX_TYPE": x.Type,
		"_FILE_NAME": x.Name, "_FILE_SIZE": x.Size, "_ROW_COUNT": x.Rows, "_GLOBAL_INDEX": global,
	}
	if x.ExternalPath != "" {
		r["_EXTERNAL_PATH"] = x.ExternalPath
	}
	return r
}

// draft is the records of a new file, and the schemas to try for it: ours, then those of the files they came from.
type draft struct {
	records []record
	schemas []string
}

func (d *draft) take(ctx context.Context, env *query.Env, path string) error {
	data, err := fileio.ReadAll(env.FS, path, fileio.UnknownSize, maxFileSize)
	if err != nil {
		return err
	}
	if bytes.HasPrefix(data, []byte("ORC")) || bytes.HasPrefix(data, []byte("PAR1")) {
		return fault.Unsupported("%s is not in Avro, the only manifest.format that can be written", path)
	}
	header, err := container.ParseHeader(path, data)
	if err != nil {
		return err
	}
	written, err := container.ParseSchema(path, header.SchemaJSON)
	if err != nil {
		return err
	}
	d.schemas = append(d.schemas, header.SchemaJSON)
	scratch := codec.Buffer{Mem: env.Mem}
	defer scratch.Release()
	room := maxDecodedSize(len(data))
	err = header.EachRecord(ctx, data, room, &scratch, func(c *container.Cursor) error {
		r, ok := decodeAny(c, written, &room).(record)
		if d.records = append(d.records, r); !ok {
			c.Fail(errors.New("an entry is not a record"))
		}
		return nil
	})
	if errors.Is(err, errNoRoom) {
		return decodesTooLarge(path, len(data))
	}
	return err
}

func (d *draft) encode(root string) (file []byte, err error) {
	for _, schema := range d.schemas {
		if file, err = encodeAvro(schema, d.records); err == nil {
			return file, nil
		}
	}
	return nil, fault.Unsupported("the manifests of %s have fields that cannot all be carried over: %w", root, err)
}

func encodeAvro(schemaJSON string, records []record) ([]byte, error) {
	shape, err := container.ParseSchema("a new manifest", schemaJSON)
	if err != nil {
		return nil, err
	}
	schema, err := avro.Parse(schemaJSON)
	if err != nil {
		return nil, err
	}
	compress, err := ocf.ZstdCodec([]zstd.EOption{zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)}, nil)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, schema, ocf.WithCodec(compress), ocf.WithSchema(schemaJSON))
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(records) && err == nil; i++ {
		var whole any
		if whole, err = conform(shape, records[i]); err == nil {
			err = w.Encode(whole)
		}
	}
	err = errors.Join(err, w.Close())
	return file.Bytes(), err
}
