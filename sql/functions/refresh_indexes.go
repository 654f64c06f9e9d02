package functions

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"duckdb-paimon-go/index/builder"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

func refreshIndexesFunction() Function {
	return Function{
		Name:        "paimon_refresh_indexes",
		Description: "Brings every index of an Apache Paimon table up to date, and merges its small files.",
		Example:     "CALL paimon_refresh_indexes('warehouse/shop.db/events')",
		Forms:       [][]Param{byPath},
		Named:       append([]Param{{"scope", sqlText}}, changeParams...),
		Bind:        bindRefreshIndexes,
	}
}

// refreshed is an index, and what became of it.
type refreshed struct {
	builder.Request
	builder.Result
	metric string
	// problem, unless empty, says why it cannot be built.
	problem string
}

func bindRefreshIndexes(_ context.Context, _ *query.Env, in Input) (*Call, error) {
	base, err := parseRequest(in, true)
	if err != nil {
		return nil, err
	}
	wantsOwn, wantsPrivate := true, true
	if in.Args.has("scope") {
		if wantsPrivate, err = isPrivate(in.Args); err != nil {
			return nil, err
		}
		wantsOwn = !wantsPrivate
	}
	// Only a table that has indexes of its own needs the right to commit.
	own, refusal := parseRequest(in, false)
	columns := listing[refreshed]{
		text("type", func(r refreshed) string { return r.Type }),
		texts("columns", func(r refreshed) []string { return r.Columns }),
		text("scope", func(r refreshed) string { return scopeName(r.Private) }),
		bigint("files", func(r refreshed) int64 { return r.Files }),
		bigint("rows", func(r refreshed) int64 { return r.Rows }),
		textOrNull("note", func(r refreshed) string { return r.problem }),
	}
	call := columns.call(nil)
	call.Facts = []Fact{{"Table", base.Table.Path()}}
	call.Start = func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
		return columns.call(func(ctx context.Context, env *query.Env) (indexes []refreshed, err error) {
			t, err := base.Open(ctx, env)
			if err == nil && wantsOwn {
				indexes, err = ownIndexes(ctx, env, t, own, refusal)
			}
			if err == nil && wantsPrivate {
				indexes, err = appendPrivateIndexes(ctx, env, t, base, indexes)
			}
			for i := 0; i < len(indexes) && err == nil; i++ {
				host := builderHost(in, request)
				host.Progress = func(share float64) { request.Progress((float64(i) + share) / float64(len(indexes))) }
				err = indexes[i].refresh(ctx, env, host)
			}
			return indexes, err
		}).Start(ctx, env, request)
	}
	return call, nil
}

func ownIndexes(ctx context.Context, env *query.Env, t *table.Table, r builder.Request, refusal error) (indexes []refreshed, err error) {
	infos, err := scan.Coverage(ctx, env, t)
	if err != nil || len(infos) == 0 {
		return nil, err
	}
	if refusal == nil {
		_, refusal = r.Open(ctx, env)
	}
	if refusal != nil {
		return nil, fmt.Errorf("%w. scope := 'private' refreshes only the private indexes", refusal)
	}
	for _, info := range infos {
		r.Type, r.Columns = info.Type, info.Columns
		index := refreshed{Request: r, problem: info.Problem}
		if !kind.Of(r.Type).IsBuilt() {
			index.problem = "indexes of this type cannot be built here"
		}
		indexes = append(indexes, index)
	}
	return indexes, nil
}

func appendPrivateIndexes(ctx context.Context, env *query.Env, t *table.Table, r builder.Request, indexes []refreshed) ([]refreshed, error) {
	store, err := private.Open(ctx, env, t)
	if err != nil {
		return nil, err
	}
	for _, ix := range store.Indexes {
		r.Type, r.Columns = ix.Kind.Name, ix.Columns
		index := refreshed{Request: r, metric: ix.Metric, problem: ix.Problem}
		if ix.Problem != "" {
			// Its keys serve no column. Those of another branch may.
			for _, g := range ix.Segments {
				if g.Branch == t.Branch || g.Problem != "" {
					err, index.problem = cmp.Or(err, g.Remove()), "it was dropped, since "+ix.Problem
				}
			}
		}
		indexes = append(indexes, index)
	}
	return indexes, err
}

func (r *refreshed) refresh(ctx context.Context, env *query.Env, host builder.Host) (err error) {
	if r.problem == "" {
		r.Tidy, r.Vectors = true, vectorWriter(r.Type, r.metric)
		r.Result, err = builder.Create(ctx, env, host, r.Request)
	}
	if errors.Is(err, builder.ErrAnalyzer) {
		r.problem, err = err.Error(), nil
	}
	return err
}
