// Package table pins a catalog's table to one snapshot and one schema, and refuses what we cannot read correctly.
package table

import (
	"context"
	"fmt"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
)

// Table is a table as one query sees it. Goroutines may share it. It holds no open file and no environment.
type Table struct {
	// Path is the table's root directory, without a trailing slash.
	Path   string
	Branch string
	// Source is what the table was opened from.
	Source catalog.Table
	// Schema has the columns to read, and the options in force: the latest schema's under the caller's.
	Schema *schema.Schema
	// Snapshot is nil if nothing was ever committed.
	Snapshot *snapshot.Snapshot
	// GivenZone is the time zone of the table's writers, if the caller named it. See WriterZone.
	GivenZone *time.Location
	// FolderZone spells the instants in the names of partitions' directories. It is never nil.
	FolderZone *time.Location
	// Other is the branch named by scan.fallback-branch or scan.primary-branch, or nil. Its columns have the same ids
	// and types. See Sources.
	Other *Table

	head       *catalog.Head
	otherFirst bool
	schemas    sync.Map // of *schema.Schema by id, as their files have them
}

// HasPrimaryKey reports whether rows are versions of keys.
func (t *Table) HasPrimaryKey() bool { return len(t.Schema.PrimaryKeys) > 0 }

// TracksRows reports whether rows have ids.
func (t *Table) TracksRows() bool { return t.Schema.Options.Bool("row-tracking.enabled", false) }

// EvolvesData reports whether a row's columns may be spread over several files.
func (t *Table) EvolvesData() bool { return t.Schema.Options.Bool("data-evolution.enabled", false) }

// HasDeletionVectors reports whether deletion vectors apply.
func (t *Table) HasDeletionVectors() bool {
	return t.Schema.Options.Bool("deletion-vectors.enabled", false)
}

// MergeEngine returns deduplicate, first-row, partial-update or aggregation.
func (t *Table) MergeEngine() string { return t.Schema.Options.Word("merge-engine", "deduplicate") }

// HidesLevelZero reports whether committed rows stay invisible until they are compacted.
func (t *Table) HidesLevelZero() bool {
	switch {
	case !t.HasPrimaryKey():
		return false
	case t.HasDeletionVectors():
		return !t.Schema.Options.Bool("deletion-vectors.merge-on-read", false)
	}
	return t.MergeEngine() == "first-row"
}

// Sources returns the branches that a scan reads. Each partition comes whole from the first that has it.
func (t *Table) Sources() []*Table {
	switch {
	case t.Other == nil:
		return []*Table{t}
	case t.otherFirst:
		return []*Table{t.Other, t}
	}
	return []*Table{t, t.Other}
}

// EstimatedRows guesses the number of rows without reading anything. It counts superseded and deleted rows too.
func (t *Table) EstimatedRows() (rows int64, known bool) {
	for _, source := range t.Sources() {
		s := source.Snapshot
		switch {
		case s == nil:
		case s.TotalRecordCount == nil:
			return 0, false
		case source.EvolvesData() && s.NextRowID != nil: // the total counts a row once per file that has a part of it
			rows += min(*s.TotalRecordCount, *s.NextRowID)
		default:
			rows += *s.TotalRecordCount
		}
	}
	return max(rows, 0), true
}

// History returns the snapshots, tags and schemas of the table's branch. Its latest snapshot is that of the time of opening.
func (t *Table) History(env *query.Env) snapshot.History {
	return t.head.History(env, snapshot.BranchDir(t.Path, t.Branch))
}

// FileSchema returns the schema that files with this schema id were written with, with the options of that time.
func (t *Table) FileSchema(ctx context.Context, env *query.Env, id int64) (*schema.Schema, error) {
	if known, ok := t.schemas.Load(id); ok {
		return known.(*schema.Schema), nil
	}
	s, err := t.readSchema(ctx, env, id)
	if err != nil {
		return nil, fault.Expired("a schema", err)
	}
	if err := checkLayout(s.Options); err != nil {
		return nil, fmt.Errorf("%s: %w", t.History(env).SchemaPath(id), err)
	}
	t.schemas.Store(id, s)
	return s, nil
}

// FetchSchemas readies the older schemas of a remote table all at once; FileSchema would wait for each in turn, and is
// left to report failures.
func (t *Table) FetchSchemas(ctx context.Context, env *query.Env) {
	if fileio.IsRemote(t.Path) {
		_ = env.Fetch(ctx, t.Path, int(min(t.Schema.ID, query.RemoteRequests)), func(ctx context.Context, i int) error {
			_, _ = t.FileSchema(ctx, env, t.Schema.ID-1-int64(i))
			return nil
		})
	}
}

// readSchema caches by the snapshot's manifest list. Ids are reused, but not while a snapshot that needs them lives.
func (t *Table) readSchema(ctx context.Context, env *query.Env, id int64) (*schema.Schema, error) {
	history := t.History(env)
	if t.Snapshot == nil {
		return history.Schema(ctx, id)
	}
	key := cache.Key{Path: history.Dir + "\x00" + t.Snapshot.DeltaManifestList, Part: id}
	return cache.Load(ctx, env.Cache, key, func() (*schema.Schema, int64, error) {
		const bytesPerItem = 256
		s, err := history.Schema(ctx, id)
		if err != nil {
			return nil, 0, err
		}
		return s, int64(len(s.Fields)+len(s.Options)) * bytesPerItem, nil
	})
}
