package lexicon_test

import (
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/index/fulltext/analyzer/lexicon"
)

// The sums are of the sorted lists of Tantivy 0.26.1.
func TestStopWordsAreTheLibrarys(t *testing.T) {
	for code, want := range map[string]uint32{
		"da": 0xe25625d7, "de": 0xf32e3365, "en": 0x9d4fb2dd, "es": 0x13ffa924, "fi": 0x8cfe38c5,
		"fr": 0xc8f5c3ee, "hu": 0xf70bb9d2, "it": 0x6e58d13e, "nl": 0x908bd2c8, "no": 0xfda13448,
		"pt": 0x688fbcaf, "ru": 0x66a03340, "sv": 0x79dafe97,
	} {
		words, err := lexicon.StopWords(code)
		slices.Sort(words)
		if got := crc32.ChecksumIEEE([]byte(strings.Join(slices.Compact(words), " "))); err != nil || got != want {
			t.Errorf("%s: the sum is %#x, want %#x; %v", code, got, want, err)
		}
	}
}

// The figures are of the dictionary of jieba-rs 0.10.1.
func TestJiebaWordsAreTheLibrarys(t *testing.T) {
	var count, sum int
	err := lexicon.JiebaWords(func(word string, frequency int) {
		count++
		sum += frequency * int(crc32.ChecksumIEEE([]byte(word)))
	})
	if err != nil || count != 349045 || sum != 126922698401113337 {
		t.Errorf("%d words with the sum %d; %v", count, sum, err)
	}
}
