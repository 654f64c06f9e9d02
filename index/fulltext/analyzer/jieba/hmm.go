package jieba

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"duckdb-paimon-go/index/fulltext/analyzer/lexicon"
	"duckdb-paimon-go/paimon/fault"
)

// A character's place in a word, in the order of the model's file.
const (
	begin = iota
	end
	middle
	single
	states
)

// The characters that the model is asked about.
const firstHan, lastHan = 0x4E00, 0x9FD5

func isHan(r rune) bool { return r >= firstHan && r <= lastHan }

// impossible is the model's logarithm of zero. It is finite, so that fewer impossible steps beat more.
const impossible = -3.14e100

// hmm is a hidden Markov model of words that the dictionary lacks. Its numbers are logarithms of probabilities.
type hmm struct {
	start      [states]float64
	transition [states][states]float64 // from, to
	emission   [][states]float64       // by character, from firstHan
}

// loadHMM reads a line of start probabilities, a line of transitions for each state, and for each a line of
// character:probability pairs.
func loadHMM() (hmm, error) {
	text, err := lexicon.JiebaHMM()
	if err != nil {
		return hmm{}, err
	}
	var lines []string
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	if len(lines) != 1+2*states {
		return hmm{}, fault.Corrupt("jieba-hmm", "it has %d lines", len(lines))
	}
	number := func(s string) float64 {
		f, failure := strconv.ParseFloat(s, 64)
		err = errors.Join(err, failure)
		return f
	}
	row := func(line string) (numbers [states]float64) {
		for i := range numbers {
			var field string
			field, line, _ = strings.Cut(line, " ")
			numbers[i] = number(field)
		}
		return numbers
	}
	m := hmm{start: row(lines[0]), emission: make([][states]float64, lastHan-firstHan+1)}
	for state := range states {
		m.transition[state] = row(lines[1+state])
		for i := range m.emission {
			m.emission[i][state] = impossible
		}
		for pair := range strings.SplitSeq(lines[1+states+state], ",") {
			character, probability, _ := strings.Cut(pair, ":")
			if r, _ := utf8.DecodeRuneInString(character); isHan(r) {
				m.emission[r-firstHan][state] = number(probability)
			}
		}
	}
	if err != nil {
		return hmm{}, fault.Corrupt("jieba-hmm", "%w", err)
	}
	return m, nil
}

// predecessors are the states that may come before each state. The second wins a tie.
var predecessors = [states][2]uint8{begin: {end, single}, end: {begin, middle}, middle: {begin, middle}, single: {end, single}}

// label sets path, which is as long as text, to the likeliest states, by Viterbi's algorithm.
func (m *hmm) label(text []rune, path []uint8) {
	var scores [states]float64
	for state := range scores {
		scores[state] = m.start[state] + m.emission[text[0]-firstHan][state]
	}
	// On the way forward, path holds each state's best predecessor in two bits.
	for i := 1; i < len(text); i++ {
		before, emission := scores, &m.emission[text[i]-firstHan]
		path[i] = 0
		for state, from := range predecessors {
			best := from[1]
			scores[state] = before[best] + m.transition[best][state] + emission[state]
			if other := before[from[0]] + m.transition[from[0]][state] + emission[state]; other > scores[state] {
				best, scores[state] = from[0], other
			}
			path[i] |= best << (2 * state)
		}
	}
	state := uint8(single)
	if scores[end] > scores[single] {
		state = end
	}
	for i := len(text) - 1; i >= 0; i-- {
		path[i], state = state, path[i]>>(2*state)&3
	}
}
