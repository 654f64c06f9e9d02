package functions

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
	"duckdb-paimon-go/sql/expr"
)

// The parameters that choose a table and a snapshot of it.
var (
	byPath      = []Param{{"table", sqlText}}
	byWarehouse = []Param{{"warehouse", sqlText}, {"database", sqlText}, {"table", sqlText}}

	// The last two have no effect. They are for queries written for polardb/duckdb-paimon.
	readParams = []Param{
		{"branch", sqlText}, {"options", sqlOptions}, {"local_time_zone", sqlText},
		{"manifest_format", sqlText}, {"file_format", sqlText},
	}
	snapshotParams = slices.Concat(
		[]Param{{"snapshot_from_id", sqlInteger}, {"snapshot_from_timestamp", sqlInstant}, {"tag", sqlText}}, readParams)
)

// target is a table as the arguments name it.
type target struct {
	// live says what is latest at the moment of asking, and pinned what the statement or transaction first saw.
	live, pinned catalog.Table
	// given is the call's own options, and defaults those of ATTACH.
	given, defaults map[string]string
	zone            *time.Location // or nil
}

func (t target) options() map[string]string { return config.Options(t.given).WithDefaults(t.defaults) }

func parseTarget(in Input) (t target, err error) {
	args := in.Args
	if t.given, err = args.Options("options"); err != nil {
		return t, err
	}
	if name, ok := args["local_time_zone"].(string); ok {
		if t.zone, err = zone.Load(name); err != nil {
			return t, fmt.Errorf("local_time_zone: %w", err)
		}
	}
	selectors := 0
	for _, p := range []struct{ name, option string }{
		{"snapshot_from_id", "scan.snapshot-id"}, {"snapshot_from_timestamp", "scan.timestamp-millis"},
		{"tag", "scan.tag-name"}, {"version", "scan.version"}, {"branch", "branch"},
	} {
		if !args.has(p.name) {
			continue
		}
		if p.name != "branch" {
			selectors++
		}
		if err := t.set(p.name, p.option, optionText(args[p.name])); err != nil {
			return t, err
		}
	}
	if selectors > 1 {
		return t, fault.Invalid("give at most one of snapshot_from_id, snapshot_from_timestamp and tag")
	}
	if in.Attached != nil {
		err = in.Attached.complete(&t)
	} else {
		t.live, err = tableAtPath(args)
	}
	if t.pinned = t.live; err == nil && in.Pin != nil {
		t.pinned = in.Pin(t.live)
	}
	return t, err
}

// set puts a parameter's value under the option that Paimon has for it.
func (t target) set(parameter, option, value string) error {
	if other, ok := t.given[option]; ok && other != value {
		return fault.Invalid("%s and the option '%s' contradict each other; give only one", parameter, option)
	}
	t.given[option] = value
	return nil
}

func optionText(argument any) string {
	if instant, ok := argument.(expr.Timestamp); ok {
		millis, _ := instant.Value.Timestamp()
		return strconv.FormatInt(millis, 10)
	}
	return fmt.Sprint(argument)
}

func tableAtPath(args Args) (catalog.Table, error) {
	name, err := args.text("table")
	if _, inWarehouse := args["warehouse"]; err != nil || !inWarehouse {
		return catalog.At(name), err
	}
	warehouse, err := args.text("warehouse")
	if err != nil {
		return nil, err
	}
	database, err := args.text("database")
	return catalog.Warehouse(warehouse).Directory(database, name), err
}

func openTable(ctx context.Context, env *query.Env, in Input) (*table.Table, error) {
	t, err := parseTarget(in)
	if err != nil {
		return nil, err
	}
	opened, err := table.Open(ctx, env, t.pinned, t.options(), t.zone)
	if err != nil || !in.Args.has("schema_id") {
		return opened, err
	}
	return opened.WithSchema(ctx, env, optional(in.Args, "schema_id", int64(0)))
}

// isFast reports whether search_mode asks to leave out the rows that an index does not cover.
func isFast(args Args) (bool, error) {
	mode := optional(args, "search_mode", "full")
	if !slices.Contains([]string{"full", "detail", "fast"}, strings.ToLower(mode)) {
		return false, fault.Invalid("search_mode must be 'full', 'detail' or 'fast', not '%s'", mode)
	}
	return strings.EqualFold(mode, "fast"), nil
}

func tableFacts(t *table.Table) []Fact {
	facts := []Fact{{"Table", t.Path}}
	if t.Snapshot != nil {
		facts = append(facts, Fact{"Snapshot", strconv.FormatInt(t.Snapshot.ID, 10)})
	}
	if t.Chain == nil {
		return facts
	}
	var states []string
	for _, branch := range t.Branches() {
		if branch.Snapshot == nil {
			states = append(states, branch.Branch+" empty")
		} else {
			states = append(states, fmt.Sprintf("%s at %d", branch.Branch, branch.Snapshot.ID))
		}
	}
	return append(facts, Fact{"Chain", strings.Join(states, ", ")})
}

func estimatedRows(t *table.Table) int64 {
	if rows, known := t.EstimatedRows(); known {
		return rows
	}
	return unknownRows
}

var nanosecondsParam = Param{"nanoseconds", sqlBoolean}

// shown returns a copy of a table's columns in the types that the call gives them.
func (in Input) shown(fields []types.Field) []types.Field {
	fields = slices.Clone(fields)
	if optional(in.Args, nanosecondsParam.Name, in.Attached == nil || !in.Attached.Micros) {
		return fields
	}
	for i, f := range fields {
		fields[i].Type = f.Type.InMicros()
	}
	return fields
}

func visible(fields ...types.Field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i].Field = f
	}
	return columns
}

// withVirtual adds those virtual columns whose names are free.
func withVirtual(columns []Column, fields ...types.Field) []Column {
	for _, f := range fields {
		if !slices.ContainsFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, f.Name) }) {
			columns = append(columns, Column{Field: f, Virtual: true})
		}
	}
	return columns
}

// rowFields are the virtual columns of any read of a table's current rows.
func rowFields(t *table.Table) []types.Field {
	if t.TracksRows() {
		return []types.Field{types.Filename, types.RowID, types.SequenceNumber}
	}
	return []types.Field{types.Filename}
}

// findColumn prefers the exact spelling, since Paimon's names may differ in case alone.
func findColumn(t *table.Table, name string) (types.Field, error) {
	fields := t.Schema.Fields
	i := types.IndexOfName(fields, name)
	if i < 0 {
		i = slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
	}
	if i >= 0 {
		return fields[i], nil
	}
	return types.Field{}, fault.Invalid("%s has no column '%s'; its columns are %s", t.Path, name, strings.Join(fieldNames(fields), ", "))
}
