package functions

import (
	"context"

	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch"
)

func indexesFunction() Function {
	return Function{
		Name:        "paimon_indexes",
		Description: "Lists the indexes of an Apache Paimon table, how many rows each covers, and why any are not covered.",
		Example:     "FROM paimon_indexes('warehouse/shop.db/orders')",
		Forms:       [][]Param{byPath},
		Named:       snapshotParams,
		Bind:        bindIndexes,
	}
}

func bindIndexes(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	t, err := openTable(ctx, env, in)
	if err != nil {
		return nil, err
	}
	type index = scan.IndexInfo
	return listing[index]{
		text("type", func(i index) string { return i.Type }),
		texts("columns", func(i index) []string { return i.Columns }),
		bigint("files", func(i index) int64 { return i.Files }),
		bigint("bytes", func(i index) int64 { return i.Bytes }),
		bigint("rows_covered", func(i index) int64 { return i.RowsCovered }),
		bigint("rows_total", func(i index) int64 { return i.RowsTotal }),
		texts("notes", func(i index) []string { return i.Reasons }),
		textOrNull("metric", func(i index) string { return i.Metric }),
		text("scope", func(i index) string { return scopeName(i.IsPrivate) }),
	}.call(func(ctx context.Context, env *query.Env) ([]index, error) { return listIndexes(ctx, env, t) }), nil
}

func scopeName(isPrivate bool) string {
	if isPrivate {
		return "private"
	}
	return "table"
}

func listIndexes(ctx context.Context, env *query.Env, t *table.Table) ([]scan.IndexInfo, error) {
	infos, err := scan.Coverage(ctx, env, t)
	if err != nil {
		return nil, err
	}
	err = env.FetchSmall(ctx, t.Path, len(infos), func(ctx context.Context, i int) (err error) {
		info := &infos[i]
		if info.Scalar || len(info.Columns) == 0 {
			return nil
		}
		if at := types.IndexOfName(t.Schema.Fields, info.Columns[0]); at >= 0 && vectorsearch.CheckColumn(t.Schema.Fields[at]) == nil {
			info.Metric, err = vectorsearch.IndexMetric(ctx, env, t, t.Schema.Fields[at], info.Type)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	privates, err := scan.PrivateCoverage(ctx, env, t)
	return append(infos, privates...), err
}
