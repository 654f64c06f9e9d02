// Package catalog maps names to tables, and says which snapshot and schema of each are the latest.
//
// Nothing else decides what is latest, so a caller who keeps a Head sees the table stand still. All else that a table is
// made of is read from its directory. Goroutines may share every type here, and none holds an environment.
package catalog

import (
	"context"
	"errors"
	"strings"
	"sync"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// Catalog is databases of tables. Names match exactly.
type Catalog interface {
	Databases(ctx context.Context, env *query.Env, effort Effort) (Listing, error)
	// HasDatabase is for a name that an incomplete listing lacks.
	HasDatabase(ctx context.Context, env *query.Env, name string) (bool, error)
	// Tables lists views too, and may list names that turn out to be neither.
	Tables(ctx context.Context, env *query.Env, database string, effort Effort) (Listing, error)
	// Table returns nil, or a table without a main branch, if there is none of this name. A service has to load the head
	// of that branch on the way, and returns it too.
	Table(ctx context.Context, env *query.Env, database, name string) (Table, *Head, error)
	// View returns nil if there is none of this name.
	View(ctx context.Context, env *query.Env, database, name string) (*View, error)

	CreateDatabase(ctx context.Context, env *query.Env, r Rights, name string) error
	// DropDatabase drops its tables too.
	DropDatabase(ctx context.Context, env *query.Env, r Rights, name string) error
	// Create starts a table. Unless replace is set, there must be none of this name.
	Create(ctx context.Context, env *query.Env, r Rights, database, name string, s *schema.Schema, replace bool) (Draft, error)
	// CheckChange refuses to drop a table, or to rename one, where that cannot be done safely.
	CheckChange(r Rights, renames bool) error
	Rename(ctx context.Context, env *query.Env, r Rights, database, from, to string) error
	Drop(ctx context.Context, env *query.Env, r Rights, database, name string) error
}

// Rights are the means to change a catalog or a table.
type Rights struct {
	Writer fileio.Writer
	// Exclusive vouches that nobody else is committing.
	Exclusive bool
}

// Draft is a table that a transaction is making. Where the catalog allows, nobody else sees it before Install.
type Draft interface {
	Table
	// Prepare comes before the table's first commit, and Install after it.
	Prepare(ctx context.Context, env *query.Env) error
	Install(ctx context.Context, env *query.Env, r Rights) error
	// Discard leaves nothing of a table that was not installed.
	Discard(ctx context.Context, env *query.Env, r Rights)
}

// CheckName refuses what cannot be the name of a new table or database in any catalog.
func CheckName(name string) error {
	const longest = 250
	isControl := func(r rune) bool { return r < ' ' }
	if !fileio.IsName(name) || strings.ContainsAny(name, `$\`) || name[0] == '.' || len(name) > longest || strings.ContainsFunc(name, isControl) {
		return fault.Invalid(`%q cannot name a Paimon table or database: a name has at most %d bytes, no / \ or $, and no . at its start`, name, longest)
	}
	return nil
}

// View is a query that a catalog keeps.
type View struct {
	Fields         []types.Field
	Query, Comment string
	// IsDuckDB says that the query was written for DuckDB, and not for whichever engine made the view.
	IsDuckDB bool
	// IsOwn says that we wrote it, to read a format table. It may then read files.
	IsOwn bool
}

// Effort is how much a listing may cost.
type Effort uint8

// The efforts.
const (
	NoRequest Effort = iota // to anything remote
	FewRequests
	Complete
)

// Listing is names in ascending order.
type Listing struct {
	Names      []string
	IsComplete bool
	// Views is those of the names that are views'.
	Views []string
	// Outlines has what the listing told of some names, so that nobody need ask for each.
	Outlines map[string]Outline
}

// Outline is a table's latest schema, or a view, or why neither can be read.
type Outline struct {
	Schema *schema.Schema
	View   *View
	Err    error
}

// Unlisted stands in a listing for the tables of a database that may not be listed.
const Unlisted = "__unreadable"

// Table is a catalog's hold on one table.
type Table interface {
	// Path is the table's root directory, without a trailing slash.
	Path() string
	// ID is the same for all spellings of the path.
	ID() string
	// Head returns nil if there is no such branch, or no table at all.
	Head(ctx context.Context, env *query.Env, branch string) (*Head, error)
	// Missing says why the table has no main branch.
	Missing(ctx context.Context, env *query.Env) error

	// CheckCommit refuses to commit where that is not safe.
	CheckCommit(ctx context.Context, env *query.Env, b Base) error
	// Publish makes next the latest snapshot, or fails with ErrOvertaken if the base no longer is. It returns no error if
	// and only if that is known to have happened. seen reports whether next stands or may have stood for an instant, so
	// that its files must stay.
	Publish(ctx context.Context, env *query.Env, b Base, next *snapshot.Snapshot) (seen bool, err error)
	// Alter adds a schema that is the base's with these changes, or fails with ErrOvertaken.
	Alter(ctx context.Context, env *query.Env, b Base, changes []ddl.Change) error
	// CreateTag names the base's snapshot.
	CreateTag(ctx context.Context, env *query.Env, b Base, name string) error
	// DeleteTag deletes no data.
	DeleteTag(ctx context.Context, env *query.Env, b Base, name string) error
}

// PartitionLister is a Table whose catalog may keep a list of its partitions.
type PartitionLister interface {
	Partitions(ctx context.Context, env *query.Env) ([]Partition, error)
}

// Partition is an entry of that list.
type Partition struct{ Spec, Options map[string]string }

// ErrOvertaken says that the snapshot or schema on which a commit built is no longer the latest.
var ErrOvertaken = errors.New("another writer committed first")

// Base is the state of a branch that a commit builds on, and the means to make it.
type Base struct {
	Branch   string
	Snapshot *snapshot.Snapshot // or nil
	Schema   *schema.Schema
	Rights
	Statistics []PartitionStatistics
	// LastCall comes right before the step that cannot be undone, and may call it off.
	LastCall func() error
}

// PartitionStatistics is what a commit adds to a partition, as a REST catalog takes it.
type PartitionStatistics struct {
	Spec         map[string]string `json:"spec"`
	Rows         int64             `json:"recordCount"`
	Bytes        int64             `json:"fileSizeInBytes"`
	Files        int64             `json:"fileCount"`
	LastCreated  int64             `json:"lastFileCreationTime"`
	TotalBuckets int               `json:"totalBuckets"`
}

// Head is the latest state of a branch. Either half may be unreadable and the other still of use: time travel needs no
// latest snapshot, and a list of commits no schema.
type Head struct {
	// Snapshot is nil if nothing was ever committed.
	Snapshot    *snapshot.Snapshot
	SnapshotErr error
	// Schema is never older than the snapshot, unless SchemaErr says why.
	Schema    *schema.Schema
	SchemaErr error
	// SchemaVersion tells the schema from all others that have had its id, as before a rollback, unless it is empty.
	SchemaVersion string
	// IsServed says that a service gave the head, and leave to read it. The directory may lag behind or run ahead.
	IsServed bool

	selected sync.Map // of *snapshot.Snapshot by selector
}

// History returns the history, up to this head, of the branch whose directory is dir.
func (h *Head) History(env *query.Env, dir string) snapshot.History {
	history := snapshot.History{Env: env, Dir: dir, Pinned: func() (*snapshot.Snapshot, error) { return h.Snapshot, h.SnapshotErr }}
	if h != nil && h.IsServed {
		history.Served = h.Schema
	}
	return history
}

// Select returns what find first gave for a selector, such as a tag, which may name another snapshot a moment later.
func (h *Head) Select(selector string, find func() (*snapshot.Snapshot, error)) (*snapshot.Snapshot, error) {
	known, ok := h.selected.Load(selector)
	if !ok {
		found, err := find()
		if err != nil {
			return nil, err
		}
		known, _ = h.selected.LoadOrStore(selector, found)
	}
	return known.(*snapshot.Snapshot), nil
}
