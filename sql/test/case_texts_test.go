package test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
)

type scoredKey struct {
	Key   json.Number
	Score float64
}

type caseTextSearch struct {
	Column, Where string
	Query         json.RawMessage
	K             int
	Options       map[string]string
	Results       []scoredKey
}

// expectRanking compares keys and scores with Java's. Rows that tie with the last of k may be any of their kind.
func (c client) expectRanking(query string, java []scoredKey, k int) {
	c.t.Helper()
	rows := c.rows("%s", query)
	if len(rows) != len(java) {
		c.t.Fatalf("%s gives %d rows, and Java %d", query, len(rows), len(java))
	}
	for i, row := range rows {
		score, known := number(c, row[1]), math.Inf(1)
		if at := slices.IndexFunc(java, func(r scoredKey) bool { return r.Key.String() == row[0] }); at >= 0 {
			known = java[at].Score
		} else if len(java) == k {
			known = java[k-1].Score
		}
		if math.Abs(score-java[i].Score) > 1e-5*score || math.Abs(score-known) > 1e-5*score {
			c.t.Errorf("%s gives\n%v, and Java\n%v", query, rows, java)
			return
		}
	}
}

// checkTextSearches holds scores by file against Java's, and the table's against those without any index.
func (tc testCase) checkTextSearches(c client) {
	for _, s := range tc.TextSearches {
		search := func(k int, arguments string) string {
			return fmt.Sprintf("SELECT #1, _score FROM paimon_full_text_search(%s, %s, %s::JSON, %d, %s, %s) WHERE %s",
				tc.table(), quote(s.Column), quote(string(s.Query)), k, arguments, optionsArgument(s.Options), cmp.Or(s.Where, "true"))
		}
		c.expectRanking(search(s.K, "scoring := 'file'"), s.Results, s.K)
		if used := c.text(indexesUsed); used != "['full-text("+s.Column+")']" {
			c.t.Errorf("%s used %s", s.Query, used)
		}
		for _, k := range []int{1, s.K, 10000} {
			c.expectText(c.text("%s", search(k, "use_index := false")), "%s", search(k, "scoring := 'table'"))
		}
	}
}

func (tc testCase) checkHybridSearches(c client) {
	var searches []struct {
		Ranker string
		K      int
		Routes []struct {
			Column        string
			Vector, Query json.RawMessage
			K             int
			Weight        float64
		}
		Results []scoredKey
	}
	data, err := os.ReadFile(filepath.Join(tc.dir, "hybrid.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return
	} else if err = cmp.Or(err, json.Unmarshal(data, &searches)); err != nil {
		c.t.Fatal(err)
	}
	for _, s := range searches {
		near, words := s.Routes[0], s.Routes[1]
		c.expectRanking(fmt.Sprintf(
			"SELECT #1, _score FROM paimon_hybrid_search(%s, '%s', %s, '%s', %s::JSON, %d, ranker := '%s', weights := [%v, %v], candidates := %d, scoring := 'file')",
			tc.table(), near.Column, near.Vector, words.Column, quote(string(words.Query)), s.K, s.Ranker, near.Weight, words.Weight, near.K), s.Results, s.K)
	}
}
