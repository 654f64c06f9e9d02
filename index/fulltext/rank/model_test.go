package rank

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/index/fulltext/dsl"
	"duckdb-paimon-go/index/fulltext/fttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
)

// vocabulary has words of two letters, the common ones first. One edit can only replace a letter, or swap the two.
var vocabulary = strings.Fields("aa ab ba ca bb ac cb bc cc da ad db bd dc cd dd ea eb ec ed")

// model scores a row from its words alone. It knows no slop, and no length that a norm rounds.
type model struct {
	rows         map[int64][]string
	docs, tokens int64
	holding      map[string]int64
	terms        []string
}

func newModel(docs []fttest.Doc) *model {
	m := &model{rows: map[int64][]string{}, docs: int64(len(docs)), holding: map[string]int64{}}
	for _, doc := range docs {
		words := strings.Fields(doc.Text)
		m.rows[doc.Row] = words
		m.tokens += int64(len(words))
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
			m.holding[word]++
		}
	}
	m.terms = slices.Sorted(maps.Keys(m.holding))
	return m
}

// scorer gives the score of a row's words, and whether they match.
type scorer func(words []string) (float64, bool)

func (m *model) bm25(phrase []string, boost float32) scorer {
	idf := 0.0
	for _, word := range phrase {
		n := float64(m.holding[word])
		idf += math.Log(1 + (float64(m.docs)-n+0.5)/(n+0.5))
	}
	return func(words []string) (float64, bool) {
		tf := 0.0
		for i := range len(words) - len(phrase) + 1 {
			if slices.Equal(words[i:i+len(phrase)], phrase) {
				tf++
			}
		}
		if tf == 0 {
			return 0, false
		}
		return float64(boost) * idf * 2.2 * tf / (tf + 1.2*(0.25+0.75*float64(len(words))*float64(m.docs)/float64(m.tokens))), true
	}
}

func (m *model) fuzzy(word string, q dsl.Match) scorer {
	terms := slices.DeleteFunc(slices.Clone(m.terms), func(t string) bool {
		return t[0] != word[0] && (q.PrefixLength > 0 || t[1] != word[1] && (t[0] != word[1] || t[1] != word[0]))
	})
	terms = terms[:min(len(terms), q.MaxExpansions)]
	return func(words []string) (float64, bool) {
		return float64(q.Boost), slices.ContainsFunc(words, func(w string) bool { return slices.Contains(terms, w) })
	}
}

func combine(must, should, mustNot []scorer) scorer {
	return func(words []string) (sum float64, matched bool) {
		for i, clause := range slices.Concat(must, should, mustNot) {
			score, ok := clause(words)
			if i < len(must) && !ok || i >= len(must)+len(should) && ok {
				return 0, false
			}
			if ok {
				sum, matched = sum+score, true
			}
		}
		return sum, matched
	}
}

func (m *model) scorers(queries ...dsl.Query) (all []scorer) {
	for _, q := range queries {
		switch q := q.(type) {
		case dsl.Match:
			var tokens []scorer
			for word := range strings.FieldsSeq(q.Text) {
				if q.Fuzziness > 0 {
					tokens = append(tokens, m.fuzzy(word, q))
				} else {
					tokens = append(tokens, m.bm25([]string{word}, q.Boost))
				}
			}
			if q.All {
				all = append(all, combine(tokens, nil, nil))
			} else {
				all = append(all, combine(nil, tokens, nil))
			}
		case dsl.Phrase:
			all = append(all, m.bm25(strings.Fields(q.Text), 1))
		case dsl.Boolean:
			all = append(all, combine(m.scorers(q.Must...), m.scorers(q.Should...), m.scorers(q.MustNot...)))
		case dsl.Boost:
			sides := m.scorers(q.Positive, q.Negative)
			all = append(all, func(words []string) (float64, bool) {
				score, ok := sides[0](words)
				if _, demoted := sides[1](words); demoted {
					score *= float64(q.NegativeBoost)
				}
				return score, ok
			})
		}
	}
	return all
}

// dice makes rows and queries from one seed, since drawing each word from rapid is slow.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) text(words int) string {
	text := make([]string, words)
	for i := range text {
		text[i] = vocabulary[int(math.Pow(d.Float64(), 4)*float64(len(vocabulary)))]
	}
	return strings.Join(text, " ")
}

