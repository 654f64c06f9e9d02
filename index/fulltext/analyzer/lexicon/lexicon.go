// Package lexicon embeds the word lists of full-text search, which make copies from their modules: see data/README.md.
// Where one differs from that of Paimon's library, this package makes up the difference.
package lexicon

import (
	"bytes"
	"compress/gzip"
	"embed"
	"io"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

//go:embed data
var data embed.FS

func read(name string) (string, error) {
	packed, err := data.ReadFile("data/" + name + ".gz")
	if err != nil {
		return "", fault.Unsupported("this build lacks the word list %s, which `make` provides", name)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", fault.Corrupt(name, "%w", err)
	}
	var text strings.Builder
	if _, err := io.Copy(&text, unpacked); err != nil {
		return "", fault.Corrupt(name, "%w", err)
	}
	return text.String(), nil
}

// StopWords returns the library's list for a language's two-letter code.
func StopWords(code string) ([]string, error) {
	if code == "en" {
		return strings.Fields("a an and are as at be but by for if in into is it no not of on or such " +
			"that the their then there these they this to was will with"), nil
	}
	source, err := read("stop-" + code)
	if err != nil {
		return nil, err
	}
	// The list is a raw string in a Go file, and "|" starts a comment in it.
	_, list, _ := strings.Cut(source, "[]byte(`")
	list, _, _ = strings.Cut(list, "`")
	var words []string
	for line := range strings.Lines(list) {
		line, _, _ = strings.Cut(line, "|")
		words = append(words, strings.Fields(line)...)
	}
	added, removed := laterRevisions(code)
	return append(slices.DeleteFunc(words, func(word string) bool { return slices.Contains(removed, word) }), added...), nil
}

// laterRevisions is how the library's newer edition of Snowball's lists differs.
func laterRevisions(code string) (added, removed []string) {
	switch code {
	case "fi":
		return []string{"tuota", "tällä"}, []string{"tuotä", "tallä"}
	case "fr":
		return nil, []string{"as", "aura", "auras", "avions", "est", "fût", "sommes", "son", "été", "étés"}
	case "sv":
		return []string{"sitt"}, []string{"sitta"}
	}
	return nil, nil
}
