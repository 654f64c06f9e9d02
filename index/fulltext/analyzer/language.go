package analyzer

import (
	"maps"
	"slices"
	"strings"

	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"

	"duckdb-paimon-go/index/fulltext/analyzer/lexicon"
	"duckdb-paimon-go/paimon/fault"
)

type language struct {
	stem     stemmer // nil if we lack the library's
	stopList string  // its name in package lexicon; empty if the library has none
}

var languages = map[string]language{
	"arabic":     {stem: stemArabic},
	"danish":     {stem: danish.Stem, stopList: "da"},
	"dutch":      {stem: dutch.Stem, stopList: "nl"},
	"english":    {stem: english.Stem, stopList: "en"},
	"finnish":    {stem: finnish.Stem, stopList: "fi"},
	"french":     {stem: french.Stem, stopList: "fr"},
	"german":     {stem: german.Stem, stopList: "de"},
	"greek":      {},
	"hungarian":  {stem: hungarian.Stem, stopList: "hu"},
	"italian":    {stem: italian.Stem, stopList: "it"},
	"norwegian":  {stem: norwegian.Stem, stopList: "no"},
	"portuguese": {stem: portuguese.Stem, stopList: "pt"},
	"romanian":   {stem: romanian.Stem},
	"russian":    {stem: russian.Stem, stopList: "ru"},
	"spanish":    {stem: spanish.Stem, stopList: "es"},
	"swedish":    {stem: swedish.Stem, stopList: "sv"},
	"tamil":      {stem: tamil.Stem},
	"turkish":    {stem: turkish.Stem},
}

func languageNamed(name string) (language, error) {
	l, ok := languages[languageName(name)]
	if !ok {
		return l, fault.Unsupported("the full-text language %.40q is not supported; there are %s",
			name, strings.Join(slices.Sorted(maps.Keys(languages)), ", "))
	}
	return l, nil
}

func stemmerFor(name string) (stemmer, error) {
	l, err := languageNamed(name)
	if err == nil && l.stem == nil {
		err = fault.Unsupported("stemming is not supported for the full-text language %s; the option full-text.stem = false does without", languageName(name))
	}
	return l.stem, err
}

// stopWordsFor returns the language's stop words and the user's own.
func stopWordsFor(name string, own []string) (map[string]bool, error) {
	l, err := languageNamed(name)
	if err != nil {
		return nil, err
	}
	var words []string
	if l.stopList != "" {
		if words, err = lexicon.StopWords(l.stopList); err != nil {
			return nil, err
		}
	} else if len(own) == 0 {
		return nil, fault.Invalid("the full-text language %s has no list of stop words; give stop-words, or set remove-stop-words = false", languageName(name))
	}
	set := make(map[string]bool, len(words)+len(own))
	for _, word := range slices.Concat(words, own) {
		set[word] = true
	}
	return set, nil
}
