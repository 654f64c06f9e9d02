package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/write"
	"duckdb-paimon-go/sql/functions"
)

// Verb is a kind of DDL statement.
type Verb string

// The verbs.
const (
	CreateSchema Verb = "create schema"
	DropSchema   Verb = "drop schema"
	CreateTable  Verb = "create table"
	DropTable    Verb = "drop table"
	RenameTable  Verb = "rename table"
	AlterTable   Verb = "alter table"
)

// DefineRequest is a DDL statement. The host has looked its names up, and spells them as the catalog does.
type DefineRequest struct {
	Verb Verb
	TableName
	NewName string
	// Forced is OR REPLACE of a table that exists, or CASCADE.
	Forced     bool
	Definition ddl.Definition
	Changes    []ddl.Change
}

// definer carries out one statement.
type definer struct {
	resolver
	*changes
	host write.Host
}

// Define adds a DDL statement to the transaction.
func (c *Connection) Define(host Host, s Statement, a *Attachment, request DefineRequest) error {
	_, err := within(c, host, s, func(ctx context.Context, env *query.Env, v view) (_ struct{}, err error) {
		if v.changes, err = c.changesTo(a, env.Keys); err != nil {
			return struct{}{}, err
		}
		d := definer{resolver{a, env, v}, v.changes, s.lend(ctx, host, env.Cache, env.Keys)}
		defer d.host.Env.Close()
		run := map[Verb]func(context.Context, DefineRequest) error{
			CreateSchema: d.createSchema, DropSchema: d.dropSchema,
			CreateTable: d.createTable, DropTable: d.dropTable, RenameTable: d.renameTable, AlterTable: d.alterTable,
		}[request.Verb]
		return struct{}{}, run(ctx, request)
	})
	return err
}

// createSchema acts at once, since a table may follow, and an empty database harms nobody.
func (d definer) createSchema(ctx context.Context, r DefineRequest) error {
	if exists, ok := d.databases[r.Database]; ok && !exists {
		return fault.Unsupported("the database %s cannot be dropped and created in one transaction; COMMIT first", r.Database)
	}
	if err := catalog.CheckName(r.Database); err != nil {
		return err
	}
	if err := d.catalog.CreateDatabase(ctx, d.env, d.rights(d.host), r.Database); err != nil {
		return err
	}
	d.databases[r.Database] = true
	d.undo = append(d.undo, func(ctx context.Context, env *query.Env, rights catalog.Rights) error {
		return dropIfEmpty(ctx, env, d.catalog, rights, r.Database)
	})
	return nil
}

func dropIfEmpty(ctx context.Context, env *query.Env, c catalog.Catalog, r catalog.Rights, database string) error {
	l, err := c.Tables(ctx, env, database, catalog.Complete)
	if names := slices.DeleteFunc(l.Names, catalog.IsHidden); err == nil && len(names) > 0 {
		err = fault.Invalid("the database %s holds %s; use DROP SCHEMA ... CASCADE to drop those too", database, fault.Some(names))
	}
	if err != nil {
		return err
	}
	return c.DropDatabase(ctx, env, r, database)
}

func (d definer) dropSchema(ctx context.Context, r DefineRequest) error {
	l, err := d.list(ctx, r.Database, catalog.Complete)
	if err = cmp.Or(err, d.catalog.CheckChange(d.rights(d.host), false)); err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Clone(l.Names), catalog.IsHidden)
	if len(names) > 0 && !r.Forced {
		return fault.Invalid("the database %s holds %s; use DROP SCHEMA ... CASCADE to drop those too", r.Database, fault.Some(names))
	}
	for _, name := range names {
		if err := d.checkOwner(ctx, TableName{Database: r.Database, Name: name}); err != nil {
			return err
		}
		d.names[TableName{Database: r.Database, Name: name}] = nil
	}
	d.databases[r.Database] = false
	d.steps = append(d.steps, func(ctx context.Context, env *query.Env, rights catalog.Rights) error {
		if !r.Forced {
			return dropIfEmpty(ctx, env, d.catalog, rights, r.Database)
		}
		drop := func() error { return d.catalog.DropDatabase(ctx, env, rights, r.Database) }
		for _, name := range names {
			rest := drop
			drop = func() error { return private.Follow(env, d.pathOf(r.Database, name), "", rest) }
		}
		return drop()
	})
	return nil
}

// pathOf is empty under a service, where a name does not tell.
func (d definer) pathOf(database, name string) string {
	if warehouse, ok := d.catalog.(catalog.Warehouse); ok {
		return warehouse.Directory(database, name).Path()
	}
	return ""
}

// checkOwner refuses to move or delete, past a service, a directory that it has.
func (d definer) checkOwner(ctx context.Context, name TableName) error {
	warehouse, ok := d.catalog.(catalog.Warehouse)
	if !ok {
		return nil
	}
	dir := warehouse.Directory(name.Database, name.Name)
	served, err := d.database.owner(ctx, d.env, d.view, dir)
	if served != nil {
		return fault.Invalid("%s belongs to an attached REST catalog, so change it under that catalog's name", dir.Path())
	}
	return err
}

