package commit

import (
	"maps"
	"math"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

type file struct {
	name string
	data []byte
}

type manifests struct{ base, delta, index file }

// nextSnapshot returns the JSON of the snapshot after t's. It has every field of that one, known to us or not, but for
// those that describe a commit rather than the table.
func nextSnapshot(env *query.Env, t *table.Table, m manifests) ([]byte, error) {
	previous := t.Snapshot
	fields, err := readObject(env, t.History(env).Path(previous.ID))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"changelogManifestList", "changelogManifestListSize", "changelogRecordCount", "operation"} {
		delete(fields, name)
	}
	if t.Schema.ID != previous.SchemaID {
		delete(fields, "statistics") // they hold for one schema
	}
	if properties, ok := fields["properties"].(map[string]any); ok {
		// These mark the one commit that gave rows new ids, and name a file that expires with it.
		maps.DeleteFunc(properties, func(name string, _ any) bool { return strings.Contains(name, "reassign") })
	}
	maps.Copy(fields, map[string]any{
		"version": snapshotVersion, "uuid": UUID(), "id": previous.ID + 1, "schemaId": t.Schema.ID,
		"baseManifestList": m.base.name, "baseManifestListSize": len(m.base.data),
		"deltaManifestList": m.delta.name, "deltaManifestListSize": len(m.delta.data), "deltaRecordCount": 0,
		"indexManifest": m.index.name,
		"commitUser":    UUID(), "commitIdentifier": int64(math.MaxInt64), "commitKind": snapshot.Append,
		"writerVersion": "duckdb-paimon-go",
		// Time travel searches by time, which must not run backwards if clocks differ.
		"timeMillis": max(time.Now().UnixMilli(), previous.TimeMillis),
	})
	return encodeObject(fields)
}
