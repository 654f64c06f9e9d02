// Package dsl parses Paimon's JSON language of full-text queries into plain data.
//
// It accepts what paimon-full-text 0.1.0 accepts, with its aliases and defaults, but refuses a field that it does not
// know: the library ignores those, so that a wrong spelling silently changes a search. Every error is fault.ErrInvalid.
package dsl

import (
	"slices"

	"duckdb-paimon-go/paimon/fault"
)

// The limits of a query.
const (
	MaxBytes   = 128 << 10 // of the JSON, or of plain words
	MaxDepth   = 64        // queries within queries, the outermost included
	MaxClauses = 1024      // queries in all
)

// Query is a Match, a Phrase, a Boolean or a Boost.
type Query interface{ query() }

// AutoFuzziness lets a token's length decide how many edits are allowed.
const AutoFuzziness = -1

// Match finds rows that have any or all of the tokens of Text. A multi_match becomes a Match per column.
type Match struct {
	Column        string // empty if the query names none
	Text          string
	All           bool    // the operator is And
	Boost         float32 // finite and positive
	Fuzziness     int     // 0 to 2 edits, or AutoFuzziness
	MaxExpansions int     // positive
	PrefixLength  int     // leading characters that no edit may touch
}

// Phrase finds rows that have the tokens of Text in order, give or take Slop moves.
type Phrase struct {
	Column string // empty if the query names none
	Text   string
	Slop   uint32
}

// Boolean combines queries. Must and Should are not both empty.
type Boolean struct{ Must, Should, MustNot []Query }

// Boost finds the rows of Positive, and multiplies the scores of those that also match Negative.
type Boost struct {
	Positive, Negative Query
	NegativeBoost      float32 // 0 to 1
}

func (Match) query()   {}
func (Phrase) query()  {}
func (Boolean) query() {}
func (Boost) query()   {}

// Words returns a match of any word of text, in which nothing is syntax.
func Words(text string) (Query, error) {
	if err := checkSize(len(text)); err != nil {
		return nil, err
	}
	return newMatch(text), nil
}

func newMatch(text string) Match { return Match{Text: text, Boost: 1, MaxExpansions: 50} }

func checkSize(bytes int) error {
	if bytes > MaxBytes {
		return fault.Invalid("the full-text query has %d bytes, and the limit is %d", bytes, MaxBytes)
	}
	return nil
}

// Columns returns the distinct columns that q names, sorted.
func Columns(q Query) []string {
	names := appendColumns(nil, q)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func appendColumns(names []string, q Query) []string {
	switch q := q.(type) {
	case Match:
		return append(names, q.Column)
	case Phrase:
		return append(names, q.Column)
	case Boost:
		return appendColumns(appendColumns(names, q.Positive), q.Negative)
	case Boolean:
		for _, clause := range slices.Concat(q.Must, q.Should, q.MustNot) {
			names = appendColumns(names, clause)
		}
	}
	return names
}
