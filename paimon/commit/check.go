package commit

import (
	"context"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// Check refuses a table to which we cannot commit safely. exclusive vouches that nobody else is committing.
func Check(ctx context.Context, env *query.Env, t *table.Table, exclusive bool) error {
	if format := t.Schema.Config.ManifestFormat; format != "avro" {
		return fault.Unsupported("%s has manifest.format '%s'; only Avro manifests can be written", t.Path, format)
	}
	if t.Snapshot != nil && t.Snapshot.Version > snapshot.Version {
		return fault.Unsupported("%s has version %d; committing is supported only up to version %d",
			t.History(env).Path(t.Snapshot.ID), t.Snapshot.Version, snapshot.Version)
	}
	return t.Source.CheckCommit(ctx, env, catalog.Base{Branch: t.Branch, Snapshot: t.Snapshot, Schema: t.Schema, Rights: catalog.Rights{Exclusive: exclusive}})
}
