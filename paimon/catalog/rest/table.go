package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/cespare/xxhash/v2"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
)

// description is what the server says of a table or a branch. Its schema stays text, so that one which cannot be read fails
// no listing.
type description struct {
	ID, Name, Path       string
	IsExternal           bool
	SchemaID             *int64
	Schema               json.RawMessage
	CreatedAt, UpdatedAt int64
}

func (d description) parse(name string) (*schema.Schema, error) {
	if d.SchemaID == nil || *d.SchemaID < 0 {
		return nil, fault.Corrupt("the catalog's schema of "+name, "it has no schemaId")
	}
	s, err := schema.ParseDefinition("the catalog's schema of "+name, *d.SchemaID, d.Schema)
	if err == nil && !s.Config.IsPaimon() && !s.Config.IsFormatTable() {
		return nil, fault.Unsupported("%s has the type '%s', which is not supported; only Paimon's own tables and format tables can be read", name, s.Config.Type)
	}
	return s, err
}

// table implements catalog.Table.
type table struct {
	catalog        *Catalog
	database, name string
	// These are as they were when the table was looked up.
	id         string
	directory  catalog.Directory
	isExternal bool
	// keepsOwnSnapshots says that the directory has the latest snapshot, as an external table's does.
	keepsOwnSnapshots bool
}

func (t *table) String() string { return t.database + "." + t.name }
func (t *table) Path() string   { return t.directory.Path() }
func (t *table) ID() string     { return fmt.Sprintf("%p\x00%s\x00%s", t.catalog, t, t.id) }

func (t *table) Missing(context.Context, *query.Env) error {
	return fault.Invalid("the table %s has been dropped or renamed at the catalog %s", t, t.catalog.URI)
}

// request returns one for a branch's endpoint. about has a place for its name.
func (t *table) request(about, branch string, steps ...string) request {
	name := t.name
	if branch != layout.Main {
		name += "$branch_" + branch
	}
	return request{
		about: fmt.Sprintf(about, t.database+"."+name), path: t.catalog.pathIn(t.database, append([]string{"tables", name}, steps...)...),
	}
}

// Table implements catalog.Catalog, in two requests.
func (c *Catalog) Table(ctx context.Context, env *query.Env, database, name string) (catalog.Table, *catalog.Head, error) {
	if !isName(database) || !isName(name) {
		return nil, nil, nil
	}
	t := &table{catalog: c, database: database, name: name}
	s, err := t.ask(ctx, env, layout.Main)
	if s == nil {
		return nil, nil, err
	}
	t.id, t.directory, t.isExternal, t.keepsOwnSnapshots = s.ID, catalog.At(s.Path), s.IsExternal, s.keepsOwnSnapshots
	head, err := t.headOf(ctx, env, layout.Main, s)
	if err != nil {
		return nil, nil, err
	}
	return t, head, nil
}

func (t *table) Head(ctx context.Context, env *query.Env, branch string) (*catalog.Head, error) {
	if !layout.Branches.Allows(branch) {
		return nil, nil
	}
	s, err := t.ask(ctx, env, branch)
	if s == nil || branch == layout.Main && s.ID != t.id {
		return nil, err
	}
	return t.headOf(ctx, env, branch, s)
}

// state is the server's view of a branch.
type state struct {
	description
	schema            *schema.Schema
	latest            *snapshot.Snapshot // or nil
	keepsOwnSnapshots bool
}

