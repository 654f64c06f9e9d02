package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
)

// docs/rest-catalog.md states these limits.
const (
	pageSize         = "1000"
	fewPages         = 20
	mostPages        = 10_000
	mostEmptyPages   = 100 // in a row; a server may hide all that a page has
	mostListingBytes = 256 << 20
)

// page is a reply to any listing.
type page struct {
	Databases, Tables, Views []string
	TableDetails             []description
	ViewDetails              []viewDescription
	Partitions               []catalog.Partition
	NextPageToken            string
}

// list returns all pages as one. It has a NextPageToken if effort did not reach the end.
func (c *Catalog) list(ctx context.Context, env *query.Env, r request, effort catalog.Effort) (all page, err error) {
	r.params = map[string]string{"maxResults": pageSize}
	asked := map[string]bool{}
	for pages, empty, bytes := 1, 0, 0; ; pages++ {
		var p page
		size, err := c.call(ctx, env, r, &p)
		if err != nil && pages > 1 {
			return all, fault.Mark(fault.ErrIO, opaque(err)) // whatever its code, a part must not pass for all or nothing
		} else if err != nil {
			return all, err
		}
		all = page{
			append(all.Databases, p.Databases...), append(all.Tables, p.Tables...), append(all.Views, p.Views...),
			append(all.TableDetails, p.TableDetails...), append(all.ViewDetails, p.ViewDetails...), append(all.Partitions, p.Partitions...), p.NextPageToken,
		}
		if empty++; len(p.Databases)+len(p.Tables)+len(p.Views)+len(p.TableDetails)+len(p.ViewDetails)+len(p.Partitions) > 0 {
			empty = 0
		}
		if empty > 0 && asked[p.NextPageToken] {
			all.NextPageToken = "" // Java ends at an empty page, so a server need not drop its token
		}
		switch bytes += size; {
		case all.NextPageToken == "", effort != catalog.Complete && pages == fewPages:
			return all, nil
		case asked[p.NextPageToken]:
			return all, c.malformed(r, errors.New("its pages go round in a circle"))
		case pages == mostPages || empty == mostEmptyPages || bytes > mostListingBytes:
			return all, fault.Unsupported("cannot %s at the catalog %s: its pages do not end after %d of them and %d MiB; "+
				"the limits are %d pages, %d empty ones in a row, and %d MiB",
				r.about, c.URI, pages, bytes>>20, mostPages, mostEmptyPages, mostListingBytes>>20)
		}
		asked[p.NextPageToken], r.params["pageToken"] = true, p.NextPageToken
	}
}

// opaque hides the code of a failure.
func opaque(err error) error {
	if codeOf(err) == 0 {
		return err
	}
	return errors.New(err.Error())
}

func sorted(names ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names...))))
}

// Databases implements catalog.Catalog.
func (c *Catalog) Databases(ctx context.Context, env *query.Env, effort catalog.Effort) (catalog.Listing, error) {
	if effort == catalog.NoRequest {
		return catalog.Listing{}, nil
	}
	all, err := c.list(ctx, env, request{about: "list the databases", path: c.root + "/databases"}, effort)
	return catalog.Listing{Names: sorted(all.Databases), IsComplete: all.NextPageToken == ""}, err
}

// HasDatabase implements catalog.Catalog.
func (c *Catalog) HasDatabase(ctx context.Context, env *query.Env, name string) (bool, error) {
	if !isName(name) {
		return false, nil
	}
	_, err := c.call(ctx, env, request{about: "load the database " + name, path: c.pathIn(name)}, nil)
	if isMissing(err, "DATABASE") {
		return false, nil
	}
	return err == nil, err
}

// Partitions implements catalog.PartitionLister.
func (t *table) Partitions(ctx context.Context, env *query.Env) ([]catalog.Partition, error) {
	all, err := t.catalog.list(ctx, env, t.request("list the partitions of the table %s", layout.Main, "partitions"), catalog.Complete)
	return all.Partitions, err
}

// listIn returns a listing of a database, which is empty if that has gone.
func (c *Catalog) listIn(ctx context.Context, env *query.Env, database, endpoint string, effort catalog.Effort) (page, error) {
	about := fmt.Sprintf("list the %s of the database %s", endpoint, database)
	all, err := c.list(ctx, env, request{about: about, path: c.pathIn(database, endpoint)}, effort)
	if isMissing(err, "DATABASE") {
		return page{}, nil
	}
	return all, err
}

// listKind asks for the details of tables or views if all are wanted and the server has them, and else for their names.
func (c *Catalog) listKind(ctx context.Context, env *query.Env, database, kind string, effort catalog.Effort) (page, error) {
	if effort == catalog.Complete {
		if all, err := c.listIn(ctx, env, database, kind+"-details", effort); !isNotOffered(err) {
			return all, err
		}
	}
	return c.listIn(ctx, env, database, kind+"s", effort)
}

// Tables implements catalog.Catalog.
func (c *Catalog) Tables(ctx context.Context, env *query.Env, database string, effort catalog.Effort) (catalog.Listing, error) {
	if effort == catalog.NoRequest || !isName(database) {
		return catalog.Listing{IsComplete: !isName(database)}, nil
	}
	var views page
	tables, err := c.listKind(ctx, env, database, "table", effort)
	if err == nil {
		if views, err = c.listKind(ctx, env, database, "view", effort); isNotOffered(err) || codeOf(err) == http.StatusForbidden {
			err = nil
		}
	}
	if codeOf(err) == http.StatusForbidden && effort == catalog.Complete {
		// One database that is closed must not hide the others, nor look empty.
		return catalog.Listing{
			Names: []string{catalog.Unlisted}, IsComplete: true, Outlines: map[string]catalog.Outline{catalog.Unlisted: {Err: err}},
		}, nil
	} else if err != nil {
		return catalog.Listing{}, err
	}
	l := catalog.Listing{IsComplete: tables.NextPageToken+views.NextPageToken == "", Outlines: map[string]catalog.Outline{}}
	// Paimon's own server lists each branch under its table's name.
	counts := map[string]int{}
	for _, d := range tables.TableDetails {
		counts[d.Name]++
		l.Names = append(l.Names, d.Name)
	}
	for _, d := range tables.TableDetails {
		if counts[d.Name] == 1 {
			s, err := d.parse(database + "." + d.Name)
			l.Outlines[d.Name] = catalog.Outline{Schema: s, Err: err}
		}
	}
	for _, d := range views.ViewDetails {
		v, err := d.parse(database + "." + d.Name)
		l.Views, l.Outlines[d.Name] = append(l.Views, d.Name), catalog.Outline{View: v, Err: err}
	}
	l.Views = sorted(l.Views, views.Views)
	l.Names = sorted(l.Names, tables.Tables, l.Views)
	return l, nil
}
