package read

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/blob"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

func holdsBlobs(f types.Field) bool { return hasBlobs(f.Type) }

func hasBlobs(t *types.Type) bool {
	return t != nil && (t.Kind == types.Blob || hasBlobs(t.Elem) || slices.ContainsFunc(t.Fields, holdsBlobs))
}

// readContent is read, with the content of BLOBs where the file has descriptors.
func (s *source) readContent(ctx context.Context, rows rowset.Set) (column.Stream, error) {
	stream, err := s.read(ctx, rows)
	if err != nil || formatOf(s.file.Name) == blobFormat {
		return stream, err
	}
	return followDescriptors(s.env, s.split, s.path, s.fields, stream), nil
}

// followDescriptors replaces each BLOB in a stream of fields, which files other than blob files store as a descriptor,
// by the bytes that it points to. origin is for errors.
func followDescriptors(env *query.Env, s *plan.Split, origin string, fields []types.Field, stream column.Stream) column.Stream {
	if !slices.ContainsFunc(fields, holdsBlobs) || s.Table.Schema.Config.BlobAsDescriptor {
		return stream
	}
	return &contentStream{feed: feed{stream: stream}, env: env, root: s.Table.Path, origin: origin, fields: fields}
}

type contentStream struct {
	feed
	env    *query.Env
	root   string // of the table
	origin string
	fields []types.Field
}

func (c *contentStream) Close() { c.close() }

func (c *contentStream) Next(ctx context.Context) (column.Batch, error) {
	ready, err := c.ready(ctx)
	if err != nil {
		return column.Batch{}, err
	}
	rows := 0
	for size := int64(0); rows < ready && size < column.BatchBytes; rows++ {
		for i, f := range c.fields {
			size += contentSize(f.Type, c.batch.Columns[i], c.used+rows)
		}
	}
	in := c.take(rows)
	defer in.Release()
	return fillBatch(rows, len(c.fields), func(i int) (arrow.Array, error) {
		values, err := c.follow(ctx, c.fields[i].Type, in.Columns[i])
		if err != nil {
			return nil, fmt.Errorf("BLOB column %q: %w", c.fields[i].Name, err)
		}
		return values, nil
	})
}

// contentSize estimates the bytes that the descriptors in one row stand for.
func contentSize(t *types.Type, values arrow.Array, row int) (size int64) {
	const unknownSize = column.BatchBytes / 16
	if !hasBlobs(t) || values.IsNull(row) {
		return 0
	}
	switch values := values.(type) {
	case *array.Dictionary:
		return contentSize(t, values.Dictionary(), values.GetValueIndex(row))
	case *array.Binary:
		if d, err := blob.ParseDescriptor(values.Value(row)); err == nil && d.Length != blob.ToEnd {
			return min(d.Length, column.BatchBytes)
		}
		return unknownSize
	case *array.Struct:
		for i, member := range t.Fields {
			size += contentSize(member.Type, values.Field(i), row)
		}
	case array.ListLike:
		item, offsets := itemType(t), column.Raw[int32](values.Data())
		for i := offsets[row]; i < offsets[row+1]; i++ {
			size += contentSize(item, values.ListValues(), int(i))
		}
	}
	return size
}

// itemType returns the type of the column.Items of an ARRAY or MAP.
func itemType(t *types.Type) *types.Type {
	if t.Kind == types.Array {
		return t.Elem
	}
	return &types.Type{Kind: types.Row, Fields: []types.Field{{Type: t.Key}, {Type: t.Elem}}}
}

func (c *contentStream) follow(ctx context.Context, t *types.Type, values arrow.Array) (arrow.Array, error) {
	if !hasBlobs(t) {
		return head(values, values.Len()), nil
	}
	values = column.Flatten(c.env.Mem, values)
	defer values.Release()
	if t.Kind == types.Blob {
		return c.fetch(ctx, values.(*array.Binary))
	}
	content, err := fillBatch(0, max(len(t.Fields), 1), func(i int) (arrow.Array, error) {
		if t.Kind == types.Row {
			return c.follow(ctx, t.Fields[i].Type, values.(*array.Struct).Field(i))
		}
		items := column.Items(values)
		defer items.Release()
		return c.follow(ctx, itemType(t), items)
	})
	if err != nil {
		return nil, err
	}
	defer content.Release()
	return column.Renest(c.env.Mem, values.DataType(), values, content.Columns...), nil
}

// target is a file that descriptors point into.
type target struct {
	path string
	size int64
	rows []int
}

// fetch reads what descriptors point to. It learns the files' sizes first, so as to allocate for no length unchecked.
func (c *contentStream) fetch(ctx context.Context, stored *array.Binary) (arrow.Array, error) {
	descriptors, targets, err := c.parse(stored)
	if err != nil {
		return nil, err
	}
	sizes := make([]int, stored.Len())
	err = c.withEach(ctx, targets, func(t *target, f fileio.File) error {
		t.size = f.Size()
		for _, row := range t.rows {
			d := descriptors[row]
			if d.Length == blob.ToEnd {
				d.Length = t.size - d.Offset
			}
			if err := fileio.CheckRange(f, d.Offset, d.Length); err != nil {
				return err
			}
			sizes[row] = int(d.Length)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	content, room := column.Allot(c.env.Mem, stored, sizes)
	err = c.withEach(ctx, targets, func(t *target, f fileio.File) error {
		return c.env.Fetch(ctx, t.path, len(t.rows), func(_ context.Context, i int) error {
			return fileio.ReadInto(f, room[t.rows[i]], descriptors[t.rows[i]].Offset)
		})
	})
	if err != nil {
		content.Release()
		return nil, err
	}
	return content, nil
}

func (c *contentStream) parse(stored *array.Binary) (descriptors []blob.Descriptor, targets []target, err error) {
	descriptors = make([]blob.Descriptor, stored.Len())
	places := map[string]int{}
	for row := range descriptors {
		if stored.IsNull(row) {
			continue
		}
		if descriptors[row], err = blob.ParseDescriptor(stored.Value(row)); err != nil {
			return nil, nil, fault.Corrupt(c.origin, "%w", err)
		}
		uri := descriptors[row].URI
		at, known := places[uri]
		if !known {
			path, err := c.env.External.Confine(c.root, uri)
			if err != nil {
				return nil, nil, err
			}
			at, places[uri] = len(targets), len(targets)
			targets = append(targets, target{path: path, size: fileio.UnknownSize})
		}
		targets[at].rows = append(targets[at].rows, row)
	}
	return descriptors, targets, nil
}

func (c *contentStream) withEach(ctx context.Context, targets []target, use func(*target, fileio.File) error) error {
	if len(targets) == 0 {
		return nil
	}
	return c.env.Fetch(ctx, targets[0].path, len(targets), func(_ context.Context, i int) error {
		f, err := fileio.OpenSized(c.env.FS, targets[i].path, targets[i].size)
		if err != nil {
			return err
		}
		defer f.Close()
		return use(&targets[i], f)
	})
}
