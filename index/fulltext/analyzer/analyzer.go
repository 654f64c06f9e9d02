// Package analyzer turns text into the terms and positions that paimon-full-text 0.1.0 ("the library") gives.
//
// A tokenizer cuts the text into words, which pass these filters in order: length, lower case, stemming, stop words and
// ASCII folding. A word that is dropped leaves a gap in the positions. Bytes that are not UTF-8 become U+FFFD, as when
// Java decodes them, and NUL is a character like any other.
package analyzer

import (
	"slices"
	"strings"

	"duckdb-paimon-go/index/fulltext/analyzer/jieba"
	"duckdb-paimon-go/paimon/fault"
)

// MaxTermBytes is the longest term that Tantivy indexes. Longer words are dropped whatever max-token-length says.
const MaxTermBytes = 65530

// The limits of ngram.max-gram. Unless only prefixes are taken, the work for each character grows with its square.
const (
	maxGram       = 64
	maxPrefixGram = 1024
)

// Analyzer is immutable, and goroutines may share it.
type Analyzer struct {
	config    Config
	maxBytes  int     // of a word that is kept
	stem      stemmer // or nil
	stopWords map[string]bool
	jieba     *jieba.Model // or nil
}

// New refuses by name the settings whose tokens we cannot give. The first call for jieba loads its dictionary.
func New(c Config) (*Analyzer, error) {
	err := c.validate()
	if err != nil {
		return nil, err
	}
	a := &Analyzer{config: c, maxBytes: int(min(c.MaxTokenLength-1, MaxTermBytes))}
	if c.Stem {
		if a.stem, err = stemmerFor(c.Language); err != nil {
			return nil, err
		}
	}
	if c.RemoveStopWords {
		if a.stopWords, err = stopWordsFor(c.Language, c.StopWords); err != nil {
			return nil, err
		}
	}
	switch c.Tokenizer {
	case "jieba":
		a.jieba, err = jieba.Load()
	case "ngram":
		if c.NgramMax > maxPrefixGram || c.NgramMax > maxGram && !c.NgramPrefixOnly {
			err = fault.Unsupported("the full-text option ngram.max-gram is %d, and the limit is %d, or %d with ngram.prefix-only",
				c.NgramMax, maxGram, maxPrefixGram)
		}
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

// Config returns the settings that New was given.
func (a *Analyzer) Config() Config { return a.config }

// Token is a term of a query.
type Token struct {
	Term     string
	Position uint32
}

// QueryTokens returns the tokens of a query's text. These are a document's, less the white space that jieba takes
// for words, which would match every row that has a space. A phrase keeps it, if it has anything else.
func (a *Analyzer) QueryTokens(text string, isPhrase bool) []Token {
	var tokens []Token
	a.Tokenizer().Each([]byte(text), func(term []byte, position uint32) { tokens = append(tokens, Token{string(term), position}) })
	isSpace := func(t Token) bool { return a.jieba != nil && strings.TrimSpace(t.Term) == "" }
	if words := slices.DeleteFunc(slices.Clone(tokens), isSpace); !isPhrase || len(words) == 0 {
		return words
	}
	return tokens
}
