package rank

import (
	"math"
	"slices"

	"duckdb-paimon-go/index/fulltext/tantivy"
)

// cursor is the part of a term's list that lies in the window: Docs[from:to].
type cursor struct {
	run *run
	*tantivy.List
	from, to int
}

// pair is a document's places in a list of documents and in a term's.
type pair struct{ at, posting uint32 }

// advance moves on to the run's window, and reports whether the term is in it.
func (c *cursor) advance() bool {
	c.from = c.seek(c.to, c.run.start)
	c.to = c.seek(c.from, c.run.end)
	return c.run.spend(8) && c.from < c.to
}

// seek returns the first place whose document is not below doc. None before from is.
func (c *cursor) seek(from int, doc uint32) int {
	if c.IsDense() && int(doc) < len(c.run.norms) {
		at, _ := c.Find(doc)
		return at
	}
	return gallop(c.Docs, from, doc)
}

func gallop(docs []uint32, from int, doc uint32) int {
	for near := min(from+8, len(docs)); from < near; from++ {
		if docs[from] >= doc {
			return from
		}
	}
	step := 8
	for ; from+step < len(docs) && docs[from+step] < doc; step *= 2 {
		from += step
	}
	n, _ := slices.BinarySearch(docs[from:min(from+step, len(docs))], doc)
	return from + n
}

func (c *cursor) cost() int { return c.to - c.from }

// blockShare bounds the share in a block. Below MaxPeak, rounding cannot make a lower frequency score more than a higher.
func (c *cursor) blockShare(block int) (share float32) {
	for _, peak := range c.Peaks(block) {
		if peak.Frequency == tantivy.MaxPeak {
			return 1
		}
		if s := c.run.saturation.share(uint32(peak.Frequency), peak.Norm); s > share {
			share = s
		}
	}
	return share
}

// bestShare bounds the share in the window, which must have the term.
func (c *cursor) bestShare() (share float32) {
	for block := c.from / tantivy.BlockSize; block*tantivy.BlockSize < c.to; block++ {
		if s := c.blockShare(block); s > share {
			share = s
		}
	}
	return share
}

// bar is a share to reach, in a form that spares a division for each document. The zero bar lets all pass.
type bar struct{ share, odds float32 }

// barFor errs on the low side, by more than float32 can round.
func barFor(need float64, weight float32) bar {
	if need -= 1e-40; need <= 0 {
		return bar{}
	}
	share := float64(need / float64(weight) * (1 - 1e-6))
	if share >= 1 {
		return bar{2, math.MaxFloat32}
	}
	return bar{float32(share), float32(share / (1 - share) * (1 - 1e-6))}
}

func (b bar) passes(frequency uint32, saturation float32) bool {
	return float32(frequency) >= b.odds*saturation
}

// above appends the documents in the window whose shares clear a bar, and skips the blocks that have none.
func (c *cursor) above(b bar, out []uint32) []uint32 {
	n := len(out)
	out = slices.Grow(out, c.cost())[:n+c.cost()]
	postings, norms, saturation := c.Postings, c.run.norms, &c.run.saturation
	for block := c.from / tantivy.BlockSize; block*tantivy.BlockSize < c.to; block++ {
		from, to := max(block*tantivy.BlockSize, c.from), min((block+1)*tantivy.BlockSize, c.to)
		if b.share > 0 && c.blockShare(block) < b.share {
			continue
		}
		for i, doc := range postings.Docs[from:to] {
			if out[n] = doc; b.passes(postings.Frequency(from+i), saturation[norms[doc]]) {
				n++
			}
		}
	}
	c.run.spend(c.cost())
	return out[:n]
}

// intersect returns the documents of a list that hold the term, in the run's scratch space. Its time follows the shorter.
func (c *cursor) intersect(list *docList) []pair {
	docs, own := list.docs, c.Docs[:c.to]
	most := min(len(docs), c.cost())
	if most == 0 || !c.run.spend(4*most) {
		return nil
	}
	c.run.pairs = slices.Grow(c.run.pairs[:0], most+1)
	pairs, n := c.run.pairs[:most+1], 0
	switch {
	case c.IsDense() && len(docs) <= c.cost():
		for at, doc := range docs {
			posting, found := c.Find(doc)
			if pairs[n] = (pair{uint32(at), uint32(posting)}); found {
				n++
			}
		}
	case 8*len(docs) < c.cost():
		for at, posting := 0, c.from; at < len(docs); at++ {
			if posting = gallop(own, posting, docs[at]); posting < len(own) && own[posting] == docs[at] {
				pairs[n] = pair{uint32(at), uint32(posting)}
				n++
			}
		}
	default:
		slots := list.index()
		for posting := c.from; posting < len(own); posting++ {
			at := min(int(slots[own[posting]%maxWindow]), len(docs)-1)
			if pairs[n] = (pair{uint32(at), uint32(posting)}); docs[at] == own[posting] {
				n++
			}
		}
	}
	return pairs[:n]
}
