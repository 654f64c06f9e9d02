package tantivy_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/index/fulltext/fst"
	"duckdb-paimon-go/index/fulltext/fttest"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name + ".index")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// inverted has for each term and row the positions, which are 0 if the file has none.
type inverted map[string]map[int64][]uint32

func invert(docs []fttest.Doc, withPositions bool) inverted {
	all := inverted{}
	for _, doc := range docs {
		for position, term := range strings.Fields(doc.Text) {
			if all[term] == nil {
				all[term] = map[int64][]uint32{}
			}
			if !withPositions {
				position = 0
			}
			all[term][doc.Row] = append(all[term][doc.Row], uint32(position))
		}
	}
	return all
}

// dump reads the terms of up to two characters, and those of the given words.
func dump(ctx context.Context, env *query.Env, x *tantivy.Index, words ...string) (inverted, error) {
	all := inverted{}
	for _, s := range x.Segments() {
		lists := map[string]*tantivy.List{}
		add := func(text string, t tantivy.Term) bool {
			if t.Docs > 0 {
				lists[text] = &tantivy.List{Term: t, WithPositions: x.Config().HasPositions()}
			}
			return true
		}
		for _, word := range words {
			t, err := s.Lookup(word)
			if err != nil {
				return nil, err
			}
			add(word, t)
		}
		if err := s.Near(ctx, fst.Pattern{Edits: 2}, add); err != nil {
			return nil, err
		}
		if err := s.Read(ctx, env, slices.Collect(maps.Values(lists))); err != nil {
			return nil, err
		}
		for text, l := range lists {
			if all[text] == nil {
				all[text] = map[int64][]uint32{}
			}
			for i, doc := range l.Docs {
				if l.WithPositions {
					all[text][s.Row(doc)] = l.AppendPositions(nil, i, 0)
				} else {
					all[text][s.Row(doc)] = make([]uint32, l.Frequency(i))
				}
			}
		}
	}
	return all, nil
}

func formula(n int, row func(i int64) int64) (docs []fttest.Doc) {
	for i := range n {
		text := "all " + strings.Repeat("even ", (i%3+1)*(1-i%2)) + fmt.Sprint("t", i%300)
		docs = append(docs, fttest.Doc{Row: row(int64(i)), Text: text})
	}
	return docs
}

func TestLibraryFiles(t *testing.T) {
	for name, docs := range map[string][]fttest.Doc{
		"blockwise":    formula(2000, func(i int64) int64 { return 1000 + 3*(i+i/700) }),
		"shuffled":     formula(310, func(i int64) int64 { return i * 7 % 310 << 33 }),
		"small":        formula(3, func(i int64) int64 { return i }),
		"no-tokens":    {{Row: 4}, {Row: 5}},
		"no-documents": nil,
	} {
		t.Run(name, func(t *testing.T) {
			data := fixture(t, name)
			env := paimontest.EnvOver(t, fttest.Files{name: data})
			x, err := tantivy.Open(t.Context(), env, name, int64(len(data)))
			if err != nil {
				t.Fatal(err)
			}
			want, tokens := invert(docs, name != "shuffled"), 0
			got, err := dump(t.Context(), env, x, append(slices.Collect(maps.Keys(want)), "eve", "evens")...)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("the lists differ from the texts: %v", err)
			}
			for _, doc := range docs {
				tokens += len(strings.Fields(doc.Text))
			}
			if x.Docs() != int64(len(docs)) || x.Tokens() != int64(tokens) {
				t.Errorf("got %d documents and %d tokens, want %d and %d", x.Docs(), x.Tokens(), len(docs), tokens)
			}
		})
	}
}

func TestMask(t *testing.T) {
	files := [][]byte{fixture(t, "blockwise"), fixture(t, "shuffled"), fttest.Build(t, formula(700, func(i int64) int64 { return i + 5 }))}
	env := paimontest.Env(t)
	rapid.Check(t, func(rt *rapid.T) {
		x, err := tantivy.FromBytes("file", files[rapid.IntRange(0, 2).Draw(rt, "file")])
		if err != nil {
			rt.Fatal(err)
		}
		s := x.Segments()[0]
		edges := rapid.SliceOf(rapid.Int64Range(0, s.Row(s.Docs()-1)+10)).Draw(rt, "edges")
		slices.Sort(edges)
		var rows rowset.Set
		for i := 1; i < len(edges); i += 2 {
			rows = rows.Append(edges[i-1], edges[i])
		}
		var want, got [4]int64 // documents, tokens, and documents with a common and a rare term
		for i, doc := range formula(int(s.Docs()), func(i int64) int64 { return s.Row(uint32(i)) }) {
			if rows.Contains(doc.Row) {
				want[0]++
				want[1] += int64(len(strings.Fields(doc.Text)))
				want[2] += int64(1 - i%2)
				want[3] += int64(strings.Count(doc.Text+" ", "t7 "))
			}
		}
		if m, some := s.Mask(rows); some {
			got[0], got[1] = s.Count(m)
			for i, word := range []string{"even", "t7"} {
				l := &tantivy.List{}
				if l.Term, err = s.Lookup(word); err != nil || s.Read(t.Context(), env, []*tantivy.List{l}) != nil {
					rt.Fatal("cannot read ", word)
				}
				got[2+i] = l.Count(m)
			}
		}
		if got != want {
			rt.Fatalf("got %v, want %v", got, want)
		}
	})
}

// What rounding takes off the hidden documents must not all fall to the few that are left.
func TestTokensUnderNarrowMask(t *testing.T) {
	docs := []fttest.Doc{{Row: 0, Text: "one two"}}
	for row := range int64(50) {
		docs = append(docs, fttest.Doc{Row: row + 1, Text: strings.Repeat("x ", 103)})
	}
	x, err := tantivy.FromBytes("file", fttest.Build(t, docs))
	if err != nil {
		t.Fatal(err)
	}
	m, _ := x.Segments()[0].Mask(rowset.Of(0))
	if docs, tokens := x.Segments()[0].Count(m); docs != 1 || tokens != 2 {
		t.Errorf("got %d documents and %d tokens", docs, tokens)
	}
}

// largeDocs make postings and positions that are too large to be read whole. Only row 77 has the word "z".
func largeDocs() (docs []fttest.Doc) {
	random := rand.New(rand.NewPCG(1, 2))
	for row := range int64(6000) {
		words := make([]string, 90)
		for i := range words {
			words[i] = strconv.Itoa(100 + random.IntN(900))
		}
		docs = append(docs, fttest.Doc{Row: row, Text: strings.Join(words, " ")})
	}
	docs[77].Text += " z"
	return docs
}

func TestRemoteReadsLittleAndOnce(t *testing.T) {
	const path = "mock://bucket/large.index"
	docs := largeDocs()
	data := fttest.Build(t, docs)
	env := paimontest.EnvOver(t, fttest.Files{path: data})
	want := inverted{"z": {77: {90}}, "500": invert(docs, true)["500"]}
	var cold query.Report
	for pass := range 2 {
		x, err := tantivy.Open(t.Context(), env, path, int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := dump(t.Context(), env, x, "500"); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("the lists differ from the texts: %v", err)
		}
		if pass == 0 {
			cold = env.Stats.Report()
		}
	}
	if cold.Requests > 12 || cold.BytesRead > int64(len(data))/10 {
		t.Errorf("%d requests read %d of %d bytes", cold.Requests, cold.BytesRead, len(data))
	}
	if warm := env.Stats.Report(); warm.Requests != cold.Requests {
		t.Errorf("the second search made %d requests", warm.Requests-cold.Requests)
	}
}
