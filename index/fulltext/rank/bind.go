package rank

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// binder turns a plan into the nodes that search one segment. A clause that cannot match there becomes nil.
type binder struct {
	run     *run
	segment *tantivy.Segment
	stats   *Statistics
	// perSegment lets the segment's own terms decide what the library lets them decide.
	perSegment bool

	root     node
	mask     tantivy.Mask
	byTerm   map[string]*tantivy.List
	lists    []*tantivy.List
	expanded int
	err      error
}

// prepare sets the root and the mask, and reads the lists.
func (b *binder) prepare(ctx context.Context, env *query.Env, root clause, rows rowset.Set) error {
	var some bool
	if b.mask, some = b.segment.Mask(rows); !some {
		return nil
	}
	b.byTerm = map[string]*tantivy.List{}
	if b.root = b.bind(ctx, root); b.err != nil || b.root == nil {
		return b.err
	}
	return b.segment.Read(ctx, env, b.lists)
}

// list returns nil if the segment lacks the term.
func (b *binder) list(term string) *tantivy.List {
	l, known := b.byTerm[term]
	if known || b.err != nil {
		return l
	}
	var t tantivy.Term
	if t, b.err = b.segment.Lookup(term); t.Docs > 0 {
		l = &tantivy.List{Term: t}
		b.lists = append(b.lists, l)
	}
	b.byTerm[term] = l
	return l
}

func (b *binder) bind(ctx context.Context, c clause) node {
	if b.err != nil {
		return nil
	}
	switch c := c.(type) {
	case termClause:
		if l := b.list(c.term); l != nil {
			return &term{cursor{run: b.run, List: l}, weightOf(b.stats.idf(c.term)) * c.boost}
		}
	case fuzzyClause:
		return b.fuzzy(ctx, c)
	case phraseClause:
		return b.phrase(c)
	case booleanClause:
		return b.boolean(ctx, c)
	case boostClause:
		positive := b.bind(ctx, c.positive)
		if positive == nil {
			return nil
		}
		if negative := b.bind(ctx, c.negative); negative != nil {
			return &demoted{run: b.run, node: positive, negative: negative, factor: c.factor}
		}
		return positive
	}
	return nil
}

func (b *binder) boolean(ctx context.Context, c booleanClause) node {
	all := func(clauses []clause) []child {
		children := make([]child, 0, len(clauses))
		for _, c := range clauses {
			if n := b.bind(ctx, c); n != nil {
				children = append(children, child{node: n})
			}
		}
		return children
	}
	n := &boolean{run: b.run, must: all(c.must)}
	if len(n.must) < len(c.must) {
		return nil
	}
	if n.should = all(c.should); len(n.must)+len(n.should) == 0 {
		return nil
	}
	if n.mustNot = all(c.mustNot); len(n.must)+len(n.should)+len(n.mustNot) == 1 {
		return slices.Concat(n.must, n.should)[0].node
	}
	return n
}

func (b *binder) fuzzy(ctx context.Context, c fuzzyClause) node {
	terms := b.stats.expansions[c.fuzzy]
	if b.perSegment {
		b.err = b.segment.Near(ctx, c.Pattern, func(text string, _ tantivy.Term) bool {
			terms = append(terms, text)
			return len(terms) < c.limit
		})
	}
	b.expanded += len(terms)
	b.err = cmp.Or(b.err, checkExpanded(b.expanded), query.Checkpoint(ctx))
	n := &anyTerm{run: b.run, value: c.boost}
	for _, term := range terms {
		if l := b.list(term); l != nil {
			n.terms = append(n.terms, cursor{run: b.run, List: l})
		}
	}
	if n.terms == nil {
		return nil
	}
	return n
}

func (b *binder) phrase(c phraseClause) node {
	var idf float32
	for _, token := range c.tokens {
		if b.list(token.Term) == nil {
			return nil
		}
		idf += b.stats.idf(token.Term)
	}
	// The library takes the tokens from the rarest up, and with slop that order changes what matches.
	rarity := func(token analyzer.Token) int64 {
		if b.perSegment {
			return int64(b.byTerm[token.Term].Term.Docs)
		}
		return b.stats.Frequencies[token.Term]
	}
	tokens := slices.Clone(c.tokens)
	slices.SortStableFunc(tokens, func(x, y analyzer.Token) int { return cmp.Compare(rarity(x), rarity(y)) })

	n := &phrase{run: b.run, weight: weightOf(idf), slop: c.slop, unscored: c.unscored}
	end := c.tokens[len(c.tokens)-1].Position
	distinct := map[string]*phraseTerm{}
	for i, token := range tokens {
		t := distinct[token.Term]
		if t == nil {
			t = &phraseTerm{cursor: cursor{run: b.run, List: b.byTerm[token.Term]}}
			t.WithPositions, distinct[token.Term] = true, t
			n.terms = append(n.terms, t)
		}
		t.limits = t.limits || !n.carriesSlop(len(tokens)) || i == len(tokens)-1
		n.tokens = append(n.tokens, phraseToken{t, end - token.Position})
	}
	return n
}
