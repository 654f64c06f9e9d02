package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/jsonfile"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// viewDescription keeps its schema as text, so that one which cannot be read fails no listing.
type viewDescription struct {
	Name   string
	Schema json.RawMessage
}

func (d viewDescription) parse(name string) (*catalog.View, error) {
	var s struct {
		Fields         []types.Field
		Query, Comment string
		Dialects       map[string]string
	}
	err := jsonfile.Unmarshal(d.Schema, &s)
	if err == nil {
		err = types.CheckSize(s.Fields)
	}
	v := &catalog.View{Fields: s.Fields, Query: s.Query, Comment: s.Comment}
	if own, ok := s.Dialects["duckdb"]; ok {
		v.Query, v.IsDuckDB = own, true
	}
	if err == nil && strings.TrimSpace(v.Query) == "" {
		err = errors.New("it has no query")
	}
	if err != nil {
		return nil, fault.Mark(fault.ErrUnsupported, fmt.Errorf("the view %s cannot be read: %w", name, err))
	}
	return v, nil
}

// View implements catalog.Catalog.
func (c *Catalog) View(ctx context.Context, env *query.Env, database, name string) (*catalog.View, error) {
	if !isName(database) || !isName(name) {
		return nil, nil
	}
	var d viewDescription
	full := database + "." + name
	switch _, err := c.call(ctx, env, request{about: "load the view " + full, path: c.pathIn(database, "views", name)}, &d); {
	case isMissing(err, "VIEW", "DATABASE") || isNotOffered(err):
		return nil, nil
	case codeOf(err) == http.StatusForbidden:
		// If all views are closed to us, this says nothing of the name.
		if _, listErr := c.listIn(ctx, env, database, "views", catalog.FewRequests); codeOf(listErr) == http.StatusForbidden {
			return nil, nil
		}
		return nil, err
	case err != nil:
		return nil, err
	}
	return d.parse(full)
}
