package functions

import (
	"context"
	"slices"

	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/topn"
	"duckdb-paimon-go/paimon/types"
)

// shardParams let several processes share a read. They agree on the rows by a snapshot, and on the columns by a schema.
var shardParams = []Param{{"shard", sqlInteger}, {"shards", sqlInteger}, {"schema_id", sqlInteger}}

func scanFunction() Function {
	return Function{
		Name:        "paimon_scan",
		Description: "Reads an Apache Paimon table, through its indexes where they help.",
		Example:     "FROM paimon_scan('warehouse/shop.db/orders') WHERE customer_id = 1042",
		Forms:       [][]Param{byPath, byWarehouse},
		Named:       slices.Concat(snapshotParams, []Param{{"search_mode", sqlText}, {"merge", sqlBoolean}, nanosecondsParam}, shardParams),
		Filters:     true,
		Bind:        bindScan,
	}
}

type scanCall struct {
	table       *table.Table
	columns     []Column
	options     scan.Options
	approximate bool
	// obstacle is why an ORDER BY a distance did not make the scan a search.
	obstacle string
}

func bindScan(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	return bindScanWith(ctx, env, in, func(_ *table.Table, columns []Column) []Column { return columns })
}

func bindScanWith(ctx context.Context, env *query.Env, in Input, complete func(*table.Table, []Column) []Column) (*Call, error) {
	s := &scanCall{approximate: in.ApproximateOrderBy}
	s.options.NoIndexes, s.options.Unmerged = !in.UseIndexes, !optional(in.Args, "merge", true)
	var err error
	if s.options.Fast, err = isFast(in.Args); err != nil {
		return nil, err
	}
	if s.options.Shard, s.options.Shards, err = shardOf(in.Args); err != nil {
		return nil, err
	}
	if s.table, err = openTable(ctx, env, in); err != nil {
		return nil, err
	}
	s.columns = complete(s.table, withVirtual(visible(in.shown(s.table.Schema.Fields)...), rowFields(s.table)...))
	if s.options.Unmerged {
		s.columns = withVirtual(s.columns, types.SequenceNumber, types.RowKind, types.Level)
	}
	call := &Call{
		Columns: s.columns, EstimatedRows: estimatedRows(s.table),
		Table: s.table, Facts: tableFacts(s.table), Start: s.start, Repeatable: true,
	}
	s.bindOrder(in, call)
	return call, nil
}

func shardOf(args Args) (shard, shards int, err error) {
	if args.has("shard") != args.has("shards") {
		return 0, 0, fault.Invalid("shard and shards go together, as in shard := 0, shards := 4")
	}
	shard = int(optional(args, "shard", int64(0)))
	if shards, err = args.positive("shards", 0); err == nil && shards > 0 && (shard < 0 || shard >= shards) {
		err = fault.Invalid("shard must be from 0 to %d, not %d", shards-1, shard)
	}
	return shard, shards, err
}

func (s *scanCall) start(ctx context.Context, env *query.Env, request Request) (*Source, error) {
	if source, err := s.nearestRows(ctx, env, request); source != nil || err != nil {
		return source, err
	}
	if len(request.Fields) == 0 && request.Filter == nil && !s.options.Unmerged && s.options.Shards == 0 {
		if rows, known, err := plan.Count(ctx, env, s.table); known || err != nil {
			return counted(rows), err
		}
	}
	options := s.options
	options.Filter, options.Top, options.Merges = request.Filter, s.firstRows(env, request), scan.NarrowMerges
	p, err := scan.Plan(ctx, env, s.table, options)
	if err != nil {
		return nil, err
	}
	bounded, ok := s.bounded(request)
	if !ok {
		return readPlan(ctx, env, p, request)
	}
	best, err := topn.New(ctx, env, p, bounded)
	if err != nil {
		return nil, err
	}
	return &Source{Units: best.Units(), Open: best.Open}, nil
}

// counted returns so many rows without columns.
func counted(rows int64) *Source {
	return single(func(context.Context) (column.Stream, error) {
		return column.StreamOf(column.Batch{Rows: int(rows)}), nil
	})
}

// readPlan turns a plan into a source.
func readPlan(ctx context.Context, env *query.Env, p *plan.Plan, request Request) (*Source, error) {
	if len(request.Fields) == 0 {
		if rows, exact := p.ExactRows(); exact {
			return counted(rows), nil
		}
	}
	reader := read.New(env, request.Fields, p.Filter)
	reader.CodedMembers, reader.MapKeys = true, request.MapKeys
	if err := reader.Check(ctx, p.Splits); err != nil {
		return nil, err
	}
	units := reader.Units(p.Splits)
	primer := reader.Primer(units)
	return &Source{Units: len(units), Open: primer.Open, Close: primer.Close}, nil
}
