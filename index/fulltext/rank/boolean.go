package rank

import (
	"cmp"
	"math"
	"slices"
)

// child is a node with its bound in the window.
type child struct {
	node
	bound float32
}

// boolean scores the sum of its must clauses plus the sum of its should clauses, each taken in the query's order. Its bound is
// added up in the same order, so that rounding cannot lift a score above it.
type boolean struct {
	run                   *run
	must, should, mustNot []child
	byBound               []child // the should clauses that are in the window
}

func (n *boolean) enter() float32 {
	var must, should float32
	for i := range n.must {
		c := &n.must[i]
		if c.bound = c.enter(); c.bound == none {
			return none
		}
		must += c.bound
	}
	n.byBound = n.byBound[:0]
	for i := range n.should {
		c := &n.should[i]
		if c.bound = c.enter(); c.bound != none {
			should += c.bound
			n.byBound = append(n.byBound, *c)
		}
	}
	if len(n.must)+len(n.byBound) == 0 {
		return none
	}
	for i := range n.mustNot {
		n.mustNot[i].bound = n.mustNot[i].enter()
	}
	return must + should
}

func (n *boolean) cheapest() child {
	return slices.MinFunc(n.must, func(a, b child) int { return cmp.Compare(a.cost(), b.cost()) })
}

func (n *boolean) cost() int {
	if len(n.must) == 0 {
		sum := 0
		for _, c := range n.byBound {
			sum += c.cost()
		}
		return sum
	}
	least := math.MaxInt
	for _, c := range n.must {
		least = min(least, c.cost())
	}
	return least
}

func (n *boolean) mark(need float64) {
	var total float64
	for _, children := range [][]child{n.must, n.byBound} {
		for _, c := range children {
			total += float64(c.bound)
		}
	}
	// Allow for the rounding of each float32 that is added, and for that of the total.
	rounding := float64(float64(len(n.must)+len(n.byBound)) * 0x1p-23)
	need = float64(need*(1-rounding)) - float64(total*1e-10)
	markOne := func(c child) { c.mark(need - (total - float64(c.bound))) }
	if len(n.must) > 0 {
		markOne(n.cheapest())
		return
	}
	// The weakest clauses cannot reach the need by themselves, so a document must have one of the others.
	slices.SortFunc(n.byBound, func(a, b child) int { return cmp.Compare(a.bound, b.bound) })
	var weak float64
	for _, c := range n.byBound {
		if weak += float64(c.bound); weak >= need && n.run.spend(1) {
			markOne(c)
		}
	}
}

func (n *boolean) score(list *docList, out []match) []match {
	f := n.run.borrow()
	defer n.run.giveBack()
	if len(n.must) > 0 {
		list = n.require(f, list)
	}
	if len(list.docs) == 0 || !n.run.spend(len(list.docs)) {
		return out
	}
	sums := f.resetSums(len(list.docs))
	for _, c := range n.should {
		for _, m := range f.ask(c, list) {
			if sums[m.at] == none {
				sums[m.at] = 0
			}
			sums[m.at] += m.score
		}
	}
	if len(n.must) > 0 {
		for i, m := range f.live {
			sums[i] = m.score + max(sums[i], 0)
		}
	}
	for _, c := range n.mustNot {
		for _, m := range f.ask(c, list) {
			sums[m.at] = none
		}
	}
	for i, sum := range sums {
		if sum == none {
			continue
		}
		at := uint32(i)
		if len(n.must) > 0 {
			at = f.live[i].at
		}
		out = append(out, match{at, sum})
	}
	return out
}

// require returns the docs that match every must clause, and leaves their places and sums in f.live.
func (n *boolean) require(f *frame, list *docList) *docList {
	f.live = n.must[0].score(list, f.live[:0])
	for _, c := range n.must[1:] {
		found := f.ask(c, f.narrow(list, f.live))
		for i, m := range found {
			f.live[i] = match{f.live[m.at].at, f.live[m.at].score + m.score}
		}
		f.live = f.live[:len(found)]
	}
	return f.narrow(list, f.live)
}

// demoted multiplies a node's score by a factor of at most 1 where another matches too.
type demoted struct {
	node
	run           *run
	negative      node
	negativeBound float32
	factor        float32
}

func (n *demoted) enter() float32 {
	n.negativeBound = n.negative.enter()
	return n.node.enter()
}

func (n *demoted) score(list *docList, out []match) []match {
	before := len(out)
	out = n.node.score(list, out)
	own := out[before:]
	f := n.run.borrow()
	defer n.run.giveBack()
	for _, m := range f.ask(child{n.negative, n.negativeBound}, f.narrow(list, own)) {
		own[m.at].score *= n.factor
	}
	return out
}
