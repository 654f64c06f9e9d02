package dsl_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/index/fulltext/dsl"
	"duckdb-paimon-go/paimon/fault"
)

func match(text string) dsl.Match { return dsl.Match{Text: text, Boost: 1, MaxExpansions: 50} }

// expand puts a match of "a" for $a, and so on.
var expand = strings.NewReplacer("$a", `{"match":{"query":"a"}}`, "$b", `{"match":{"query":"b"}}`).Replace

var accepted = []struct {
	json string
	want dsl.Query
}{
	{` {"match": {"query": "a"}} `, match("a")},
	{`{"match": {"terms": "", "column": null, "operator": "or"}}`, match("")},
	{`{"match": {"query": "a", "column": " text ", "operator": " AND ", "boost": 2.5, "fuzziness": 2, "maxExpansions": 7, "prefixLength": 1}}`,
		dsl.Match{Column: "text", Text: "a", All: true, Boost: 2.5, Fuzziness: 2, MaxExpansions: 7, PrefixLength: 1}},
	{`{"match": {"query": "a", "fuzziness": "AUTO", "max_expansions": 18446744073709551615, "prefix_length": 3}}`,
		dsl.Match{Text: "a", Boost: 1, Fuzziness: dsl.AutoFuzziness, MaxExpansions: 1<<31 - 1, PrefixLength: 3}},
	{`{"match": {"query": "a", "fuzziness": null}}`, dsl.Match{Text: "a", Boost: 1, Fuzziness: dsl.AutoFuzziness, MaxExpansions: 50}},
	{`{"multi_match": {"query": "a", "columns": ["text"], "boost": [3]}}`, dsl.Match{Column: "text", Text: "a", Boost: 3, MaxExpansions: 50}},
	{`{"multi_match": {"query": "a", "columns": ["", ""], "boosts": []}}`, dsl.Boolean{Should: []dsl.Query{match("a"), match("a")}}},
	{`{"match_phrase": {"query": "a \"b\""}}`, dsl.Phrase{Text: `a "b"`}},
	{`{"phrase": {"terms": "a", "slop": 4294967295, "column": "text"}}`, dsl.Phrase{Column: "text", Text: "a", Slop: 1<<32 - 1}},
	{`{"boolean": {"queries": [["must", $b], ["MustNot", $a], ["SHOULD", $a]], "must": [$a], "must_not": [$b], "should": []}}`,
		dsl.Boolean{Must: []dsl.Query{match("a"), match("b")}, Should: []dsl.Query{match("a")}, MustNot: []dsl.Query{match("b"), match("a")}}},
	{`{"boost": {"positive": $a, "negative": $b}}`, dsl.Boost{Positive: match("a"), Negative: match("b"), NegativeBoost: 0.5}},
	{`{"boost": {"positive": $a, "negative": $b, "negative_boost": 0}}`, dsl.Boost{Positive: match("a"), Negative: match("b")}},
}

func TestAccepted(t *testing.T) {
	for _, c := range accepted {
		if got, err := dsl.Parse([]byte(expand(c.json))); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v", c.json, got, err)
		}
	}
}

