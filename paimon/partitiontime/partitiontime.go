// Package partitiontime tells the time that a partition stands for, under the options partition.timestamp-pattern and
// partition.timestamp-formatter. It follows PartitionTimeResolver of Java Paimon 2.1.1.
//
// The pattern is text with keys in it, such as "$day $hour:00". The formatter spells the whole, such as "yyyyMMdd HH:mm".
package partitiontime

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Layout is a pattern whose parts have been matched with those of a formatter. Goroutines may share it.
type Layout struct {
	parts []part
}

// part is a key or a stretch of fixed text in the pattern, with the symbols that spell it.
type part struct {
	key     int // or -1
	text    string
	symbols []symbol
}

// Value is a partition key's value as text.
type Value struct {
	Text string
	// IsNumber says that the column is an integer, and so has lost any leading zeros.
	IsNumber bool
}

// longest bounds the work of matching the two options.
const longest = 128

// New matches a pattern over some partition keys with a formatter.
func New(keys []string, pattern, formatter string) (*Layout, error) {
	if len(formatter) > longest {
		return nil, fmt.Errorf("the formatter has more than %d bytes", longest)
	}
	symbols, err := symbolsOf(formatter)
	if err != nil {
		return nil, err
	}
	parts, err := partsOf(keys, pattern)
	if err != nil {
		return nil, err
	}
	if err := share(parts, symbols); err != nil {
		return nil, err
	}
	l := &Layout{parts}
	return l, l.checkUnits()
}

func partsOf(keys []string, pattern string) (parts []part, _ error) {
	for pattern != "" {
		text, rest, found := strings.Cut(pattern, "$")
		if text != "" {
			parts = append(parts, part{key: -1, text: text})
		}
		if !found {
			break
		}
		key := -1
		for i, name := range keys {
			if strings.HasPrefix(rest, name) && (key < 0 || len(name) > len(keys[key])) {
				key = i
			}
		}
		if key < 0 {
			return nil, fmt.Errorf("$%s starts with none of the keys %s", rest, strings.Join(keys, ", "))
		}
		parts, pattern = append(parts, part{key: key}), rest[len(keys[key]):]
	}
	for i, name := range keys {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.key == i }) {
			return nil, fmt.Errorf("the pattern lacks $%s", name)
		}
	}
	return parts, nil
}

// share gives each part its symbols, if there is exactly one way.
func share(parts []part, symbols []symbol) error {
	if len(parts) > len(symbols) {
		return errors.New("the two do not match")
	}
	fits := func(p part, symbols []symbol) bool { return p.key >= 0 || new(fields).read(symbols, p.text) }
	// ways[p][s] counts, up to two, how the parts from p on can take the symbols from s on, and end[p][s] is where one cuts.
	ways, end := make([][longest + 1]int, len(parts)+1), make([][longest + 1]int, len(parts))
	ways[len(parts)][len(symbols)] = 1
	for p, part := range slices.Backward(parts) {
		for s := range symbols {
			for e := s + 1; e <= len(symbols); e++ {
				if ways[p+1][e] > 0 && fits(part, symbols[s:e]) {
					ways[p][s], end[p][s] = min(ways[p][s]+ways[p+1][e], 2), e
				}
			}
		}
	}
	switch ways[0][0] {
	case 0:
		return errors.New("the two do not match")
	case 2:
		return errors.New("the two match in several ways; put some text between the keys")
	}
	s := 0
	for p := range parts {
		parts[p].symbols, s = symbols[s:end[p][s]], end[p][s]
	}
	return nil
}

// checkUnits asks for a whole date, and for keys that tell apart all times at the step of their smallest unit.
func (l *Layout) checkUnits() error {
	var spelled, varies [units]bool
	for _, p := range l.parts {
		for _, s := range p.symbols {
			for _, u := range s.units() {
				spelled[u], varies[u] = true, varies[u] || p.key >= 0
			}
		}
	}
	first := slices.Index(varies[:], true)
	switch gap := slices.Index(varies[max(first, 0):], false); {
	case !spelled[year] || !spelled[month] || !spelled[day]:
		return errors.New("the formatter has no whole date")
	case first < 0:
		return errors.New("no key holds a part of the time")
	case gap >= 0 && slices.Contains(varies[first+gap:], true), varies[minute] && !spelled[hour], varies[second] && !spelled[minute]:
		return errors.New("the keys leave out a unit of time between two that they hold")
	}
	return nil
}

// Time returns the time, in UTC, of the partition that has these values of the keys. It fails unless they are just what
// the formatter makes of that time, since Java finds the partitions of a period by spelling each of its times.
func (l *Layout) Time(values []Value) (_ time.Time, ok bool) {
	var f fields
	texts := make([]string, len(l.parts))
	for i, p := range l.parts {
		if texts[i] = p.text; p.key >= 0 {
			texts[i] = values[p.key].padded(p.symbols)
		}
		if !f.read(p.symbols, texts[i]) {
			return time.Time{}, false
		}
	}
	t := f.time()
	for i, p := range l.parts {
		if p.key >= 0 && spell(p.symbols, t) != texts[i] {
			return time.Time{}, false
		}
	}
	return t, true
}

func (v Value) padded(symbols []symbol) string {
	if !v.IsNumber {
		return v.Text
	}
	width := 0
	for _, s := range symbols {
		width += s.width + len(s.text)
	}
	return strings.Repeat("0", max(width-len(v.Text), 0)) + v.Text
}
