package dsl

import (
	"math"
	"strings"
)

// Parse reads a query such as {"match": {"query": "lake house", "operator": "And"}}.
func Parse(json []byte) (Query, error) {
	if err := checkSize(len(json)); err != nil {
		return nil, err
	}
	p := parser{reader: newReader(json)}
	q := p.query()
	if err := p.finish(); err != nil {
		return nil, err
	}
	return q, nil
}

type parser struct {
	*reader
	depth, clauses int
}

const kinds = "match, multi_match, match_phrase, boolean or boost"

func (p *parser) query() (q Query) {
	if p.depth++; p.depth > MaxDepth {
		p.failWhole("it is nested more than %d deep", MaxDepth)
	}
	p.countClause()
	p.object(func(kind string) {
		if q != nil {
			p.fail("a query has one key; combine queries with boolean")
		}
		switch kind {
		case "match":
			q = p.match()
		case "multi_match":
			q = p.multiMatch()
		case "match_phrase", "phrase":
			q = p.phrase()
		case "boolean":
			q = p.boolean()
		case "boost":
			q = p.boost()
		default:
			p.fail("unknown kind of query; expected %s", kinds)
		}
	})
	if q == nil {
		p.fail("expected a key: %s", kinds)
	}
	p.depth--
	return q
}

func (p *parser) countClause() {
	if p.clauses++; p.clauses > MaxClauses {
		p.failWhole("it has more than %d clauses", MaxClauses)
	}
}

func (p *parser) textField(text *string) field {
	return field{name: "query", alias: "terms", required: true, read: func() { *text = p.string() }}
}

func (p *parser) columnField(column *string) field {
	return field{name: "column", read: func() {
		if token := p.next(); token != nil {
			*column = strings.TrimSpace(p.asString(token))
		}
	}}
}

// matchFields are those that match and multi_match share.
func (p *parser) matchFields(m *Match) []field {
	return []field{
		p.textField(&m.Text),
		{name: "operator", read: func() { m.All = p.operator() }},
		{name: "fuzziness", read: func() { m.Fuzziness = p.fuzziness() }},
		{name: "max_expansions", alias: "maxExpansions", read: func() {
			m.MaxExpansions = int(min(p.asInteger(p.next(), 1, math.MaxUint64), math.MaxInt32))
		}},
		{name: "prefix_length", alias: "prefixLength", read: func() {
			m.PrefixLength = int(p.asInteger(p.next(), 0, math.MaxUint32))
		}},
	}
}

func (p *parser) match() Query {
	m := newMatch("")
	p.fields(append(p.matchFields(&m),
		field{name: "boost", read: func() { m.Boost = p.factor() }},
		p.columnField(&m.Column)))
	return m
}

func (p *parser) multiMatch() Query {
	m := newMatch("")
	var columns []string
	var boosts []float32
	p.fields(append(p.matchFields(&m),
		field{name: "boosts", alias: "boost", read: func() {
			p.array(func() { boosts = append(boosts, p.factor()) })
		}},
		field{name: "columns", required: true, read: func() {
			p.array(func() { columns = append(columns, strings.TrimSpace(p.string())) })
		}}))
	if len(columns) == 0 {
		p.fail("columns is empty")
	}
	if len(boosts) > 0 && len(boosts) != len(columns) {
		p.fail("there are %d boosts for %d columns", len(boosts), len(columns))
	}
	var matches []Query
	for i, column := range columns {
		if i > 0 {
			p.countClause()
		}
		m.Column = column
		if i < len(boosts) {
			m.Boost = boosts[i]
		}
		matches = append(matches, m)
	}
	if len(matches) == 1 {
		return m
	}
	return Boolean{Should: matches}
}

func (p *parser) phrase() Query {
	var q Phrase
	p.fields([]field{
		p.textField(&q.Text),
		{name: "slop", read: func() { q.Slop = uint32(p.asInteger(p.next(), 0, math.MaxUint32)) }},
		p.columnField(&q.Column),
	})
	return q
}

func (p *parser) boolean() Query {
	var q, paired Boolean
	list := func(name string, clauses *[]Query) field {
		return field{name: name, read: func() { p.array(func() { *clauses = append(*clauses, p.query()) }) }}
	}
	p.fields([]field{
		list("must", &q.Must), list("should", &q.Should), list("must_not", &q.MustNot),
		{name: "queries", read: func() { p.array(func() { p.pair(&paired) }) }},
	})
	// The library puts pairs last wherever they stand, and the order of a sum shows in its last bits.
	q.Must = append(q.Must, paired.Must...)
	q.Should = append(q.Should, paired.Should...)
	q.MustNot = append(q.MustNot, paired.MustNot...)
	if len(q.Must)+len(q.Should) == 0 {
		p.fail("expected at least one must or should clause")
	}
	return q
}

// pair adds a clause such as ["Must", {...}] to q.
func (p *parser) pair(q *Boolean) {
	var clauses *[]Query
	elements := 0
	p.array(func() {
		if elements++; elements == 1 {
			clauses = p.occurrence(q)
		} else {
			*clauses = append(*clauses, p.query())
		}
	})
	if elements != 2 {
		p.fail(`expected a pair such as ["Must", {"match": ...}]`)
	}
}

func (p *parser) occurrence(q *Boolean) *[]Query {
	switch word := p.string(); strings.TrimSpace(word) {
	case "Must", "must", "MUST":
		return &q.Must
	case "Should", "should", "SHOULD":
		return &q.Should
	case "MustNot", "must_not", "MUST_NOT", "mustnot", "MUSTNOT":
		return &q.MustNot
	default:
		p.unexpected(word, "Must, Should or MustNot")
		return nil
	}
}

func (p *parser) boost() Query {
	q := Boost{NegativeBoost: 0.5}
	p.fields([]field{
		{name: "positive", required: true, read: func() { q.Positive = p.query() }},
		{name: "negative", required: true, read: func() { q.Negative = p.query() }},
		{name: "negative_boost", read: func() {
			q.NegativeBoost = p.float("a number from 0 to 1", func(f float32) bool { return f >= 0 && f <= 1 })
		}},
	})
	return q
}

func (p *parser) operator() (all bool) {
	switch word := p.string(); strings.TrimSpace(word) {
	case "And", "and", "AND":
		return true
	case "Or", "or", "OR":
	default:
		p.unexpected(word, "And or Or")
	}
	return false
}

func (p *parser) fuzziness() int {
	token := p.next()
	if word, _ := token.(string); token == nil || strings.EqualFold(word, "auto") {
		return AutoFuzziness
	}
	edits, ok := integer(token)
	if !ok || edits > 2 {
		p.unexpected(token, `0, 1, 2 or "auto"`)
	}
	return int(edits)
}

func (p *parser) factor() float32 {
	return p.float("a positive number that fits a FLOAT", func(f float32) bool { return f > 0 })
}
