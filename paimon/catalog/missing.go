package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// Missing implements Table.
func (d Directory) Missing(ctx context.Context, env *query.Env) error {
	if d.path == "" {
		return fault.Invalid("the path is empty; expected a Paimon table's directory, such as warehouse/default.db/orders")
	}
	if isFile, _ := env.FS.Exists(d.path); isFile {
		return fault.Invalid("%s is a file; expected a Paimon table's directory, which holds schema/ and snapshot/", d.path)
	}
	if isTable(env, d.path) {
		return fault.Invalid("%s was not a Paimon table a moment ago; it is being created, so try again", d.path)
	}
	advice := whatIsNear(ctx, env, d.path)
	if advice == "" && !strings.Contains(d.path, "/") {
		advice = ". An attached table is named as in 'lake.shop.orders'"
	}
	return fault.Invalid("%s is not a Paimon table: expected a file such as schema/schema-0 in it%s", d.path, advice)
}

func isTable(env *query.Env, dir string) bool {
	found, _ := env.FS.Exists(snapshot.History{Dir: dir}.SchemaPath(0))
	return found
}

// whatIsNear returns a sentence on the tables that may have been meant by dir, or nothing. It is only advice, so it
// looks at few directories and ignores failures.
func whatIsNear(ctx context.Context, env *query.Env, dir string) string {
	const mostDatabases = 20
	w := Warehouse(dir)
	databases, _ := w.Databases(ctx, env, FewRequests)
	var tables []string
	for _, database := range databases.Names[:min(len(databases.Names), mostDatabases)] {
		for _, name := range someTables(ctx, env, w.databaseDir(database)) {
			tables = append(tables, database+databaseSuffix+"/"+name)
		}
	}
	if len(tables) > 0 {
		return ". It is a warehouse, with the tables " + fault.Some(tables)
	}
	if tables = someTables(ctx, env, dir); len(tables) > 0 {
		return ". It is a database, with the tables " + fault.Some(tables)
	}
	base, parameters := fileio.CutQuery(dir)
	parent := base[:max(strings.LastIndex(base, "/"), 0)]
	switch {
	case parent == "" || strings.HasSuffix(parent, ":/"):
	case isTable(env, parent+parameters):
		return fmt.Sprintf(". It lies inside the table %s", parent)
	case strings.HasSuffix(parent, databaseSuffix):
		if tables = someTables(ctx, env, parent+parameters); len(tables) > 0 {
			return ". Its database has the tables " + fault.Some(tables)
		}
	}
	return ""
}

func someTables(ctx context.Context, env *query.Env, dir string) []string {
	const mostTables = 200
	listing, _ := subdirectories(env, dir, FewRequests)
	names := listing.Names[:min(len(listing.Names), mostTables)]
	_ = env.Fetch(ctx, dir, len(names), func(_ context.Context, i int) error {
		if !isTable(env, fileio.Join(dir, names[i])) {
			names[i] = ""
		}
		return nil
	})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
