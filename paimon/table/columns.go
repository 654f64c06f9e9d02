package table

import (
	"context"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
)

// WithSchema returns the same snapshot under the columns of another schema, which must not be older than its files.
func (t *Table) WithSchema(ctx context.Context, env *query.Env, id int64) (*Table, error) {
	var oldest int64
	if t.Snapshot != nil {
		oldest = t.Snapshot.SchemaID
	}
	switch {
	case id == t.Schema.ID:
		return t, nil
	case id < oldest:
		return nil, fault.Invalid("%s: schema_id must be at least %d for this snapshot, not %d", t.Path, oldest, id)
	case len(t.Branches()) > 1:
		return nil, fault.Unsupported("%s: schema_id cannot change the columns of a read of several branches", t.Path)
	}
	chosen, err := t.FileSchema(ctx, env, id)
	if err != nil {
		return nil, err
	}
	inForce := *chosen
	inForce.Config = t.Schema.Config
	return &Table{
		Path: t.Path, Branch: t.Branch, Source: t.Source, Schema: &inForce, Snapshot: t.Snapshot,
		GivenZone: t.GivenZone, FolderZone: t.FolderZone, head: t.head,
	}, nil
}
