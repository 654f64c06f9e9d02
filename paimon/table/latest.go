package table

import (
	"context"
	"fmt"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
)

// OpenLatest pins a branch to its latest snapshot and schema, as a commit needs it: whatever snapshot, bucket or other
// branch the table's options would have a scan read.
func OpenLatest(ctx context.Context, env *query.Env, source catalog.Table, branch string, zone *time.Location) (*Table, error) {
	t, err := newRequest(source, schema.Options{"branch": branch}, zone).openLatest(ctx, env)
	if err != nil {
		return nil, err
	}
	inForce := *t.Schema
	if inForce.Options, err = overlay(inForce.Options, schema.Options{"scan.bucket": ""}); err == nil {
		err = checkOptions(inForce.Options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	t.Schema = &inForce
	return t, t.findFolderZone(ctx, env)
}

// ChoosesSnapshot reports whether an option asks for another snapshot than the latest.
func ChoosesSnapshot(option string) bool { return slices.Contains(selectors, option) }
