package table

import (
	"context"
	"fmt"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
)

// OpenLatest pins a branch to its latest snapshot and schema, as a commit needs it: whatever snapshot, bucket or other
// branch the table's options would have a scan read.
func OpenLatest(ctx context.Context, env *query.Env, source catalog.Table, branch string, zone *time.Location) (*Table, error) {
	t, err := newRequest(source, config.Options{"branch": branch}, zone).openLatest(ctx, env)
	if err != nil {
		return nil, err
	}
	if t.Schema.Config.Chain {
		return nil, fault.Unsupported("%s: option 'chain-table.enabled' is set: a chain table and its branches can be read, but not changed or indexed", t.Path)
	}
	inForce := *t.Schema
	if inForce.Config, err = inForce.Config.Overlay(config.Options{"scan.bucket": ""}); err == nil {
		err = inForce.Config.CheckRead()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	t.Schema = &inForce
	return t, t.findFolderZone(ctx, env)
}
