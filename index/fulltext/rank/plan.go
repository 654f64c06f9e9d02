package rank

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/dsl"
	"duckdb-paimon-go/index/fulltext/fst"
	"duckdb-paimon-go/paimon/fault"
)

// The limits of a query. A token that one match repeats counts once.
const (
	MaxTokens      = 1 << 14
	MaxFuzzyTokens = 1 << 10
	// MaxExpanded bounds the terms that all fuzzy tokens together stand for.
	MaxExpanded = 1 << 16
	// MaxBoost keeps every sum of scores finite.
	MaxBoost = 1e30
)

// plan is a query as one analyzer reads it.
type plan struct {
	root  clause
	terms []string // that have a weight, each once
	fuzzy []fuzzy  // each once
}

// clause is one of the types below.
type clause any

type (
	termClause struct {
		term  string
		boost float32
	}
	fuzzyClause struct {
		fuzzy
		boost float32
	}
	phraseClause struct {
		tokens []analyzer.Token // two or more, by position
		slop   uint32
		// unscored is set within the negative of a boost, where the library matches more loosely.
		unscored bool
	}
	// booleanClause matches nothing if it is empty.
	booleanClause struct{ must, should, mustNot []clause }
	boostClause   struct {
		positive, negative clause
		factor             float32
	}
)

// fuzzy stands for the first so many terms of a pattern.
type fuzzy struct {
	fst.Pattern
	limit int
}

type planner struct {
	plan
	analyzer            *analyzer.Analyzer
	tokens, fuzzyTokens int
	err                 error
}

func newPlan(q dsl.Query, a *analyzer.Analyzer) (*plan, error) {
	p := planner{analyzer: a}
	p.root = p.clause(q, false)
	slices.Sort(p.terms)
	p.terms = slices.Compact(p.terms)
	return &p.plan, p.err
}

func (p *planner) refuse(format string, args ...any) {
	if p.err == nil {
		p.err = fault.Invalid(format, args...)
	}
}

func (p *planner) count(tokens int) {
	if p.tokens += tokens; p.tokens > MaxTokens {
		p.refuse("the full-text query has more than %d tokens", MaxTokens)
	}
}

func (p *planner) clause(q dsl.Query, unscored bool) clause {
	if p.err != nil {
		return nil
	}
	all := func(queries []dsl.Query) (clauses []clause) {
		for _, q := range queries {
			clauses = append(clauses, p.clause(q, unscored))
		}
		return clauses
	}
	switch q := q.(type) {
	case dsl.Match:
		return p.match(q)
	case dsl.Phrase:
		return p.phrase(q, unscored)
	case dsl.Boolean:
		return booleanClause{all(q.Must), all(q.Should), all(q.MustNot)}
	case dsl.Boost:
		return boostClause{p.clause(q.Positive, unscored), p.clause(q.Negative, true), q.NegativeBoost}
	}
	p.refuse("there is no full-text query")
	return nil
}

func (p *planner) match(q dsl.Match) clause {
	if q.Boost > MaxBoost {
		p.refuse("the boost %g of a full-text query is above the limit of %g", q.Boost, MaxBoost)
	}
	var terms []string
	repeats := map[string]int{}
	for _, token := range p.analyzer.QueryTokens(q.Text, false) {
		if repeats[token.Term]++; repeats[token.Term] == 1 {
			terms = append(terms, token.Term)
		}
	}
	p.count(len(terms))
	var clauses []clause
	for i := 0; i < len(terms) && p.err == nil; i++ {
		clauses = append(clauses, p.token(q, terms[i], q.Boost*float32(repeats[terms[i]])))
	}
	if q.All {
		return booleanClause{must: clauses}
	}
	return booleanClause{should: clauses}
}

func (p *planner) token(q dsl.Match, term string, boost float32) clause {
	edits := q.Fuzziness
	if edits == dsl.AutoFuzziness {
		edits = min(utf8.RuneCountInString(term)/3, fst.MaxEdits)
	}
	if edits == 0 {
		p.terms = append(p.terms, term)
		return termClause{term, boost}
	}
	if p.fuzzyTokens++; p.fuzzyTokens > MaxFuzzyTokens {
		p.refuse("the full-text query has more than %d fuzzy tokens", MaxFuzzyTokens)
	}
	f := fuzzy{fst.Pattern{Word: term, Edits: edits}, min(q.MaxExpansions, MaxExpanded+1)}
	for chars := 0; chars < q.PrefixLength && f.Prefix < len(term); chars++ {
		_, size := utf8.DecodeRuneInString(term[f.Prefix:])
		f.Prefix += size
	}
	if !slices.Contains(p.fuzzy, f) {
		p.fuzzy = append(p.fuzzy, f)
	}
	return fuzzyClause{f, boost}
}

func (p *planner) phrase(q dsl.Phrase, unscored bool) clause {
	if !p.analyzer.Config().HasPositions() {
		p.refuse("a phrase needs the positions of tokens, but the full-text option with-position is false")
	}
	tokens := p.analyzer.QueryTokens(q.Text, true)
	p.count(len(tokens))
	for _, token := range tokens {
		p.terms = append(p.terms, token.Term)
	}
	switch len(tokens) {
	case 0:
		return booleanClause{}
	case 1:
		return termClause{tokens[0].Term, 1}
	}
	slices.SortStableFunc(tokens, func(a, b analyzer.Token) int { return cmp.Compare(a.Position, b.Position) })
	return phraseClause{tokens, q.Slop, unscored}
}

func checkExpanded(terms int) error {
	if terms > MaxExpanded {
		return fault.Invalid("the fuzzy tokens of the full-text query stand for more than %d terms; lower max_expansions", MaxExpanded)
	}
	return nil
}