// plainTable returns the table of a name that has no branch and is no view's.
func (d definer) plainTable(ctx context.Context, name TableName) (catalog.Table, error) {
	found, outline := d.attached(ctx, name)
	switch {
	case found == nil:
		return nil, cmp.Or(outline.Err, fault.Unsupported("%s.%s is a view, and views cannot be changed", name.Database, name.Name))
	case found.Branch+found.SystemTable != "":
		return nil, fault.Unsupported("%s is a branch or a system table, which cannot be dropped, renamed or replaced", name.Name)
	}
	return found.Table, d.checkOwner(ctx, name)
}

func (d definer) createTable(ctx context.Context, r DefineRequest) error {
	if d.service != nil {
		options := d.service.TableDefaults()
		maps.Copy(options, r.Definition.Options)
		r.Definition.Options = options
	}
	s, err := ddl.Create(r.Definition)
	if err = cmp.Or(catalog.CheckName(r.Name), err); err != nil {
		return err
	}
	if d.written != nil && d.names[r.TableName] == catalog.Table(d.written) {
		return fault.Unsupported("%s cannot be replaced in a transaction that has changed it; COMMIT first", r.Name)
	} else if d.written != nil {
		return secondTable(d.written, r.Name)
	}
	// After a DROP in the same transaction, the old table is still there to be replaced.
	at, wasDropped := d.drops[r.TableName]
	if wasDropped {
		d.steps[at] = nil
		delete(d.names, r.TableName)
		delete(d.drops, r.TableName)
	}
	replace := r.Forced || wasDropped
	if replace {
		if isDone, err := d.emptyIfAlike(ctx, r.TableName, s); isDone || err != nil {
			return err
		}
	} else if d.service != nil && r.Database == "default" {
		// DuckDB is told that there always is one.
		if found, err := d.catalog.HasDatabase(ctx, d.env, r.Database); err == nil && !found {
			_ = d.catalog.CreateDatabase(ctx, d.env, d.rights(d.host), r.Database) // Create says if it is still missing
		}
	}
	_, wasRenamed := d.names[r.TableName]
	if wasRenamed && d.service != nil && !replace {
		return fault.Unsupported("a REST catalog frees the name %s only when this transaction ends; COMMIT first", r.Name)
	} else if wasRenamed && !replace {
		replace = d.catalog.CheckChange(d.rights(d.host), true) == nil // its directory will have gone by then
	}
	draft, err := d.catalog.Create(ctx, d.env, d.rights(d.host), r.Database, r.Name, s, replace)
	if err == nil {
		err = d.adopt(ctx, d.host, r.Name, draft, d.defaults.Zone)
	}
	if err == nil {
		d.names[r.TableName], d.written.replaces = d.written, replace && d.service != nil
	}
	return err
}

// adopt makes a new table the one that is written.
func (ch *changes) adopt(ctx context.Context, host write.Host, name string, draft catalog.Draft, zone *time.Location) error {
	ch.steps = append(ch.steps, draft.Install)
	ch.undo = append(ch.undo, func(ctx context.Context, env *query.Env, r catalog.Rights) error {
		draft.Discard(ctx, env, r)
		return nil
	})
	t, err := table.OpenLatest(ctx, host.Env, draft, layout.Main, zone)
	if ch.hasFailed = ch.hasFailed || err != nil; err == nil {
		ch.written = &written{Table: draft, name: name, draft: draft, opened: t}
		ch.written.show(t)
	}
	return err
}

// emptyIfAlike replaces a table by deleting its rows, if its definition stays. That is one commit in any catalog, and
// keeps its history.
func (d definer) emptyIfAlike(ctx context.Context, name TableName, s *schema.Schema) (bool, error) {
	old, err := d.plainTable(ctx, name)
	if err != nil {
		return false, err
	}
	head, err := d.view.pinForTransaction(old).Head(ctx, d.env, layout.Main)
	if head == nil || head.SnapshotErr != nil || head.SchemaErr != nil || !head.Schema.SameDefinition(s) {
		return false, fault.IfFatal(err)
	}
	w, err := d.open(ctx, name)
	if err == nil {
		err = w.truncate(ctx, d.host, d.exclusive)
	}
	return true, err
}

func (d definer) dropTable(ctx context.Context, r DefineRequest) error {
	if err := d.catalog.CheckChange(d.rights(d.host), false); err != nil {
		return err
	}
	t, err := d.plainTable(ctx, r.TableName)
	if err != nil {
		return err
	}
	drop := d.ifSame(ctx, r.TableName, t, func(ctx context.Context, env *query.Env, rights catalog.Rights) error {
		return private.Follow(env, cmp.Or(d.pathOf(r.Database, r.Name), t.Path()), "", func() error { return d.catalog.Drop(ctx, env, rights, r.Database, r.Name) })
	})
	if _, isOwn := d.names[r.TableName]; !isOwn {
		d.drops[r.TableName] = len(d.steps)
	}
	d.names[r.TableName] = nil
	d.steps = append(d.steps, drop)
	return nil
}

