package indexer

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch"
	"duckdb-paimon-go/vectorsearch/ivfwrite"
	"duckdb-paimon-go/vectorsearch/metric"
)

// The spellings of options, after "TYPE." or "fields.COLUMN.".
var (
	metricNames    = []string{"distance.metric", "metric"}
	dimensionNames = []string{"dimension", "index.dimension"}
	ownNames       = map[string][]string{"ivf-pq": {"pq.m", "pq.code-ratio"}, "ivf-rq": {"rq.bits"}}
)

func (x *Indexer) columnPrefix() string { return "fields." + x.column.Name + "." }

// Options implements builder.VectorWriter.
func (x *Indexer) Options() (keys []string) {
	for _, name := range slices.Concat(metricNames, dimensionNames, ownNames[x.Format.Type], []string{"nlist"}) {
		keys = append(keys, x.Format.Type+"."+name, x.columnPrefix()+name)
	}
	return keys
}

// find returns the option that decides a setting, or no key. As in Paimon, a column's overrides a type's.
func (x *Indexer) find(layers []config.Options, names ...string) (key, value string) {
	for _, options := range layers {
		for _, prefix := range []string{x.columnPrefix(), x.Format.Type + "."} {
			for _, name := range names {
				if value, ok := options[prefix+name]; ok {
					return prefix + name, value
				}
			}
		}
	}
	return "", ""
}

// stored returns the table's options, with those that define the column's index in a primary-key table.
func (x *Indexer) stored(t *table.Table) config.Options {
	var own map[string]json.RawMessage
	if json.Unmarshal([]byte(t.Schema.Config.Options[x.columnPrefix()+"pk-vector.index.options"]), &own) != nil {
		return t.Schema.Config.Options
	}
	options, prefix := maps.Clone(t.Schema.Config.Options), x.Format.Type+"."
	for name, value := range own {
		if !strings.HasPrefix(name, "fields.") {
			name = prefix + strings.TrimPrefix(name, prefix)
		}
		options[name] = strings.Trim(string(value), `"`)
	}
	return options
}

func (x *Indexer) configure(ctx context.Context, env *query.Env, t *table.Table, r Request) (err error) {
	f, layers := &x.Format, []config.Options{r.Options, x.stored(t)}
	// number returns 0 for what is left to us.
	number := func(most int, names ...string) int {
		key, value := x.find(layers, names...)
		if value = strings.TrimSpace(value); key == "" || value == "auto" {
			return 0
		}
		n, failure := strconv.Atoi(value)
		if err == nil && (failure != nil || n < 1 || n > most) {
			err = fault.Invalid("option '%s' must be a number from 1 to %d, not '%s'", key, most, value)
		}
		return n
	}
	f.Lists, f.Dimension = number(ivfwrite.MaxLists, "nlist"), x.column.Type.Length
	if x.column.Type.Kind == types.Array {
		f.Dimension = number(ivfwrite.MaxDimension, dimensionNames...)
	}
	switch f.Type {
	case "ivf-pq":
		f.Chunks = number(ivfwrite.MaxDimension, "pq.m")
	case "ivf-rq":
		f.Bits = number(8, "rq.bits")
	}
	if err == nil {
		f.Metric, err = x.chooseMetric(ctx, env, t, r)
	}
	if err == nil && f.Dimension == 0 {
		f.Dimension, err = firstLength(ctx, env, t, x.column)
		f.Dimension = cmp.Or(f.Dimension, f.Chunks, 1) // without vectors, any will do
	}
	if key, value := x.find(layers, "pq.code-ratio"); err == nil && key != "" && f.Type == "ivf-pq" && f.Chunks == 0 {
		share, failure := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if valid := failure == nil && share > 0 && share <= 0.25; !valid {
			return fault.Invalid("option '%s' must be above 0 and at most 0.25, not '%s'", key, value)
		}
		f.Chunks = ivfwrite.ChunksFor(f.Dimension, share)
	}
	return err
}

func (x *Indexer) chooseMetric(ctx context.Context, env *query.Env, t *table.Table, r Request) (metric.Metric, error) {
	key, value := x.find([]config.Options{r.Options}, metricNames...)
	m, err := vectorsearch.ChooseMetric(ctx, env, t, vectorsearch.Options{Column: x.column, Metric: cmp.Or(r.Metric, value)})
	if err != nil || key == "" {
		return m, err
	}
	other, err := metric.Parse(value)
	if err == nil && other != m {
		err = fault.Invalid("the metric is '%v', but option '%s' is '%s'", m, key, value)
	}
	return m, err
}
