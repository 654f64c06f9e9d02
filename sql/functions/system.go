package functions

import (
	"context"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/write"
)

// systemTables returns the functions behind t$files and the like, by what follows the $.
func systemTables() map[string]Function {
	tables := map[string]Function{
		"ro":           {Named: snapshotParams, Bind: bindReadOptimized},
		"audit_log":    {Named: snapshotParams, Bind: bindAuditLog},
		"binlog":       {Named: snapshotParams, Bind: bindBinlog},
		"row_tracking": {Named: snapshotParams, Bind: bindRowTracking},
	}
	for _, f := range slices.Concat(historyFunctions(), contentsFunctions(), []Function{indexesFunction()}) {
		tables[strings.TrimPrefix(f.Name, "paimon_")] = f
	}
	return tables
}

// BindAttached reads in.Attached as FROM does, as of snapshot_from_id, version or snapshot_from_timestamp.
func BindAttached(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	base := *in.Attached
	name := base.SystemTable
	base.SystemTable, in.Attached = "", &base
	if name == "" {
		if call, err := bindFormatTable(ctx, env, in); call != nil || err != nil {
			return call, err
		}
	}
	call, err := bindSystemTable(ctx, env, in, name)
	if err == nil && (name == "" || strings.EqualFold(name, "ro")) {
		call.Definition = call.Table.Schema
	}
	return call, err
}

func bindSystemTable(ctx context.Context, env *query.Env, in Input, name string) (*Call, error) {
	if name == "" {
		return bindScanWith(ctx, env, in, withRoles)
	}
	tables := systemTables()
	f, known := tables[strings.ToLower(name)]
	if !known {
		return nil, fault.Invalid("the system table $%s does not exist; these do: $%s, and $%sNAME for a branch",
			name, strings.Join(slices.Sorted(maps.Keys(tables)), ", $"), branchPrefix)
	}
	travels := slices.ContainsFunc([]string{"snapshot_from_id", "version", "snapshot_from_timestamp"}, in.Args.has)
	if travels && !slices.Contains(f.Named, snapshotParams[0]) {
		return nil, fault.Invalid("$%s does not depend on a snapshot, so it cannot be read AT one", name)
	}
	sorted := in.Lateral // see nearestEach
	in.Lateral = false
	call, err := f.Bind(ctx, env, in)
	if err == nil && sorted && (!strings.EqualFold(name, "ro") || call.Table.HasPrimaryKey()) {
		env.Stats.Note(noIndexNote, "$"+name+" is a system table")
	}
	return call, err
}

// bindReadOptimized reads a primary-key table as its last full compaction left it, which needs no merge.
func bindReadOptimized(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	call, err := bindScan(ctx, env, in)
	if err != nil || !call.Table.HasPrimaryKey() {
		return call, err
	}
	call.Start = func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
		p, err := plan.Scan(ctx, env, call.Table, plan.Options{Filter: request.Filter, TopLevel: true})
		if err != nil {
			return nil, err
		}
		return readPlan(ctx, env, p, request)
	}
	return call, nil
}

// bindAuditLog reads each key's merged row with its kind, also if that is a retraction which compaction has yet to drop.
func bindAuditLog(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	t, err := openTable(ctx, env, in)
	if err != nil {
		return nil, err
	}
	fields := []types.Field{types.RowKind}
	if t.Schema.Config.ShowsSequence {
		fields = append(fields, types.SequenceNumber)
	}
	return &Call{
		Columns:       withVirtual(visible(append(fields, in.shown(t.Schema.Fields)...)...), rowFields(t)...),
		EstimatedRows: estimatedRows(t), Table: t, Facts: tableFacts(t),
		Start: func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
			p, err := planAuditLog(ctx, env, t, request.Filter)
			if err != nil {
				return nil, err
			}
			return readPlan(ctx, env, p, request)
		},
	}, nil
}

func planAuditLog(ctx context.Context, env *query.Env, t *table.Table, filter *predicate.P) (*plan.Plan, error) {
	p, err := plan.Scan(ctx, env, t, plan.Options{Filter: filter})
	if err != nil {
		return nil, err
	}
	for i := range p.Splits {
		p.Splits[i].KeepDeleted = true
	}
	return p, nil
}

// bindRowTracking is a scan in which the rows' ids and sequence numbers are ordinary columns.
func bindRowTracking(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	call, err := bindScanWith(ctx, env, in, func(t *table.Table, _ []Column) []Column {
		return withVirtual(visible(append(in.shown(t.Schema.Fields), types.RowID, types.SequenceNumber)...), types.Filename)
	})
	if err == nil && !call.Table.TracksRows() {
		return nil, fault.Invalid("%s has no $row_tracking, since its option 'row-tracking.enabled' is not set", call.Table.Path)
	}
	return call, err
}

// withRoles marks, or adds, the columns by which DELETE and UPDATE find a table's rows.
func withRoles(t *table.Table, columns []Column) []Column {
	for i := range t.Schema.Fields {
		if !t.HasPrimaryKey() && !t.EvolvesData() {
			columns[i].Role = Rewritten
		}
	}
	for i, f := range write.Locator(t) {
		at := types.IndexOf(t.Schema.Fields, f.ID)
		if at < 0 {
			f.Name = "__paimon_" + strings.ToLower(strings.TrimPrefix(f.Name, "_")) // the usual name may be a column's
			at, columns = len(columns), append(columns, Column{Field: f, Virtual: true})
		}
		if columns[at].Role |= Locates; i == 0 {
			columns[at].Role |= LocatesFirst
		}
	}
	return columns
}
