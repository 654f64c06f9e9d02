package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// TableName is a name in an attached catalog. Name is TABLE[$branch_BRANCH][$SYSTEM_TABLE].
type TableName struct {
	Database, Name string
	// Listed says that only its columns are wanted, for which what a listing told of it will do.
	Listed bool
}

// List returns the tables of a database, some of which may turn out to be none, or the databases if that is empty.
// Unless complete is set it asks nothing remote, and may miss names that no listing has shown yet. Views count as tables.
func (c *Connection) List(host Host, s Statement, a *Attachment, database string, complete, onlyViews bool) ([]string, error) {
	if onlyViews && a.service == nil {
		return nil, nil
	}
	effort := catalog.NoRequest
	if complete {
		effort = catalog.Complete
	}
	return within(c, host, s, func(ctx context.Context, env *query.Env, v view) ([]string, error) {
		l, err := resolver{a, env, v}.list(ctx, database, effort)
		if onlyViews {
			return l.Views, err
		}
		return l.Names, err
	})
}

// FindDatabase returns how a catalog spells a database's name, or nothing.
func (c *Connection) FindDatabase(host Host, s Statement, a *Attachment, name string) (string, error) {
	return within(c, host, s, func(ctx context.Context, env *query.Env, v view) (string, error) {
		return resolver{a, env, v}.findDatabase(ctx, name)
	})
}

// FindTables returns how a catalog spells some names, with the zero value for each that is no table's. It pins them all at
// once. That one cannot be read is left for Bind to say, unless a service refuses a name that is not listed.
func (c *Connection) FindTables(host Host, s Statement, a *Attachment, database string, names []string, listed bool) ([]TableName, error) {
	return within(c, host, s, func(ctx context.Context, env *query.Env, v view) ([]TableName, error) {
		found := make([]TableName, len(names))
		find := func(ctx context.Context, i int) (err error) {
			r, name := resolver{a, env, v}, TableName{database, names[i], listed}
			if _, ok := r.outline(name); ok {
				found[i] = name
			} else if found[i], err = r.findTable(ctx, database, names[i]); listed && err != nil && !fault.Fatal(err) {
				found[i], err = name, nil
			}
			return err
		}
		if a.service != nil {
			env.Threads = 1 // see package rest
		}
		return found, env.Fetch(ctx, a.root, len(names), find)
	})
}

// resolver finds names in any letter case. The exact spelling wins, since names may differ in case alone, and costs no
// listing.
type resolver struct {
	*Attachment
	env  *query.Env
	view view
}

type listingID struct {
	attachment *Attachment
	database   string
	effort     catalog.Effort
}

func (r resolver) list(ctx context.Context, database string, effort catalog.Effort) (catalog.Listing, error) {
	l, err := r.view.listings.get(ctx, listingID{r.Attachment, database, effort}, func() (l catalog.Listing, err error) {
		if database == "" {
			l, err = r.catalog.Databases(ctx, r.env, effort)
		} else {
			l, err = r.catalog.Tables(ctx, r.env, database, effort)
		}
		if err != nil {
			return l, err
		}
		return r.withSeen(database, l), nil
	}, func(catalog.Listing) bool { return effort != catalog.NoRequest })
	return r.view.changes.in(r.Attachment).over(database, l), err
}

// otherSpellings returns the names in a listing that differ from name in case alone. One that is incomplete may lack the
// name in lower case, as Hive and Spark spell all.
func otherSpellings(l catalog.Listing, name string) (others []string) {
	for _, other := range l.Names {
		if other != name && strings.EqualFold(other, name) {
			others = append(others, other)
		}
	}
	if lower := strings.ToLower(name); !l.IsComplete && lower != name && !slices.Contains(others, lower) {
		others = append(others, lower)
	}
	return others
}

func (r resolver) findDatabase(ctx context.Context, name string) (string, error) {
	if exists, ok := r.view.changes.in(r.Attachment).databases[name]; ok && !exists {
		return "", nil
	}
	l, err := r.list(ctx, "", catalog.NoRequest)
	if err == nil && !l.IsComplete && !slices.Contains(l.Names, name) {
		l, err = r.list(ctx, "", catalog.FewRequests)
	}
	if err != nil {
		return "", err
	}
	for _, spelling := range append([]string{name}, otherSpellings(l, name)...) {
		found := slices.Contains(l.Names, spelling)
		if !found && !l.IsComplete {
			if found, err = r.catalog.HasDatabase(ctx, r.env, spelling); err != nil {
				return "", err
			}
		}
		if found {
			return spelling, nil
		}
	}
	return "", nil
}

