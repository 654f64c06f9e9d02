package plan

import (
	"context"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// smallestBlock is the least number of bytes after which the Avro writers of Java and Python end a block.
const smallestBlock = 16000

// checkBase notices a base manifest list of unrecorded size that was cut between two Avro blocks. However its manifests
// were merged, they must hold the files of the snapshot before. Record counts cannot tell: early releases miscounted.
func checkBase(ctx context.Context, env *query.Env, t *table.Table, s *snapshot.Snapshot) error {
	if size := s.BaseManifestListSize; size != nil && *size > 0 || s.ID <= 1 {
		return nil
	}
	base, err := manifest.ReadList(ctx, env, t.Path, s.BaseManifestList, nil)
	if err != nil || len(base.Records) > 0 && base.Bytes < smallestBlock {
		return err
	}
	lost, err := lostFiles(ctx, env, t, s, base.Pointers())
	switch {
	case fault.Fatal(err):
		return err
	case err == nil && lost > 0: // the files of an older snapshot must not fail a read that does not need them
		return fault.Corrupt(layout.Manifest(t.Path, s.BaseManifestList), "it lacks %d of the data files of snapshot %d", lost, s.ID-1)
	}
	return nil
}

// lostFiles returns how many more live files the parent of s has than base, or 0 if the parent is gone.
func lostFiles(ctx context.Context, env *query.Env, t *table.Table, s *snapshot.Snapshot, base []*manifest.Meta) (int, error) {
	parent, err := t.History(env).Find(ctx, s.ID-1)
	if parent == nil || !continuesCount(parent, s) {
		return 0, err
	}
	earlier, err := manifest.OfSnapshot(ctx, env, t.Path, parent)
	if err != nil || netFiles(earlier) == netFiles(base) {
		return 0, err
	}
	var live [2]int
	for i, manifests := range [...][]*manifest.Meta{earlier, base} {
		entries, _, err := manifest.ReadAll(ctx, env, t.Path, manifests)
		if err != nil {
			return 0, err
		}
		live[i] = len(manifest.Live(entries))
	}
	return live[0] - live[1], nil
}

// continuesCount tells a parent from a snapshot that only has its id, as after a branch was fast-forwarded.
func continuesCount(parent, s *snapshot.Snapshot) bool {
	return parent.TotalRecordCount != nil && s.TotalRecordCount != nil && s.DeltaRecordCount != nil &&
		*parent.TotalRecordCount+*s.DeltaRecordCount == *s.TotalRecordCount
}

func netFiles(manifests []*manifest.Meta) (n int64) {
	for _, m := range manifests {
		n += m.Added - m.Deleted
	}
	return n
}
