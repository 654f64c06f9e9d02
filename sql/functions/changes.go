package functions

import (
	"context"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowdiff"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
)

func changesFunction() Function {
	bounds := []Param{{"table", sqlText}, {"start", sqlAny}, {"end", sqlAny}}
	return Function{
		Name:        "paimon_changes",
		Description: "Returns the changes to an Apache Paimon table after one snapshot, tag or time and up to another.",
		Example:     "FROM paimon_changes('warehouse/shop.db/orders', 3, 7)",
		Forms:       [][]Param{bounds[:1], bounds[:2], bounds},
		Named:       slices.Concat([]Param{{"mode", sqlText}, nanosecondsParam}, readParams),
		Filters:     true,
		Bind:        bindChanges,
	}
}

func bindChanges(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	t, err := parseTarget(in)
	if err != nil {
		return nil, err
	}
	if err := setRange(t, in.Args); err != nil {
		return nil, err
	}
	if mode, ok := in.Args["mode"].(string); ok {
		if !slices.Contains([]string{"delta", "changelog", "diff"}, strings.ToLower(mode)) {
			return nil, fault.Invalid("mode must be 'delta', 'changelog' or 'diff', not '%s'", mode)
		}
		if err := t.set("mode", "incremental-between-scan-mode", strings.ToLower(mode)); err != nil {
			return nil, err
		}
		// Without this, two tags mean a diff whatever the mode.
		t.given["incremental-between-tag-to-snapshot"] = "true"
	}
	changes, err := table.OpenChanges(ctx, env, t.pinned, t.options(), t.zone)
	if err != nil {
		return nil, err
	}
	// Paimon's own options give Java's rows.
	_, hasRange := in.Args["start"]
	changes.Removals = hasRange || in.Args.has("mode")
	changes.Complete = hasRange && changes.Table.Schema.Config.BetweenMode == "auto"
	columns := withVirtual(visible(append([]types.Field{types.RowKind}, in.shown(changes.Table.Schema.Fields)...)...), types.Filename, types.SequenceNumber)
	if !changes.IsDiff() {
		columns = withVirtual(columns, types.SnapshotID)
	}
	return &Call{
		Columns: columns, EstimatedRows: estimatedRows(changes.Table), Table: changes.Table, Facts: tableFacts(changes.Table),
		Start: func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
			p, err := plan.Changes(ctx, env, changes, request.Filter)
			if err != nil {
				return nil, err
			}
			if p.Splits, err = rowdiff.Resolve(ctx, env, p, in.MemoryLimit); err != nil {
				return nil, err
			}
			if !changes.Removals {
				p.Splits = slices.DeleteFunc(p.Splits, func(s plan.Split) bool { return s.Side == plan.Removed })
			}
			return readPlan(ctx, env, p, request)
		},
	}, nil
}

// setRange spells the start and the end as Paimon's option for them.
func setRange(t target, args Args) error {
	if _, given := args["start"]; !given {
		return nil
	}
	option, start := rangeBound(args["start"])
	endOption, end := option, ""
	if args.has("end") {
		endOption, end = rangeBound(args["end"])
	}
	if option == "" || option != endOption {
		return fault.Invalid("the start and end of paimon_changes must both be snapshot ids or tag names, or both be times")
	}
	return t.set("the range", option, start+","+end)
}

func rangeBound(argument any) (option, text string) {
	switch v := argument.(type) {
	case int64, string:
		return "incremental-between", optionText(v)
	case expr.Timestamp:
		return "incremental-between-timestamp", optionText(v)
	case expr.Date:
		const millisPerDay = 86_400_000
		return "incremental-between-timestamp", optionText(int64(v) * millisPerDay)
	}
	return "", ""
}
