package vectorsearch

import (
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

var (
	indexedCases = []string{
		"demo-products", "pk-ivf-flat-deletions", "ivf-pq-l2-opq", "ivf-sq-inner-product-partitions",
		"pk-ivf-rq-l2-partitions", "diskann-cosine",
	}
	allCases = append([]string{"exact-search", "pk-no-index-merged"}, indexedCases...)
)

func eachCase(t *testing.T, names []string, test func(t *testing.T, f *fixture)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, embeddings(t, name)) })
	}
}

func oneIn(n uint32) func(string) bool {
	return func(key string) bool { return crc32.ChecksumIEEE([]byte(key))%n == 0 }
}

func TestRecallIsNoLowerThanJavas(t *testing.T) {
	eachCase(t, append([]string{"exact-search"}, indexedCases...), func(t *testing.T, f *fixture) {
		c := readCase(f.table.Path)
		var ours, theirs int
		for _, search := range c.Searches {
			if search.Where != "" {
				continue
			}
			probe, _ := strconv.Atoi(search.Options["ivf.nprobe"])
			width, _ := strconv.Atoi(search.Options["diskann.l_search"])
			s := f.searcher(Options{NProbe: probe, LSearch: width})
			truth := f.truth(s.Metric(), search.Vector, everyRow)
			ours += amongNearest(f.search(s, search.Vector, search.K, everyRow), truth, search.K)
			var java []result
			for _, r := range search.Results {
				java = append(java, result{key: keyText(r.Key)})
			}
			theirs += amongNearest(java, truth, search.K)
			report := s.env.Stats.Report()
			if s.Metric().String() != c.Metric || len(report.Notes) > 0 ||
				c.ANN != "" && !slices.Equal(report.Indexes, []string{c.ANN + "(embedding)"}) {
				t.Errorf("searched by %v with %+v, want %s and %s", s.Metric(), report, c.Metric, c.ANN)
			}
		}
		if ours == 0 || float64(ours) < 0.97*float64(theirs) {
			t.Errorf("found %d of the nearest rows, Java %d", ours, theirs)
		}
	})
}

func TestExactSearchEqualsBruteForceUnderEveryMetric(t *testing.T) {
	eachCase(t, allCases, func(t *testing.T, f *fixture) {
		for _, name := range []string{"l2", "Inner-Product", "COSINE"} {
			s, q := f.searcher(Options{Metric: name, NoIndex: true}), f.queries(1)[0]
			if n := amongNearest(f.search(s, q, 7, everyRow), f.truth(s.Metric(), q, everyRow), 7); n != 7 {
				t.Errorf("%s: %d of 7 are among the nearest", name, n)
			}
			if used := s.env.Stats.Report().Indexes; len(used) > 0 {
				t.Errorf("used %v", used)
			}
		}
	})
}

// The bits of each distance, and the order of ties, must not depend on the path.
func TestAFullProbeEqualsAnExactSearch(t *testing.T) {
	eachCase(t, indexedCases, func(t *testing.T, f *fixture) {
		exact := f.searcher(Options{NoIndex: true})
		for _, refine := range []int{50, math.MaxInt} {
			full := f.searcher(Options{NProbe: math.MaxInt, LSearch: math.MaxInt, Refine: refine})
			for _, q := range f.queries(2) {
				if got, want := f.search(full, q, 10, everyRow), f.search(exact, q, 10, everyRow); !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			}
		}
	})
}

func TestThreadsAndCachesDoNotChangeTheAnswer(t *testing.T) {
	eachCase(t, allCases, func(t *testing.T, f *fixture) {
		q := f.queries(1)[0]
		for _, passes := range []func(string) bool{everyRow, oneIn(3)} {
			var want []result
			for _, capacity := range []int64{0, 20_000, 64 << 20} {
				f.env.Cache, f.env.Threads = cache.New(capacity), f.env.Threads%5+1
				s := f.searcher(Options{NProbe: 2, Exact: f.keyed(passes)})
				// The first search streams the vectors, the second caches them and the third finds them there.
				for range 3 {
					got := f.search(s, q, 10, passes)
					if want == nil {
						want = got
					} else if !slices.Equal(got, want) {
						t.Fatalf("with %d bytes of cache got %v, want %v", capacity, got, want)
					}
				}
			}
		}
	})
}

func TestFiltersComeFirstAndCostNoRecall(t *testing.T) {
	eachCase(t, indexedCases, func(t *testing.T, f *fixture) {
		recall := func(passes func(string) bool) (found int) {
			s := f.searcher(Options{NProbe: 1, LSearch: 10, Exact: f.keyed(passes)})
			for _, q := range f.queries(8) {
				found += amongNearest(f.search(s, q, 5, passes), f.truth(s.Metric(), q, passes), 5)
			}
			return found
		}
		if plain, filtered := recall(everyRow), recall(oneIn(100)); filtered < plain {
			t.Errorf("found %d under a filter and %d without", filtered, plain)
		}
	})
}

func TestAFilterThatHidesTheNeighbourhoodStillLeavesKRows(t *testing.T) {
	eachCase(t, indexedCases, func(t *testing.T, f *fixture) {
		q := f.queries(1)[0]
		truth := f.truth(f.searcher(Options{}).Metric(), q, everyRow)
		median := slices.Sorted(maps.Values(truth))[len(truth)/2]
		far := func(key string) bool { return truth[key] > median }
		s := f.searcher(Options{NProbe: 1, LSearch: 1, Exact: f.keyed(far)})
		f.search(s, q, 50, far)
		if len(s.env.Stats.Report().Indexes) == 0 {
			t.Error("the index was not used")
		}
	})
}

