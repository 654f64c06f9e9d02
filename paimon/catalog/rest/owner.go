package rest

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// Owner returns the name of the table that lies in a directory, or nothing. Unless the path spells that name, it takes a
// listing of every database that we may see.
func (c *Catalog) Owner(ctx context.Context, env *query.Env, dir catalog.Directory) (database, name string, err error) {
	var found description
	database, name, err = c.find(ctx, env, storeless(dir), func(d description) bool {
		found = d
		return d.Path != "" && storeless(catalog.At(d.Path)) == storeless(dir)
	})
	if isOSS := func(path string) bool { return strings.HasPrefix(path, "oss:") }; name != "" && err == nil && isOSS(found.Path) != isOSS(dir.Path()) {
		err = fault.Invalid("it may be the table %s.%s at %s, under another scheme; use that name", database, name, found.Path)
	}
	return database, name, err
}

// storeless spells a directory in the same way under all schemes that an S3 client may serve.
func storeless(dir catalog.Directory) string {
	id, _ := fileio.CutQuery(dir.ID())
	if scheme, rest, _ := strings.Cut(id, "://"); slices.Contains(s3Schemes, scheme) {
		return "s3://" + rest
	}
	return id
}

func (c *Catalog) find(ctx context.Context, env *query.Env, base string, liesThere func(description) bool) (database, name string, err error) {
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
