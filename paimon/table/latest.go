package table

import (
	"context"
	"fmt"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
)

// OpenLatest pins a branch to its latest snapshot and schema, as a commit needs it: whatever snapshot, bucket or other
// branch the table's options would have a scan read.
func OpenLatest(ctx context.Context, env *query.Env, path, branch string, zone *time.Location) (*Table, error) {
	r, err := newRequest(path, schema.Options{"branch": branch}, zone)
	if err != nil {
		return nil, err
	}
	t := &Table{Path: r.root, Branch: r.branch, GivenZone: r.zone}
	latest, err := r.openLatest(ctx, env, t)
	if err != nil {
		return nil, err
	}
	inForce := *latest
	if inForce.Options, err = overlay(latest.Options, schema.Options{"scan.bucket": ""}); err == nil {
		err = checkOptions(inForce.Options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.root, err)
	}
	t.schemas.Store(latest.ID, latest)
	t.Schema = &inForce
	return t, t.findFolderZone(ctx, env)
}

// ChoosesSnapshot reports whether an option asks for another snapshot than the latest.
func ChoosesSnapshot(option string) bool { return slices.Contains(selectors, option) }
