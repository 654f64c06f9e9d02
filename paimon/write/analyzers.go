package write

import (
	"context"
	"encoding/json"
	"slices"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/table"
)

// keepAnalyzers records the analyzer of each full-text index that is about to lose files. Those may be all that knows
// it, and a search with another would find other rows.
func (x *Transaction) keepAnalyzers(ctx context.Context, env *query.Env) error {
	if !x.base.EvolvesData() || x.base.Snapshot == nil || len(x.spoilt)+len(x.change.RemovedIndexes) == 0 {
		return nil
	}
	indexes, err := manifest.ReadIndexes(ctx, env, x.base.Path, x.base.Snapshot.IndexManifest)
	if err != nil {
		return err
	}
	var changes []ddl.Change
	for _, index := range indexes.Records {
		var built map[string]string
		g := index.Global
		if index.Type != "full-text" || g == nil || len(g.Fields) == 0 || json.Unmarshal(g.Meta, &built) != nil || len(built) == 0 {
			continue
		}
		key := config.AnalyzerOption(g.Fields[0])
		isLost := x.change.RemovedIndexes[index.Name] || slices.ContainsFunc(x.spoilt, func(s spoilt) bool { return s.concerns(g) })
		if isLost && x.base.Schema.Config.Options[key] != string(g.Meta) && !slices.ContainsFunc(changes, func(c ddl.Change) bool { return c.Key == key }) {
			changes = append(changes, ddl.Change{Action: ddl.SetOption, Key: key, Text: string(g.Meta)})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return x.files.Alter(ctx, func(*table.Table) ([]ddl.Change, error) { return changes, nil })
}
