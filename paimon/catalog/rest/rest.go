// Package rest is a client of Paimon's REST catalog.
//
// The server says which snapshot and schema are the latest, who may read them, and which commit wins. All else is read
// from, and written to, the table's directory. Nothing that the server says of a table is kept here, except keys to its
// storage, so each statement learns of a withdrawn permission. A call makes its requests in turn, since Paimon's own server
// fails on several at once.
package rest

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"strings"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
)

// HeaderPrefix begins an option that is sent as a header.
const HeaderPrefix = "header."

// Settings are what the user says of a catalog.
type Settings struct {
	URI, Warehouse string
	// Secret names one of the host's, and Token takes its place. Provider, unless empty, is "bear" or "dlf".
	Secret, Token, Provider string
	// Algorithm is dlf.signing-algorithm, or empty.
	Algorithm string
	// Timeout bounds a request, unless it is 0.
	Timeout time.Duration
	// Options are Paimon's catalog options, over the server's defaults and under its overrides.
	Options map[string]string
}

// Catalog implements catalog.Catalog.
type Catalog struct {
	client
	root   string   // the path of all endpoints
	tokens sync.Map // of *storageToken by table
}

// Open asks the server for its configuration, in one request.
func Open(ctx context.Context, env *query.Env, s Settings) (*Catalog, error) {
	s.URI = strings.TrimRight(strings.TrimSpace(s.URI), "/")
	base, err := url.Parse(s.URI)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil || strings.ContainsAny(s.URI, "?#") {
		return nil, fault.Invalid("a REST catalog needs a URI such as 'https://catalog.example', without a password or parameters")
	}
	c := &Catalog{client: client{Settings: s, base: base}, root: "/v1"}
	for key, value := range s.Options {
		if strings.HasPrefix(key, HeaderPrefix) {
			c.ownHeaders += value + "\n"
		}
	}
	r := request{about: "open the warehouse '" + s.Warehouse + "'", path: "/v1/config", params: map[string]string{"warehouse": s.Warehouse}}
	if s.Warehouse == "" {
		return nil, fault.Invalid("a REST catalog is attached by the name of its warehouse, which is empty")
	}
	var config *struct{ Defaults, Overrides map[string]*string }
	if _, err = c.call(ctx, env, r, &config); err == nil && config == nil {
		err = c.malformed(r, errors.New("it is null"))
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Options = withoutNulls(config.Defaults)
	maps.Copy(c.Options, s.Options)
	maps.Copy(c.Options, withoutNulls(config.Overrides))
	if prefix := c.Options["prefix"]; prefix != "" {
		c.root += "/" + escape(prefix)
	}
	return c, nil
}

func withoutNulls(options map[string]*string) map[string]string {
	set := map[string]string{}
	for key, value := range options {
		if value != nil {
			set[key] = *value
		}
	}
	return set
}

// isName refuses what a server or a proxy would take for a step through the path.
func isName(name string) bool { return name != "" && name != "." && name != ".." }

// pathIn returns the endpoint of a database, or of something in it.
func (c *Catalog) pathIn(database string, steps ...string) string {
	path := c.root + "/databases/" + escape(database)
	for _, step := range steps {
		path += "/" + escape(step)
	}
	return path
}
