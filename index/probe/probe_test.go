package probe_test

import (
	"fmt"
	"strings"
	"testing"

	"duckdb-paimon-go/index/indextest"
	"duckdb-paimon-go/index/probe"
	"duckdb-paimon-go/paimon/types"
)

var fields = []types.Field{
	{ID: 0, Name: "a", Type: types.Of(types.Int)},
	{ID: 1, Name: "b", Type: types.Of(types.Int)},
	{ID: 2, Name: "c", Type: types.Of(types.Int)},
	{ID: 3, Name: "s", Type: types.Of(types.Varchar)},
	{ID: 4, Name: "f", Type: types.Of(types.Double)},
	{ID: 5, Name: "tags", Type: &types.Type{Kind: types.Array, Elem: types.Of(types.Int)}},
}

// A case is the columns of an index and a filter. The output has a line per look-up.
func TestProbes(t *testing.T) {
	indextest.RunCases(t, "testdata/probes.txt", func(t *testing.T, input []string) string {
		var key []int
		for name := range strings.SplitSeq(input[0], ", ") {
			key = append(key, types.IndexOfName(fields, name))
		}
		conditions := probe.SplitHasAll(indextest.Filter(t, input[1], fields)).Conjuncts()
		var probes []*probe.Probe
		if input[0] == "tags" {
			probes = probe.ForElements(key[0], conditions)
		} else if p := probe.ForKey(key, conditions); p != nil {
			probes = append(probes, p)
		}
		if probes == nil {
			return "no look-up"
		}
		var out strings.Builder
		for _, p := range probes {
			fmt.Fprintf(&out, "%v; answers %v%s\n", p, p.Answers, map[bool]string{true: "; budgeted"}[p.Scans])
		}
		return out.String()
	})
}
