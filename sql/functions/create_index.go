package functions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/index/builder"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/config"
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
		{"type", sqlText}, {"scope", sqlText}, {"options", sqlOptions}, {"assume_exclusive", sqlBoolean}, {"branch", sqlText}, {"local_time_zone", sqlText},
		{"snapshot_from_id", sqlInteger}, {"snapshot_from_timestamp", sqlInstant}, {"tag", sqlText},
	}
)

func createIndexFunction() Function {
	return Function{
		Name:        "paimon_create_index",
		Description: "Builds a btree, bitmap, multivalue, vector or full-text index over the rows of an Apache Paimon table that it does not cover, in the table or privately.",
		Example:     "CALL paimon_create_index('warehouse/shop.db/events', ['category', 'item_number'], type := 'btree')",
		Forms:       [][]Param{byIndex},
		Named:       append([]Param{{"metric", sqlText}}, indexParams...),
		Bind:        bindCreateIndex,
	}
}

func bindCreateIndex(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	private, err := isPrivate(in.Args)
	if err != nil {
		return nil, err
	}
	r, err := checkIndex(ctx, env, in, private)
	if err != nil && !private && !fault.Fatal(err) {
		if other, failure := checkIndex(ctx, env, in, true); failure == nil {
			err = fmt.Errorf("%w. A private index needs nothing of the table:\n  %s", err, privateCall(in.Args, other))
		}
	}
	if err != nil {
		return nil, err
	}
	return indexCall(r, func(ctx context.Context, env *query.Env, request Request) (builder.Result, error) {
		return builder.Create(ctx, env, builderHost(in, request), r)
	}), nil
}

// builderHost leaves half of the memory for reading the data, for the caches and for other queries.
func builderHost(in Input, r Request) builder.Host {
	return builder.Host{Writer: r.Writer, Progress: r.Progress, Memory: in.MemoryLimit / 2, Disk: in.TempLimit, TempDirectory: in.TempDirectory}
}

func isPrivate(args Args) (bool, error) {
	scope := strings.ToLower(optional(args, "scope", "table"))
	if scope != "table" && scope != "private" {
		return false, fault.Invalid("scope must be 'table' or 'private', not '%s'", scope)
	}
	return scope == "private", nil
}

// privateCall spells a call with scope := 'private'.
func privateCall(args Args, r builder.Request) string {
	quoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	columns := make([]string, len(r.Columns))
	for i, name := range r.Columns {
		columns[i] = quoted(name)
	}
	parts := []string{quoted(optional(args, "table", r.Table.Path())), "[" + strings.Join(columns, ", ") + "]"}
	for _, name := range []string{"type", "metric", "branch", "local_time_zone"} {
		if args.has(name) {
			parts = append(parts, name+" := "+quoted(optional(args, name, "")))
		}
	}
	var options []string
	for _, key := range slices.Sorted(maps.Keys(r.Options)) {
		options = append(options, quoted(key)+": "+quoted(r.Options[key]))
	}
	if options != nil {
		parts = append(parts, "options := MAP {"+strings.Join(options, ", ")+"}")
	}
	return "CALL paimon_create_index(" + strings.Join(parts, ", ") + ", scope := 'private');"
}

// checkIndex returns the index that the arguments name, if it can be built.
func checkIndex(ctx context.Context, env *query.Env, in Input, private bool) (builder.Request, error) {
	r, t, err := parseIndex(ctx, env, in, private)
	if err != nil {
		return r, err
	}
	for i, name := range r.Columns {
		field, err := findColumn(t, name)
		if err != nil {
			return r, err
		}
		r.Columns[i] = field.Name
	}
	if in.Args.has("metric") && kind.Of(r.Type).Family != kind.Vector && kind.Of(r.Type).IsBuilt() {
		return r, fault.Invalid("a %s index has no metric; for a vector index add type := 'ivf-sq'", r.Type)
	}
	r.Vectors = vectorWriter(r.Type, optional(in.Args, "metric", ""))
	return r, r.Check(ctx, env, t)
}

func vectorWriter(indexType, metric string) builder.NewVectorWriter {
	return func(ctx context.Context, env *query.Env, t *table.Table, column types.Field, options config.Options) (builder.VectorWriter, error) {
		return indexer.New(ctx, env, t, column, indexer.Request{Type: indexType, Metric: metric, Options: options})
	}
}

// parseRequest returns a request that has yet to name its index.
func parseRequest(in Input, private bool) (r builder.Request, err error) {
	var t target
	if !private {
		t, r.Exclusive, err = parseChangeable(in, "the indexes")
	} else if t, err = parseTarget(in); err == nil && slices.ContainsFunc(slices.Collect(maps.Keys(t.given)), config.ChoosesSnapshot) {
		err = fault.Invalid("a private index is built over the latest snapshot, and then serves any other that has the same files")
	}
	if err != nil {
		return r, err
	}
	r.Table, r.Branch, r.Zone, r.Options, r.Private = t.live, t.options()["branch"], t.zone, t.given, private
	delete(r.Options, "branch")
	return r, nil
}

// parseIndex returns the index that the arguments name, and its table as it is now.
func parseIndex(ctx context.Context, env *query.Env, in Input, private bool) (r builder.Request, t *table.Table, err error) {
	if r, err = parseRequest(in, private); err != nil {
		return r, nil, err
	}
	r.Type = strings.ToLower(strings.TrimSpace(optional(in.Args, "type", "btree")))
	if t, err = r.Open(ctx, env); err != nil {
		return r, nil, err
	}
	r.Columns, err = columnNames(t, in.Args["columns"])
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
