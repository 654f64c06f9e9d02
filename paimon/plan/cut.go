package plan

import (
	"context"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// checkDeletionsKept looks for signs that an index manifest has lost deletion vectors by being cut between two blocks.
// Nothing records its size, but it can be compared with that of the snapshot before, if s is the one that wrote it.
func checkDeletionsKept(ctx context.Context, env *query.Env, t *table.Table, s *snapshot.Snapshot, indexes manifest.File[manifest.IndexFile], buckets []*Bucket) error {
	if !indexes.MayBeCut || !t.HasDeletionVectors() {
		return nil
	}
	previous, err := t.History(env).Find(ctx, s.ID-1)
	if previous == nil || previous.IndexManifest == s.IndexManifest {
		return ifFatal(err)
	}
	path := manifest.Path(t.Path, s.IndexManifest)
	if previous.IndexManifest == "" && len(indexes.Records) == 0 {
		return fault.Corrupt(path, "it seems cut short: it is the table's first index manifest, but is empty")
	}
	if s.CommitKind == snapshot.Overwrite {
		return nil // it may bring back an earlier state
	}
	earlier, err := manifest.ReadIndexes(ctx, env, t.Path, previous.IndexManifest)
	hadDeletions := map[string]bool{}
	for _, x := range earlier.Records {
		for _, r := range x.Deletions {
			hadDeletions[r.DataFile] = r.Cardinality != 0
		}
	}
	for _, b := range buckets {
		for _, f := range b.Files {
			if f.Deletion == nil && hadDeletions[f.Name] {
				return fault.Corrupt(path, "it seems cut short: it lacks the deletion vector that %s had in snapshot %d", f.Name, previous.ID)
			}
		}
	}
	return ifFatal(err)
}

// ifFatal keeps the files of an older snapshot from failing a read that does not need them.
func ifFatal(err error) error {
	if fault.Fatal(err) {
		return err
	}
	return nil
}
