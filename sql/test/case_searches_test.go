package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

type caseSearch struct {
	Column  string
	K       int
	Vector  json.RawMessage
	Where   string
	Options map[string]string
	Results []struct{ Key json.RawMessage }
}

// distances are Paimon's metrics in DuckDB's own functions, over v and q.
var distances = map[string]string{
	"l2":            "list_distance(v, q) ** 2",
	"inner_product": "-list_dot_product(v, q)",
	"cosine":        "if(list_dot_product(v, v) * list_dot_product(q, q) = 0, 1, list_cosine_distance(v, q))",
}

func near(a, b float64) bool { return math.Abs(a-b) <= 2e-4*max(1, math.Abs(b)) }

// checkSearches holds exact searches against brute force over Java's rows, and indexed ones against Java's recall.
func (tc testCase) checkSearches(c client) {
	var ours, java, possible int
	var used string
	for _, s := range tc.Searches {
		selector := maps.Clone(s.Options)
		maps.DeleteFunc(selector, func(key, _ string) bool { return !strings.HasPrefix(key, "scan.") && key != "branch" })
		read := tc.Reads[slices.IndexFunc(tc.Reads, func(r caseRead) bool { return maps.Equal(r.Options, selector) })]
		where := cmp.Or(s.Where, "true")
		truth := map[string]float64{}
		for _, row := range c.rows("SELECT key, %s FROM (SELECT #1 AS key, %s::DOUBLE[] AS v, %s::FLOAT[]::DOUBLE[] AS q FROM %s WHERE %s) WHERE v NOTNULL",
			distances[tc.Metric], quoteName(s.Column), s.Vector, tc.expected(read.Label), where) {
			truth[row[0]] = number(c, row[1])
		}
		wanted := min(s.K, len(truth))
		last := slices.Max(append(slices.Sorted(maps.Values(truth))[:wanted], math.Inf(-1)))
		isNearest := func(key string) bool { d, ok := truth[key]; return ok && (d <= last || near(d, last)) }

		search := func(arguments string) (nearest int) {
			query := fmt.Sprintf("SELECT #1, _distance FROM paimon_vector_search(%s, %s, %s, %d, metric := '%s', %s%s) WHERE %s",
				tc.table(), quote(s.Column), s.Vector, s.K, tc.Metric, optionsArgument(selector), arguments, where)
			seen, previous := map[string]bool{}, math.Inf(-1)
			for _, hit := range c.rows("%s", query) {
				key, distance := hit[0], number(c, hit[1])
				if want, ok := truth[key]; !ok || seen[key] || !near(distance, want) || distance < previous {
					c.t.Errorf("%s: row %s at %v is repeated, out of order, not live or not at %v", query, key, distance, want)
				}
				if seen[key], previous = true, distance; isNearest(key) {
					nearest++
				}
			}
			if len(seen) != wanted {
				c.t.Errorf("%s: %d rows, not %d", query, len(seen), wanted)
			}
			return nearest
		}
		if nearest := search(", use_index := false"); nearest != wanted {
			c.t.Errorf("an exact search for %s finds only %d of the %d nearest", s.Vector, nearest, wanted)
		}
		ours += search(s.width())
		used += c.text("SELECT indexes FROM paimon_scan_stats()")
		possible += wanted
		for _, result := range s.Results {
			if isNearest(strings.Trim(string(result.Key), `"`)) {
				java++
			}
		}
	}
	if float64(ours) < float64(java)-0.03*float64(possible) {
		c.t.Errorf("recall is %d of %d, Java's is %d", ours, possible, java)
	}
	if !strings.Contains(used, tc.ANN) {
		c.t.Errorf("no search used the %s index", tc.ANN)
	}
}

func (s caseSearch) width() (arguments string) {
	for option, parameter := range map[string]string{"ivf.nprobe": "nprobe", "diskann.l_search": "l_search"} {
		if value, ok := s.Options[option]; ok {
			arguments += fmt.Sprintf(", %s := %s", parameter, value)
		}
	}
	return arguments
}

func number(c client, text string) float64 {
	c.t.Helper()
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		c.t.Fatal(err)
	}
	return n
}
