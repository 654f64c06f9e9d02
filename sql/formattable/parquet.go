package formattable

import (
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// parquetRows finds columns and their members by name in each file, and gives NULL for those that it lacks.
func parquetRows(_ Table, env *query.Env, files string, fields []types.Field) (r reading) {
	// DuckDB casts between a file's kind of timestamp and the column's in the session's zone, where Java keeps the number.
	isUTC := slices.Contains([]string{"", "UTC", "Etc/UTC", "GMT", "Etc/GMT"}, env.TimeZone)
	int96 := "timestamp"
	if holds(&types.Type{Kind: types.Row, Fields: fields}, isNanoseconds) {
		int96 = "timestamp_ns"
	}
	var columns []string
	for i, f := range fields {
		stored := fmt.Sprint("column", i)
		name, isKnown := typeName(f.Type)
		value, hasTimestamps := stored, holds(f.Type, func(t *types.Type) bool { return t.Kind.IsTimestamp() })
		switch {
		case !isKnown:
			r.values = append(r.values, refusal(f.Name, f.Type, "is not supported"))
			continue
		case isUTC || !hasTimestamps:
		case f.Type.Kind.IsTimestamp():
			value, name = unzoned(stored, f.Type), "VARCHAR"
		default:
			value = refusal(f.Name, f.Type, "has timestamps within it, which need SET TimeZone = 'UTC'")
		}
		if hasTimestamps && int96 == "timestamp_ns" {
			// The reader gives infinity for what nanoseconds cannot hold.
			value = fmt.Sprintf("CASE WHEN contains(CAST(%s AS VARCHAR), 'infinity') THEN %s ELSE %s END",
				stored, refusal(f.Name, f.Type, "has a value outside 1677-09-21 to 2262-04-11, in a table with nanoseconds"), value)
		}
		r.values = append(r.values, value)
		columns = append(columns, fmt.Sprintf("%s: {'name': '%s', 'type': %s, 'default_value': NULL}", literal(f.Name), stored, literal(name)))
	}
	if columns == nil { // the reader wants one
		columns = []string{"'paimon_none': {'name': 'none', 'type': 'INT', 'default_value': NULL}"}
	}
	r.reader = fmt.Sprintf("read_parquet(%s, schema := MAP {%s}, int96_as := '%s', %s)", files, strings.Join(columns, ", "), int96, fileOptions)
	return r
}

// unzoned converts the text of either kind of timestamp as if the session were in UTC. Only an instant's has an offset.
func unzoned(text string, to *types.Type) string {
	name, _ := typeName(to)
	instant, wallClock := fmt.Sprintf("CAST(%s AS TIMESTAMPTZ)", text), fmt.Sprintf("CAST(%s AS %s)", text, name)
	if to.Kind == types.Timestamp {
		instant = fmt.Sprintf("CAST(timezone('UTC', %s) AS %s)", instant, name)
	} else {
		wallClock = fmt.Sprintf("timezone('UTC', CAST(%s AS TIMESTAMP))", text)
	}
	return fmt.Sprintf(`CASE WHEN regexp_matches(%s, ':[\d.]+[+-]') THEN %s ELSE %s END`, text, instant, wallClock)
}
