package table

import (
	"context"
	"crypto/rand"
	"fmt"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
)

// FileSchema returns the schema that files with this schema id were written with, with the options of that time.
//
// Callers go through many, one after another. So where requests wait, the third that is not cached brings its neighbours.
func (t *Table) FileSchema(ctx context.Context, env *query.Env, id int64) (*schema.Schema, error) {
	const readAlone = 2
	if id < 0 && t.full != nil {
		return t.full.FileSchema(ctx, env, FullSchemaID(id))
	}
	if known, ok := t.schemas.Load(id); ok {
		return known.(*schema.Schema), nil
	}
	if _, cached := cache.Peek[*schema.Schema](env.Cache, t.schemaKey(id)); !cached && t.schemaReads.Add(1) > readAlone {
		first := id - id%query.SmallRequests
		t.fetchSchemas(ctx, env, first, min(first+query.SmallRequests, t.Schema.ID))
	}
	return t.readSchema(ctx, env, id)
}

// FetchSchemas readies up to so many of the schemas before the table's own, where requests wait.
func (t *Table) FetchSchemas(ctx context.Context, env *query.Env, most int64) {
	t.fetchSchemas(ctx, env, max(t.Schema.ID-most, 0), t.Schema.ID)
}

// fetchSchemas leaves failures for FileSchema to report. It tries each schema once.
func (t *Table) fetchSchemas(ctx context.Context, env *query.Env, first, end int64) {
	if first < 0 || first >= end || !fileio.CostOf(t.Path).Waits {
		return
	}
	var missing []int64
	for id := end - 1; id >= first; id-- {
		_, cached := cache.Peek[*schema.Schema](env.Cache, t.schemaKey(id))
		if _, tried := t.fetched.LoadOrStore(id, nil); !tried && !cached {
			missing = append(missing, id)
		}
	}
	_ = env.FetchSmall(ctx, t.Path, len(missing), func(ctx context.Context, i int) error {
		_, _ = t.readSchema(ctx, env, missing[i])
		return nil
	})
}

// schemaKey names a schema by its id and the latest one. Ids are reused after a rollback or when a table is made anew, but
// then the latest schema has another version. Where it has none, only the snapshot tells.
func (t *Table) schemaKey(id int64) cache.Key {
	path := t.Path + "\x00" + t.Branch + "\x00"
	switch {
	case t.head != nil && t.head.SchemaVersion != "":
		path += t.head.SchemaVersion
	case t.Snapshot != nil:
		path += t.Snapshot.DeltaManifestList
	default:
		path += rand.Text() // nothing does
	}
	return cache.Key{Path: path, Part: id}
}

func (t *Table) readSchema(ctx context.Context, env *query.Env, id int64) (*schema.Schema, error) {
	if known, ok := t.schemas.Load(id); ok {
		return known.(*schema.Schema), nil
	}
	history := t.History(env)
	s, err := cache.Load(ctx, env.Cache, t.schemaKey(id), func() (*schema.Schema, int64, error) {
		const bytesPerItem, configBytes = 256, 1024
		s, err := history.Schema(ctx, id)
		if err != nil {
			return nil, 0, err
		}
		return s, configBytes + int64(len(s.Fields)+len(s.Config.Options))*bytesPerItem, nil
	})
	if err != nil {
		return nil, fault.Expired("a schema", err)
	}
	if err := s.Config.CheckLayout(); err != nil {
		return nil, fmt.Errorf("%s: %w", history.SchemaPath(id), err)
	}
	t.schemas.Store(id, s)
	return s, nil
}
