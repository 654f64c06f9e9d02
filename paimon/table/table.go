// Package table pins a table directory to one snapshot and one schema, and refuses what we cannot read correctly.
package table

import (
	"time"

	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
)

// Table is a table as one query sees it. Goroutines may share it. It holds no open file and no environment.
type Table struct {
	// Path is the table's root directory, without a trailing slash.
	Path   string
	Branch string
	// Schema has the columns to read, and the options in force: the latest schema's under the caller's.
	Schema *schema.Schema
	// Snapshot is nil if nothing was ever committed.
	Snapshot *snapshot.Snapshot
	// Zone is the time zone of the table's writers. It is never nil.
	Zone *time.Location
}

// HasPrimaryKey reports whether rows are versions of keys.
func (t *Table) HasPrimaryKey() bool { return len(t.Schema.PrimaryKeys) > 0 }

// TracksRows reports whether rows have ids.
func (t *Table) TracksRows() bool { return t.Schema.Options.Bool("row-tracking.enabled", false) }

// EvolvesData reports whether a row's columns may be spread over several files.
func (t *Table) EvolvesData() bool { return t.Schema.Options.Bool("data-evolution.enabled", false) }
