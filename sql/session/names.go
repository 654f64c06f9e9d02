package session

import (
	"context"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// TableName is a name in an attached catalog. Name is TABLE[$branch_BRANCH][$SYSTEM_TABLE].
type TableName struct{ Database, Name string }

// List returns the tables of a database, some of which may turn out to be none, or the databases if that is empty.
// Unless complete is set it asks nothing remote, and may miss names that no listing has shown yet.
func (c *Connection) List(host Host, s Statement, a *Attachment, database string, complete bool) ([]string, error) {
	effort := catalog.NoRequest
	if complete {
		effort = catalog.Complete
	}
	return within(c, host, s, func(ctx context.Context, env *query.Env, v view) ([]string, error) {
		l, err := resolver{a, env, v}.list(ctx, database, effort)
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
// once. That one cannot be read is left for Bind to say.
func (c *Connection) FindTables(host Host, s Statement, a *Attachment, database string, names []string) ([]TableName, error) {
	return within(c, host, s, func(ctx context.Context, env *query.Env, v view) ([]TableName, error) {
		found := make([]TableName, len(names))
		return found, env.Fetch(ctx, a.root, len(names), func(ctx context.Context, i int) (err error) {
			found[i], err = resolver{a, env, v}.findTable(ctx, database, names[i])
			return err
		})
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
	return r.view.listings.get(listingID{r.Attachment, database, effort}, func() (l catalog.Listing, err error) {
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
	l, err := r.list(ctx, "", catalog.NoRequest)
	if err == nil && !l.IsComplete && !slices.Contains(l.Names, name) {
		l, err = r.list(ctx, "", catalog.OneRequest)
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
				return TableName{database, spelling + name[len(base):]}, err
			}
		}
		return TableName{}, nil
	}
	if found, err := first(database, base); found.Name != "" || strings.Contains(base, "/") {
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
	l, err := r.list(ctx, spelled, catalog.OneRequest)
	if err != nil {
		return TableName{}, err
	}
	return first(spelled, otherSpellings(l, base)...)
}

// isTable counts what cannot be looked into as a table, whose reader then hears why.
func (r resolver) isTable(ctx context.Context, database, name string) (bool, error) {
	t, err := r.catalog.Table(ctx, r.env, database, name)
	if t == nil {
		return false, err
	}
	head, err := r.view.pinForTransaction(t).Head(ctx, r.env, layout.Main)
	if fault.Fatal(err) {
		return false, err
	}
	return head != nil || err != nil, nil
}

// attached returns what a name that FindTables gave stands for.
func (r resolver) attached(ctx context.Context, name TableName) (*functions.Attached, error) {
	base, branch, systemTable := functions.SplitName(name.Name)
	t, err := r.catalog.Table(ctx, r.env, name.Database, base)
	if t == nil && err == nil {
		err = fault.Invalid("the table %s.%s no longer exists", name.Database, base)
	}
	return &functions.Attached{Table: t, Branch: branch, SystemTable: systemTable, Defaults: r.defaults}, err
}
