package plan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// row is a partition, a key and a value.
type row [3]int

// model is a random primary-key table whose files exist only here.
type model struct {
	*manifesttest.Table
	sums  bool
	files map[string][]row
}

func newModel(t *testing.T, random *rand.Rand, engine string) *model {
	m := &model{sums: engine == "aggregation", files: map[string][]row{}, Table: newTable(t, definition{
		Columns: "p INT, k INT, v INT", Partition: []string{"p"}, Primary: []string{"p", "k"},
		Options: options{"merge-engine": engine, "bucket": "2", "bucket-function.type": "mod"},
	})}
	for range 8 {
		var entries []manifest.Entry
		partition := random.IntN(5)
		for range 4 {
			name, key := fmt.Sprintf("%03d", len(m.files)), random.IntN(30)
			var values [][]types.Value
			for range 1 + random.IntN(4) {
				r := row{partition, key, random.IntN(8)}
				m.files[name], values, key = append(m.files[name], r), append(values, ints(r[:]...)), key+2
			}
			e := m.File(name, values...)
			e.Bucket = key % 2
			entries = append(entries, e)
		}
		m.Commit(snapshot.Append, entries...)
	}
	return m
}

// merged applies the files in the order of their names, which is that of their commits.
func (m *model) merged(names []string) []row {
	byKey := map[[2]int]row{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		for _, r := range m.files[name] {
			key := [2]int(r[:2])
			if m.sums {
				r[2] += byKey[key][2]
			}
			byKey[key] = r
		}
	}
	return slices.Collect(maps.Values(byKey))
}

func (m *model) read(p *plan.Plan) (rows []row) {
	for _, s := range p.Splits {
		if s.Kind == plan.Raw {
			for i := range s.Rows.Rows() {
				rows = append(rows, m.files[s.Files[0].Name][i])
			}
			continue
		}
		var names []string
		for _, f := range slices.Concat(s.Runs...) {
			names = append(names, f.Name)
		}
		rows = append(rows, m.merged(names)...)
	}
	return rows
}

func passing(rows []row, filter *predicate.P) []row {
	rows = slices.DeleteFunc(rows, func(r row) bool {
		return !filter.Matches(func(field int) (types.Value, bool) { return types.IntValue(int64(r[field])), true })
	})
	slices.SortFunc(rows, func(a, b row) int { return slices.Compare(a[:], b[:]) })
	return rows
}

func randomFilter(random *rand.Rand, depth int) *predicate.P {
	switch choice := random.IntN(3); {
	case depth > 0 && choice == 0:
		return predicate.And(randomFilter(random, depth-1), randomFilter(random, depth-1))
	case depth > 0 && choice == 1:
		return predicate.Or(randomFilter(random, depth-1), randomFilter(random, depth-1))
	}
	ops := []predicate.Op{predicate.In, predicate.In, predicate.NotIn, predicate.Less, predicate.GreaterEq}
	field := random.IntN(3)
	return test(ops[random.IntN(len(ops))], field, random.IntN([]int{5, 36, 12}[field]))
}

// Each shard plans with its own weakening of the filter, and with or without what is cached.
func TestPruningAndShardingKeepTheAnswer(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, env := newModel(t, random, []string{"deduplicate", "aggregation"}[seed%2]), paimontest.Env(t)
		for range 60 {
			if random.IntN(4) == 0 {
				env.Cache = cache.New(1 << 20)
			}
			filter, shards := randomFilter(random, 2), []int{1, 1, 3, 9}[random.IntN(4)]
			var got []row
			for shard := range shards {
				weaker := predicate.Or(filter, []*predicate.P{filter, randomFilter(random, 1)}[random.IntN(2)])
				p, err := scan(t, env, m.Dir, nil, plan.Options{Filter: weaker, Shard: shard, Shards: shards})
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, m.read(p)...)
			}
			got, want := passing(got, filter), passing(m.merged(slices.Collect(maps.Keys(m.files))), filter)
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, %d shards, where %v:\ngot  %v\nwant %v", seed, shards, filter, got, want)
			}
		}
	}
}

func TestShardsAreEven(t *testing.T) {
	w := newTable(t, definition{Columns: "a INT"})
	entries := []manifest.Entry{w.File("large", slices.Repeat([][]types.Value{ints(1)}, 600)...)}
	for i := range 400 {
		entries = append(entries, w.File(fmt.Sprint(i), ints(i)))
	}
	w.Commit(snapshot.Append, entries...)
	env := paimontest.Env(t)
	for shard := range 4 {
		p, err := scan(t, env, w.Dir, nil, plan.Options{Shard: shard, Shards: 4})
		if err != nil {
			t.Fatal(err)
		}
		if rows, _ := p.ExactRows(); rows < 249 || rows > 251 {
			t.Errorf("shard %d has %d of 1000 rows", shard, rows)
		}
	}
	if got := show(scan(t, env, w.Dir, nil, plan.Options{Shard: 4, Shards: 4})); got != "shard must be from 0 to 3, not 4" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkScan(b *testing.B) {
	for _, files := range []int{5000, 50000} {
		w := newTable(b, definition{Columns: "id BIGINT, shop INT", Partition: []string{"shop"}})
		for commit := range 10 {
			entries := make([]manifest.Entry, files/10)
			for shop := range entries {
				id := commit*files + shop
				entries[shop] = w.File(fmt.Sprintf("data-%036d-0.parquet", id), ints(id, shop))
			}
			w.Commit(snapshot.Append, entries...)
		}
		for _, c := range []struct {
			name   string
			cache  int64
			filter *predicate.P
		}{{"cold", 0, nil}, {"all", 1 << 30, nil}, {"partition", 1 << 30, is(1, 77)}, {"statistics", 1 << 30, is(0, 77)}} {
			b.Run(fmt.Sprint(files, "/", c.name), func(b *testing.B) {
				env := paimontest.Env(b)
				env.Cache = cache.New(c.cache)
				run := func() {
					if _, err := scan(b, env, w.Dir, nil, plan.Options{Filter: c.filter}); err != nil {
						b.Fatal(err)
					}
				}
				for run(); b.Loop(); {
					run()
				}
			})
		}
	}
}
