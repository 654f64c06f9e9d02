// Package inventory works out, from metadata alone, which indexes a bucket has and which rows each can be trusted for.
//
// Rows are numbered so that both kinds of table look alike. Under data evolution a row's number is its id. In a
// primary-key table the bucket's files are laid end to end. An Inventory is cached, shared by goroutines and immutable.
package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/source"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Inventory is the indexes of one bucket.
type Inventory struct {
	Indexes []*Index
	// Rows, in a primary-key table, is the number after that of the last row.
	Rows   int64
	starts map[string]int64 // the number of each file's first row there, by name
}

// RowsOf returns the numbers of a file's rows, or false if they have none.
func (c *Inventory) RowsOf(f *plan.File) (rowset.Range, bool) {
	start, ok := f.FirstRowID, f.FirstRowID != manifest.Unknown
	if c.starts != nil {
		start, ok = c.starts[f.Name]
	}
	return rowset.Range{Start: start, End: start + f.Rows}, ok
}

// Definition is an index's type and key.
type Definition struct {
	// ID is the same for the same definition in every bucket.
	ID      string
	Kind    *kind.Kind
	Fields  []int
	Columns []string
	Codec   key.Codec // of a scalar index without a Problem
	// Problem, unless empty, says why none of the index can be used.
	Problem string
	// IsPrivate marks one of package private's.
	IsPrivate bool
}

// Name spells the definition as in btree(a, b).
func (d *Definition) Name() string { return d.Kind.Name + "(" + strings.Join(d.Columns, ", ") + ")" }

// IsScalar reports whether d is of a kind that serves filters.
func (d *Definition) IsScalar() bool { return d.Kind.Family == kind.Scalar }

// Open reads the outline of one of a scalar index's files, whose bytes are data.
func (d *Definition) Open(ctx context.Context, env *query.Env, f File, data fileio.File) (kind.Reader, error) {
	return d.Kind.Open(ctx, env, data, d.Codec, f.Keys)
}

// Index is what one bucket has of a definition.
type Index struct {
	Definition
	Groups []*Group
}

// Group is files that together index some rows, which they divide by key.
type Group struct {
	Files []File
	// IDs is the end of the ids that the files may store.
	IDs int64
	// Covers is the rows that the group was built over, as far as they still exist.
	Covers rowset.Set
	// Problem, unless empty, says why the group must not be used.
	Problem string
	// DependsOnZone says that the keys must be verified before they are used: see source.DependsOnZone.
	DependsOnZone bool
	// Version, if so, changes with the group's files, its data files and the schema.
	Version int64
	// Segments map the ids to rows, and ascend in ids. If IDs is 0, the metadata does not tell which rows it is over.
	Segments []Segment
}

// File is an index file, with its decoded keys if it is a usable scalar one.
type File struct {
	*plan.Index
	Keys key.Meta
}

// Lazy returns the file's bytes, unopened until they are read. The caller closes them.
func (f File) Lazy(env *query.Env) fileio.File { return env.Buffered(f.Path, f.Size, false) }

// Segment says that Length stored ids from First on are the rows from Row on.
type Segment struct{ First, Row, Length int64 }

// Localize turns stored ids into row numbers plus base, leaving out those of files that are gone. It uses ids up.
func (g *Group) Localize(ids rowset.Set, base int64) rowset.Set {
	rows := ids[:0]
	if len(g.Segments) > 1 {
		rows = make(rowset.Set, 0, len(ids)) // a range may be cut in two
	}
	ascends := true
	for segments := g.Segments; len(ids) > 0 && len(segments) > 0; {
		r, s := ids[0], segments[0]
		end, shift := s.First+s.Length, base+s.Row-s.First
		if found := (rowset.Range{Start: max(r.Start, s.First) + shift, End: min(r.End, end) + shift}); found.Start >= rows.Bounds().End {
			rows = rows.Append(found.Start, found.End)
		} else if found.Start < found.End {
			rows, ascends = append(rows, found), false
		}
		if r.End <= end {
			ids = ids[1:]
		} else {
			segments = segments[1:]
		}
	}
	if !ascends {
		return posting.Normalize(rows)
	}
	return rows
}

// Loader makes the inventories of one table's buckets for one query.
type Loader struct {
	env   *query.Env
	table *table.Table
	// version sums up what an inventory depends on besides its bucket's content.
	version int64
}

// NewLoader returns a loader for a primary-key or data-evolution table. Other tables have no inventories.
func NewLoader(env *query.Env, t *table.Table) Loader {
	// Schema ids are reused after a rollback, so the id alone does not do.
	text := strconv.AppendInt(nil, t.Schema.ID, 10)
	text = strconv.AppendInt(append(text, 0), t.Schema.TimeMillis, 10)
	text = append(append(text, 0), t.Branch...)
	text = strconv.AppendUint(append(text, 0), t.Schema.Config.Digest, 16)
	return Loader{env, t, int64(xxhash.Sum64(text))}
}