func TestAHugeKGivesEveryRowWithAVector(t *testing.T) {
	eachCase(t, []string{"diskann-cosine", "pk-ivf-flat-deletions", "pk-no-index-merged"}, func(_ *testing.T, f *fixture) {
		f.search(f.searcher(Options{NProbe: 1}), f.queries(1)[0], math.MaxInt, everyRow)
	})
}

func TestAFilterAloneIsExactAndUsesScalarIndexes(t *testing.T) {
	f := embeddings(t, "demo-products")
	fields := f.table.Schema.Fields
	brand := fields[types.IndexOfName(fields, "brand")]
	s := f.searcher(Options{Filter: predicate.Leaf(predicate.In, brand.ID, types.BytesValue("Otterworks"))})
	hits := must(s.Search(t.Context(), f.queries(1)[0], 10))
	rows := must(paimontest.Rows(t, must(s.Fetch(t.Context(), hits, []types.Field{brand}))))
	if got := slices.Concat(rows...); !slices.Equal(got, slices.Repeat([]string{"Otterworks"}, 10)) {
		t.Errorf("got %v", got)
	}
	if used := s.env.Stats.Report().Indexes; !slices.Equal(used, []string{"btree(brand)", "ivf-flat(embedding)"}) {
		t.Errorf("used %v", used)
	}
}

func TestFastLeavesOutOnlyUnindexedRows(t *testing.T) {
	f := embeddings(t, "demo-products") // the products after 4000 came after the index
	indexed := func(key string) bool { return must(strconv.Atoi(key)) <= 4000 }
	q := f.vectors["4020"]
	for _, c := range []struct {
		options Options
		passes  func(string) bool
	}{
		{Options{Fast: true}, indexed},
		{Options{Fast: true, Metric: "cosine"}, indexed},
		{Options{Fast: true, NoIndex: true}, everyRow},
		{Options{}, everyRow},
	} {
		if got := f.search(f.searcher(c.options), q, 3, c.passes); (got[0].key == "4020") != c.passes("4020") {
			t.Errorf("%+v: got %v", c.options, got)
		}
	}
	f = embeddings(t, "exact-search")
	f.search(f.searcher(Options{Fast: true}), f.queries(1)[0], 3, everyRow)
}

func TestAnotherMetricIsSearchedExactlyWithANote(t *testing.T) {
	f := embeddings(t, "ivf-pq-l2-opq")
	s := f.searcher(Options{Metric: "cosine"})
	f.search(s, f.queries(1)[0], 3, everyRow)
	report := s.env.Stats.Report()
	if len(report.Indexes) > 0 || strings.Join(report.Notes, ";") != "ivf-pq(embedding) was passed over: its metric is l2, not cosine" {
		t.Errorf("got %+v", report)
	}
}

func TestCachedVectorsServeOtherSnapshots(t *testing.T) {
	env, dir := paimontest.Env(t), paimontest.Table("pk-ivf-flat-deletions")
	latest := openFixture(t, env, dir, nil)
	before := openFixture(t, env, dir, map[string]string{"scan.snapshot-id": "2"})
	for _, f := range []*fixture{latest, latest, latest, before} {
		got := f.search(f.searcher(Options{NoIndex: true}), before.vectors["10"], 1, everyRow)
		if (got[0].key == "10") != (f == before) { // it was deleted later
			t.Errorf("snapshot %d: got %v", f.table.Snapshot.ID, got)
		}
	}
}

func TestConcurrentSearchesShareOneFetch(t *testing.T) {
	eachCase(t, []string{"ivf-pq-l2-opq", "pk-no-index-merged"}, func(t *testing.T, f *fixture) {
		s, queries := f.searcher(Options{}), slices.Repeat(f.queries(3), 2)
		hits := make([][]Hit, len(queries))
		var group sync.WaitGroup
		for i, q := range queries {
			group.Go(func() { hits[i] = must(s.Search(t.Context(), q, 4)) })
		}
		group.Wait()
		var want []string
		for _, q := range queries {
			for _, r := range f.search(s, q, 4, everyRow) {
				want = append(want, r.key)
			}
		}
		rows := must(paimontest.Rows(t, must(s.Fetch(t.Context(), slices.Concat(hits...), []types.Field{f.key}))))
		if got := slices.Concat(rows...); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestCandidatesHoldTheNearestAndSomeNulls(t *testing.T) {
	eachCase(t, []string{"diskann-cosine", "pk-no-index-merged"}, func(t *testing.T, f *fixture) {
		const k = 3
		s, q := f.searcher(Options{NoIndex: true}), f.queries(1)[0]
		rows := must(paimontest.Rows(t, must(s.Fetch(t.Context(), must(s.Candidates(t.Context(), q, k)), []types.Field{f.key}))))
		keys := slices.DeleteFunc(slices.Concat(rows...), func(key string) bool { return f.vectors[key] == nil })
		if len(rows)-len(keys) != k || len(keys) > 2*k {
			t.Errorf("got %v, of which %v have vectors", rows, keys)
		}
		for _, r := range f.search(s, q, k, everyRow) {
			if !slices.Contains(keys, r.key) {
				t.Errorf("%v lacks %s", keys, r.key)
			}
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	for _, name := range allCases {
		b.Run(name, func(b *testing.B) {
			f := embeddings(b, name)
			s, q := f.searcher(Options{}), f.queries(1)[0]
			b.ReportAllocs()
			for b.Loop() {
				must(s.Search(b.Context(), q, 10))
			}
		})
	}
}