// ifSame keeps a step from another table that has come to have a name since the transaction first saw it.
func (d definer) ifSame(ctx context.Context, name TableName, t catalog.Table, run step) step {
	seen, _ := d.view.pinForTransaction(t).Head(ctx, d.env, layout.Main)
	if _, isOwn := d.names[name]; isOwn || seen == nil {
		return run
	}
	return func(ctx context.Context, env *query.Env, rights catalog.Rights) error {
		switch now, err := t.Head(ctx, env, layout.Main); {
		case err != nil:
			return err
		case now != nil && now.SchemaErr != nil && seen.SchemaErr == nil:
			return now.SchemaErr
		case now == nil || seen.SchemaErr == nil && now.SchemaVersion != seen.SchemaVersion:
			return fault.Invalid("%s was left alone, since another writer has dropped, replaced or altered it meanwhile", name.Name)
		}
		return run(ctx, env, rights)
	}
}

func (d definer) renameTable(ctx context.Context, r DefineRequest) error {
	to := TableName{Database: r.Database, Name: r.NewName}
	t, err := d.plainTable(ctx, r.TableName)
	if err = cmp.Or(err, catalog.CheckName(r.NewName), d.catalog.CheckChange(d.rights(d.host), true)); err != nil {
		return err
	}
	delete(d.drops, to)
	d.steps = append(d.steps, d.ifSame(ctx, r.TableName, t, func(ctx context.Context, env *query.Env, rights catalog.Rights) error {
		return private.Follow(env, d.pathOf(r.Database, r.Name), d.pathOf(r.Database, r.NewName), func() error {
			return d.catalog.Rename(ctx, env, rights, r.Database, r.Name, r.NewName)
		})
	}))
	d.names[r.TableName], d.names[to] = nil, t
	return nil
}

func (d definer) alterTable(ctx context.Context, r DefineRequest) error {
	w, err := d.open(ctx, r.TableName)
	if err != nil {
		return err
	}
	if err := commit.Check(ctx, d.env, w.opened, d.exclusive); err != nil {
		return err
	}
	for i, change := range r.Changes {
		if r.Changes[i], err = ddl.Resolve(w.view.Head().Schema, change); err != nil {
			return err
		}
	}
	if w.rows != nil {
		isComment := func(c ddl.Change) bool { return c.Action == ddl.SetComment || c.Action == ddl.SetColumnComment }
		if slices.ContainsFunc(r.Changes, func(c ddl.Change) bool { return !isComment(c) }) {
			return fault.Unsupported("once a transaction has written rows to %s, it can alter only comments; COMMIT first", r.Name)
		}
		w.after = append(w.after, r.Changes...)
		return nil
	}
	// All changes of a transaction make one schema.
	all := slices.Concat(w.before, r.Changes)
	next, err := ddl.Apply(w.opened.Head().Schema, w.opened.Snapshot != nil, all...)
	if err == nil {
		w.before = all
		w.show(w.opened.Altered(next))
	}
	return err
}

// open makes a table the one that the transaction writes, as the transaction first saw it.
func (d definer) open(ctx context.Context, name TableName) (*written, error) {
	found, outline := d.attached(ctx, name)
	switch {
	case found == nil:
		return nil, cmp.Or(outline.Err, fault.Unsupported("%s.%s is a view, and views cannot be changed", name.Database, name.Name))
	case found.SystemTable != "":
		return nil, fault.Invalid("$%s is a system table, which cannot be changed", found.SystemTable)
	}
	branch := cmp.Or(found.Branch, found.Options["branch"], layout.Main)
	if d.written != nil {
		if found.Table != catalog.Table(d.written) || branch != d.written.view.Branch {
			return nil, secondTable(d.written, name.Name)
		}
		return d.written, nil
	}
	source, pinned := found.Table, d.view.pinForTransaction(found.Table)
	if dir, ok := source.(catalog.Directory); ok {
		// A commit past a catalog service would block that service's next.
		if served, err := d.database.owner(ctx, d.env, d.view, dir); err != nil {
			return nil, err
		} else if served != nil && served.ReadOnly {
			return nil, fault.Invalid("%s belongs to a REST catalog that is attached in read-only mode", dir.Path())
		} else if served != nil {
			source = served.Table
		}
	}
	t, err := table.OpenLatest(ctx, d.env, pinned, branch, found.Zone)
	if err != nil {
		return nil, err
	}
	// A scan under such options shows other rows than a write would change.
	if scanned, err := table.Open(ctx, d.env, pinned, config.Options{"branch": branch}.WithDefaults(found.Options), found.Zone); err == nil &&
		(scanned.Other != nil || !scanned.Snapshot.Is(t.Snapshot) || scanned.Schema.Config.ScanBucket.IsSet) {
		d.seesOther = true
	}
	t.Source = source
	d.written = &written{Table: source, name: name.Name, opened: t}
	d.written.show(t)
	base, _, _ := functions.SplitName(name.Name)
	d.names[TableName{Database: name.Database, Name: base}] = d.written
	return d.written, nil
}
