package catalog

import (
	"context"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
)

const databaseSuffix = ".db"

// Warehouse is Paimon's filesystem catalog: the normalized path of a directory that holds DATABASE.db/TABLE.
type Warehouse string

// OpenWarehouse checks that path is a warehouse's, and lists those of its databases that one request shows.
// Unless it may be empty, a path with nothing in it is taken for a mistake.
func OpenWarehouse(ctx context.Context, env *query.Env, path string, mayBeEmpty bool) (Warehouse, Listing, error) {
	w := Warehouse(fileio.Normalize(path))
	if w == "" {
		return w, Listing{}, fault.Invalid("the path is empty; expected a Paimon warehouse's directory")
	}
	databases, err := w.Databases(ctx, env, FewRequests)
	if err == nil && len(databases.Names) == 0 && !databases.IsComplete {
		databases, err = w.Databases(ctx, env, Complete)
	}
	if err == nil && len(databases.Names) == 0 {
		err = w.checkEmpty(env, mayBeEmpty)
	}
	return w, databases, err
}

// checkEmpty accepts a directory that no writer has used yet, and says what else the path is.
func (w Warehouse) checkEmpty(env *query.Env, mayBeEmpty bool) error {
	dir := string(w)
	inside, err := subdirectories(env, dir, Complete)
	switch {
	case err != nil || len(inside.Names) == 0 && mayBeEmpty:
		return err
	case len(inside.Names) == 0:
		return fault.Invalid("%s is not a Paimon warehouse: there is no such directory. To start a new one, attach it with CREATE_IF_NOT_EXISTS", dir)
	case slices.Contains(inside.Names, string(layout.Schemas)):
		return fault.Invalid("%s is a table, not a warehouse: read it with paimon_scan, or attach the directory that holds its database", dir)
	case strings.HasSuffix(dir, databaseSuffix) && len(inside.Names) > 0:
		return fault.Invalid("%s is a database, not a warehouse: attach the directory that holds it", dir)
	}
	return fault.Invalid("%s is not a Paimon warehouse: expected a directory that holds databases such as default.db", dir)
}

func (w Warehouse) databaseDir(name string) string {
	return fileio.Join(string(w), name+databaseSuffix)
}

// Directory returns the place of a table, whether or not there is one.
func (w Warehouse) Directory(database, table string) Directory {
	return At(fileio.Join(w.databaseDir(database), table))
}

// Databases implements Catalog.
func (w Warehouse) Databases(_ context.Context, env *query.Env, effort Effort) (Listing, error) {
	dirs, err := subdirectories(env, string(w), effort)
	databases := Listing{IsComplete: dirs.IsComplete}
	for _, dir := range dirs.Names {
		if name, ok := strings.CutSuffix(dir, databaseSuffix); ok && name != "" {
			databases.Names = append(databases.Names, name)
		}
	}
	slices.Sort(databases.Names)
	return databases, err
}

// HasDatabase implements Catalog.
func (w Warehouse) HasDatabase(ctx context.Context, env *query.Env, name string) (bool, error) {
	tables, err := w.Tables(ctx, env, name, FewRequests)
	return len(tables.Names) > 0, err
}

// Tables implements Catalog.
func (w Warehouse) Tables(_ context.Context, env *query.Env, database string, effort Effort) (Listing, error) {
	if !fileio.IsNameIn(string(w), database+databaseSuffix) {
		return Listing{IsComplete: true}, nil
	}
	return subdirectories(env, w.databaseDir(database), effort)
}

// Table implements Catalog.
func (w Warehouse) Table(_ context.Context, _ *query.Env, database, name string) (Table, *Head, error) {
	if !fileio.IsNameIn(string(w), database+databaseSuffix) || !fileio.IsNameIn(string(w), name) {
		return nil, nil, nil
	}
	return w.Directory(database, name), nil, nil
}

// View implements Catalog. A directory keeps none.
func (Warehouse) View(context.Context, *query.Env, string, string) (*View, error) { return nil, nil }

func subdirectories(env *query.Env, dir string, effort Effort) (l Listing, err error) {
	var entries []fileio.Entry
	switch {
	case effort == Complete:
		entries, err = env.FS.List(dir)
		l.IsComplete = true
	case effort == FewRequests || !fileio.IsRemote(dir):
		entries, l.IsComplete, err = fileio.ListSome(env.FS, dir)
	}
	for _, e := range entries {
		if e.IsDir {
			l.Names = append(l.Names, e.Name)
		}
	}
	slices.Sort(l.Names)
	return l, err
}
