package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/zone"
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
	catalog  catalog.Catalog
	root     string
	defaults functions.Defaults

	mu sync.Mutex
	// seen is the names that listings have shown, by database, and those of the databases under "". They stand in where a
	// listing would cost too much.
	seen map[string][]string
}

// Attach checks the options, and that there is such a catalog.
func (c *Connection) Attach(host Host, s Statement, request AttachRequest) (*Attachment, error) {
	defaults, err := parseAttachOptions(request)
	if err != nil {
		return nil, err
	}
	return within(c, host, s, func(ctx context.Context, env *query.Env, _ view) (*Attachment, error) {
		warehouse, databases, err := catalog.OpenWarehouse(ctx, env, request.Path, request.IsDirectory)
		if err != nil {
			return nil, err
		}
		return &Attachment{
			catalog: warehouse, root: string(warehouse), defaults: defaults, seen: map[string][]string{"": databases.Names},
		}, nil
	})
}

func parseAttachOptions(request AttachRequest) (d functions.Defaults, err error) {
	refuseService := func(what string) error {
		return fault.Unsupported("%s asks for a catalog service; REST, Hive and JDBC catalogs are not supported. "+
			"Attach the warehouse's directory instead, or read a table's directory with paimon_scan", what)
	}
	d.ReadOnly = request.ReadOnly
	for _, key := range slices.Sorted(maps.Keys(request.Options)) {
		value := fmt.Sprint(request.Options[key])
		switch key {
		case "manifest_format", "file_format":
		case "local_time_zone":
			if d.Zone, err = zone.Load(value); err != nil {
				err = fmt.Errorf("local_time_zone: %w", err)
			}
		case "options":
			if d.Options, err = request.Options.Options(key); err == nil {
				_, err = config.Parse(nil).Overlay(d.Options)
			}
		case "metastore", "catalog_type":
			if !strings.EqualFold(strings.TrimSpace(value), "filesystem") {
				err = refuseService(key + " '" + value + "'")
			}
		case "uri", "endpoint", "endpoint_type", "token", "token_provider":
			err = refuseService("the option " + key)
		default:
			err = fault.Invalid("a Paimon warehouse has no option %s; it takes READ_ONLY, LOCAL_TIME_ZONE and OPTIONS", key)
		}
		if err != nil {
			return d, err
		}
	}
	if scheme, _, found := strings.Cut(request.Path, ":"); found && slices.Contains([]string{"http", "https", "thrift", "jdbc"}, scheme) {
		err = refuseService("a path that begins with " + scheme + ":")
	}
	return d, err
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
