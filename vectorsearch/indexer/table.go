package indexer

import (
	"context"
	"slices"
	"strings"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/vectorsearch"
	"duckdb-paimon-go/vectorsearch/metric"
)

// Check implements builder.VectorWriter. Paimon searches a column's files as one index, of one type and metric.
func (x *Indexer) Check(ctx context.Context, env *query.Env, t *table.Table) error {
	name, ours := x.column.Name, x.Format.Metric.String()
	exists := t.HasPrimaryKey()
	if !exists && t.Snapshot != nil {
		all, err := manifest.ReadIndexes(ctx, env, t.Path, t.Snapshot.IndexManifest)
		if err != nil {
			return err
		}
		for _, f := range all.Records {
			family := kind.Of(f.Type).Family
			if f.Global == nil || slices.Index(f.Global.Fields, x.column.ID) != 0 || family != kind.Vector && family != kind.Unknown {
				continue
			}
			if exists = true; f.Type != x.Format.Type {
				return fault.Invalid("%s has an index of type '%s', and Paimon allows a column one vector index; "+
					"drop that first with paimon_drop_index", name, f.Type)
			}
		}
	}
	if !exists {
		return nil
	}
	switch theirs, err := vectorsearch.IndexMetric(ctx, env, t, x.column, x.Format.Type); {
	case err != nil || theirs == "" || theirs == ours:
		return err
	case t.HasPrimaryKey():
		return fault.Invalid("%s has a primary key, so its options define the index's metric as '%s', not '%s'; "+
			"the option is '%spk-vector.distance.metric'", t.Path, theirs, ours, x.columnPrefix())
	default:
		return fault.Invalid("the %s index of %s has the metric '%s', not '%s'; to change it, drop the index first with paimon_drop_index",
			x.Format.Type, name, theirs, ours)
	}
}

// TableOptions implements builder.VectorWriter. Paimon takes the metric from them, not from the files, when it re-ranks
// hits, searches rows outside the index or builds more of it.
func (x *Indexer) TableOptions(t *table.Table) config.Options {
	prefix := x.columnPrefix()
	if strings.ContainsAny(x.column.Name, ".,") { // such a column can have no options
		prefix = x.Format.Type + "."
	}
	changes, isNamed := config.Options{}, false
	for _, name := range append([]string{"pk-vector.distance.metric"}, metricNames...) {
		value, isSet := t.Schema.Config.Options[prefix+name]
		if m, err := metric.Parse(value); isSet && (err != nil || m != x.Format.Metric || config.StoredValue(name, value) != value) {
			changes[prefix+name] = x.Format.Metric.String()
		}
		isNamed = isNamed || isSet && slices.Contains(metricNames, name)
	}
	if !isNamed {
		changes[prefix+"metric"] = x.Format.Metric.String()
	}
	return changes
}
