package vectorsearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
)

// ChooseMetric returns the metric that was asked for, or else the index's, the table's, a private index's or l2.
// The choice depends on neither the filter nor whether the index is used.
func ChooseMetric(ctx context.Context, env *query.Env, t *table.Table, o Options) (metric.Metric, error) {
	if o.Metric != "" {
		return metric.Parse(o.Metric)
	}
	m, found, err := recordedMetric(ctx, env, t, o.Column, "")
	if found || err != nil {
		return m, err
	}
	_, indexes, err := indexed(t, o.Column).Private(ctx, env)
	if len(indexes) == 0 {
		return m, err
	}
	return metric.Parse(indexes[0].Metric)
}

// IndexMetric names the metric of a column's vector index of some type. It is empty if nothing readable records it.
func IndexMetric(ctx context.Context, env *query.Env, t *table.Table, field types.Field, indexType string) (string, error) {
	m, found, err := recordedMetric(ctx, env, t, field, indexType)
	switch {
	case fault.Fatal(err):
		return "", err
	case err != nil || !found:
		return "", nil //nolint:nilerr // What is wrong with an index is among its notes.
	}
	return m.String(), nil
}

// recordedMetric returns the metric of a column's indexes, of one type unless that is empty, or else the table's.
func recordedMetric(ctx context.Context, env *query.Env, t *table.Table, field types.Field, indexType string) (_ metric.Metric, found bool, _ error) {
	// A primary-key table defines its index in its options, also before there is a file.
	options, name := t.Schema.Config.Options, field.Name
	if named := t.Schema.Config.Column(name).VectorMetric; named != nil || slices.Contains(options.List(kind.VectorColumns), name) {
		m, err := metric.Parse(*cmp.Or(named, new(metric.InnerProduct.String())))
		return m, true, err
	}
	var buckets []*plan.Bucket
	var failure error
	if t.Snapshot != nil && t.Snapshot.IndexManifest != "" {
		buckets, failure = plan.IndexedBuckets(ctx, env, t)
	}
	if failure != nil && (buckets == nil || !isLost(failure)) {
		return 0, false, failure
	}
	for ix, err := range indexed(t, field).Files(ctx, env, buckets) {
		if err != nil {
			return 0, false, err
		}
		if indexType != "" && ix.Type != indexType {
			continue
		}
		if readers[ix.Type] != nil && ix.Size > 0 {
			var m metric.Metric
			if m, failure = headerMetric(ctx, env, ix); !isLost(failure) {
				return m, true, failure
			}
		}
		// Some writers record the build options in the manifest.
		var built config.Options
		if json.Unmarshal(ix.Global.Meta, &built) == nil {
			if m, found := configuredMetric(built, name); found {
				return m, true, nil
			}
		}
	}
	m, found := configuredMetric(options, name)
	if !found && failure != nil {
		// Guessing would let the damage change the answer.
		return 0, false, fault.Invalid("the metric of column %q is recorded only in its index, which cannot be read; "+
			"name it with metric := 'l2', 'cosine' or 'inner_product': %w", name, failure)
	}
	return m, found, nil
}

// isLost tells a file that is damaged or gone from one that could be read at another try.
func isLost(err error) bool {
	return errors.Is(err, fault.ErrCorrupt) || errors.Is(err, fault.ErrUnsupported) || errors.Is(err, fs.ErrNotExist)
}

// headerMetric reads an index file's metric and nothing else, so that damage further on does not hide it.
func headerMetric(ctx context.Context, env *query.Env, ix *plan.Index) (metric.Metric, error) {
	return cache.Load(ctx, env.Cache, cache.Key{Path: ix.Path}, func() (metric.Metric, int64, error) {
		f, err := env.FS.Open(ix.Path, ix.Size)
		if err != nil {
			return 0, 0, err
		}
		defer f.Close()
		m, err := ann.ReadMetric(f)
		if errors.Is(err, fault.ErrIO) {
			err = cmp.Or(checkSize(env, ix), err)
		}
		return m, 0, err
	})
}

// checkSize tells a remote file that is cut short, which is opened without a look at its size, from a read that failed.
func checkSize(env *query.Env, ix *plan.Index) error {
	f, err := env.FS.Open(ix.Path, fileio.UnknownSize)
	if err != nil {
		return err
	}
	defer f.Close()
	if f.Size() != ix.Size {
		return fault.Corrupt(ix.Path, "it has %d bytes, but the table's metadata says %d", f.Size(), ix.Size)
	}
	return nil
}

// configuredMetric looks among a table's options: the column's own first, then those for any index type, if they agree.
func configuredMetric(options config.Options, column string) (m metric.Metric, found bool) {
	own := "fields." + column + "."
	for _, fits := range []func(key string) bool{
		func(key string) bool { return strings.HasPrefix(key, own) },
		func(key string) bool { return !strings.HasPrefix(key, "fields.") },
	} {
		named := map[metric.Metric]bool{}
		for key, value := range options {
			if m, err := metric.Parse(value); err == nil && fits(key) && (key == "metric" || strings.HasSuffix(key, ".metric")) {
				named[m] = true
			}
		}
		if len(named) == 1 {
			return slices.Collect(maps.Keys(named))[0], true
		}
	}
	return metric.L2, false
}
