package vectorsearch

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/metric"
)

// fixture is a Java-written table whose first column is a key, with the vectors that a scan of it returns.
type fixture struct {
	testing.TB
	env         *query.Env
	table       *table.Table
	key, column types.Field
	vectors     map[string][]float32 // by key; nil for NULL
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openFixture(t testing.TB, env *query.Env, dir string, options map[string]string) *fixture {
	f := &fixture{TB: t, env: env, table: must(table.Open(t.Context(), env, catalog.At(dir), options, nil)), vectors: map[string][]float32{}}
	fields := f.table.Schema.Fields
	f.key, f.column = fields[0], fields[types.IndexOfName(fields, "embedding")]
	reader := read.New(env, []types.Field{f.key, f.column}, nil)
	for _, unit := range reader.Units(must(plan.Scan(t.Context(), env, f.table, plan.Options{})).Splits) {
		keys, vectors := drain(t, must(reader.Open(t.Context(), unit)))
		for i, key := range keys {
			f.vectors[key] = vectors[i]
		}
	}
	return f
}

func embeddings(t testing.TB, name string) *fixture {
	return openFixture(t, paimontest.Env(t), paimontest.Table(name), nil)
}

// drain reads and closes a stream of keys and vectors.
func drain(t testing.TB, stream column.Stream) (keys []string, vectors [][]float32) {
	defer stream.Close()
	for {
		batch, err := stream.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return keys, vectors
		}
		lists := must(batch, err).Columns[1].(array.ListLike)
		for i := range batch.Rows {
			var vector []float32
			if start, end := lists.ValueOffsets(i); lists.IsValid(i) {
				vector = slices.Clone(column.Raw[float32](lists.ListValues().Data())[start:end])
			}
			keys, vectors = append(keys, strings.Clone(batch.Columns[0].ValueStr(i))), append(vectors, vector)
		}
		batch.Release()
	}
}

// queries returns points near some of the rows.
func (f *fixture) queries(n int) (out [][]float32) {
	random, keys := rand.New(rand.NewPCG(1, 2)), slices.Sorted(maps.Keys(f.vectors))
	for len(out) < n {
		if vector := slices.Clone(f.vectors[keys[random.IntN(len(keys))]]); vector != nil {
			for i := range vector {
				vector[i] += random.Float32() - 0.5
			}
			out = append(out, vector)
		}
	}
	return out
}

// searcher plans a search with statistics of its own.
func (f *fixture) searcher(o Options) *Searcher {
	o.Column = f.column
	env := *f.env
	env.Stats = &query.Stats{}
	s := must(New(f.Context(), &env, f.table, o))
	f.Cleanup(s.Close)
	return s
}

// keyed returns the condition that the key passes.
func (f *fixture) keyed(passes func(key string) bool) *Condition {
	return &Condition{Fields: []types.Field{f.key}, Select: func(_ context.Context, b column.Batch) (rows []int32, _ error) {
		for i := range b.Rows {
			if passes(b.Columns[0].ValueStr(i)) {
				rows = append(rows, int32(i))
			}
		}
		return rows, nil
	}}
}

func everyRow(string) bool { return true }

type result struct {
	key      string
	distance float32
}

// search returns a search's results, having checked that they are k distinct passing rows in order, with their own
// vectors and true distances.
func (f *fixture) search(s *Searcher, vector []float32, k int, passes func(string) bool) (out []result) {
	f.Helper()
	hits := must(s.Search(f.Context(), vector, k))
	keys, vectors := drain(f, must(s.Fetch(f.Context(), hits, []types.Field{f.key, f.column})))
	qualifying := 0
	for key, stored := range f.vectors {
		if stored != nil && passes(key) {
			qualifying++
		}
	}
	if want := min(k, qualifying); len(keys) != want || len(slices.Compact(slices.Sorted(slices.Values(keys)))) != want {
		f.Fatalf("got the rows %v, want %d", keys, want)
	}
	for i, key := range keys {
		stored, got := f.vectors[key], hits[i].Distance
		if stored == nil || !passes(key) || !slices.Equal(vectors[i], stored) ||
			!near(float64(got), distance(s.Metric(), vector, stored)) || i > 0 && got < hits[i-1].Distance {
			f.Fatalf("row %d is %s, %v at %v; a scan has %v", i, key, vectors[i], got, stored)
		}
		out = append(out, result{key, got})
	}
	return out
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-5*max(1, math.Abs(b)) }

func distance(m metric.Metric, q, vector []float32) float64 {
	var qq, qv, vv float64
	for i, v := range vector {
		qq, qv, vv = qq+float64(q[i])*float64(q[i]), qv+float64(q[i])*float64(v), vv+float64(v)*float64(v)
	}
	return [...]float64{metric.L2: qq - 2*qv + vv, metric.InnerProduct: -qv, metric.Cosine: 1 - qv/max(math.Sqrt(qq*vv), 1e-300)}[m]
}

// truth returns the distance of every passing row.
func (f *fixture) truth(m metric.Metric, q []float32, passes func(string) bool) map[string]float64 {
	out := make(map[string]float64, len(f.vectors))
	for key, vector := range f.vectors {
		if vector != nil && passes(key) {
			out[key] = distance(m, q, vector)
		}
	}
	return out
}

// amongNearest counts the keys that are within the k nearest, ties included.
func amongNearest(results []result, truth map[string]float64, k int) (n int) {
	sorted := slices.Sorted(maps.Values(truth))
	for _, r := range results {
		if d, ok := truth[r.key]; ok && (d <= sorted[min(k, len(sorted))-1] || near(d, sorted[min(k, len(sorted))-1])) {
			n++
		}
	}
	return n
}

// javaCase is what Java's own searches of a table returned.
type javaCase struct {
	Metric, ANN string
	Searches    []struct {
		Column, Where string
		K             int
		Vector        []float32
		Options       map[string]string
		Results       []struct{ Key any }
	}
}

func readCase(tableDir string) (c javaCase) {
	data := must(os.ReadFile(filepath.Join(tableDir, "..", "case.json")))
	return must(c, json.Unmarshal(data, &c))
}

func keyText(key any) string {
	if number, ok := key.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return key.(string)
}
