package commit

import (
	"cmp"
	"context"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// Change is what a commit does, as plain data.
type Change struct {
	AddedIndexes   []manifest.IndexFile
	RemovedIndexes map[string]bool // by file name
}

// draft writes the manifests that have t's content after a change, and returns the snapshot that would name them.
func (x *Transaction) draft(ctx context.Context, t *table.Table, change Change) (*snapshot.Snapshot, error) {
	previous, first := t.Snapshot, len(x.own)
	// Reading them checks their versions, and that the lists are whole before their copy is given a size.
	if _, err := manifest.OfSnapshot(ctx, x.env, t.Path, previous); err != nil {
		return nil, err
	}
	if _, err := manifest.ReadIndexes(ctx, x.env, t.Path, previous.IndexManifest); err != nil {
		return nil, err
	}
	indexes, indexesErr := manifest.RewriteIndexes(ctx, x.env, t.Path, previous.IndexManifest, change.RemovedIndexes, change.AddedIndexes)
	base, baseErr := manifest.JoinLists(ctx, x.env, t.Path, previous.BaseManifestList, previous.DeltaManifestList)
	delta, deltaErr := manifest.JoinLists(ctx, x.env, t.Path) // empty, or streaming readers would see its rows again
	err := cmp.Or(indexesErr, baseErr, deltaErr)
	write := func(kind string, data []byte) (name string, size *int64) {
		if name = layout.NewName(kind); err == nil {
			x.own = append(x.own, layout.Manifest(t.Path, name))
			err = fileio.WriteAll(x.writer, layout.Manifest(t.Path, name), data)
		}
		return name, new(int64(len(data)))
	}
	next := previous.Next(snapshot.Append, t.Schema.ID)
	next.IndexManifest, _ = write("index-manifest", indexes)
	next.BaseManifestList, next.BaseManifestListSize = write("manifest-list", base)
	next.DeltaManifestList, next.DeltaManifestListSize = write("manifest-list", delta)
	if next.DeltaRecordCount = new(int64(0)); err != nil {
		return nil, err
	}
	return next, x.syncNames(first)
}
