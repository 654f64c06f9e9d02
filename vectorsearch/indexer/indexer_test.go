package indexer

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"testing"

	"duckdb-paimon-go/index/builder"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/ann/anntest"
	"duckdb-paimon-go/vectorsearch/ivf"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The recipe leaves the vector [0.5, id] in rows 1 and 2, and [id, -id] in the other seven.
const fixture = "evolution-blob-and-vector-files"

func TestAFileOverAnySplits(t *testing.T) {
	env := paimontest.Env(t)
	opened := must(table.Open(t.Context(), env, catalog.At(paimontest.Table(fixture)), nil, nil))
	splits := must(plan.Scan(t.Context(), env, opened, plan.Options{})).Splits
	x := must(New(t.Context(), env, opened, opened.Schema.Fields[1], Request{Type: "ivf-flat"}))
	var file bytes.Buffer
	rows := builder.Rows{Splits: splits, Starts: []int64{0, 100}, IDs: 103}
	if n := must(x.Write(t.Context(), env, fileio.Room{Memory: 1 << 20}, rows, &file, nil)); n != 9 {
		t.Errorf("%d vectors were written", n)
	}
	r := ann.Request{K: 2, Mask: ann.NewMask(103, rowset.Span(0, 103))}
	hits, err := anntest.Search(t, ivf.Open, file.Bytes(), []float32{0.5, 2}, r)
	anntest.Want(t, hits, err, []int64{2, 1}, []float32{0, 1})
	hits, err = anntest.Search(t, ivf.Open, file.Bytes(), []float32{6, -5}, r)
	anntest.Want(t, hits, err, []int64{5, 100}, []float32{1, 1})
}

func TestABuildGivesWayToAnotherTypeOrMetric(t *testing.T) {
	for want, rival := range map[string]Request{
		"has an index of type 'ivf-rq'": {Type: "ivf-rq", Metric: "cosine"},
		"has the metric 'cosine'":       {Type: "ivf-sq", Metric: "cosine"},
	} {
		dir := catalog.At(paimontest.CopyTable(t, fixture))
		build := func(r Request, progress func(float64)) error {
			request := builder.Request{Table: dir, Type: r.Type, Columns: []string{"v"}}
			request.Vectors = func(ctx context.Context, env *query.Env, t *table.Table, column types.Field, _ config.Options) (builder.VectorWriter, error) {
				return New(ctx, env, t, column, r)
			}
			_, err := builder.Create(t.Context(), paimontest.Env(t), builder.Host{Writer: fileio.Local{}, Memory: 1 << 20, Progress: progress}, request)
			return err
		}
		overtake := sync.OnceFunc(func() { must(0, build(rival, nil)) })
		if err := build(Request{Type: "ivf-sq", Metric: "l2"}, func(float64) { overtake() }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		latest := must(table.Open(t.Context(), paimontest.Env(t), dir, nil, nil))
		m := must(vectorsearch.ChooseMetric(t.Context(), paimontest.Env(t), latest, vectorsearch.Options{Column: latest.Schema.Fields[1]}))
		if option := latest.Schema.Config.Options["fields.v.metric"]; m.String() != "cosine" || option != "cosine" {
			t.Errorf("the index has %v, and the table %s", m, option)
		}
	}
}