// Load returns a bucket's inventory. Damaged or stale entries are no error, but have a Problem.
func (l Loader) Load(ctx context.Context, b *plan.Bucket) (*Inventory, error) {
	return cache.Load(ctx, l.env.Cache, cache.Key{Path: b.Key, Part: l.version}, func() (*Inventory, int64, error) {
		load := l.ofEvolvingData
		if l.table.HasPrimaryKey() {
			load = l.ofPrimaryKey
		}
		c, err := load(ctx, b)
		const perFile, perIndexFile = 128, 1024
		return c, int64(perFile*len(b.Files) + perIndexFile*len(b.Indexes)), err
	})
}

func identify(indexType string, fields []int) string { return fmt.Sprint(indexType, fields) }

func (l Loader) define(ctx context.Context, indexType string, fields []int) (*Index, error) {
	d, err := l.Define(ctx, indexType, fields)
	return &Index{Definition: d}, err
}

// Define returns the definition of an index on some of the table's fields, which may have been dropped.
func (l Loader) Define(ctx context.Context, indexType string, fields []int) (Definition, error) {
	d := Definition{ID: identify(indexType, fields), Kind: kind.Of(indexType), Fields: fields}
	var keyTypes []*types.Type
	for _, id := range fields {
		if at := types.IndexOf(l.table.Schema.Fields, id); at >= 0 {
			field := l.table.Schema.Fields[at]
			d.Columns, keyTypes = append(d.Columns, field.Name), append(keyTypes, field.Type)
			continue
		}
		name, err := l.formerName(ctx, id)
		if err != nil {
			return d, err
		}
		d.Columns, d.Problem = append(d.Columns, name), fmt.Sprintf("its column %s was dropped", name)
	}
	switch {
	case d.Problem != "":
	case !d.Kind.IsRead():
		d.Problem = "indexes of this type are not read"
	case d.IsScalar():
		d.Codec, d.Problem = codecOf(d.Kind, keyTypes)
	}
	return d, nil
}

func codecOf(k *kind.Kind, keyTypes []*types.Type) (codec key.Codec, problem string) {
	if len(keyTypes) == 0 || len(keyTypes) > 1 && !k.Tree {
		return codec, fmt.Sprintf("it has %d columns", len(keyTypes))
	}
	if k.OfElements {
		if keyTypes[0].Kind != types.Array {
			return codec, "its column is not an array"
		}
		keyTypes = []*types.Type{keyTypes[0].Elem}
	}
	codec, err := key.NewCodec(keyTypes...)
	if err != nil {
		problem = err.Error()
	}
	return codec, problem
}

// formerName returns the last name of a dropped field.
func (l Loader) formerName(ctx context.Context, field int) (string, error) {
	for id := l.table.Schema.ID - 1; id >= 0; id-- {
		old, err := l.table.FileSchema(ctx, l.env, id)
		if errors.Is(err, fault.ErrIO) && !errors.Is(err, fs.ErrNotExist) {
			return "", err // it may pass, and the name would be cached
		} else if err != nil {
			break
		}
		if at := types.IndexOf(old.Fields, field); at >= 0 {
			return old.Fields[at].Name, nil
		}
	}
	return fmt.Sprintf("#%d", field), query.Checkpoint(ctx)
}

// Find returns the index of the definition with this ID, or nil.
func (c *Inventory) Find(id string) *Index {
	if at := slices.IndexFunc(c.Indexes, func(ix *Index) bool { return ix.ID == id }); at >= 0 {
		return c.Indexes[at]
	}
	return nil
}

// AddFile adds a file to a group of the index, and decodes its first and last key.
func (d *Definition) AddFile(g *Group, entry *plan.Index) {
	file := File{Index: entry}
	switch {
	case d.Problem != "" || !d.IsScalar():
	case len(entry.Global.Meta) == 0 && d.Kind.Name == "bitmap":
		g.reject("it is in the bitmap format of Paimon 1.4, which is not read")
	default:
		var err error
		if file.Keys, err = d.Codec.DecodeMeta(entry.Global.Meta); err != nil {
			g.reject("the manifest entry of %s is corrupt: %v", entry.Name, err)
		}
	}
	g.Files = append(g.Files, file)
}

// checkZone sets DependsOnZone and Version for a usable group of a scalar index over some data files.
func (l Loader) checkZone(ctx context.Context, ix *Index, g *Group, files []*plan.File) (err error) {
	if g.Problem != "" || !ix.IsScalar() {
		return nil
	}
	if g.DependsOnZone, err = source.DependsOnZone(ctx, l.env, l.table, ix.Fields, files); !g.DependsOnZone {
		return err
	}
	text := fmt.Append(nil, l.version, g.Files[0].Global.FirstRow, len(g.Files))
	for _, f := range files {
		if text = fmt.Append(text, f.Name, f.FirstRowID); f.Deletion != nil {
			text = fmt.Append(text, f.Deletion.Path, f.Deletion.Offset)
		}
	}
	g.Version = int64(xxhash.Sum64(text))
	return nil
}

// reject records a problem, unless the group has one.
func (g *Group) reject(format string, args ...any) {
	if g.Problem == "" {
		g.Problem = fmt.Sprintf(format, args...)
	}
}
