// Package jieba cuts Chinese text into the words that jieba-rs 0.10.1 finds, in time and memory linear in the text.
//
// A run of ideographs and ASCII words is cut along the likeliest path through a dictionary. Neighbours that this
// leaves as single characters are joined by a hidden Markov model. Any other character is a word by itself.
package jieba

import (
	"bytes"
	"slices"
	"sync"
	"unicode/utf8"
)

// Model is immutable, and goroutines may share it.
type Model struct {
	dictionary dictionary
	hmm        hmm
}

// Load returns the process's one Model, of 9 MB, which the first call builds.
func Load() (*Model, error) { return load() }

var load = sync.OnceValues(func() (*Model, error) {
	d, err := loadDictionary()
	if err != nil {
		return nil, err
	}
	h, err := loadHMM()
	if err != nil {
		return nil, err
	}
	return &Model{d, h}, nil
})

// Segmenter holds the buffers of one goroutine. They take 14 bytes for each character of the longest run.
type Segmenter struct {
	Model *Model

	run     []rune
	scores  []float64 // of the likeliest reading from each character on
	lengths []uint8   // of that reading's first word
	path    []uint8

	rest      []byte // the text that is yet to be visited
	position  int    // the characters before it
	withParts bool
}

// A visitor is passed along, not stored, so that the closures of callers stay on their stacks.
type visitor = func(word []byte, position int)

// Each visits the words of text, which must be UTF-8, each with the number of characters before it. With parts, which
// is jieba's search mode, the dictionary's words of two and then three characters within a longer word come before it.
func (s *Segmenter) Each(text []byte, withParts bool, visit func(word []byte, position int)) {
	s.rest, s.position, s.withParts = text, 0, withParts
	for len(s.rest) > 0 {
		s.run = s.run[:0]
		r, size := utf8.DecodeRune(s.rest)
		for at := size; inRun(r); at += size {
			s.run = append(s.run, r)
			r, size = utf8.DecodeRune(s.rest[at:])
		}
		switch {
		case len(s.run) > 0:
			s.cutRun(visit)
		case bytes.HasPrefix(s.rest, []byte("\r\n")):
			s.advance(2, 2, visit)
		default:
			s.advance(size, 1, visit)
		}
	}
	s.rest = nil
}

func inRun(r rune) bool {
	switch r {
	case '+', '#', '&', '.', '_', '%', '-':
		return true
	}
	return isAlphanumeric(r) || r >= 0x3400 && r <= 0x4DBF || r >= 0x4E00 && r <= 0x9FFF || r >= 0xF900 && r <= 0xFAFF ||
		r >= 0x20000 && r <= 0x2A6DF || r >= 0x2A700 && r <= 0x2EBEF || r >= 0x2F800 && r <= 0x2FA1F
}

func isDigit(r rune) bool        { return r >= '0' && r <= '9' }
func isAlphanumeric(r rune) bool { return isDigit(r) || r|0x20 >= 'a' && r|0x20 <= 'z' }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (s *Segmenter) cutRun(visit visitor) {
	n := len(s.run)
	s.scores, s.lengths = resize(s.scores, n+1), resize(s.lengths, n)
	s.scores[n] = 0
	for i := n - 1; i >= 0; i-- {
		s.lengths[i], s.scores[i] = s.Model.dictionary.firstWord(s.run[i:], s.scores[i:])
	}
	singles := 0 // where the latest single characters start
	for i := 0; i < n; {
		next := i + int(s.lengths[i])
		if next > i+1 {
			s.cutSingles(s.run[singles:i], visit)
			s.take(s.run[i:next], visit)
			singles = next
		}
		i = next
	}
	s.cutSingles(s.run[singles:], visit)
}

// cutSingles finds unknown words among single characters. If they spell a known word, they were likelier apart.
func (s *Segmenter) cutSingles(text []rune, visit visitor) {
	if len(text) < 2 || s.Model.dictionary.has(text) {
		for i := range text {
			s.take(text[i:i+1], visit)
		}
		return
	}
	for len(text) > 0 {
		han := isHan(text[0])
		n := span(text, func(r rune) bool { return isHan(r) == han })
		if han {
			s.cutHan(text[:n], visit)
		} else {
			s.cutOther(text[:n], visit)
		}
		text = text[n:]
	}
}

func (s *Segmenter) cutHan(text []rune, visit visitor) {
	s.path = resize(s.path, len(text))
	s.Model.hmm.label(text, s.path)
	start := 0
	for i, state := range s.path {
		if state == end || state == single {
			s.take(text[start:i+1], visit)
			start = i + 1
		}
	}
}

// cutOther takes words such as "v1.25%", in which any character may stand for the dot, and what lies between them.
func (s *Segmenter) cutOther(text []rune, visit visitor) {
	for len(text) > 0 {
		n := span(text, isAlphanumeric)
		if n == 0 {
			n = span(text, func(r rune) bool { return !isAlphanumeric(r) })
		} else {
			if n+1 < len(text) && isDigit(text[n+1]) {
				n += 1 + span(text[n+1:], isDigit)
			}
			if n < len(text) && text[n] == '%' {
				n++
			}
		}
		s.take(text[:n], visit)
		text = text[n:]
	}
}

// span counts the leading characters that pass.
func span(text []rune, pass func(rune) bool) int {
	n := 0
	for n < len(text) && pass(text[n]) {
		n++
	}
	return n
}

// take visits word, with which the rest of the text starts.
func (s *Segmenter) take(word []rune, visit visitor) {
	for n := 2; s.withParts && n <= 3 && n < len(word); n++ {
		for i, at := 0, 0; i+n <= len(word); i++ {
			if part := word[i : i+n]; s.Model.dictionary.has(part) {
				visit(s.rest[at:at+encodedSize(part)], s.position+i)
			}
			at += utf8.RuneLen(word[i])
		}
	}
	s.advance(encodedSize(word), len(word), visit)
}

func (s *Segmenter) advance(size, characters int, visit visitor) {
	visit(s.rest[:size], s.position)
	s.rest, s.position = s.rest[size:], s.position+characters
}

func encodedSize(word []rune) (size int) {
	for _, r := range word {
		size += utf8.RuneLen(r)
	}
	return size
}
