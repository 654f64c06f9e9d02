package table

import (
	"context"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// OpenHistory returns the history of a table's branch, or of Main for the empty name. Unlike Open it reads no schema, so
// it also serves a table whose rows we refuse.
func OpenHistory(ctx context.Context, env *query.Env, path, branch string) (snapshot.History, error) {
	r, err := newRequest(path, map[string]string{"branch": branch}, nil)
	if err != nil {
		return snapshot.History{}, err
	}
	history := snapshot.History{Env: env, Dir: snapshot.BranchDir(r.root, r.branch)}
	if fileio.IsName("branch-" + r.branch) {
		var found bool
		if found, err = hasSchema(history); found {
			return history, nil
		}
	}
	return snapshot.History{}, r.explainMissing(ctx, env, err)
}
