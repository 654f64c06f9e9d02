package stored

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
	"duckdb-paimon-go/vectorsearch/topk"
)

func fetchText(t *testing.T, v *Vectors, hits []topk.Hit, fields []types.Field) (values []string) {
	stream := must(v.Fetch(t.Context(), hits, fields))
	defer stream.Close()
	for batch, err := stream.Next(t.Context()); !errors.Is(err, io.EOF); batch, err = stream.Next(t.Context()) {
		for _, c := range must(batch, err).Columns {
			flat := column.Flatten(v.Env.Mem, c)
			values = append(values, flat.String())
			flat.Release()
		}
		batch.Release()
	}
	return values
}

func TestRepeatedFetchesStopReadingIfThereIsRoom(t *testing.T) {
	for _, name := range []string{"pk-ivf-flat-deletions", "pk-no-index-merged", "evolution-blob-and-vector-files", "demo-orders"} {
		for _, capacity := range []int64{1 << 30, 8 * popularShare} {
			ctx, env := t.Context(), paimontest.Env(t)
			env.Cache = cache.New(capacity)
			tab := must(table.Open(ctx, env, catalog.At(paimontest.Table(name)), nil, nil))
			splits := &Splits{Env: env, List: must(plan.Scan(ctx, env, tab, plan.Options{})).Splits}
			fields := tab.Schema.Fields
			var all []topk.Hit
			for file := range splits.List {
				rows := bucket.Rows{File: int32(file), Rows: rowset.Span(0, Rows(&splits.List[file]))}
				read := must(splits.readPieces(ctx, nil, []bucket.Rows{rows}, func(column.Batch) error { return nil }))
				for _, p := range read {
					for _, row := range p.positions {
						all = append(all, topk.Hit{File: p.file, Row: row})
					}
				}
			}
			repeated, random := splits.Vectors(types.Field{ID: -1}, 0), rand.New(rand.NewPCG(1, 2))
			hits, requests := make([]topk.Hit, 3), int64(0)
			for round := range 4 * popularAfter {
				// The hits change for a while, which mixes kept rows with others, and then stay.
				for i := 0; i < len(hits) && round < 3*popularAfter; i++ {
					hits[i] = all[random.IntN(len(all))]
				}
				before := env.Stats.Report().Requests
				got := fetchText(t, repeated, hits, fields)
				requests = env.Stats.Report().Requests - before
				if want := fetchText(t, splits.Vectors(types.Field{ID: -1}, 0), hits, fields); len(want) == 0 || !slices.Equal(got, want) {
					t.Fatalf("%s, hits %v: got %v, want %v", name, hits, got, want)
				}
			}
			if repeated.Close(); (requests == 0) != (capacity == 1<<30) {
				t.Errorf("%s with a cache of %d bytes: the last fetch made %d requests", name, capacity, requests)
			}
		}
	}
}
