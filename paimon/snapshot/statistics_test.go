package snapshot

import (
	"errors"
	"testing"

	"duckdb-paimon-go/paimon/fault"
)

func FuzzStatistics(f *testing.F) {
	f.Add([]byte(`{"snapshotId": 1, "schemaId": 0, "mergedRecordCount": 2, "colStats": {"a": {"colId": 0, "min": "1"}}}`))
	f.Add([]byte(`{"snapshotId": "1"}`))
	f.Add([]byte(`{}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := parseStatistics("stat", data); !errors.Is(err, fault.ErrCorrupt) && (err != nil || s.SnapshotID < 0) {
			t.Errorf("got %+v, %v", s, err)
		}
	})
}
