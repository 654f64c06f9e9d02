package rank

import "math/bits"

// term scores by BM25.
type term struct {
	cursor
	weight float32
}

func (t *term) enter() float32 {
	if !t.advance() {
		return none
	}
	return float32(t.weight * t.bestShare())
}

func (t *term) mark(need float64) {
	f := t.run.borrow()
	defer t.run.giveBack()
	for _, doc := range f.list.set(t.above(barFor(need, t.weight), f.list.docs[:0])).docs {
		t.run.markDoc(doc)
	}
}

func (t *term) score(list *docList, out []match) []match {
	r, postings := t.run, t.Postings
	for _, p := range t.intersect(list) {
		share := r.saturation.share(postings.Frequency(int(p.posting)), r.norms[list.docs[p.at]])
		out = append(out, match{p.at, t.weight * share})
	}
	return out
}

// anyTerm gives one score to the documents that hold any of the terms for which a fuzzy token stands.
type anyTerm struct {
	run      *run
	terms    []cursor
	value    float32
	postings int
}

func (n *anyTerm) enter() float32 {
	n.postings = 0
	for i := range n.terms {
		if n.terms[i].advance() {
			n.postings += n.terms[i].cost()
		}
	}
	if n.postings == 0 {
		return none
	}
	return n.value
}

func (n *anyTerm) cost() int { return n.postings }

func (n *anyTerm) mark(need float64) {
	if float64(n.value) < need {
		return
	}
	for i := 0; i < len(n.terms) && n.run.spend(n.terms[i].cost()); i++ {
		t := &n.terms[i]
		for _, doc := range t.Docs[t.from:t.to] {
			n.run.markDoc(doc)
		}
	}
}

func (n *anyTerm) score(list *docList, out []match) []match {
	var held [maxWindow / 64]uint64 // by place in the list
	for i := range n.terms {
		for _, p := range n.terms[i].intersect(list) {
			held[p.at/64] |= 1 << (p.at % 64)
		}
	}
	for i, word := range held[:(len(list.docs)+63)/64] {
		for ; word != 0; word &= word - 1 {
			out = append(out, match{uint32(i*64 + bits.TrailingZeros64(word)), n.value})
		}
	}
	return out
}
