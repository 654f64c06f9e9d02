// Package kind is the table of the types of index: what each serves, and how its files are read and written.
package kind

import (
	"context"
	"io"
	"slices"

	"duckdb-paimon-go/index/bitmap"
	"duckdb-paimon-go/index/btree"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Family says which queries an index serves.
type Family uint8

// The families.
const (
	Unknown Family = iota
	Scalar
	// Vector indexes have their readers in package vectorsearch.
	Vector
	// Text indexes have theirs in the packages below index/fulltext.
	Text
)

// VectorColumns is the ColumnsOption of every vector index. Another option gives its type.
const VectorColumns = "pk-vector.index.columns"

// Kind is a type of index.
type Kind struct {
	// Name is Paimon's.
	Name   string
	Family Family
	// ColumnsOption lists the columns of a primary-key table that have such an index.
	ColumnsOption string
	// HasWriter says that package vectorsearch/ivfwrite or index/fulltext/ftwrite makes this kind of index.
	HasWriter bool

	// The rest is of scalar indexes.

	// Tree says that a key may have several columns, that keys are cheap to walk in order, and that btree.Options apply.
	Tree bool
	// OfElements says that the keys are the elements of an array, so that a row has any number of them.
	OfElements bool
	// BlockSizeOption follows "NAME-index.", and BlockSize is its default.
	BlockSizeOption string
	BlockSize       int64
	// Open reads the outline of a file.
	Open      func(ctx context.Context, env *query.Env, file fileio.File, codec key.Codec, keys key.Meta) (Reader, error)
	NewWriter func(out io.Writer, format btree.Options) Writer
}

// All is the kinds that we know.
var All = []*Kind{
	{
		Name: "btree", Family: Scalar, ColumnsOption: "pk-btree.index.columns", Tree: true,
		BlockSizeOption: "block-size", BlockSize: 64 << 10, Open: openBTree,
		NewWriter: func(out io.Writer, format btree.Options) Writer { return btree.NewWriter(out, format) },
	},
	{
		Name: "bitmap", Family: Scalar, ColumnsOption: "pk-bitmap.index.columns",
		BlockSizeOption: "dictionary-block-size", BlockSize: 16 << 10, Open: openBitmap,
		NewWriter: func(out io.Writer, format btree.Options) Writer { return bitmap.NewWriter(out, format.Options, false) },
	},
	{
		Name: "multivalue", Family: Scalar, ColumnsOption: "pk-multivalue.index.columns", OfElements: true,
		BlockSizeOption: "dictionary-block-size", BlockSize: 16 << 10, Open: openBitmap,
		NewWriter: func(out io.Writer, format btree.Options) Writer { return bitmap.NewWriter(out, format.Options, true) },
	},
	{Name: "ivf-flat", Family: Vector, ColumnsOption: VectorColumns, HasWriter: true},
	{Name: "ivf-sq", Family: Vector, ColumnsOption: VectorColumns, HasWriter: true},
	{Name: "ivf-pq", Family: Vector, ColumnsOption: VectorColumns, HasWriter: true},
	{Name: "ivf-rq", Family: Vector, ColumnsOption: VectorColumns, HasWriter: true},
	{Name: "diskann", Family: Vector, ColumnsOption: VectorColumns},
	{Name: "full-text", Family: Text, ColumnsOption: "pk-full-text.index.columns", HasWriter: true},
	{Name: "fm", Family: Text, ColumnsOption: "pk-fm.index.columns"},
}

// Of returns the kind that has this name, whose family is Unknown if it is none of All.
func Of(name string) *Kind {
	if at := slices.IndexFunc(All, func(k *Kind) bool { return k.Name == name }); at >= 0 {
		return All[at]
	}
	return &Kind{Name: name}
}

// IsRead reports whether queries use indexes of this kind.
func (k *Kind) IsRead() bool { return k.IsBuilt() || k.Family == Vector }

// IsBuilt reports whether we can make indexes of this kind.
func (k *Kind) IsBuilt() bool { return k.NewWriter != nil || k.HasWriter }

// Reader is an open file of a scalar index.
type Reader interface {
	Locate(ctx context.Context, intervals []key.Interval) (sst.Route, error)
	Collect(ctx context.Context, route sst.Route, filter sst.Filter, into *posting.List) error
	CollectNulls(ctx context.Context, into *posting.List) error
	Walk(ctx context.Context, intervals []key.Interval, descending bool, visit func(tuple []types.Value, rows sst.Rows) (bool, error)) error
}

// Writer makes a file of a scalar index from keys in ascending order.
type Writer interface {
	AddNull(row int64)
	StartKey(key []byte) error
	AddRow(row int64)
	Held() int
	Finish() (meta []byte, err error)
}

func openBTree(ctx context.Context, env *query.Env, file fileio.File, codec key.Codec, keys key.Meta) (Reader, error) {
	return btree.Open(ctx, env, file, codec, keys)
}

func openBitmap(ctx context.Context, env *query.Env, file fileio.File, codec key.Codec, keys key.Meta) (Reader, error) {
	return bitmap.Open(ctx, env, file, codec, keys)
}
