package functions

import (
	"context"
	"strings"

	"duckdb-paimon-go/index/builder"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/indexer"
)

// The parameters that name an index. Those that choose a snapshot are there to be refused with a reason.
var (
	byIndex     = []Param{{"table", sqlText}, {"columns", sqlAny}}
	indexParams = []Param{
		{"type", sqlText}, {"options", sqlOptions}, {"assume_exclusive", sqlBoolean}, {"branch", sqlText}, {"local_time_zone", sqlText},
		{"snapshot_from_id", sqlInteger}, {"snapshot_from_timestamp", sqlInstant}, {"tag", sqlText},
	}
)

func createIndexFunction() Function {
	return Function{
		Name:        "paimon_create_index",
		Description: "Builds a btree, bitmap, multivalue or vector index over the rows of an Apache Paimon table that it does not cover, and commits it.",
		Example:     "CALL paimon_create_index('warehouse/shop.db/events', ['category', 'item_number'], type := 'btree')",
		Forms:       [][]Param{byIndex},
		Named:       append([]Param{{"metric", sqlText}}, indexParams...),
		Bind:        bindCreateIndex,
	}
}

func bindCreateIndex(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	r, t, err := parseIndex(ctx, env, in)
	if err != nil {
		return nil, err
	}
	for i, name := range r.Columns {
		field, err := findColumn(t, name)
		if err != nil {
			return nil, err
		}
		r.Columns[i] = field.Name
	}
	metric := optional(in.Args, "metric", "")
	if in.Args.has("metric") && kind.Of(r.Type).Family == kind.Scalar {
		return nil, fault.Invalid("a %s index has no metric; for a vector index add type := 'ivf-sq'", r.Type)
	}
	r.Vectors = func(ctx context.Context, env *query.Env, t *table.Table, column types.Field) (builder.VectorWriter, error) {
		return indexer.New(ctx, env, t, column, indexer.Request{Type: r.Type, Metric: metric, Options: r.Options})
	}
	if err := r.Check(ctx, env, t); err != nil {
		return nil, err
	}
	return indexCall(r, func(ctx context.Context, env *query.Env, request Request) (builder.Result, error) {
		// The other half is for reading the data, for the caches and for other queries.
		host := builder.Host{Memory: in.MemoryLimit / 2, Disk: in.TempLimit, TempDirectory: in.TempDirectory}
		host.Writer, host.Progress = request.Writer, request.Progress
		return builder.Create(ctx, env, host, r)
	}), nil
}

// parseIndex returns the index that the arguments name, and its table as it is now.
func parseIndex(ctx context.Context, env *query.Env, in Input) (r builder.Request, t *table.Table, err error) {
	args := in.Args
	target, exclusive, err := parseChangeable(in, "the indexes")
	if err != nil {
		return r, nil, err
	}
	r = builder.Request{
		Table: target.live, Branch: target.options()["branch"], Zone: target.zone, Options: target.given,
		Type: strings.ToLower(strings.TrimSpace(optional(args, "type", "btree"))), Exclusive: exclusive,
	}
	delete(r.Options, "branch")
	if t, err = r.Open(ctx, env); err != nil {
		return r, nil, err
	}
	r.Columns, err = columnNames(t, args["columns"])
	return r, t, err
}

// columnNames takes a list of names, or one string of them with commas between.
func columnNames(t *table.Table, argument any) (names []string, err error) {
	invalid := fault.Invalid("columns must be a list of column names, such as ['a', 'b'], or one string, such as 'a,b'")
	switch columns := argument.(type) {
	case string:
		if types.IndexOfName(t.Schema.Fields, columns) >= 0 {
			return []string{columns}, nil
		}
		for name := range strings.SplitSeq(columns, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	case []any:
		for _, item := range columns {
			name, ok := item.(string)
			if names = append(names, name); !ok {
				return nil, invalid
			}
		}
	}
	if len(names) == 0 {
		return nil, invalid
	}
	return names, nil
}

// indexCall returns a call that makes its change when it starts, and then gives one row.
func indexCall(r builder.Request, change func(context.Context, *query.Env, Request) (builder.Result, error)) *Call {
	columns := listing[builder.Result]{
		scalar("snapshot_id", types.Of(types.BigInt), func(result builder.Result) types.Value {
			if result.Snapshot == 0 {
				return types.Value{}
			}
			return types.IntValue(result.Snapshot)
		}),
		bigint("files", func(result builder.Result) int64 { return result.Files }),
		bigint("rows", func(result builder.Result) int64 { return result.Rows }),
	}
	call := columns.call(nil)
	call.EstimatedRows, call.Facts = 1, []Fact{{"Table", r.Table.Path()}, {"Index", r.Type + "(" + strings.Join(r.Columns, ", ") + ")"}}
	call.Start = func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
		return columns.call(func(ctx context.Context, env *query.Env) ([]builder.Result, error) {
			result, err := change(ctx, env, request)
			return []builder.Result{result}, err
		}).Start(ctx, env, request)
	}
	return call
}
