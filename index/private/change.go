package private

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

// abandonedAfter is the age at which a file of no segment is taken for that of a build which was killed.
const abandonedAfter = 24 * time.Hour

// Prepare is Open for a build. It makes the table's folder, and says why it cannot.
func Prepare(ctx context.Context, env *query.Env, t *table.Table) (*Store, error) {
	if env.IndexDirectory == "" || !fileio.IsLocal(env.IndexDirectory) {
		return nil, fault.Invalid("a private index needs a local directory in paimon_index_directory, not '%s'", env.IndexDirectory)
	}
	s, root := &Store{Env: env, table: t}, filepath.Join(env.IndexDirectory, version)
	if _, err := env.Resolve(root); err != nil {
		return nil, err
	}
	if err := cmp.Or(asIO(os.MkdirAll(root, 0o700)), s.locate()); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return nil, asIO(err)
	}
	s.sweep("", abandonedAfter)
	return s, s.load(ctx)
}

// RemoveUnfinished deletes what builds of an index have left, or are still writing.
func (s *Store) RemoveUnfinished(kind string, fields []int) { s.sweep(namePrefix(kind, fields), 0) }

// sweep deletes the files of no segment that have a prefix and an age.
func (s *Store) sweep(prefix string, age time.Duration) {
	entries, _ := os.ReadDir(s.folder) // load says why not
	isKept := map[string]bool{}
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), segmentSuffix) {
			isKept[stemOf(e.Name())] = true
		}
	}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && !isKept[stemOf(e.Name())] && strings.HasPrefix(e.Name(), prefix) && time.Since(info.ModTime()) >= age {
			_ = os.Remove(filepath.Join(s.folder, e.Name())) // an orphan does no harm
		}
	}
}

// stemOf returns the name of the segment that a file belongs to.
func stemOf(name string) string {
	parts := strings.Split(name, ".")
	return strings.Join(parts[:min(len(parts), 4)], ".")
}

// NewSegment starts one, which no query sees until it is published. If that fails, the caller removes it.
func (s *Store) NewSegment(ix *Index, options config.Options, sources []Source) *Segment {
	g := segmentAt(filepath.Join(s.folder, newName(ix.Kind.Name, ix.Fields, ix.Metric)))
	g.Columns, g.SchemaID, g.Branch, g.Options, g.Sources = ix.Columns, s.table.Schema.ID, s.table.Branch, options, sources
	return g
}

// Create starts the file that is to be Files[i].
func (g *Segment) Create(i int) (fileio.Output, error) {
	return createBlocks(g.FilePath(i), g.FilePath(i))
}

// Publish makes a segment appear in one step, once its files are finished.
func (g *Segment) Publish() error {
	out, err := createBlocks(g.path+".tmp", g.path+segmentSuffix)
	if err != nil {
		return err
	}
	defer out.Abandon()
	if err := cmp.Or(json.NewEncoder(out).Encode(g), out.Finish()); err != nil {
		return err
	}
	return asIO(os.Rename(g.path+".tmp", g.path+segmentSuffix))
}

// Remove deletes a segment's files, first the one that makes it known. A query that is using it goes on without.
func (g *Segment) Remove() error {
	remove := func(path string) (found bool, err error) {
		if err = os.Remove(path); errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return true, asIO(err)
	}
	if _, err := remove(g.path + segmentSuffix); err != nil {
		return err
	}
	_, err := remove(g.path + ".tmp")
	for i, found := 0, true; err == nil && (found || i < len(g.Files)); i++ {
		found, err = remove(g.FilePath(i))
	}
	return err
}

// Verify reads all of a segment's files.
func (s *Store) Verify(ctx context.Context, g *Segment) error {
	for i, file := range g.Files {
		f, err := s.Env.FS.Open(g.FilePath(i), file.Size)
		if err != nil {
			return err
		}
		const step = 16 << 20
		for at, buffer := int64(0), make([]byte, min(file.Size, 64*blockBytes)+1); at < file.Size && err == nil; at += step {
			_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, io.NewSectionReader(f, at, step), buffer)
			err = cmp.Or(query.Checkpoint(ctx), err)
		}
		if err = cmp.Or(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Follow has the private indexes of the table in one directory go with it when change moves it to another, or drops it if
// that is empty. They hold the table's values, and no call could name them afterwards.
func Follow(env *query.Env, from, to string, change func() error) error {
	s := &Store{Env: env, table: &table.Table{Path: from}}
	isKnown := env.IndexDirectory != "" && from != "" && s.locate() == nil
	if err := change(); err != nil || !isKnown {
		return err
	}
	if to != "" {
		if folder, err := folderOf(env, to); err == nil && os.RemoveAll(folder) == nil && os.Rename(s.folder, folder) == nil {
			return nil
		}
	}
	_ = os.RemoveAll(s.folder) // the change stands
	return nil
}
