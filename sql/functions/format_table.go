package functions

import (
	"cmp"
	"context"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/formattable"
)

// bindFormatTable returns a view of DuckDB's readers, or nil if the attached name is no format table's.
func bindFormatTable(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	t, err := parseTarget(in)
	if err != nil {
		return nil, err
	}
	head, err := t.pinned.Head(ctx, env, layout.Main)
	if head == nil || head.Schema == nil || !head.Schema.Config.IsFormatTable() {
		return nil, fault.IfFatal(err)
	}
	s, options := head.Schema, config.Options(t.options())
	switch {
	case cmp.Or(options["branch"], layout.Main) != layout.Main || len(options.Selectors()) > 0:
		return nil, fault.Invalid("%s has the type 'format-table', and so no snapshots or branches to choose from", t.pinned.Path())
	case s.Config.QueryAuth && !head.IsServed:
		return nil, fault.Unsupported("%s: option 'query-auth.enabled' is set: only the table's catalog can say which rows may be read", t.pinned.Path())
	case in.Listed:
		return BindOutline(catalog.Outline{Schema: s}, Defaults{})
	}
	text, err := formattable.Table{Source: t.live, Schema: s, Zone: t.zone}.Query(ctx, env)
	if err != nil {
		return nil, err
	}
	return BindOutline(catalog.Outline{View: &catalog.View{Fields: s.Fields, Comment: s.Comment, Query: text, IsDuckDB: true, IsOwn: true}}, Defaults{})
}
