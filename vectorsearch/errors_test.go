package vectorsearch

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/metric"
)

func wantInvalid(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func TestBadArgumentsAreExplained(t *testing.T) {
	for _, c := range []struct {
		column string
		query  []float32
		want   string
	}{
		{"INT", []float32{1}, `column "v" holds no vectors: it is INT`},
		{"ARRAY<STRING>", []float32{1}, "holds no vectors"},
		{"VECTOR<BOOLEAN, 1>", []float32{1}, "holds no vectors"},
		{"VECTOR<FLOAT, 3>", []float32{1, 2}, `has 2 elements, but column "v" holds vectors of 3`},
		{"ARRAY<DOUBLE>", nil, "empty"},
		{"ARRAY<INT>", []float32{1, float32(math.NaN())}, "element 2 is NaN"},
		{"ARRAY<FLOAT>", []float32{float32(math.Inf(-1))}, "element 1 is -Inf"},
	} {
		wantInvalid(t, CheckQuery(types.Field{Name: "v", Type: must(types.Parse(c.column))}, c.query), c.want)
	}
	f := embeddings(t, "exact-search")
	_, err := f.searcher(Options{}).Search(t.Context(), f.queries(1)[0], 0)
	wantInvalid(t, err, "k must be at least 1")
	_, err = f.searcher(Options{}).Search(t.Context(), []float32{1, 2}, 1)
	wantInvalid(t, err, `has 2 elements, but column "embedding" holds a vector of 4 elements`)
	_, err = New(t.Context(), f.env, f.table, Options{Column: f.column, Metric: " l2"})
	wantInvalid(t, err, "unknown metric ' l2'")
	_, err = New(t.Context(), f.env, f.table, Options{Column: f.column, NProbe: -1})
	wantInvalid(t, err, "at least 1")
}

func TestMetricsInOptions(t *testing.T) {
	for _, c := range []struct {
		options config.Options
		want    metric.Metric
	}{
		{config.Options{"ivf-pq.metric": "cosine", "fields.w.metric": "inner_product"}, metric.Cosine},
		{config.Options{"ivf-pq.metric": "cosine", "fields.v.distance.metric": "inner-product"}, metric.InnerProduct},
		{config.Options{"ivf-pq.metric": "cosine", "diskann.metric": "inner_product"}, metric.L2},
		{config.Options{"comment": "cosine"}, metric.L2},
	} {
		if got, _ := configuredMetric(c.options, "v"); got != c.want {
			t.Errorf("%v: got %v, want %v", c.options, got, c.want)
		}
	}
}

// vectorIndexFile returns the largest index file of a table.
func vectorIndexFile(dir string) string {
	return slices.MaxFunc(must(filepath.Glob(filepath.Join(dir, "index", "*"))), func(a, b string) int {
		return int(must(os.Stat(a)).Size() - must(os.Stat(b)).Size())
	})
}

func TestADamagedIndexCostsNoRows(t *testing.T) {
	damages := map[string]func(data []byte) []byte{
		"missing": nil,
		"empty":   func([]byte) []byte { return nil },
		"cut":     func(data []byte) []byte { return data[:len(data)-1] },
		"magic":   func(data []byte) []byte { data[0]++; return data },
		"version": func(data []byte) []byte { data[4]++; return data },
		"tail": func(data []byte) []byte {
			return append(data[:len(data)*3/4], slices.Repeat([]byte{0xff}, len(data)-len(data)*3/4)...)
		},
	}
	for _, name := range indexedCases {
		t.Run(name, func(t *testing.T) {
			dir := paimontest.CopyTable(t, name)
			f := openFixture(t, paimontest.Env(t), dir, nil)
			path, q := vectorIndexFile(dir), f.queries(1)[0]
			good, want := must(os.ReadFile(path)), f.search(f.searcher(Options{NoIndex: true}), q, 5, everyRow)
			for damage, apply := range damages {
				if apply == nil {
					must(0, os.RemoveAll(path))
				} else {
					must(0, os.WriteFile(path, apply(slices.Clone(good)), 0o600))
				}
				f.env.Cache = cache.New(1 << 20)
				s := f.searcher(Options{NProbe: math.MaxInt, Refine: 20})
				got := f.search(s, q, 5, everyRow)
				if notes := s.env.Stats.Report().Notes; !slices.Equal(got, want) || len(notes) != 1 || !strings.Contains(notes[0], path) {
					t.Errorf("%s: got %v with notes %q, want %v", damage, got, notes, want)
				}
			}
		})
	}
}

func TestALostMetricIsNotGuessed(t *testing.T) {
	dir := paimontest.CopyTable(t, "diskann-cosine")
	f := openFixture(t, paimontest.Env(t), dir, nil)
	f.table.Schema = &schema.Schema{Fields: f.table.Schema.Fields, Config: config.Parse(config.Options{
		"row-tracking.enabled": "true", "data-evolution.enabled": "true",
	})}
	path := vectorIndexFile(dir)
	must(0, os.Truncate(path, 100))
	if got := f.searcher(Options{}).Metric(); got != metric.Cosine {
		t.Errorf("the header gave %v", got)
	}
	must(0, os.Truncate(path, 0))
	f.env.Cache = cache.New(0)
	_, err := New(t.Context(), f.env, f.table, Options{Column: f.column})
	wantInvalid(t, err, "name it with metric :=")
}

// failingFS fails one read, counting down to it.
type failingFS struct {
	fileio.Local
	left *atomic.Int64
}

type failingFile struct {
	fileio.File
	left *atomic.Int64
}

func (f failingFS) Open(path string, size int64) (fileio.File, error) {
	file, err := f.Local.Open(path, size)
	return failingFile{file, f.left}, err
}

func (f failingFile) ReadAt(buf []byte, offset int64) (int, error) {
	if f.left.Add(-1) == 0 {
		return 0, fault.Mark(fault.ErrIO, errors.New("the disk failed"))
	}
	return f.File.ReadAt(buf, offset)
}

func TestEachFailingReadGivesAnErrorOrTheAnswer(t *testing.T) {
	var left atomic.Int64
	f := openFixture(t, paimontest.EnvOver(t, failingFS{left: &left}), paimontest.Table("ivf-pq-l2-opq"), nil)
	q := f.queries(1)[0]
	attempt := func() (keys []string, err error) {
		f.env.Cache = cache.New(1 << 20)
		s, err := New(t.Context(), f.env, f.table, Options{Column: f.column, NProbe: math.MaxInt, Refine: 30})
		var hits []Hit
		for i := 0; i < 2 && err == nil; i++ {
			hits, err = s.Search(t.Context(), q, 3)
		}
		if err != nil {
			return nil, err
		}
		stream, err := s.Fetch(t.Context(), hits, []types.Field{f.key})
		if err != nil {
			return nil, err
		}
		rows, err := paimontest.Rows(t, stream)
		return slices.Concat(rows...), err
	}
	left.Store(0)
	want := must(attempt())
	for n := range -left.Load() {
		left.Store(n + 1)
		if got, err := attempt(); err == nil && !slices.Equal(got, want) || err != nil && !errors.Is(err, fault.ErrIO) {
			t.Errorf("read %d: got %v, %v; want %v", n+1, got, err, want)
		}
	}
}

func TestCancellingIsNotBlamedOnTheIndex(t *testing.T) {
	eachCase(t, []string{"demo-products", "diskann-cosine"}, func(t *testing.T, f *fixture) {
		s := f.searcher(Options{})
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := s.Search(ctx, f.queries(1)[0], 1); !errors.Is(err, context.Canceled) || len(s.env.Stats.Report().Notes) > 0 {
			t.Errorf("got %v and %+v", err, s.env.Stats.Report())
		}
	})
}
