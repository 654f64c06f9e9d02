// Package avro reads Avro data files straight into Arrow buffers.
//
// Opening reads the header. Avro has neither statistics nor a table of its blocks, so the first read walks from one
// block's counts to the next, and caches that directory; blocks without a wanted row are then never read. A remote file
// that is wanted whole is read in one pass instead, since the walk would download it a second time.
package avro

import (
	"context"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

type head struct {
	*container.Header
	schema *container.Schema
}

type file struct {
	head
	env    *query.Env
	source fileio.File
	rows   int64
	blocks *directory // nil until needed

	ignoreCase, storedText bool
}

// Open is a format.Opener.
func Open(ctx context.Context, env *query.Env, source fileio.File, options format.Options) (format.File, error) {
	h, err := cache.Load(ctx, env.Cache, cache.Key{Path: source.Path()}, func() (head, int64, error) {
		header, err := container.ReadHeader(source)
		if err != nil {
			return head{}, 0, err
		}
		schema, err := container.ParseSchema(source.Path(), header.SchemaJSON)
		return head{header, schema}, 7 * header.Size, err
	})
	if err != nil {
		return nil, err
	}
	f := &file{head: h, env: env, source: source, rows: options.Rows, ignoreCase: options.Naming.IgnoreCase, storedText: options.StoredText}
	if f.rows == format.UnknownRows {
		if err := f.loadDirectory(ctx); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *file) Rows() int64 { return f.rows }

func (f *file) Cut(ctx context.Context, row int64) (int64, error) {
	if row >= f.rows {
		return f.rows, nil
	}
	// The answer must not depend on what is cached: the parts of one file ask at different times.
	if row <= 0 || f.source.Cost().Waits {
		return 0, nil
	}
	if err := f.loadDirectory(ctx); err != nil {
		return 0, err
	}
	return f.blocks.entries[f.blocks.find(row)].firstRow, nil
}

func (f *file) Prune(_ context.Context, _ []types.Field, _ *predicate.P, rows rowset.Set) (rowset.Set, error) {
	return rows, nil
}

func (f *file) Read(ctx context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	root, err := compiler{f.Path, f.env.Mem, f.ignoreCase, f.storedText}.compile("", f.schema, &types.Type{Kind: types.Row, Fields: fields})
	if err != nil {
		return nil, err
	}
	if root.op != opRecord {
		return nil, fault.Corrupt(f.Path, "its rows are not Avro records")
	}
	rows = rows.Clip(0, f.rows)
	s := &stream{
		file: f, root: root, wanted: rows, left: rows.Count(), maxRows: column.RowsWithin(f.env.BatchBytes(), fields),
		window: format.Window{File: f.source, Mem: f.env.Mem}, scratch: codec.Buffer{Mem: f.env.Mem},
	}
	if f.source.Cost().Waits && s.left == f.rows {
		s.walker = f.walk(&s.window)
	} else if err := f.loadDirectory(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (f *file) wrongRows(found int64) error {
	return fault.Corrupt(f.Path, "it has %d rows, but the table's metadata says %d", found, f.rows)
}
