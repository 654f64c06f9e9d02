// Package table pins a catalog's table to one snapshot and one schema, and refuses what we cannot read correctly.
package table

import (
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/layout"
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
	// Chain is nil but for a chain table. Its branches have the same columns too.
	Chain *Chain

	full        *Table // of a chain's Delta, that chain's Full
	head        *catalog.Head
	otherFirst  bool
	schemas     sync.Map     // of *schema.Schema by id, as their files have them
	fetched     sync.Map     // keys are the ids that fetchSchemas has tried
	schemaReads atomic.Int64 // see FileSchema
}

// HasPrimaryKey reports whether rows are versions of keys.
func (t *Table) HasPrimaryKey() bool { return len(t.Schema.PrimaryKeys) > 0 }

// TracksRows reports whether rows have ids.
func (t *Table) TracksRows() bool { return t.Schema.Config.RowTracking }

// EvolvesData reports whether a row's columns may be spread over several files.
func (t *Table) EvolvesData() bool { return t.Schema.Config.DataEvolution }

// HasDeletionVectors reports whether deletion vectors apply.
func (t *Table) HasDeletionVectors() bool {
	return t.Schema.Config.DeletionVectors
}

// MergeEngine returns deduplicate, first-row, partial-update or aggregation.
func (t *Table) MergeEngine() config.Word { return t.Schema.Config.MergeEngine }

// HidesLevelZero reports whether committed rows stay invisible until they are compacted.
func (t *Table) HidesLevelZero() bool {
	switch {
	case !t.HasPrimaryKey():
		return false
	case t.HasDeletionVectors():
		return !t.Schema.Config.MergesLevelZero
	}
	return t.MergeEngine() == "first-row"
}

// Sources returns the branches whose partitions a scan reads as they are. Each partition comes whole from the first that has it.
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
	for _, source := range t.Branches() {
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
	return t.head.History(env, layout.BranchDir(t.Path, t.Branch))
}

// At returns the table as a commit, or the draft of one, leaves it. s has t's schema or an older one.
func (t *Table) At(s *snapshot.Snapshot) *Table {
	head := &catalog.Head{Snapshot: s, Schema: t.head.Schema, SchemaVersion: t.head.SchemaVersion, IsServed: true}
	at := &Table{
		Path: t.Path, Branch: t.Branch, Source: t.Source, Schema: t.Schema, Snapshot: s, GivenZone: t.GivenZone, FolderZone: t.FolderZone, head: head,
	}
	at.schemas.Store(head.Schema.ID, head.Schema)
	return at
}

// Altered returns the table under a next schema that has yet to be published.
func (t *Table) Altered(s *schema.Schema) *Table {
	altered := t.At(t.Snapshot)
	altered.Schema, altered.head.Schema, altered.head.SchemaVersion = s, s, rand.Text()
	altered.schemas.Store(s.ID, s)
	return altered
}

// Head returns what the table was opened at.
func (t *Table) Head() *catalog.Head { return t.head }
