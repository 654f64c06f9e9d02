package rest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
)

// change posts a request, or deletes if it has no body. It repeats only one that the server has surely not carried out.
func (c *Catalog) change(ctx context.Context, env *query.Env, r request) error {
	r.delete, r.once = r.body == nil, true
	for attempt := 0; ; attempt++ {
		_, err := c.call(ctx, env, r, nil)
		f, ok := errors.AsType[*failure](err)
		switch {
		case !ok:
			return err
		case !f.unsent && f.status/100 != 4 && f.code != http.StatusNotImplemented:
			return fmt.Errorf("%w. It is not known whether that was done all the same", err)
		case !f.mayPass || attempt == mostRetries || f.retryAfter > longestWaiting/mostRetries:
			return err
		}
		if err := sleep(ctx, max(f.retryAfter, firstWait<<attempt)); err != nil {
			return err
		}
	}
}

// CreateDatabase implements catalog.Catalog.
func (c *Catalog) CreateDatabase(ctx context.Context, env *query.Env, _ catalog.Rights, name string) error {
	body := map[string]any{"name": name, "options": struct{}{}}
	return c.change(ctx, env, request{about: "create the database " + name, path: c.root + "/databases", body: body})
}

// DropDatabase implements catalog.Catalog.
func (c *Catalog) DropDatabase(ctx context.Context, env *query.Env, _ catalog.Rights, name string) error {
	return c.change(ctx, env, request{about: "drop the database " + name, path: c.pathIn(name)})
}

// CheckChange implements catalog.Catalog.
func (*Catalog) CheckChange(catalog.Rights, bool) error { return nil }

func identifier(database, name string) map[string]string {
	return map[string]string{"database": database, "object": name}
}

// Rename implements catalog.Catalog.
func (c *Catalog) Rename(ctx context.Context, env *query.Env, _ catalog.Rights, database, from, to string) error {
	body := map[string]any{"source": identifier(database, from), "destination": identifier(database, to)}
	return c.change(ctx, env, request{about: "rename the table " + database + "." + from, path: c.root + "/tables/rename", body: body})
}

// Drop implements catalog.Catalog.
func (c *Catalog) Drop(ctx context.Context, env *query.Env, _ catalog.Rights, database, name string) error {
	return c.change(ctx, env, request{about: "drop the table " + database + "." + name, path: c.pathIn(database, "tables", name)})
}

// TableDefaults returns the options that the server wants new tables to have.
func (c *Catalog) TableDefaults() map[string]string {
	defaults := map[string]string{}
	for key, value := range c.Options {
		if name, ok := strings.CutPrefix(key, "table-default."); ok {
			defaults[name] = value
		}
	}
	return defaults
}

// draft is a table that the server has made, since only the server can give it a place. One that replaces another writes
// its files beside the old ones, and the server hears of it last.
type draft struct {
	*table
	definition json.RawMessage
	// awaited is the head of a replacement until Prepare.
	awaited *catalog.Head
	isNew   bool
}

// Create implements catalog.Catalog.
func (c *Catalog) Create(ctx context.Context, env *query.Env, _ catalog.Rights, database, name string, s *schema.Schema, replace bool) (catalog.Draft, error) {
	d := &draft{isNew: !replace}
	var err error
	if d.definition, err = s.EncodeDefinition(); err == nil && !replace {
		body := map[string]any{"identifier": identifier(database, name), "schema": d.definition}
		err = c.change(ctx, env, request{about: "create the table " + database + "." + name, path: c.pathIn(database, "tables"), body: body})
	}
	if err != nil {
		return nil, err
	}
	found, head, err := c.Table(ctx, env, database, name)
	if found == nil {
		return nil, cmp.Or(err, fault.Invalid("the table %s.%s has just been dropped", database, name))
	}
	if d.table = found.(*table); replace {
		next := *s
		next.ID = head.Schema.ID + 1
		d.awaited = &catalog.Head{Schema: &next, SchemaVersion: rand.Text(), IsServed: true}
	}
	return d, nil
}

func (d *draft) Head(ctx context.Context, env *query.Env, branch string) (*catalog.Head, error) {
	if d.awaited != nil && branch == layout.Main {
		return d.awaited, nil
	}
	return d.table.Head(ctx, env, branch)
}

func (d *draft) Prepare(ctx context.Context, env *query.Env) error {
	if d.awaited == nil {
		return nil
	}
	r := d.request("replace the table %s", layout.Main, "replace")
	r.body, d.awaited = map[string]any{"schema": d.definition}, nil
	return d.catalog.change(ctx, env, r)
}

func (*draft) Install(context.Context, *query.Env, catalog.Rights) error { return nil }

// Discard spares a table to which anybody has committed, or that has come to have the name since.
func (d *draft) Discard(ctx context.Context, env *query.Env, r catalog.Rights) {
	if head, _ := d.Head(ctx, env, layout.Main); d.isNew && head != nil && head.Snapshot == nil {
		_ = d.catalog.Drop(ctx, env, r, d.database, d.name) // it is empty
	}
}
