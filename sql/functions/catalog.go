package functions

import (
	"context"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
)

// branchPrefix begins the part of a name that chooses a branch, as in orders$branch_dev$files.
const branchPrefix = "branch_"

// ForCatalog returns the functions through which the shell's catalog sees a warehouse. SQL cannot call them.
// They do their reading in Bind, where a transaction sees the warehouse stand still.
func ForCatalog() []Function {
	return []Function{
		{Name: "attach", Bind: bindAttach},       // warehouse, options, is_directory
		{Name: "databases", Bind: bindDatabases}, // warehouse
		{Name: "names", Bind: bindNames},         // warehouse, database
		{Name: "describe", Bind: bindDescribe},   // warehouse, database, names
		{Name: "read", Bind: bindAttached},       // table, branch, system_table
	}
}

func nameList(names []string) *Call { return listing[string]{text("name", itself[string])}.of(names) }

func warehouseOf(args Args) string { return fileio.Normalize(optional(args, "warehouse", "")) }

func databaseOf(args Args) string {
	return fileio.Join(warehouseOf(args), optional(args, "database", "")+table.DatabaseSuffix)
}

// bindAttach checks what ATTACH was given, and lists the databases.
func bindAttach(_ context.Context, env *query.Env, in Input) (*Call, error) {
	warehouse := warehouseOf(in.Args)
	options, err := in.Args.options("options")
	if err == nil {
		err = checkAttachOptions(warehouse, options)
	}
	if err != nil {
		return nil, err
	}
	databases, err := table.Databases(env, warehouse)
	if err == nil && len(databases) == 0 {
		err = checkEmptyWarehouse(env, warehouse, optional(in.Args, "is_directory", false))
	}
	return nameList(databases), err
}

func checkAttachOptions(warehouse string, options schema.Options) error {
	refuseService := func(what string) error {
		return fault.Unsupported("%s asks for a catalog service; REST, Hive and JDBC catalogs are not supported. "+
			"Attach the warehouse's directory instead, or read a table's directory with paimon_scan", what)
	}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		switch key {
		case "manifest_format", "file_format":
		case "local_time_zone":
			if _, err := zone.Load(options[key]); err != nil {
				return fault.Invalid("local_time_zone: %w", err)
			}
		case "metastore", "catalog_type":
			if options.Word(key, "") != "filesystem" {
				return refuseService(key + " '" + options[key] + "'")
			}
		case "uri", "endpoint", "endpoint_type", "token", "token_provider":
			return refuseService("the option " + key)
		default:
			return fault.Invalid("a Paimon warehouse has no option %s; it takes READ_ONLY and LOCAL_TIME_ZONE", key)
		}
	}
	if scheme, _, found := strings.Cut(warehouse, ":"); found && slices.Contains([]string{"http", "https", "thrift", "jdbc"}, scheme) {
		return refuseService("a path that begins with " + scheme + ":")
	}
	if warehouse == "" {
		return fault.Invalid("the path is empty; expected a Paimon warehouse's directory")
	}
	return nil
}

// checkEmptyWarehouse accepts a directory that no writer has used yet, and says what else the path is.
func checkEmptyWarehouse(env *query.Env, dir string, isDirectory bool) error {
	inside, err := table.Subdirectories(env, dir)
	switch {
	case err != nil || isDirectory && len(inside) == 0:
		return err
	case slices.Contains(inside, "schema"):
		return fault.Invalid("%s is a table, not a warehouse: read it with paimon_scan, or attach the directory that holds its database", dir)
	case strings.HasSuffix(dir, table.DatabaseSuffix) && len(inside) > 0:
		return fault.Invalid("%s is a database, not a warehouse: attach the directory that holds it", dir)
	}
	return fault.Invalid("%s is not a Paimon warehouse: expected a directory that holds databases such as default.db", dir)
}

func bindDatabases(_ context.Context, env *query.Env, in Input) (*Call, error) {
	databases, err := table.Databases(env, warehouseOf(in.Args))
	return nameList(databases), err
}

// bindNames lists what may be tables, without looking into any.
func bindNames(_ context.Context, env *query.Env, in Input) (*Call, error) {
	names, err := table.Subdirectories(env, databaseOf(in.Args))
	return nameList(names), err
}

