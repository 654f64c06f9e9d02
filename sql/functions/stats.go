package functions

import (
	"context"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// Scanned is the account of one scan or search.
type Scanned struct {
	Path     string
	Snapshot *snapshot.Snapshot // nil for an empty table
	query.Report
}

// Facts returns the account for EXPLAIN ANALYZE.
func (s Scanned) Facts() []Fact {
	facts := []Fact{
		{"Files Read", strconv.FormatInt(s.FilesRead, 10)}, {"Rows Read", strconv.FormatInt(s.RowsRead, 10)},
		{"Bytes Read", strconv.FormatInt(s.BytesRead, 10)}, {"Requests", strconv.FormatInt(s.Requests, 10)},
	}
	if len(s.Indexes) > 0 {
		facts = append(facts, Fact{"Indexes", strings.Join(s.Indexes, ", ")})
	}
	if len(s.Notes) > 0 {
		facts = append(facts, Fact{"Notes", strings.Join(s.Notes, "; ")})
	}
	return facts
}

func statsFunction() Function {
	return Function{
		Name:        "paimon_scan_stats",
		Description: "Shows what each Paimon scan or search of this connection's last such query read, and through which indexes.",
		Example:     "FROM paimon_scan_stats()",
		Forms:       [][]Param{{}},
		Bind:        bindStats,
	}
}

func bindStats(_ context.Context, _ *query.Env, in Input) (*Call, error) {
	return listing[Scanned]{
		text("path", func(s Scanned) string { return s.Path }),
		scalar("snapshot_id", types.Of(types.BigInt), func(s Scanned) types.Value {
			if s.Snapshot == nil {
				return types.Value{}
			}
			return types.IntValue(s.Snapshot.ID)
		}),
		bigint("files_read", func(s Scanned) int64 { return s.FilesRead }),
		bigint("rows_read", func(s Scanned) int64 { return s.RowsRead }),
		bigint("bytes_read", func(s Scanned) int64 { return s.BytesRead }),
		bigint("requests", func(s Scanned) int64 { return s.Requests }),
		texts("indexes", func(s Scanned) []string { return s.Indexes }),
		texts("notes", func(s Scanned) []string { return s.Notes }),
		textOrNull("metric", func(s Scanned) string { return s.Metric }),
	}.call(func(context.Context, *query.Env) ([]Scanned, error) { return in.History, nil }), nil
}
