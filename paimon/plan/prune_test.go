package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// Among many partitions of several keys, some of them NULL, a scan keeps exactly those that pass.
func TestPartitionsAreFoundAmongMany(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	w := newTable(t, definition{Columns: "a INT, b INT, c INT, v INT", Partition: []string{"a", "b", "c"}})
	partitions := map[string][]types.Value{}
	var entries []manifest.Entry
	for i := range 400 {
		values := ints(random.IntN(5), random.IntN(36), random.IntN(12), i)
		if key := random.IntN(12); key < 3 {
			values[key] = types.Value{}
		}
		partitions[fmt.Sprint(i)], entries = values, append(entries, w.File(fmt.Sprint(i), values))
	}
	w.Commit(snapshot.Append, entries...)
	env := paimontest.Env(t)
	for range 300 {
		filter, null := randomFilter(random, 2), predicate.Leaf(predicate.IsNull, random.IntN(3))
		filter = []*predicate.P{filter, predicate.And(filter, null), predicate.Or(filter, null)}[random.IntN(3)]
		p, err := scan(t, env, w.Dir, nil, plan.Options{Filter: filter})
		if err != nil {
			t.Fatal(err)
		}
		var got, want []string
		for _, s := range p.Splits {
			got = append(got, s.Files[0].Name)
		}
		for name, values := range partitions {
			if filter.Matches(func(field int) (types.Value, bool) { return values[field], true }) {
				want = append(want, name)
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("where %v:\ngot  %v\nwant %v", filter, got, want)
		}
	}
}
