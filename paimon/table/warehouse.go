package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// DatabaseSuffix ends the name of a database's directory in a warehouse.
const DatabaseSuffix = ".db"

// Exists reports whether dir is a table's directory.
func Exists(env *query.Env, dir string) (bool, error) {
	return hasSchema(snapshot.History{Env: env, Dir: dir})
}

func hasSchema(h snapshot.History) (bool, error) {
	if found, err := h.Env.FS.Exists(h.SchemaPath(0)); found || err != nil {
		return found, err
	}
	ids, err := h.SchemaIDs()
	return len(ids) > 0, err
}

// Databases lists a warehouse's databases, without DatabaseSuffix, in the order of their names.
func Databases(env *query.Env, warehouse string) ([]string, error) {
	dirs, err := Subdirectories(env, warehouse)
	var names []string
	for _, dir := range dirs {
		if name, ok := strings.CutSuffix(dir, DatabaseSuffix); ok && name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

// Subdirectories lists the directories in dir, in the order of their names. In a database, they may be tables.
func Subdirectories(env *query.Env, dir string) ([]string, error) {
	entries, err := env.FS.List(dir)
	var names []string
	for _, e := range entries {
		if e.IsDir {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return names, err
}

// tablesAmong returns those of names, in their memory, that are tables under dir.
func tablesAmong(ctx context.Context, env *query.Env, dir string, names []string) ([]string, error) {
	err := env.Fetch(ctx, dir, len(names), func(_ context.Context, i int) error {
		found, err := Exists(env, fileio.Join(dir, names[i]))
		if !found {
			names[i] = ""
		}
		return err
	})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

// explainMissing says why no schema was found. cause is the failure that ended the search, if one did.
func (r request) explainMissing(ctx context.Context, env *query.Env, cause error) error {
	if cause != nil && !errors.Is(cause, fault.ErrIO) {
		return cause
	}
	if isFile, _ := env.FS.Exists(r.root); isFile {
		return fault.Invalid("%s is a file; expected a Paimon table's directory, which holds schema/ and snapshot/", r.root)
	}
	if cause != nil {
		return cause
	}
	if isTable, err := Exists(env, r.root); err != nil {
		return err
	} else if !isTable {
		return fault.Invalid("%s is not a Paimon table: expected a file such as schema/schema-0 in it%s", r.root, whatIsNear(ctx, env, r.root))
	}
	branches, err := snapshot.Branches(env.FS, r.root)
	if err != nil {
		return err
	}
	if r.branch == snapshot.Main {
		return fault.Invalid("%s was not a Paimon table a moment ago; it is being created, so try again", r.root)
	}
	return fault.Invalid("branch '%s' of %s does not exist; its branches are %s",
		r.branch, r.root, fault.Some(append([]string{snapshot.Main}, branches...)))
}

// whatIsNear returns a sentence on the tables that may have been meant by dir, or nothing. It is only advice, so it
// looks at few directories and passes over failures.
func whatIsNear(ctx context.Context, env *query.Env, dir string) string {
	const mostDatabases, mostTables = 20, 200
	tablesIn := func(dir string) []string {
		names, _ := Subdirectories(env, dir)
		names, _ = tablesAmong(ctx, env, dir, names[:min(len(names), mostTables)])
		return names
	}
	databases, _ := Databases(env, dir)
	var tables []string
	for _, database := range databases[:min(len(databases), mostDatabases)] {
		for _, name := range tablesIn(fileio.Join(dir, database+DatabaseSuffix)) {
			tables = append(tables, database+DatabaseSuffix+"/"+name)
		}
	}
	if len(tables) > 0 {
		return ". It is a warehouse, with the tables " + fault.Some(tables)
	}
	if tables = tablesIn(dir); len(tables) > 0 {
		return ". It is a database, with the tables " + fault.Some(tables)
	}
	parent := dir[:max(strings.LastIndex(dir, "/"), 0)]
	if parent == "" || strings.HasSuffix(parent, ":/") {
		return ""
	}
	if inTable, _ := Exists(env, parent); inTable {
		return fmt.Sprintf(". It lies inside the table %s", parent)
	}
	if strings.HasSuffix(parent, DatabaseSuffix) {
		if tables = tablesIn(parent); len(tables) > 0 {
			return ". Its database has the tables " + fault.Some(tables)
		}
	}
	return ""
}