func (r resolver) findTable(ctx context.Context, database, name string) (TableName, error) {
	base, _, _ := functions.SplitName(name)
	first := func(database string, spellings ...string) (TableName, error) {
		for _, spelling := range spellings {
			if found, err := r.isTable(ctx, database, spelling); found || err != nil {
				return TableName{Database: database, Name: spelling + name[len(base):]}, err
			}
		}
		return TableName{}, nil
	}
	if found, err := first(database, base); found.Name != "" || r.service == nil && strings.Contains(base, "/") {
		return found, err
	}
	spelled, err := r.findDatabase(ctx, database)
	if spelled == "" {
		return TableName{}, err
	}
	if spelled != database {
		if found, err := first(spelled, base); found.Name != "" {
			return found, err
		}
	}
	l, err := r.list(ctx, spelled, catalog.FewRequests)
	if err != nil {
		return TableName{}, err
	}
	return first(spelled, otherSpellings(l, base)...)
}

// outline returns what this transaction's listing told of a listed name.
func (r resolver) outline(name TableName) (o catalog.Outline, ok bool) {
	if _, isChanged := r.view.changes.in(r.Attachment).names[TableName{Database: name.Database, Name: name.Name}]; isChanged {
		return o, false
	}
	if l, isListed := r.view.listings.answers.Load(listingID{r.Attachment, name.Database, catalog.Complete}); isListed && name.Listed {
		o, ok = l.(catalog.Listing).Outlines[name.Name]
	}
	return o, ok
}

type entryID struct {
	attachment     *Attachment
	database, name string
}

// entry is a table, a view or neither.
type entry struct {
	table catalog.Table
	view  *catalog.View
}

// lookUp asks once for each statement.
func (r resolver) lookUp(ctx context.Context, database, name string) (entry, error) {
	if t, ok := r.view.changes.in(r.Attachment).names[TableName{Database: database, Name: name}]; ok {
		return entry{table: t}, nil
	}
	return r.view.statement.entries.get(ctx, entryID{r.Attachment, database, name}, func() (e entry, err error) {
		var head *catalog.Head
		if e.table, head, err = r.catalog.Table(ctx, r.env, database, name); isWhole(head) {
			r.view.statement.heads.answers.LoadOrStore(branchID{r.view.statement.idOf(e.table), layout.Main}, head)
		} else if e.table == nil && err == nil {
			e.view, err = r.catalog.View(ctx, r.env, database, name)
		}
		return e, err
	}, func(entry) bool { return true })
}

// isTable counts a directory that cannot be looked into as a table, whose reader then hears why.
func (r resolver) isTable(ctx context.Context, database, name string) (bool, error) {
	e, err := r.lookUp(ctx, database, name)
	if e.table == nil {
		return e.view != nil || err != nil, err
	}
	head, err := r.view.pinForTransaction(e.table).Head(ctx, r.env, layout.Main)
	return head != nil || err != nil, fault.IfFatal(err)
}

// attached returns the table that a name from FindTables stands for, or else an outline.
func (r resolver) attached(ctx context.Context, name TableName) (*functions.Attached, catalog.Outline) {
	if o, ok := r.outline(name); ok {
		return nil, o
	}
	base, branch, systemTable := functions.SplitName(name.Name)
	e, err := r.lookUp(ctx, name.Database, base)
	switch {
	case e.table != nil:
		_, isPending := r.view.changes.in(r.Attachment).names[TableName{Database: name.Database, Name: base}]
		found := &functions.Attached{Table: e.table, Branch: branch, SystemTable: systemTable, IsPending: isPending, Defaults: r.defaults}
		return found, catalog.Outline{}
	case err == nil && e.view == nil:
		err = fault.Invalid("the table %s.%s no longer exists", name.Database, base)
	case err == nil && base != name.Name:
		err = fault.Invalid("%s.%s is a view, which has no branches or system tables", name.Database, base)
	}
	return nil, catalog.Outline{View: e.view, Err: err}
}

// owner returns the table of an attached service that lies in a directory, or nil. One that may be written comes first.
func (d *Database) owner(ctx context.Context, env *query.Env, v view, dir catalog.Directory) (found *functions.Attached, _ error) {
	for _, a := range d.attachedServices() {
		database, name, err := a.service.Owner(ctx, env, dir)
		if err == nil && name != "" {
			var o catalog.Outline
			found, o = resolver{a, env, v}.attached(ctx, TableName{Database: database, Name: name})
			err = o.Err
		}
		if err != nil {
			return nil, fmt.Errorf("a commit to %s must go through an attached catalog that has it; if this one has not, DETACH it: %w", dir.Path(), err)
		}
		if found != nil && !found.ReadOnly {
			break
		}
	}
	return found, nil
}
