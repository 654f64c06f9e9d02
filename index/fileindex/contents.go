package fileindex

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Entry is one index of a data file.
type Entry struct {
	Column, Type string
	// Size is 0 if the index saw no value.
	Size int64
	// Path is that of the container, or empty if the manifest holds it.
	Path          string
	ContainerSize int64
}

// List returns the indexes of a data file, by column and type. fields are the columns that it was written with.
func List(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field) (entries []Entry, _ error) {
	if !Has(f) {
		return nil, nil
	}
	c, err := openContainer(ctx, env, f)
	if err != nil {
		return nil, fmt.Errorf("the indexes of %s: %w", f.Path, err)
	}
	defer c.close()
	path := c.path
	if len(f.EmbeddedIndex) > 0 {
		path = ""
	}
	for column, indexes := range c.columns {
		if i := slices.IndexFunc(fields, func(f types.Field) bool { return javaUTF(f.Name) == column }); i >= 0 {
			column = fields[i].Name
		}
		for kind, e := range indexes {
			entries = append(entries, Entry{column, kind, e.size, path, c.size})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Type, b.Type)) })
	return entries, nil
}
