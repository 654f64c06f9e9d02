package manifest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// binding ties a type in the writer's schema to the part of a shape that its values fill.
type binding struct {
	written *container.Schema // maybe a union with null
	kind    container.Kind    // of its values
	shape   *types.Type       // nil for a field to skip
	slot    int               // the position of a field in the enclosing shape
	parts   []binding         // a record's fields as written; a list's item
}

func bind(written *container.Schema, shape *types.Type) (binding, error) {
	actual := written
	for _, branch := range written.Branches {
		if branch.Kind != container.Null {
			if actual != written {
				return binding{}, errors.New("is a union of several types")
			}
			actual = branch
		}
	}
	b := binding{written: written, kind: actual.Kind, shape: shape}
	switch kind := shape.Kind; {
	case kind == types.Row && b.kind == container.Record:
		return b.withFields(actual.Fields)
	case kind == types.Array && b.kind == container.Array:
		item, err := bind(actual.Items, shape.Elem)
		b.parts = []binding{item}
		return b, err
	case b.kind == container.Null,
		(kind.IsInteger() || kind.IsTimestamp()) && (b.kind == container.Int || b.kind == container.Long),
		(kind.IsString() || kind.IsBinary()) && (b.kind == container.String || b.kind == container.Bytes):
		return b, nil
	}
	return b, fmt.Errorf("is an Avro %v, where %v is expected", b.kind, shape.Kind)
}

func (b binding) withFields(written []container.Field) (binding, error) {
	for _, f := range written {
		part := binding{written: f.Schema}
		if slot := types.IndexOfName(b.shape.Fields, f.Name); slot >= 0 {
			var err error
			if part, err = bind(f.Schema, b.shape.Fields[slot].Type); err != nil {
				return b, fmt.Errorf("field %s %w", f.Name, err)
			}
			part.slot = slot
		}
		b.parts = append(b.parts, part)
	}
	return b, nil
}

// read fills v. Fields that the writer lacks are never touched, and so stay NULL.
func (b *binding) read(c *container.Cursor, v *value, a *arena) {
	if v.set = c.Branch(b.written).Kind != container.Null; !v.set {
		return
	}
	switch b.kind {
	case container.Record:
		v.resize(len(b.shape.Fields))
		for i := range b.parts {
			if part := &b.parts[i]; part.shape != nil {
				part.read(c, &v.items[part.slot], a)
			} else {
				c.Skip(part.written)
			}
		}
		if err := v.checkComplete(b.shape); err != nil {
			c.Fail(err)
		}
	case container.Array:
		b.readList(c, v, a)
	case container.String, container.Bytes:
		v.text = a.text(c.Bytes())
	default:
		v.number = c.Long()
	}
}

func (b *binding) readList(c *container.Cursor, v *value, a *arena) {
	v.resize(0)
	for n := c.Count(); n > 0; n = c.Count() {
		for ; n > 0 && c.Err() == nil; n-- {
			i := len(v.items)
			if i == maxListLength {
				c.Fail(errLongList)
			}
			v.resize(i + 1)
			b.parts[0].read(c, &v.items[i], a)
		}
	}
}

func eachAvroRecord(ctx context.Context, env *query.Env, path string, data []byte, shape string, a *arena, use func(fields) error) error {
	header, err := container.ParseHeader(path, data)
	if err != nil {
		return err
	}
	// All manifests of a table have the same few schemas, and parsing one costs more than decoding a small manifest.
	root, err := cache.Load(ctx, env.Cache, cache.Key{Path: shape + header.SchemaJSON}, func() (*binding, int64, error) {
		written, err := container.ParseSchema(path, header.SchemaJSON)
		if err != nil {
			return nil, 0, err
		}
		b, err := bind(written, parseShape(shape))
		if err != nil {
			return nil, 0, fault.Corrupt(path, "its record %w", err)
		}
		return &b, 8 * int64(len(header.SchemaJSON)), nil
	})
	if err != nil {
		return err
	}
	a.byOthers = isByOthers(header.SchemaJSON)
	scratch := codec.Buffer{Mem: env.Mem}
	defer scratch.Release()
	var record value
	return header.EachRecord(ctx, data, a.limit, &scratch, func(c *container.Cursor) error {
		if root.read(c, &record, a); !record.set {
			c.Fail(errors.New("a record is null"))
		}
		if c.Err() == nil {
			return use(record.items)
		}
		return nil // the failure is in the cursor
	})
}

// isByOthers knows a manifest's writer by how its schema starts. PyPaimon has its own name for the record, and
// paimon-rust's Avro library puts the namespace before the name, where Java's puts it after.
func isByOthers(schema string) bool {
	start, _, _ := strings.Cut(schema, `"fields"`)
	return strings.Contains(start, `"ManifestEntry"`) || strings.Contains(start, `"org.apache.paimon.avro.generated","name"`)
}
