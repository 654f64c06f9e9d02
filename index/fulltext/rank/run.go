package rank

import (
	"context"
	"math/bits"
	"slices"
	"sync"

	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/query"
)

// Windows start small, so that there soon is a score to beat.
const (
	firstWindow = 1 << 8
	maxWindow   = 1 << 13
)

// none is the bound of a node that matches nothing in a window. Scores are never negative.
const none float32 = -1

// node is a clause at work on one segment. Unless enter returns none, the others may be called for that window.
type node interface {
	// enter moves on to the run's window, and returns a score that none of its documents exceeds.
	enter() float32
	// cost estimates how many documents match.
	cost() int
	// mark marks each document that matches with a score of need or more, and maybe others.
	mark(need float64)
	// score appends to out the documents of the list that match, in order.
	score(list *docList, out []match) []match
}

// match is a document, by its place in a list.
type match struct {
	at    uint32
	score float32
}

// run is the state of one call of Top, which its nodes share.
type run struct {
	ctx        context.Context
	saturation saturation
	norms      []byte
	// The window is the documents from start up to end.
	start, end uint32
	marks      [maxWindow / 64]uint64

	work int
	err  error

	// Scratch space. A node that calls others borrows a frame.
	frames  []*frame
	depth   int
	pairs   []pair
	matcher matcher
}

var runs = sync.Pool{New: func() any { return new(run) }}

func newRun(ctx context.Context, stats *Statistics) *run {
	r := runs.Get().(*run)
	r.ctx, r.depth, r.err = ctx, 0, nil
	r.saturation.fill(stats)
	return r
}

func (r *run) release() {
	r.ctx, r.norms = nil, nil
	runs.Put(r)
}

// spend counts steps of a few nanoseconds, and reports whether to go on. If not, whatever the nodes return is dropped.
func (r *run) spend(steps int) bool {
	if r.work += steps; r.work > 1<<19 && r.err == nil {
		r.work, r.err = 0, query.Checkpoint(r.ctx)
	}
	return r.err == nil
}

// markDoc relies on no window crossing a multiple of maxWindow.
func (r *run) markDoc(doc uint32) { r.marks[doc%maxWindow/64] |= 1 << (doc % 64) }

// search offers best those documents of a segment that can enter it.
func (r *run) search(segment *tantivy.Segment, root node, mask tantivy.Mask, best *topHits) error {
	r.norms = segment.Norms()
	f := r.borrow()
	defer r.giveBack()
	for r.end = 0; r.end < segment.Docs() && r.spend(64); {
		r.start = r.end
		r.end += min(max(r.start, firstWindow), maxWindow, segment.Docs()-r.start)
		first, last := r.start/64, (r.end-1)/64
		if mask != nil && slices.Max(mask[first:last+1]) == 0 {
			continue
		}
		var lowestRow int64
		if segment.Ascends() {
			lowestRow = segment.Row(r.start)
		}
		if bound := root.enter(); bound == none || !best.admits(Hit{lowestRow, bound}) {
			continue
		}
		clear(r.marks[:])
		root.mark(float64(best.floor))
		docs := f.list.docs[:0]
		for i := first; i <= last; i++ {
			word := r.marks[i%uint32(len(r.marks))]
			if mask != nil {
				word &= mask[i]
			}
			for ; word != 0; word &= word - 1 {
				docs = append(docs, i*64+uint32(bits.TrailingZeros64(word)))
			}
		}
		f.found = root.score(f.list.set(docs), f.found[:0])
		for _, m := range f.found {
			if m.score >= best.floor {
				best.offer(Hit{segment.Row(docs[m.at]), m.score})
			}
		}
	}
	return r.err
}
