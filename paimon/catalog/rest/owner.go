package rest

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// Owner returns the name of the table that lies in a directory, or nothing. Unless the path spells that name, it takes a
// listing of every database that we may see.
func (c *Catalog) Owner(ctx context.Context, env *query.Env, dir catalog.Directory) (database, name string, err error) {
	id := dir.ID()
	liesThere := func(d description) bool { return d.Path != "" && catalog.At(d.Path).ID() == id }
	base, _ := fileio.CutQuery(id)
	database, name = strings.TrimSuffix(path.Base(path.Dir(base)), ".db"), path.Base(base)
	d, err := c.describe(ctx, env, database, name)
	if err != nil || liesThere(d) {
		return database, name, err
	}
	databases, err := c.Databases(ctx, env, catalog.Complete)
	if err != nil {
		return "", "", err
	}
	for _, database := range databases.Names {
		all, err := c.listKind(ctx, env, database, "table", catalog.Complete)
		if err != nil && codeOf(err) != http.StatusForbidden {
			return "", "", err
		}
		if at := slices.IndexFunc(all.TableDetails, liesThere); at >= 0 {
			return database, all.TableDetails[at].Name, nil
		}
		for _, name := range all.Tables {
			if d, err := c.describe(ctx, env, database, name); liesThere(d) || err != nil && codeOf(err) != http.StatusForbidden {
				return database, name, err
			}
		}
	}
	return "", "", nil
}

// describe returns the zero value if there is no such table.
func (c *Catalog) describe(ctx context.Context, env *query.Env, database, name string) (d description, err error) {
	if isName(database) && isName(name) {
		_, err = c.call(ctx, env, request{about: "load the table " + database + "." + name, path: c.pathIn(database, "tables", name)}, &d)
	}
	if isMissing(err, "TABLE", "DATABASE") {
		return d, nil
	}
	return d, err
}
