package analyzer

import (
	"bytes"
	"unicode/utf8"

	"duckdb-paimon-go/index/fulltext/analyzer/chars"
	"duckdb-paimon-go/index/fulltext/analyzer/jieba"
	"duckdb-paimon-go/paimon/javatext"
)

// Tokenizer is for one goroutine. Keep it for many texts: it remembers the terms of recent words, in at most 5 MB.
type Tokenizer struct {
	filters
	segmenter jieba.Segmenter
}

// Tokenizer returns a new Tokenizer.
func (a *Analyzer) Tokenizer() *Tokenizer {
	return &Tokenizer{filters: filters{analyzer: a}, segmenter: jieba.Segmenter{Model: a.jieba}}
}

type visitor = func(term []byte, position uint32)

// Each visits the tokens of text. A term is only lent, must not be changed, and may be empty.
// Positions may repeat under ngram and jieba, and without jieba.ordinal-position they may step back.
func (t *Tokenizer) Each(text []byte, visit func(term []byte, position uint32)) {
	switch t.analyzer.config.Tokenizer {
	case "whitespace":
		t.splitAtSpaces(validUTF8(text), visit)
	case "raw":
		t.emit(validUTF8(text), 0, visit)
	case "ngram":
		t.splitGrams(validUTF8(text), visit)
	case "jieba":
		t.splitChinese(validUTF8(text), visit)
	default:
		t.splitWords(text, visit)
	}
}

func validUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return javatext.AppendUTF8(nil, text)
}

// splitWords takes runs of letters and numbers. What is not UTF-8 separates them, as U+FFFD would.
func (t *Tokenizer) splitWords(text []byte, visit visitor) {
	start, position := 0, uint32(0)
	for i := 0; i < len(text); {
		c, size := text[i], 1
		if (c|0x20)-'a' < 26 || c-'0' < 10 {
			i++
			continue
		}
		if c >= utf8.RuneSelf {
			var r rune
			if r, size = utf8.DecodeRune(text[i:]); chars.IsAlphanumeric(r) {
				i += size
				continue
			}
		}
		if start < i {
			t.emit(text[start:i], position, visit)
			position++
		}
		i += size
		start = i
	}
	if start < len(text) {
		t.emit(text[start:], position, visit)
	}
}

// splitAtSpaces knows only ASCII's white space, less the vertical tab.
func (t *Tokenizer) splitAtSpaces(text []byte, visit visitor) {
	position := uint32(0)
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool {
		return r == ' ' || r == '\t' || r == '\n' || r == '\f' || r == '\r'
	}) {
		t.emit(word, position, visit)
		position++
	}
}

func (t *Tokenizer) splitGrams(text []byte, visit visitor) {
	c := &t.analyzer.config
	for len(text) > 0 {
		for length, end := uint64(1), 0; length <= c.NgramMax && end < len(text); length++ {
			_, size := utf8.DecodeRune(text[end:])
			if end += size; length >= c.NgramMin {
				t.emit(text[:end], 0, visit)
			}
		}
		if c.NgramPrefixOnly {
			return
		}
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
}

func (t *Tokenizer) splitChinese(text []byte, visit visitor) {
	c, ordinal := &t.analyzer.config, 0
	t.segmenter.Each(text, c.JiebaSearchMode, func(word []byte, position int) {
		if c.JiebaOrdinalPosition {
			position = ordinal
		}
		ordinal++
		t.emit(word, uint32(position), visit)
	})
}
