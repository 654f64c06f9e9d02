package rank

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/dsl"
	"duckdb-paimon-go/index/fulltext/fttest"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

func docsOf(first int64, texts ...string) (docs []fttest.Doc) {
	for i, text := range texts {
		docs = append(docs, fttest.Doc{Row: first + int64(i), Text: text})
	}
	return docs
}

func rowsOf(hits []Hit) (rows []int64) {
	for _, hit := range hits {
		rows = append(rows, hit.Row)
	}
	return rows
}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// The file's skip entry names the short row of the late block, which is its best only under the file's own average length.
func TestBestOfBlockDependsOnStatistics(t *testing.T) {
	texts := slices.Repeat([]string{"lake x"}, 1024)
	texts[0], texts[900], texts[901] = "lake lake"+strings.Repeat(" x", 20), "lake", "lake lake lake"+strings.Repeat(" x", 30)
	part, s := whole(t, fttest.Build(t, docsOf(0, texts...))), parse(t, `{"match": {"query": "lake"}}`)
	longRows := &Statistics{Docs: 1e6, Tokens: 1e9, Frequencies: map[string]int64{"lake": 1024}}
	for stats, want := range map[*Statistics]int64{nil: 900, longRows: 901} {
		if hits := must(s.Top(t.Context(), paimontest.Env(t), part, stats, 1, 0))(t); hits[0].Row != want {
			t.Errorf("got %v, want row %d", hits, want)
		}
	}
}

func TestFrequencyAboveAByte(t *testing.T) {
	texts := slices.Repeat([]string{"lake x"}, 600)
	texts[0], texts[500] = strings.Repeat("lake ", 280), strings.Repeat("lake ", 300)
	part := whole(t, fttest.Build(t, docsOf(0, texts...)))
	if hits := must(parse(t, `{"match": {"query": "lake"}}`).Top(t.Context(), paimontest.Env(t), part, nil, 1, 0))(t); hits[0].Row != 500 {
		t.Errorf("got %v", hits)
	}
}