// ask returns nil if there is no such branch. The snapshot is asked for first, so that the schema is no older.
func (t *table) ask(ctx context.Context, env *query.Env, branch string) (*state, error) {
	s := &state{}
	var latestErr error
	s.latest, latestErr = t.latest(ctx, env, branch)
	// A table of another type may get any answer.
	if code := codeOf(latestErr); latestErr != nil && (code == 0 || code == http.StatusUnauthorized || code == http.StatusTooManyRequests || code > http.StatusNotImplemented) {
		return nil, latestErr
	}
	r := t.request("load the table %s", branch)
	_, err := t.catalog.call(ctx, env, r, &s.description)
	if isMissing(err, "TABLE", "DATABASE", "BRANCH") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if s.schema, err = s.parse(t.String()); err != nil {
		return nil, err
	}
	if !fileio.IsAbsolute(s.Path) {
		return nil, t.catalog.malformed(r, errors.New("the table has no absolute path"))
	}
	if s.schema.Config.IsFormatTable() {
		s.latest = nil
		return s, nil
	}
	if s.keepsOwnSnapshots = s.IsExternal || codeOf(latestErr) == http.StatusNotImplemented; s.keepsOwnSnapshots {
		return s, nil
	}
	// The table may have been made, or made anew, between the two requests.
	if isMissing(latestErr, "TABLE", "DATABASE", "BRANCH") || s.latest != nil && s.latest.TimeMillis < s.CreatedAt {
		s.latest, latestErr = t.latest(ctx, env, branch)
	}
	if latestErr != nil {
		return nil, latestErr
	}
	return s, nil
}

// latest returns nil if the server says that nothing was ever committed.
func (t *table) latest(ctx context.Context, env *query.Env, branch string) (*snapshot.Snapshot, error) {
	var answer struct {
		Snapshot struct{ Snapshot json.RawMessage }
	}
	if _, err := t.catalog.call(ctx, env, t.request("load the table %s", branch, "snapshot"), &answer); isMissing(err, "SNAPSHOT") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return snapshot.Parse("the catalog's latest snapshot of "+t.String(), answer.Snapshot.Snapshot)
}

// headOf makes sure that a branch may be read, and that its files can be.
func (t *table) headOf(ctx context.Context, env *query.Env, branch string, s *state) (*catalog.Head, error) {
	if s.schema.Config.QueryAuth {
		if err := t.authorize(ctx, env, branch); err != nil {
			return nil, err
		}
	}
	h := &catalog.Head{
		Snapshot: s.latest, Schema: s.schema, IsServed: true,
		SchemaVersion: fmt.Sprint(s.ID, "/", s.schema.ID, "@", s.UpdatedAt, "/", xxhash.Sum64(s.Schema)),
	}
	if t.isVended() {
		env.Keys.Add(t.Path(), t)
	}
	if s.keepsOwnSnapshots {
		h.Snapshot, h.SnapshotErr = snapshot.History{Env: env, Dir: layout.BranchDir(t.Path(), branch)}.Latest(ctx)
	}
	if h.Snapshot != nil && h.Snapshot.SchemaID > h.Schema.ID {
		return nil, fault.Mark(fault.ErrIO, fmt.Errorf("snapshot %d of %s needs schema %d, but the catalog %s has only got to %d",
			h.Snapshot.ID, t, h.Snapshot.SchemaID, t.catalog.URI, h.Schema.ID))
	}
	return h, fault.IfFatal(h.SnapshotErr)
}

// authorize asks for all columns, and refuses a filter or a mask: statistics, indexes and system tables would get past them.
func (t *table) authorize(ctx context.Context, env *query.Env, branch string) error {
	var rules *struct {
		Filter        []json.RawMessage
		ColumnMasking map[string]json.RawMessage
	}
	r := t.request("get leave to read every column of the table %s", branch, "auth")
	r.body = struct{}{}
	_, err := t.catalog.call(ctx, env, r, &rules)
	var what string
	switch {
	case err != nil || rules == nil:
		return cmp.Or(err, t.catalog.malformed(r, errors.New("it is null")))
	case len(rules.Filter) > 0:
		what = "a row filter"
	case len(rules.ColumnMasking) > 0:
		what = "a column mask on " + fault.Some(slices.Sorted(maps.Keys(rules.ColumnMasking)))
	default:
		return nil
	}
	return fault.Mark(fault.ErrPermission, fmt.Errorf("the table %s has %s for these credentials. Row filters and column masks "+
		"are not supported, so it cannot be read; use Flink or Spark, or ask for full access", t, what))
}
