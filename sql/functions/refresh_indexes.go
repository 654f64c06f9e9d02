package functions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"duckdb-paimon-go/index/builder"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/fault"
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
	private *private.Index // or nil
	// problem, unless empty, says why it cannot be built, or not whole.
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
				err = indexes[i].refresh(ctx, env, host, t)
			}
			if err == nil && t.HasPrimaryKey() {
				err = noteUncovered(ctx, env, base, indexes)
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
	if err != nil || store.Problem != nil {
		return nil, cmp.Or(err, store.Problem)
	}
	for _, ix := range store.Indexes {
		r.Type, r.Columns = ix.Kind.Name, ix.Columns
		indexes = append(indexes, refreshed{Request: r, private: ix, problem: ix.Problem})
	}
	return indexes, nil
}

// refresh makes a note of what is wrong with this index alone, so that it does not keep the others out of date.
func (r *refreshed) refresh(ctx context.Context, env *query.Env, host builder.Host, t *table.Table) (err error) {
	r.Tidy, r.Vectors = true, vectorWriter(r.Type, "")
	if r.private != nil {
		r.Vectors = vectorWriter(r.Type, r.private.Metric)
		if err := r.Check(ctx, env, t); r.problem == "" && errors.Is(err, fault.ErrUnsupported) {
			r.problem = err.Error()
		}
	}
	if r.problem == "" {
		if r.Result, err = builder.Create(ctx, env, host, r.Request); errors.Is(err, fault.ErrInvalid) || errors.Is(err, fault.ErrUnsupported) {
			r.problem, err = err.Error(), nil
		}
	} else if r.private != nil {
		var dropped bool
		if dropped, err = builder.DropUseless(ctx, env, t, r.Request, r.private); dropped {
			r.problem = "it was dropped, since " + r.problem
		}
	}
	return err
}

// noteUncovered tells of the rows that a primary-key table's own indexes cannot hold.
func noteUncovered(ctx context.Context, env *query.Env, base builder.Request, indexes []refreshed) error {
	if !slices.ContainsFunc(indexes, func(r refreshed) bool { return !r.Private }) {
		return nil
	}
	t, err := base.Open(ctx, env)
	if err != nil {
		return err
	}
	infos, err := scan.Coverage(ctx, env, t)
	for _, info := range infos {
		at := slices.IndexFunc(indexes, func(r refreshed) bool {
			return !r.Private && r.Type == info.Type && slices.Equal(r.Columns, info.Columns)
		})
		if at >= 0 && indexes[at].problem == "" && info.RowsCovered < info.RowsTotal {
			indexes[at].problem = fmt.Sprintf("%d rows are in files that Paimon indexes only after a compaction; paimon_compact or a private index covers them",
				info.RowsTotal-info.RowsCovered)
		}
	}
	return err
}
