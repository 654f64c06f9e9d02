package manifest

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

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

// JoinLists returns a manifest list with the entries of the named ones of the table at root, in that order, but with added
// in the place of the manifests called removed, or else at the end. Like RewriteIndexes it keeps the fields that we do not
// know, or fails.
func JoinLists(ctx context.Context, env *query.Env, root string, names []string, removed map[string]bool, added []*Meta) ([]byte, error) {
	d := draft{schemas: []string{listSchema}}
	for _, name := range names {
		if err := d.take(ctx, env, layout.Manifest(root, name)); err != nil {
			return nil, err
		}
	}
	isRemoved := func(r record) bool { name, _ := r["_FILE_NAME"].(string); return removed[name] }
	at := slices.IndexFunc(d.records, isRemoved)
	if d.records = slices.DeleteFunc(d.records, isRemoved); at < 0 {
		at = len(d.records)
	}
	for i, m := range added {
		d.records = slices.Insert(d.records, at+i, m.record())
	}
	return d.encode(root)
}

// RewriteIndexes returns the named index manifest, less the files called removed, and with those added.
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
	if !slices.Contains(d.schemas, header.SchemaJSON) {
		d.schemas = append(d.schemas, header.SchemaJSON)
	}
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

// parsedSchemas has our own schemas, as Avro's library and as package container see them.
var parsedSchemas sync.Map

type parsedSchema struct {
	shape  *container.Schema
	schema *avro.Schema
}

func parseSchema(text string) (p parsedSchema, err error) {
	if known, ok := parsedSchemas.Load(text); ok {
		return known.(parsedSchema), nil
	}
	if p.shape, err = container.ParseSchema("a new manifest", text); err == nil {
		p.schema, err = avro.Parse(text)
	}
	if err == nil && (text == listSchema || text == entrySchema || text == indexSchema) {
		parsedSchemas.Store(text, p)
	}
	return p, err
}

func encodeAvro(schemaJSON string, records []record) ([]byte, error) {
	p, err := parseSchema(schemaJSON)
	if err != nil {
		return nil, err
	}
	shape, schema := p.shape, p.schema
	compress, err := ocf.ZstdCodec([]zstd.EOption{
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1 << 16),
	}, nil)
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
