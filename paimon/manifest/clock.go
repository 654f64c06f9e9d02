package manifest

import (
	"context"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// LastCreated returns the creation time of the newest file that a commit wrote, or Unknown. Files that it only moved to
// another level, or added again with other metadata, keep their old times and do not count.
func LastCreated(ctx context.Context, env *query.Env, root string, s *snapshot.Snapshot) (int64, error) {
	list, err := ReadList(ctx, env, root, s.DeltaManifestList, s.DeltaManifestListSize)
	if err != nil {
		return Unknown, err
	}
	entries, _, err := ReadAll(ctx, env, root, list.Pointers())
	moved := map[string]bool{}
	for _, e := range entries {
		if e.Deleted {
			moved[e.File.Name] = true
		}
	}
	last := int64(Unknown)
	for _, e := range entries {
		if !moved[e.File.Name] {
			last = max(last, e.File.CreationMillis)
		}
	}
	return last, err
}