var refused = []struct{ json, want string }{
	{``, "ends too soon"},
	{`{"match": {"query": "a"}`, "ends too soon"},
	{`{"match": {"query": "a",}}`, "malformed JSON"},
	{`{"match" {"query": "a"}}`, "malformed JSON"},
	{`$a $b`, "text after its end"},
	{`"lake"`, `expected an object, not "lake"`},
	{`{}`, "expected a key: match, multi_match"},
	{`{"Match": {"query": "a"}}`, "at Match: unknown kind of query"},
	{`{"match": {"query": "a"}, "phrase": {"query": "a"}}`, "a query has one key"},
	{`{"match": {}}`, "at match: the field query is missing"},
	{`{"match": {"query": null}}`, "at match.query: expected a string, not null"},
	{`{"match": {"query": "a", "terms": "b"}}`, "query is given twice"},
	{`{"match": {"query": "a", "operator": "aNd"}}`, `expected And or Or, not "aNd"`},
	{`{"match": {"query": "a", "boost": 0}}`, "expected a positive number"},
	{`{"match": {"query": "a", "boost": 1e-60}}`, "expected a positive number"},
	{`{"match": {"query": "a", "boost": 1e39}}`, "expected a positive number"},
	{`{"match": {"query": "a", "boost": "2"}}`, "expected a positive number"},
	{`{"match": {"query": "a", "fuzziness": 3}}`, `expected 0, 1, 2 or "auto", not 3`},
	{`{"match": {"query": "a", "fuzziness": "1"}}`, `expected 0, 1, 2 or "auto", not "1"`},
	{`{"match": {"query": "a", "max_expansions": 0}}`, "expected an integer from 1"},
	{`{"phrase": {"query": "a", "slop": 1.0}}`, "at phrase.slop: expected an integer"},
	{`{"phrase": {"query": "a", "slop": -1}}`, "at phrase.slop: expected an integer"},
	{`{"phrase": {"query": "a", "slop": 4294967296}}`, "at phrase.slop: expected an integer"},
	{`{"multi_match": {"query": "a"}}`, "the field columns is missing"},
	{`{"multi_match": {"query": "a", "columns": []}}`, "columns is empty"},
	{`{"multi_match": {"query": "a", "columns": ["text"], "boosts": [1, 2]}}`, "2 boosts for 1 columns"},
	{`{"boolean": {}}`, "at least one must or should"},
	{`{"boolean": {"must_not": [$a]}}`, "at least one must or should"},
	{`{"boolean": {"must": $a}}`, "expected a list, not an object"},
	{`{"boolean": {"queries": [["Must"]]}}`, "expected a pair"},
	{`{"boolean": {"queries": [["Must", $a, $b]]}}`, "expected a pair"},
	{`{"boolean": {"queries": [["Filter", $a]]}}`, "expected Must, Should or MustNot"},
	{`{"boost": {"positive": $a}}`, "the field negative is missing"},
	{`{"boost": {"positive": $a, "negative": $b, "negative_boost": 1.5}}`, "expected a number from 0 to 1"},
	// The library ignores these.
	{`{"boolean": {"must": [$a, {"match": {"query": "a", "fuzzy": 1}}]}}`, "at boolean.must[1].match.fuzzy: unknown field; expected one of query, operator, fuzziness"},
	{`{"phrase": {"query": "a", "": 1}}`, "unknown field"},
}

func TestRefused(t *testing.T) {
	for _, c := range refused {
		if _, err := dsl.Parse([]byte(expand(c.json))); !errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.json, err, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		limit int
		want  string
		query func(n int) string
	}{
		{dsl.MaxDepth, "nested more than 64 deep", func(n int) string {
			return strings.Repeat(`{"boolean":{"must":[`, n-1) + "$a" + strings.Repeat("]}}", n-1)
		}},
		{dsl.MaxClauses, "more than 1024 clauses", func(n int) string {
			return `{"boolean":{"should":[$a` + strings.Repeat(",$a", n-2) + "]}}"
		}},
		{dsl.MaxClauses, "more than 1024 clauses", func(n int) string {
			return `{"multi_match":{"query":"a","columns":[""` + strings.Repeat(`,""`, n-1) + "]}}"
		}},
		{dsl.MaxBytes, "the limit is 131072", func(n int) string { return "$a" + strings.Repeat(" ", n-len(expand("$a"))) }},
	} {
		if _, err := dsl.Parse([]byte(expand(c.query(c.limit)))); err != nil {
			t.Errorf("at the limit of %d: %v", c.limit, err)
		}
		if _, err := dsl.Parse([]byte(expand(c.query(c.limit + 1)))); !errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestWordsAreNeverSyntax(t *testing.T) {
	text := expand("$a")
	if got, err := dsl.Words(text); err != nil || got != match(text) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := dsl.Words(strings.Repeat("a", dsl.MaxBytes+1)); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("too many words give %v", err)
	}
}

func TestColumns(t *testing.T) {
	q, err := dsl.Parse([]byte(expand(`{"boost": {"negative": {"phrase": {"query": "a", "column": "c"}},
		"positive": {"boolean": {"must": [$a], "must_not": [{"multi_match": {"query": "a", "columns": ["b", "a", "b"]}}]}}}}`)))
	if got := dsl.Columns(q); err != nil || !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range accepted {
		f.Add([]byte(expand(c.json)))
	}
	for _, c := range refused {
		f.Add([]byte(expand(c.json)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		q, err := dsl.Parse(text)
		if err == nil && (q == nil || !json.Valid(text)) || err != nil && !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("got %+v, %v", q, err)
		}
	})
}
