package snapshot

import (
	"context"
	"encoding/json"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
)

// Statistics is what ANALYZE TABLE found. Later snapshots inherit it until the schema changes.
type Statistics struct {
	SnapshotID int64           `json:"snapshotId"`
	SchemaID   int64           `json:"schemaId"`
	Rows       *int64          `json:"mergedRecordCount"`
	Bytes      *int64          `json:"mergedRecordSize"`
	Columns    json.RawMessage `json:"colStats"`
}

// ReadStatistics returns those of a snapshot of the table at root, or nil if it has none.
func ReadStatistics(ctx context.Context, env *query.Env, root string, s *Snapshot) (*Statistics, error) {
	if s == nil || s.Statistics == "" {
		return nil, nil
	} else if !fileio.IsName(s.Statistics) {
		return nil, fault.Corrupt(root, "snapshot %d names the statistics %q, which is no file's name", s.ID, s.Statistics)
	}
	found, err := readParsed(ctx, env, layout.Statistics(root, s.Statistics), parseStatistics)
	return found, fault.Expired("a file of statistics", err)
}

func parseStatistics(path string, data []byte) (*Statistics, error) {
	s := &Statistics{SnapshotID: -1, SchemaID: -1}
	if err := unmarshal(path, data, s); err != nil {
		return nil, err
	}
	if s.SnapshotID < 0 || s.SchemaID < 0 {
		return nil, fault.Corrupt(path, "statistics need snapshotId and schemaId")
	}
	return s, nil
}
