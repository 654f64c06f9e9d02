package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
)

// CreateDatabase implements Catalog. An object store has no empty directories, so there it takes a file that all readers skip.
func (w Warehouse) CreateDatabase(_ context.Context, _ *query.Env, r Rights, name string) error {
	dir := w.databaseDir(name)
	if fileio.IsLocal(dir) {
		return fileio.MakeDirectory(r.Writer, dir)
	}
	if err := checkStorage(dir, r); err != nil {
		return err
	}
	return fileio.WriteAll(r.Writer, fileio.Join(dir, ".database"), []byte{'\n'})
}

// DropDatabase implements Catalog.
func (w Warehouse) DropDatabase(ctx context.Context, env *query.Env, r Rights, name string) error {
	return removeTree(ctx, env, r, w.databaseDir(name))
}

// Create implements Catalog.
func (w Warehouse) Create(ctx context.Context, env *query.Env, r Rights, database, name string, s *schema.Schema, replace bool) (Draft, error) {
	return w.Directory(database, name).Create(ctx, env, r, s, replace)
}

// CheckChange implements Catalog.
func (w Warehouse) CheckChange(r Rights, renames bool) error {
	if renames && !fileio.IsLocal(string(w)) {
		return fault.Unsupported("a table in %s cannot be renamed, since only a local disk moves a directory in one step", w)
	}
	return checkStorage(string(w), r)
}

// Rename implements Catalog.
func (w Warehouse) Rename(_ context.Context, _ *query.Env, r Rights, database, from, to string) error {
	return moveTo(r, w.Directory(database, from).path, w.Directory(database, to).path)
}

func moveTo(r Rights, from, to string) error {
	err := fileio.MoveDirectory(r.Writer, from, to)
	if errors.Is(err, fs.ErrExist) {
		return fault.Invalid("%s exists already", to)
	}
	return err
}

// Drop implements Catalog.
func (w Warehouse) Drop(ctx context.Context, env *query.Env, r Rights, database, name string) error {
	return removeTree(ctx, env, r, w.Directory(database, name).path)
}

const hiddenPrefix = ".paimon-"

// IsHidden reports whether a name in a listing is that of a table which is being made or dropped.
func IsHidden(name string) bool { return strings.HasPrefix(name, hiddenPrefix) }

// hiddenBeside returns a place on dir's disk where no listing finds a table or a database.
func hiddenBeside(dir string) string {
	return filepath.Join(filepath.Dir(dir), hiddenPrefix+uuid.NewString(), "table")
}

// removeTree makes a local directory vanish in one step. Elsewhere the files that make it a table go first.
func removeTree(ctx context.Context, env *query.Env, r Rights, dir string) error {
	if fileio.IsLocal(dir) {
		hidden := hiddenBeside(dir)
		moveErr := fileio.MoveDirectory(r.Writer, dir, hidden)
		if err := fileio.RemoveDirectory(r.Writer, filepath.Dir(hidden)); moveErr == nil && err != nil {
			return fmt.Errorf("%s was dropped, but its files could not be deleted: %w", dir, err)
		}
		return moveErr
	}
	entries, err := env.FS.List(dir)
	if err != nil {
		return err
	}
	isSchemas := func(e fileio.Entry) bool { return e.IsDir && e.Name == string(layout.Schemas) }
	if slices.ContainsFunc(entries, isSchemas) {
		if err := removeTree(ctx, env, r, layout.Schemas.Dir(dir)); err != nil {
			return err
		}
	}
	files := slices.DeleteFunc(slices.Clone(entries), func(e fileio.Entry) bool { return e.IsDir })
	err = env.Fetch(ctx, dir, len(files), func(_ context.Context, i int) error { return r.Writer.Remove(fileio.Join(dir, files[i].Name)) })
	for _, e := range entries {
		if e.IsDir && !isSchemas(e) && err == nil {
			err = removeTree(ctx, env, r, fileio.Join(dir, e.Name))
		}
	}
	return err
}

// directoryDraft is built in a hidden directory on a local disk, and in its place elsewhere.
type directoryDraft struct {
	Directory
	target  string
	replace bool
}

// Create starts a table that is to lie here. Unless it replaces one, the directory must be missing or empty.
func (d Directory) Create(_ context.Context, env *query.Env, r Rights, s *schema.Schema, replace bool) (Draft, error) {
	if fileio.IsLocal(d.path) && !replace {
		fileio.RemoveEmptyDirectories(r.Writer, d.path) // as a writer leaves whose table was dropped under it
	}
	entries, err := env.FS.List(d.path)
	switch err = cmp.Or(checkStorage(d.path, r), err); {
	case err != nil:
		return nil, err
	case len(entries) > 0 && !replace:
		return nil, fault.Invalid("%s cannot become a new table, since it is a directory that is not empty", d.path)
	case replace && !fileio.IsLocal(d.path):
		return nil, fault.Unsupported("%s cannot be replaced by a table with other columns, keys or options, since only a local disk "+
			"swaps two directories in one step; drop it first", d.path)
	}
	draft := &directoryDraft{d, d.path, replace}
	if fileio.IsLocal(d.path) {
		draft.Directory = At(hiddenBeside(d.path))
	}
	if err := draft.putSchema(env, Base{Rights: r}, s); err != nil {
		if draft.path != d.path {
			_ = fileio.RemoveDirectory(r.Writer, filepath.Dir(draft.path)) // an orphan does no harm
		}
		return nil, err
	}
	return draft, nil
}

func (*directoryDraft) Prepare(context.Context, *query.Env) error { return nil }

func (d *directoryDraft) Install(ctx context.Context, env *query.Env, r Rights) (err error) {
	if d.path == d.target {
		return nil
	}
	if d.replace {
		err = fileio.SwapDirectories(r.Writer, d.path, d.target)
	}
	if !d.replace || errors.Is(err, os.ErrNotExist) {
		err = moveTo(r, d.path, d.target)
	}
	if err == nil {
		d.Discard(ctx, env, r) // what was replaced
	}
	return err
}

func (d *directoryDraft) Discard(ctx context.Context, env *query.Env, r Rights) {
	if d.path == d.target {
		_ = removeTree(ctx, env, r, d.path)
	} else {
		_ = fileio.RemoveDirectory(r.Writer, filepath.Dir(d.path)) // an orphan does no harm
	}
}
