package rank

import "slices"

// frame is the scratch space of a node that calls others. Nodes at the same depth share one.
type frame struct {
	list        docList
	sums        []float32
	live, found []match
}

func (r *run) borrow() *frame {
	if r.depth++; r.depth > len(r.frames) {
		r.frames = append(r.frames, &frame{})
	}
	return r.frames[r.depth-1]
}

func (r *run) giveBack() { r.depth-- }

// narrow returns the documents of a list that have matched.
func (f *frame) narrow(from *docList, matches []match) *docList {
	docs := f.list.docs[:0]
	for _, m := range matches {
		docs = append(docs, from.docs[m.at])
	}
	return f.list.set(docs)
}

// resetSums returns n sums that are none.
func (f *frame) resetSums(n int) []float32 {
	f.sums = slices.Grow(f.sums[:0], n)[:n]
	for i := range f.sums {
		f.sums[i] = none
	}
	return f.sums
}

// ask returns the documents of a list that a child matches, until the next call.
func (f *frame) ask(c child, list *docList) []match {
	if c.bound == none || len(list.docs) == 0 {
		return nil
	}
	f.found = c.score(list, f.found[:0])
	return f.found
}

// docList is ascending documents of the window.
type docList struct {
	docs    []uint32
	slots   [maxWindow]uint16
	slotted bool
}

func (l *docList) set(docs []uint32) *docList {
	l.docs, l.slotted = docs, false
	return l
}

// index returns a table with the place of each document at doc % maxWindow. Its other entries are left over from before.
func (l *docList) index() *[maxWindow]uint16 {
	if !l.slotted {
		for at, doc := range l.docs {
			l.slots[doc%maxWindow] = uint16(at)
		}
		l.slotted = true
	}
	return &l.slots
}
