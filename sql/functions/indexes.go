package functions

import (
	"context"

	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/query"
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
	t, err := openTable(ctx, env, in.Args)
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
	}.call(func(ctx context.Context, env *query.Env) ([]index, error) { return scan.Coverage(ctx, env, t) }), nil
}
