package analyzer

import (
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
)

type stemmer func(*snowballstem.Env) bool

// apply hides U+FFFD behind a private character, since this Snowball takes it for a decoding error and stops.
func (stem stemmer) apply(env *snowballstem.Env, word string) string {
	const replacement = "\uFFFD"
	if !strings.Contains(word, replacement) {
		env.SetCurrent(word)
		stem(env)
		return env.Current()
	}
	unused := unusedPrivate(word)
	return strings.ReplaceAll(stem.apply(env, strings.ReplaceAll(word, replacement, unused)), unused, replacement)
}

// unusedPrivate returns a private-use character that word lacks. Plane 15 has more than any word can hold.
func unusedPrivate(word string) string {
	const first = 0xF0000
	used := map[rune]bool{}
	for _, r := range word {
		if r >= first {
			used[r] = true
		}
	}
	r := rune(first)
	for used[r] {
		r++
	}
	return string(r)
}

// stemArabic is the library's older stemmer, which also deletes punctuation. It does so in the step that deletes
// the tatweel, after it has looked at the word's start and length.
func stemArabic(env *snowballstem.Env) bool {
	const tatweel, punctuation = '\u0640', "!\"%*,./:;?\\\u060C\u061B\u061F\u066A\u066B\u066C"
	env.SetCurrent(strings.Map(func(r rune) rune {
		if strings.ContainsRune(punctuation, r) {
			return tatweel
		}
		return r
	}, env.Current()))
	return arabic.Stem(env)
}
