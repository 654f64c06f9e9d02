package inventory

import (
	"context"

	"duckdb-paimon-go/index/bitmap"
	"duckdb-paimon-go/index/btree"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Reader is an open file of a scalar index.
type Reader interface {
	Locate(ctx context.Context, intervals []key.Interval) (sst.Route, error)
	Collect(ctx context.Context, route sst.Route, filter sst.Filter, into *posting.List) error
	CollectNulls(ctx context.Context, into *posting.List) error
	Walk(ctx context.Context, intervals []key.Interval, descending bool, visit func(tuple []types.Value, rows sst.Rows) (bool, error)) error
}

// Lazy returns the file's bytes, unopened until they are read. The caller closes them.
func (f File) Lazy(env *query.Env) fileio.File { return env.Buffered(f.Path, f.Size, false) }

// Open reads the outline of one of a scalar index's files, whose bytes are data.
func (d *Definition) Open(ctx context.Context, env *query.Env, f File, data fileio.File) (Reader, error) {
	if d.Type == BTree {
		return btree.Open(ctx, env, data, d.Codec, f.Keys)
	}
	return bitmap.Open(ctx, env, data, d.Codec, f.Keys)
}
