package analyzer

import (
	"github.com/blevesearch/snowballstem"

	"duckdb-paimon-go/index/fulltext/analyzer/chars"
)

// filters turns words into terms.
type filters struct {
	analyzer              *Analyzer
	memo                  memo
	snowball              snowballstem.Env
	lowered, stem, folded []byte
}

// emit visits the term of word, unless a filter drops it.
func (f *filters) emit(word []byte, position uint32, visit visitor) {
	if len(word) > f.analyzer.maxBytes {
		return
	}
	term, kept, known := f.memo.get(word)
	if !known {
		term, kept = f.apply(word)
		f.memo.put(word, term, kept)
	}
	if kept {
		visit(term[:len(term):len(term)], position)
	}
}

func (f *filters) apply(word []byte) (term []byte, kept bool) {
	a := f.analyzer
	if a.config.LowerCase {
		f.lowered = chars.AppendLower(f.lowered[:0], word)
		word = f.lowered
	}
	if a.stem != nil {
		f.stem = append(f.stem[:0], a.stem.apply(&f.snowball, string(word))...)
		word = f.stem
	}
	if a.stopWords[string(word)] {
		return nil, false
	}
	if a.config.ASCIIFolding {
		f.folded = chars.AppendFolded(f.folded[:0], word)
		word = f.folded
	}
	return word, len(word) <= MaxTermBytes
}
