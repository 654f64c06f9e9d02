package rank

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"duckdb-paimon-go/index/fulltext/dsl"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
)

// must returns a function of the test, so that a call with two results can be its only argument.
func must[T any](value T, err error) func(fataler) T {
	return func(t fataler) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func parse(t fataler, text string) *Search {
	return New(must(dsl.Parse([]byte(text)))(t))
}

func whole(t fataler, data []byte) Part {
	return Part{must(tantivy.FromBytes("file.index", data))(t), rowset.Everything()}
}

func near[T float32 | float64](a, b T) bool { return math.Abs(float64(a-b)) <= 1e-6*float64(b) }

func TestLibraryAnswers(t *testing.T) {
	env := paimontest.Env(t)
	for _, name := range []string{"words", "ngrams"} {
		part := whole(t, must(os.ReadFile("testdata/"+name+".index"))(t))
		for line := range bytes.Lines(must(os.ReadFile("testdata/" + name + ".jsonl"))(t)) {
			var want struct {
				Query    json.RawMessage
				Matches  int
				RowSum   int64   `json:"row_sum"`
				ScoreSum float64 `json:"score_sum"`
				Best     []Hit
			}
			if err := json.Unmarshal(line, &want); err != nil {
				t.Fatal(err)
			}
			s := parse(t, string(want.Query))
			hits := must(s.Top(t.Context(), env, part, nil, math.MaxInt, 0))(t)
			rows, scores := int64(0), 0.0
			for _, hit := range hits {
				rows, scores = rows+hit.Row, scores+float64(hit.Score)
			}
			if len(hits) != want.Matches || rows != want.RowSum || !near(scores, want.ScoreSum) {
				t.Fatalf("got %d matches with sums %d and %v, want %s", len(hits), rows, scores, line)
			}
			// The library breaks ties by document, and we by row id.
			for i, best := range want.Best {
				at := slices.IndexFunc(hits, func(h Hit) bool { return h.Row == best.Row })
				if at < 0 || !near(hits[at].Score, best.Score) || !near(hits[i].Score, best.Score) {
					t.Fatalf("got %v, want %s", hits[:len(want.Best)], line)
				}
			}
			// A table of one segment has the statistics of its file.
			stats := must(s.Survey(t.Context(), env, part))(t)
			if top := must(s.Top(t.Context(), env, part, stats, 3, 0))(t); !slices.Equal(top, hits[:len(want.Best)]) {
				t.Fatalf("the top 3 are %v, want %s", top, line)
			}
		}
	}
}