// description is what a name in a database stands for.
type description struct {
	name, path, branch, systemTable string
	// schema has the comments and constraints. A system table has none, nor has a table that cannot be opened.
	schema schema.Schema
}

// bindDescribe gives a row for each name that is a table's. That it cannot be opened is left for "read" to say.
func bindDescribe(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	database, names := databaseOf(in.Args), optional(in.Args, "names", []any(nil))
	found := make([]*description, len(names))
	err := env.Fetch(ctx, database, len(names), func(ctx context.Context, i int) (err error) {
		found[i], err = describe(ctx, env, database, names[i].(string), in.Args)
		return err
	})
	type row = *description
	return listing[row]{
		text("name", func(d row) string { return d.name }),
		text("table", func(d row) string { return d.path }),
		textOrNull("branch", func(d row) string { return d.branch }),
		textOrNull("system_table", func(d row) string { return d.systemTable }),
		textOrNull("comment", func(d row) string { return d.schema.Comment }),
		list(record("columns", listing[types.Field]{
			textOrNull("comment", func(f types.Field) string { return f.Description }),
			boolean("not_null", func(f types.Field) bool { return f.Type.NotNull }),
		}), func(d row) ([]types.Field, bool) { return d.schema.Fields, true }),
		list(integer("primary_key", itself[int]), func(d row) (positions []int, _ bool) {
			for _, key := range d.schema.PrimaryKeys {
				positions = append(positions, types.IndexOf(d.schema.Fields, key.ID))
			}
			return positions, true
		}),
	}.of(slices.DeleteFunc(found, func(d row) bool { return d == nil })), err
}

// describe returns nil if there is no such table.
func describe(ctx context.Context, env *query.Env, database, name string, args Args) (*description, error) {
	base, d := splitName(name)
	if !fileio.IsName(base) {
		return nil, nil
	}
	tryOpen := func(spelling string) (*table.Table, error) {
		d.name, d.path = spelling+name[len(base):], fileio.Join(database, spelling)
		selected := maps.Clone(args)
		delete(selected, "warehouse")
		if selected["table"] = d.path; d.branch != "" {
			selected["branch"] = d.branch
		}
		return openTable(ctx, env, selected)
	}
	// Opening a table that was there last time proves that it still is, and saves a round trip.
	seen := cache.Key{Path: fileio.Join(database, base)}
	var t *table.Table
	if _, ok := cache.Peek[wasTable](env.Cache, seen); ok {
		t, _ = tryOpen(base)
	}
	if t == nil {
		spelling, err := findTable(env, database, base)
		if spelling == "" {
			return nil, err
		}
		if t, err = tryOpen(spelling); t == nil {
			if !fault.Fatal(err) {
				err = nil
			}
			return d, err
		}
	}
	if d.systemTable == "" || strings.EqualFold(d.systemTable, "ro") {
		d.schema = *t.Schema
	}
	_, err := cache.Load(ctx, env.Cache, cache.Key{Path: d.path}, func() (wasTable, int64, error) { return wasTable{}, int64(len(d.path)), nil })
	return d, err
}

type wasTable struct{}

// splitName takes apart TABLE[$branch_BRANCH][$SYSTEM_TABLE].
func splitName(name string) (base string, d *description) {
	d = &description{}
	base, d.systemTable, _ = strings.Cut(name, "$")
	if rest := d.systemTable; len(rest) > len(branchPrefix) && strings.EqualFold(rest[:len(branchPrefix)], branchPrefix) {
		d.branch, d.systemTable, _ = strings.Cut(rest[len(branchPrefix):], "$")
	}
	return base, d
}

// findTable returns how a database spells a table's name, or nothing. The exact spelling is preferred, since names may
// differ in case alone. A directory that cannot be looked into counts as a table, whose reader then hears why.
func findTable(env *query.Env, database, name string) (string, error) {
	isTable := func(name string) bool {
		found, err := table.Exists(env, fileio.Join(database, name))
		return found || err != nil
	}
	if isTable(name) {
		return name, nil
	}
	names, err := table.Subdirectories(env, database)
	for _, other := range names {
		if other != name && strings.EqualFold(other, name) && isTable(other) {
			return other, nil
		}
	}
	return "", err
}
