// Package private keeps the indexes that belong to one user and not to the table. docs/private-indexes.md has the layout.
//
// An index is a set of segments, each over some data files. No file is ever changed and none names another segment, so
// processes need no lock, and whatever is missing or damaged only leaves rows uncovered.
package private

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// version is the folder of this layout. Another layout will lie beside it.
const version = "v1"

// Store is a table's private indexes as one query found them.
type Store struct {
	// Env is the query's, and also reads the segments' files.
	Env     *query.Env
	Indexes []*Index
	// Problem, unless nil, says why the directory was passed over.
	Problem error

	table   *table.Table
	folder  string
	sources map[uint64]sourceAt
}

// Index is the segments of one definition.
type Index struct {
	inventory.Definition
	Metric   string // of a vector index
	Segments []*Segment
}

// Options returns those that a build of the index was given. They do not name the column, which may since have been renamed.
func (ix *Index) Options() config.Options {
	for _, g := range ix.Segments {
		if len(g.Options) == 0 {
			continue
		}
		options := maps.Clone(g.Options)
		for key, value := range g.Options {
			if name, found := strings.CutPrefix(key, "fields."+g.Columns[0]+"."); found {
				delete(options, key)
				options[ix.Kind.Name+"."+name] = value
			}
		}
		return options
	}
	return nil
}

type sourceAt struct {
	*Segment
	source int
}

// listing is the segments in a folder. It is cached under their names.
type listing struct {
	segments []*Segment
	sources  map[uint64]sourceAt // by digest
}

// Open finds a table's private indexes. Its only errors are fatal ones. Without any it costs a few system calls.
func Open(ctx context.Context, env *query.Env, t *table.Table) (*Store, error) {
	s := &Store{Env: env, table: t}
	if env.IndexDirectory == "" {
		return s, nil
	}
	err := s.locate()
	if err == nil {
		err = s.load(ctx)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fault.ErrPermission) {
		if fault.Fatal(err) {
			return nil, err
		}
		s.Problem = err
		env.Stats.Note("the private indexes were passed over: %v", err)
	}
	return s, nil
}

func (s *Store) locate() (err error) {
	root := filepath.Join(s.Env.IndexDirectory, version)
	info, err := os.Stat(root)
	if errors.Is(err, fs.ErrNotExist) {
		return asIO(err)
	}
	if _, refusal := s.Env.Resolve(root); refusal != nil || err != nil {
		return cmp.Or(refusal, asIO(err))
	}
	// Whoever can write there decides which rows a query finds.
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && int(owner.Uid) != os.Geteuid() || info.Mode()&0o022 != 0 {
		return fault.Invalid("%s belongs to another user, or others may write to it; choose another paimon_index_directory", root)
	}
	s.folder, err = folderOf(s.Env, s.table.Path)
	return err
}

// folderOf is the same for all spellings of a table's path, and shows none of its parameters.
func folderOf(env *query.Env, path string) (_ string, err error) {
	if fileio.IsLocal(path) {
		if path, err = env.Resolve(path); err != nil {
			return "", err
		}
		if path, err = filepath.Abs(path); err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
	} else {
		path, _ = fileio.CutQuery(path)
	}
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(env.IndexDirectory, version, hex.EncodeToString(sum[:16])), err
}

func (s *Store) load(ctx context.Context) error {
	env := *s.Env
	env.FS, s.Env = checkedFS{env.FS, s.folder}, &env
	entries, err := os.ReadDir(s.folder)
	if err != nil {
		return fault.Mark(fault.ErrIO, err)
	}
	var names []string
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), segmentSuffix); ok {
			names = append(names, name)
		}
	}
	var damaged *listing
	found, err := cache.Load(ctx, env.Cache, cache.Key{Path: s.folder + "/" + strings.Join(names, "/")}, func() (*listing, int64, error) {
		l := s.readAll(names)
		if slices.ContainsFunc(l.segments, func(g *Segment) bool { return g.Problem != "" }) {
			damaged = l
			return nil, 0, errDamaged
		}
		const perSegment, perSource = 1024, 192
		return l, int64(perSegment*len(names) + perSource*len(l.sources)), nil
	})
	if found = cmp.Or(found, damaged); found == nil {
		return err
	}
	s.sources = found.sources
	for _, g := range found.segments {
		if err := s.add(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// errDamaged keeps a listing out of the cache, since the failure may pass.
var errDamaged = errors.New("a segment is damaged")

func (s *Store) readAll(names []string) *listing {
	l := &listing{sources: map[uint64]sourceAt{}}
	for _, name := range names {
		if g := readSegment(s.Env.FS, filepath.Join(s.folder, name)); g != nil {
			l.segments = append(l.segments, g)
		}
	}
	// Where builds have raced, the larger segment serves.
	slices.SortStableFunc(l.segments, func(a, b *Segment) int { return cmp.Compare(a.Rows(), b.Rows()) })
	for _, g := range l.segments {
		for i, source := range g.Sources {
			l.sources[source.Digest] = sourceAt{g, i}
		}
	}
	return l
}

func (s *Store) add(ctx context.Context, g *Segment) error {
	fields, lost := s.fieldsOf(ctx, g)
	d, err := inventory.NewLoader(s.Env, s.table).Define(ctx, g.kind, fields)
	if err != nil {
		return err
	}
	if lost != "" {
		d.Columns, d.Problem = g.Columns, fmt.Sprintf("the table no longer has its column %s", lost)
	}
	d.ID, d.IsPrivate = fmt.Sprint("private ", d.ID, g.metric, lost), true
	at := slices.IndexFunc(s.Indexes, func(ix *Index) bool { return ix.ID == d.ID })
	if at < 0 {
		at, s.Indexes = len(s.Indexes), append(s.Indexes, &Index{Definition: d, Metric: g.metric})
	}
	s.Indexes[at].Segments = append(s.Indexes[at].Segments, g)
	return nil
}

// fieldsOf returns a segment's columns as the table has them now: by id, or by name if the table was made anew.
func (s *Store) fieldsOf(ctx context.Context, g *Segment) (ids []int, lost string) {
	isIn := func(fields []types.Field) bool {
		return slices.EqualFunc(g.fields, g.Columns, func(id int, name string) bool {
			at := types.IndexOf(fields, id)
			return at >= 0 && fields[at].Name == name
		})
	}
	now := s.table.Schema.Fields
	if g.Problem != "" || isIn(now) {
		return g.fields, ""
	}
	if then, err := s.table.FileSchema(ctx, s.Env, g.SchemaID); err == nil && isIn(then.Fields) {
		return g.fields, ""
	}
	for _, name := range g.Columns {
		at := types.IndexOfName(now, name)
		if at < 0 {
			return nil, name
		}
		ids = append(ids, now[at].ID)
	}
	return ids, ""
}
