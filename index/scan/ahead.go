package scan

import (
	"context"
	"slices"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

// fetchIndexTails readies the footers of a remote table's indexes on a filter's columns while its manifests are still
// being read. That is a guess, so it is made only if one round of requests will do, and it reports no failure.
func fetchIndexTails(ctx context.Context, env *query.Env, t *table.Table, filter *predicate.P) {
	if t.Snapshot == nil || filter == nil || !fileio.CostOf(t.Path).Waits ||
		t.HasPrimaryKey() && t.Schema.Config.IndexesBesideData {
		return
	}
	indexes, _ := manifest.ReadIndexes(ctx, env, t.Path, t.Snapshot.IndexManifest)
	fields := filter.Fields()
	var files []*manifest.IndexFile
	var bytes int64
	for i := range indexes.Records {
		x := &indexes.Records[i]
		if x.Global == nil || x.ExternalPath != "" || kind.Of(x.Type).Family != kind.Scalar ||
			len(x.Global.Fields) == 0 || !slices.Contains(fields, x.Global.Fields[0]) {
			continue
		}
		files, bytes = append(files, x), bytes+query.TailSize(x.Size)
		if len(files) > query.SmallRequests || bytes > query.AheadBytes/4 {
			return
		}
	}
	_ = env.FetchSmall(ctx, t.Path, len(files), func(_ context.Context, i int) error {
		env.FetchTail(fileio.Join(layout.IndexDir(t.Path), files[i].Name), files[i].Size)
		return nil
	})
}
