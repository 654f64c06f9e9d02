package narrow_test

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"duckdb-paimon-go/index/indextest"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

var fields = []types.Field{
	{ID: 0, Name: "id", Type: types.Of(types.Int)},
	{ID: 1, Name: "a", Type: types.Of(types.TinyInt)},
	{ID: 2, Name: "b", Type: types.Of(types.Int)},
	{ID: 3, Name: "c", Type: types.Of(types.BigInt)},
	{ID: 4, Name: "f", Type: types.Of(types.Float)},
	{ID: 5, Name: "s", Type: types.Of(types.Varchar)},
	{ID: 6, Name: "tags", Type: &types.Type{Kind: types.Array, Elem: types.Of(types.Int)}},
}

const tags = 6

// fixture is a table of one bucket that has metadata and index files, but no data files.
type fixture struct {
	fileio.FS
	stored   map[string][]byte
	table    *table.Table
	bucket   *plan.Bucket
	fileRows int64
	// values returns a row's scalar, or the elements of its tags.
	values func(row int64, field int) []types.Value
}

func newFixture(primaryKey bool, files, fileRows int64, values func(row int64, field int) []types.Value) *fixture {
	rows := files * fileRows
	x := &fixture{stored: map[string][]byte{}, bucket: &plan.Bucket{Key: "bucket"}, fileRows: fileRows, values: values}
	x.table = &table.Table{
		Path: "t", Snapshot: &snapshot.Snapshot{TotalRecordCount: &rows},
		Schema: &schema.Schema{Fields: fields, Config: config.Parse(config.Options{"data-evolution.enabled": fmt.Sprint(!primaryKey)})},
	}
	if primaryKey {
		x.table.Schema.PrimaryKeys = fields[:1]
	}
	for i := range files {
		x.bucket.Files = append(x.bucket.Files, &plan.File{DataFile: &manifest.DataFile{
			Name: fmt.Sprintf("data-%d", i), Rows: fileRows, FirstRowID: i * fileRows, Level: 1, Source: manifest.SourceCompaction,
		}})
	}
	return x
}

func (x *fixture) Open(path string, _ int64) (fileio.File, error) {
	if data, ok := x.stored[path]; ok {
		return fileio.InMemory(path, data), nil
	}
	return nil, fault.Mark(fault.ErrIO, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist})
}

// group is an index over neighbouring data files, before it is added to the table.
type group struct {
	indextest.Content
	indexType string
	fields    []int
	files     []*plan.File
}

func (x *fixture) group(indexType, columns string, firstFile, lastFile int) group {
	g := group{indexType: indexType, files: x.bucket.Files[firstFile : lastFile+1]}
	var keyTypes []*types.Type
	for name := range strings.SplitSeq(columns, ",") {
		field := fields[types.IndexOfName(fields, name)]
		if g.fields, keyTypes = append(g.fields, field.ID), append(keyTypes, field.Type); field.ID == tags {
			keyTypes[0] = field.Type.Elem
		}
	}
	codec, err := key.NewCodec(keyTypes...)
	if err != nil {
		panic(err)
	}
	g.Content = indextest.Index(codec, int64(len(g.files))*x.fileRows, func(row int64) [][]types.Value {
		var values []types.Value
		for _, field := range g.fields {
			values = append(values, x.values(g.files[0].FirstRowID+row, field)...)
		}
		return slices.Collect(slices.Chunk(values, len(g.fields)))
	})
	return g
}

// halves divides a group by key, as a writer does when a file is full.
func (g group) halves() []group {
	low, high := g, g
	low.Entries, high.Entries, high.Nulls = g.Entries[:len(g.Entries)/2], g.Entries[len(g.Entries)/2:], nil
	return []group{low, high}
}

func (x *fixture) add(g group) *plan.Index {
	name, rows := fmt.Sprintf("index-%d", len(x.bucket.Indexes)), int64(len(g.files))*x.fileRows
	if x.stored[name] = g.BTree(); g.indexType != "btree" {
		x.stored[name] = g.Bitmap()
	}
	first := g.files[0].FirstRowID
	global := &manifest.GlobalIndex{FirstRow: first, LastRow: first + rows - 1, Fields: g.fields, Meta: g.Meta(), SourceMeta: indextest.BuiltAt(1)}
	ix := &plan.Index{Path: name, IndexFile: &manifest.IndexFile{
		Type: g.indexType, Name: name, Size: int64(len(x.stored[name])), Rows: g.Rows(), Global: global,
	}}
	if x.table.HasPrimaryKey() {
		var names []string
		for _, f := range g.files {
			names = append(names, f.Name)
		}
		global.FirstRow, global.LastRow, ix.Rows = 0, rows-1, rows
		global.SourceMeta = indextest.SourceMeta(1, names, slices.Repeat([]int64{x.fileRows}, len(names)))
		option := "pk-" + g.indexType + ".index.columns"
		x.setOption(option, x.table.Schema.Config.Options[option]+","+fields[g.fields[0]].Name)
	}
	x.bucket.Indexes = append(x.bucket.Indexes, ix)
	return ix
}

func (x *fixture) splits() (splits []plan.Split) {
	for _, f := range x.bucket.Files {
		splits = append(splits, plan.Split{Table: x.table, Bucket: x.bucket, Files: []*plan.File{f}, Rows: rowset.Span(0, f.Rows)})
	}
	return splits
}

// rowsOf returns the rows of the splits by their numbers in the fixture.
func rowsOf(splits []plan.Split) (rows rowset.Set) {
	for _, s := range splits {
		rows = rowset.Union(rows, s.Rows.Shift(s.Files[0].FirstRowID))
	}
	return rows
}

func (x *fixture) setOption(key, value string) {
	x.table.Schema.Config = config.Parse(config.Options{key: value}.WithDefaults(x.table.Schema.Config.Options))
}
