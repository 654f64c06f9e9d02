// Package analyzer turns text into the terms and positions that Paimon's full-text library gives.
package analyzer

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// Analyzer is immutable, and goroutines may share it.
type Analyzer struct{ config Config }

// New refuses by name the settings whose tokens we cannot give.
func New(c Config) (*Analyzer, error) { return &Analyzer{c}, c.validate() }

// Config returns the settings that New was given.
func (a *Analyzer) Config() Config { return a.config }

// Tokenizer is for one goroutine.
type Tokenizer struct{}

// Tokenizer returns a new Tokenizer.
func (a *Analyzer) Tokenizer() *Tokenizer { return &Tokenizer{} }

// Each visits the tokens of text. A term is only lent.
func (t *Tokenizer) Each(text []byte, visit func(term []byte, position uint32)) {
	stop := strings.Fields("a an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with")
	for i, word := range bytes.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
		env := snowballstem.NewEnv(strings.ToLower(string(word)))
		english.Stem(env)
		if len(word) < 40 && !slices.Contains(stop, env.Current()) {
			visit([]byte(env.Current()), uint32(i))
		}
	}
}

// Token is a term of a query.
type Token struct {
	Term     string
	Position uint32
}

// QueryTokens returns the tokens of a query's text.
func (a *Analyzer) QueryTokens(text string) (tokens []Token) {
	a.Tokenizer().Each([]byte(text), func(term []byte, position uint32) { tokens = append(tokens, Token{string(term), position}) })
	return tokens
}
