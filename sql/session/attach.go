package session

import (
	"context"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/catalog/rest"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// AttachRequest is an ATTACH statement.
type AttachRequest struct {
	Path     string
	ReadOnly bool
	// IsDirectory says that the path is a local directory.
	IsDirectory bool
	// Options are by their names in lower case.
	Options functions.Args
}

// Attachment is an attached catalog. The connections of a database share it.
type Attachment struct {
	database *Database
	catalog  catalog.Catalog
	service  *rest.Catalog // the same, or nil for a directory
	root     string        // of a directory
	defaults functions.Defaults

	mu sync.Mutex
	// seen is the names that listings have shown, by database, and those of the databases under "". They stand in where a
	// listing would cost too much.
	seen map[string][]string
}

// Attach checks the options, and that there is such a catalog. The caller closes the result.
func (c *Connection) Attach(host Host, s Statement, request AttachRequest) (*Attachment, error) {
	o, err := parseAttachOptions(request)
	if err != nil {
		return nil, err
	}
	a := &Attachment{database: c.database, defaults: o.Defaults, seen: map[string][]string{}}
	return within(c, host, s, func(ctx context.Context, env *query.Env, _ view) (_ *Attachment, err error) {
		if !o.isService {
			// An object store has no empty directories, and there ASSUME_EXCLUSIVE shows the wish to write.
			mayBeEmpty := request.IsDirectory || o.creates || o.Exclusive && !fileio.IsLocal(fileio.Normalize(request.Path))
			warehouse, databases, err := catalog.OpenWarehouse(ctx, env, request.Path, mayBeEmpty)
			a.catalog, a.root, a.seen[""] = warehouse, string(warehouse), databases.Names
			return a, err
		}
		if a.service, err = rest.Open(ctx, env, o.service); err != nil {
			return nil, err
		}
		a.catalog = a.service
		c.database.mu.Lock()
		defer c.database.mu.Unlock()
		c.database.services = append(c.database.services, a)
		return a, nil
	})
}

// Close detaches the catalog.
func (a *Attachment) Close() {
	if d := a.database; a.service != nil {
		a.service.Close()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.services = slices.DeleteFunc(d.services, func(other *Attachment) bool { return other == a })
	}
}

func (d *Database) attachedServices() []*Attachment {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.services)
}

// withSeen takes note of a listing, and fills one that is incomplete with the names seen before.
func (a *Attachment) withSeen(database string, l catalog.Listing) catalog.Listing {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !l.IsComplete {
		l.Names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Names, a.seen[database]))))
	}
	if a.seen[database] = l.Names; len(l.Names) == 0 {
		delete(a.seen, database)
	}
	return l
}