// The library lists its segments in no order.
func TestTieGoesToLowerRowOfLaterSegment(t *testing.T) {
	part := whole(t, fttest.Build(t, docsOf(10, "lake", "lake"), docsOf(0, "lake", "lake")))
	hits := must(parse(t, `{"match": {"query": "lake"}}`).Top(t.Context(), paimontest.Env(t), part, nil, 2, 0))(t)
	if got := rowsOf(hits); !slices.Equal(got, []int64{0, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestFuzzyTerms(t *testing.T) {
	env := paimontest.Env(t)
	x := whole(t, fttest.Build(t, docsOf(0, "bake", "cake", "fake", "hake", "make"), docsOf(5, "lake", "rake"))).Index
	s := parse(t, `{"match": {"query": "lake", "fuzziness": 1, "max_expansions": 1}}`)
	for _, c := range []struct {
		rows              rowset.Set
		perSegment, table []int64
	}{
		{rowset.Everything(), []int64{0, 5}, []int64{0}},
		{rowset.Span(3, 7), []int64{5}, []int64{3}},
		{rowset.Of(4, 6), nil, []int64{4}},
	} {
		part := Part{x, c.rows}
		for stats, want := range map[*Statistics][]int64{nil: c.perSegment, must(s.Survey(t.Context(), env, part))(t): c.table} {
			if got := rowsOf(must(s.Top(t.Context(), env, part, stats, 10, 0))(t)); !slices.Equal(got, want) {
				t.Errorf("under %v with %v: got %v, want %v", c.rows, stats, got, want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	match := dsl.Match{Boost: 1, MaxExpansions: math.MaxInt}
	tokens, fuzzyTokens, expanded, boosted := match, match, match, match
	tokens.Text = numbered("%d ", MaxTokens+1)
	fuzzyTokens.Text, fuzzyTokens.Fuzziness = numbered("%d ", MaxFuzzyTokens+1), 1
	expanded.Text, expanded.Fuzziness = numbered("%d ", 1000), 2
	boosted.Boost = math.MaxFloat32
	part := whole(t, fttest.Build(t, docsOf(0, numbered("%d ", 1000), strings.Repeat("a b c ", 300))))
	for message, q := range map[string]dsl.Query{
		"more than 16384 tokens":      tokens,
		"more than 1024 fuzzy tokens": fuzzyTokens,
		"more than 65536 terms":       expanded,
		"above the limit of 1e+30":    boosted,
		"in too many ways":            dsl.Phrase{Text: strings.Repeat("c a b b a ", 200), Slop: math.MaxUint32},
	} {
		_, err := New(q).Top(t.Context(), paimontest.Env(t), part, nil, 10, 0)
		if !errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
	if _, err := New(expanded).Survey(t.Context(), paimontest.Env(t), part); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	config := analyzer.Default()
	config.WithPosition = false
	if err := New(dsl.Phrase{Text: "lake"}).Check(config); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("a phrase without positions: got %v", err)
	}
}

func TestLongPhraseIsInterrupted(t *testing.T) {
	text := strings.Repeat("a ", 10000)
	part := whole(t, fttest.Build(t, docsOf(0, slices.Repeat([]string{text + text}, 20)...)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	polls := 0
	ctx = query.WithPoll(ctx, func() {
		if polls++; polls == 10 {
			cancel()
		}
	})
	if _, err := New(dsl.Phrase{Text: text}).Top(ctx, paimontest.Env(t), part, nil, 10, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzSearch(f *testing.F) {
	data := must(os.ReadFile("testdata/words.index"))(f)
	for _, m := range fttest.Members(f, data) {
		f.Add(`{"boolean": {"must": [{"phrase": {"query": "lake lame lake", "slop": 2}}], "should": [{"match": {"query": "rive", "fuzziness": 2}}]}}`,
			uint(m.Offset+m.Length/2), []byte{0x85})
	}
	f.Fuzz(func(t *testing.T, text string, at uint, patch []byte) {
		q, err := dsl.Parse([]byte(text))
		x, openErr := tantivy.FromBytes("file.index", fttest.Patch(t, data, int(at%uint(len(data))), patch))
		if err != nil || openErr != nil {
			return
		}
		s, env, part := New(q), paimontest.Env(t), Part{x, rowset.Span(10, 900)}
		stats, err := s.Survey(t.Context(), env, part)
		if err != nil {
			return
		}
		all, err := s.Top(t.Context(), env, part, stats, math.MaxInt, 0)
		if err != nil {
			return
		}
		if top := must(s.Top(t.Context(), env, part, stats, 2, 0))(t); !slices.Equal(top, all[:min(2, len(all))]) {
			t.Fatalf("the top 2 are %v, but the best are %v", top, all[:min(2, len(all))])
		}
	})
}

// BenchmarkTop10 searches a cached file of 100,000 short rows, whose words follow Zipf's law.
func BenchmarkTop10(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf, texts := rand.NewZipf(random, 1.01, 1, 50000), make([]string, 100000)
	for i := range texts {
		var text []byte
		for range 8 + random.IntN(25) {
			text = fmt.Appendf(text, "w%d ", zipf.Uint64())
		}
		texts[i] = string(text)
	}
	data := fttest.Build(b, docsOf(0, texts...))
	ctx, env := b.Context(), paimontest.EnvOver(b, fttest.Files{"file": data})
	for _, c := range [][2]string{
		{"word", `{"match": {"query": "w10"}}`},
		{"three-words", `{"match": {"query": "w5 w20 w50"}}`},
		{"thirty-words", `{"match": {"query": "` + numbered("w%d7 ", 30) + `"}}`},
		{"phrase", `{"phrase": {"query": "w10 w20"}}`},
		{"fuzzy", `{"match": {"query": "w12345", "fuzziness": 2}}`},
	} {
		b.Run(c[0], func(b *testing.B) {
			s := parse(b, c[1])
			for b.Loop() {
				part := Part{must(tantivy.Open(ctx, env, "file", int64(len(data))))(b), rowset.Everything()}
				must(s.Top(ctx, env, part, must(s.Survey(ctx, env, part))(b), 10, 0))(b)
			}
		})
	}
}
