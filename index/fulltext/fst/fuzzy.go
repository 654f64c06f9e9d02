package fst

import (
	"errors"
	"unicode/utf8"
)

// MaxEdits is the largest distance that Near takes.
const MaxEdits = 2

// Pattern stands for the keys that begin with the first Prefix bytes of Word and are at most Edits from it. An edit inserts,
// drops or replaces a character, or swaps two neighbours.
type Pattern struct {
	Word          string
	Prefix, Edits int
}

// Near calls visit with each key of the pattern in byte order, until that returns false. The key is only lent.
// It calls poll now and then, and ends with its error.
func (m *Map) Near(p Pattern, poll func() error, visit func(key []byte, value uint64) bool) error {
	if m.keys == 0 {
		return nil
	}
	w := walk{Map: m, Pattern: p, word: []rune(p.Word), poll: poll, visit: visit}
	var first state
	for i := range first.row {
		first.row[i], first.before[i] = far, far
		if column := i - MaxEdits; column >= 0 && column <= len(w.word) {
			first.row[i] = uint8(column)
		}
	}
	w.descend(m.root, 0, &first, 0)
	return w.err
}

const far = MaxEdits + 1

// band is the part of a row of the edit-distance matrix that lies around the diagonal. All else is far.
type band [2*MaxEdits + 1]uint8

// state is what is known after some whole characters of a key.
type state struct {
	row, before band
	length      int
	last        rune
}

type walk struct {
	*Map
	Pattern
	word  []rune
	poll  func() error
	visit func([]byte, uint64) bool

	key     []byte
	steps   uint64
	deepest int
	err     error
}

// descend visits the keys below a node, and reports whether to go on. The last partial bytes of w.key are not yet a character.
func (w *walk) descend(address, value uint64, s *state, partial int) bool {
	var n node
	if !n.read(w.data, address) {
		w.err = errNode
		return false
	}
	if !w.step() {
		return false
	}
	if n.final && partial == 0 && len(w.key) >= w.Prefix && w.accepts(s) && !w.visit(w.key, value+n.finalOutput) {
		return false
	}
	depth := len(w.key)
	for edge := len(n.labels) - 1; edge >= 0; edge-- {
		label := n.labels[edge]
		if depth < w.Prefix && label != w.Word[depth] {
			continue
		}
		w.key = append(w.key[:depth], label)
		next, pending := *s, partial+1
		if tail := w.key[depth-partial:]; utf8.FullRune(tail) {
			char, _ := utf8.DecodeRune(tail)
			if pending = 0; !w.advance(s, &next, char) {
				continue
			}
		}
		if !w.descend(n.target(edge), value+n.output(edge), &next, pending) {
			return false
		}
	}
	return true
}

// step counts a node. Each lies on the way to a key, which bounds how many there are even though they are shared.
func (w *walk) step() bool {
	w.deepest = max(w.deepest, len(w.key))
	if w.steps++; w.steps%4096 == 0 {
		if w.err = w.poll(); w.err == nil && w.steps/uint64(w.deepest+1) > w.keys {
			w.err = errors.New("the term dictionary has more terms than it says")
		}
	}
	return w.err == nil
}

func (w *walk) accepts(s *state) bool {
	i := len(w.word) - s.length + MaxEdits
	return i >= 0 && i < len(s.row) && int(s.row[i]) <= w.Edits
}

// advance fills in the state after one more character, and reports whether a key that goes on from there can match.
func (w *walk) advance(s, next *state, char rune) bool {
	next.before, next.length, next.last = s.row, s.length+1, char
	least, left := uint8(far), uint8(far)
	for i := range next.row {
		d := uint8(far)
		if column := next.length + i - MaxEdits; column >= 0 && column <= len(w.word) {
			d = min(d, left+1, s.row[i]+1)
			if i+1 < len(s.row) {
				d = min(d, s.row[i+1]+1)
			}
			if column >= 1 && w.word[column-1] == char {
				d = min(d, s.row[i])
			} else if column >= 2 && w.word[column-2] == char && w.word[column-1] == s.last {
				d = min(d, s.before[i]+1)
			}
		}
		next.row[i], left, least = d, d, min(least, d)
	}
	return int(least) <= w.Edits
}