func (d dice) query(depth int, slop uint32) dsl.Query {
	some := func(n int) (queries []dsl.Query) {
		for range n {
			queries = append(queries, d.query(depth-1, slop))
		}
		return queries
	}
	switch kind := d.IntN(4 + 2*min(depth, 1)); kind {
	case 0, 1, 2:
		return dsl.Match{
			Text: d.text(1 + d.IntN(4)), All: d.IntN(4) == 0, Boost: pick[float32](d, 1, 1, 0.01, 7),
			Fuzziness: kind / 2, MaxExpansions: pick(d, 1, 2, 50), PrefixLength: d.IntN(2),
		}
	case 3:
		return dsl.Phrase{Text: d.text(1 + d.IntN(4)), Slop: slop}
	case 4:
		return dsl.Boolean{Must: some(d.IntN(3)), Should: some(1 + d.IntN(2)), MustNot: some(d.IntN(2))}
	}
	return dsl.Boost{Positive: some(1)[0], Negative: some(1)[0], NegativeBoost: pick[float32](d, 0, 0.5)}
}

// part returns a file of a few segments under a mask, with the rows that pass. Parts differ in their average lengths.
func (d dice) part(t *testing.T, row *int64, docs int) (p Part, live []fttest.Doc) {
	segments, longest, stride := make([][]fttest.Doc, 1+d.IntN(2)), pick(d, 3, 10, 39), 1+d.IntN(2)
	share, visible := pick(d, 1, 1, 0.9, 0.02), true
	var rows rowset.Set
	for i := range docs {
		doc := fttest.Doc{Row: *row, Text: d.text(d.IntN(longest + 1))}
		at := i * len(segments) / docs
		segments[at] = append(segments[at], doc)
		if *row += int64(1 + d.IntN(stride)); d.IntN(4) == 0 {
			visible = d.Float64() < share
		}
		if visible {
			live, rows = append(live, doc), rows.Append(doc.Row, *row)
		}
	}
	return Part{whole(t, fttest.Build(t, segments...)).Index, rows}, live
}

// Whatever the files, masks, k and floor, a search gives what an exhaustive one gives over a file of just the visible rows.
func TestPruningChangesNothing(t *testing.T) {
	ctx, env := t.Context(), paimontest.Env(t)
	rapid.Check(t, func(rt *rapid.T) {
		d := dice{rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))}
		var parts []Part
		var live []fttest.Doc
		var row int64
		for range 1 + d.IntN(3) {
			docs := pick(d, 3, 200, 700, 1200)
			if d.IntN(60) == 0 {
				docs = 5 * maxWindow / 2
			}
			part, visible := d.part(t, &row, docs)
			parts, live = append(parts, part), append(live, visible...)
		}
		single, m := whole(rt, fttest.Build(t, live)), newModel(live)
		for round := range 8 {
			slop := pick[uint32](d, 0, 0, 2)
			q := d.query(d.IntN(3), slop)
			s, stats := New(q), &Statistics{}
			for _, part := range parts {
				stats.Add(must(s.Survey(ctx, env, part))(rt))
			}
			all := must(s.Top(ctx, env, single, nil, math.MaxInt, 0))(rt)
			if slop == 0 && round < 3 {
				m.check(rt, q, all)
			}
			k, floor := pick(d, 1, 2, 10, 300), float32(0)
			var got []Hit
			for _, i := range d.Perm(len(parts)) {
				got = append(got, must(s.Top(ctx, env, parts[i], stats, k, floor))(rt)...)
				if slices.SortFunc(got, Compare); len(got) >= k {
					got, floor = got[:k], got[k-1].Score
				}
			}
			if want := all[:min(k, len(all))]; !slices.Equal(got, want) {
				rt.Fatalf("%+v: got %v, want %v", q, got, want)
			}
		}
	})
}

func (m *model) check(t *rapid.T, q dsl.Query, hits []Hit) {
	score, got := m.scorers(q)[0], map[int64]float64{}
	for i, hit := range hits {
		if got[hit.Row] = float64(hit.Score); i > 0 && (hits[i-1].Score < hit.Score || hits[i-1].Score == hit.Score && hits[i-1].Row >= hit.Row) {
			t.Fatalf("%+v: %v is before %v", q, hits[i-1], hit)
		}
	}
	for row, words := range m.rows {
		want, matches := score(words)
		// The idf of a term that nearly all rows hold is the logarithm of a float32 just above 1.
		if have, found := got[row]; found != matches || found && math.Abs(have-want) > 1e-5*(1+want) {
			t.Fatalf("%+v: row %d %q got %v, %v; want %v, %v", q, row, words, have, found, want, matches)
		}
	}
}
