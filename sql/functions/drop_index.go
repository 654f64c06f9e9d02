package functions

import (
	"context"
	"maps"
	"slices"

	"duckdb-paimon-go/index/builder"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
)

func dropIndexFunction() Function {
	return Function{
		Name:        "paimon_drop_index",
		Description: "Commits a snapshot of an Apache Paimon table without one of its indexes, or deletes a private one.",
		Example:     "CALL paimon_drop_index('warehouse/shop.db/events', ['category', 'item_number'], type := 'btree')",
		Forms:       [][]Param{byIndex},
		Named:       indexParams,
		Bind:        bindDropIndex,
	}
}

func bindDropIndex(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	private, err := isPrivate(in.Args)
	if err != nil {
		return nil, err
	}
	r, _, err := parseIndex(ctx, env, in, private)
	if err != nil {
		return nil, err
	}
	if len(r.Options) > 0 {
		return nil, fault.Unsupported("option '%s' is not supported in dropping an index", slices.Min(slices.Collect(maps.Keys(r.Options))))
	}
	return indexCall(r, func(ctx context.Context, env *query.Env, request Request) (builder.Result, error) {
		return builder.Drop(ctx, env, request.Writer, r)
	}), nil
}
