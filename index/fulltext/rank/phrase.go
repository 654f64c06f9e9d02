package rank

import "duckdb-paimon-go/paimon/fault"

// maxOccurrences bounds how often one row may hold a term of a phrase, since its positions are decoded at once.
const maxOccurrences = 1 << 24

// phrase scores by BM25 of how often it occurs.
type phrase struct {
	run      *run
	terms    []*phraseTerm // each once, the rarest first
	tokens   []phraseToken // the rarest first
	weight   float32
	slop     uint32
	unscored bool
}

type phraseTerm struct {
	cursor
	// limits says that the phrase occurs no more often than the term.
	limits bool
	// posting is the place of the document at hand.
	posting int
}

// phraseToken has the offset that brings it to the position of the phrase's last.
type phraseToken struct {
	*phraseTerm
	offset uint32
}

func (n *phrase) carriesSlop(tokens int) bool { return n.slop > 0 && tokens > 2 }

func (n *phrase) enter() float32 {
	share := float32(1)
	for _, t := range n.terms {
		if !t.advance() {
			return none
		}
		if t.limits {
			share = min(share, t.bestShare())
		}
	}
	return float32(n.weight * share)
}

func (n *phrase) cost() int { return n.terms[0].cost() }

// mark leaves the positions to score.
func (n *phrase) mark(need float64) {
	r := n.run
	f := r.borrow()
	defer r.giveBack()
	limit := barFor(need, n.weight)
	for i, t := range n.terms {
		var b bar
		if t.limits {
			b = limit
		}
		kept := f.list.docs[:0]
		if i == 0 {
			kept = t.above(b, kept)
		} else {
			for _, p := range t.intersect(&f.list) {
				if doc := t.Docs[p.posting]; b.passes(t.Frequency(int(p.posting)), r.saturation[r.norms[doc]]) {
					kept = append(kept, doc)
				}
			}
		}
		f.list.set(kept)
	}
	for _, doc := range f.list.docs {
		r.markDoc(doc)
	}
}

func (n *phrase) score(list *docList, out []match) []match {
	r := n.run
	for _, t := range n.terms {
		t.posting = t.from
	}
	for _, p := range n.terms[0].intersect(list) {
		if r.err != nil {
			break
		}
		if doc := list.docs[p.at]; n.moveTo(doc, int(p.posting)) {
			if count := n.count(); count > 0 {
				out = append(out, match{p.at, n.weight * r.saturation.share(count, r.norms[doc])})
			}
		}
	}
	return out
}

// moveTo reports whether all terms are in a document, which the first has at the given place.
func (n *phrase) moveTo(doc uint32, posting int) bool {
	n.terms[0].posting = posting
	for _, t := range n.terms[1:] {
		if t.posting = t.seek(t.posting, doc); t.posting == t.to || t.Docs[t.posting] != doc || !n.run.spend(2) {
			return false
		}
	}
	return true
}

func (n *phrase) positions(token phraseToken, out []uint32) []uint32 {
	occurrences := token.Frequency(token.posting)
	if occurrences > maxOccurrences {
		n.run.err = fault.Invalid("a phrase cannot be searched in a row that holds one of its tokens more than %d times", maxOccurrences)
	}
	if !n.run.spend(2 * int(occurrences)) {
		return out[:0]
	}
	return token.AppendPositions(out[:0], token.posting, token.offset)
}

// count returns how often the phrase occurs in the document at hand.
func (n *phrase) count() (count uint32) {
	m := &n.run.matcher
	m.left = n.positions(n.tokens[0], m.left)
	m.start(n.slop)
	for i, token := range n.tokens[1:] {
		if m.right = n.positions(token, m.right); len(m.left) == 0 || len(m.right) == 0 {
			return 0
		}
		switch last := i == len(n.tokens)-2; {
		case n.slop == 0:
			count = m.exactly()
		case !n.carriesSlop(len(n.tokens)) || last && n.unscored:
			count = m.nearby()
		default:
			var ok bool
			if count, ok = m.carrying(last); !ok {
				n.run.err = fault.Invalid("a phrase of %d tokens with a slop of %d matches a row in too many ways; lower the slop",
					len(n.tokens), n.slop)
			}
			n.run.spend(len(m.left))
		}
	}
	return count
}
