package analyzer_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/paimon/fault"
)

// What the library writes into the header of an index without options.
const defaultJSON = `{"tokenizer":"default","ngram_min_gram":3,"ngram_max_gram":3,"ngram_prefix_only":false,` +
	`"jieba_search_mode":true,"jieba_ordinal_position":true,"lower_case":true,"max_token_length":40,"ascii_folding":true,` +
	`"stem":true,"language":"english","remove_stop_words":true,"stop_words":[],"with_position":true}`

func TestJSON(t *testing.T) {
	c := analyzer.Default()
	c.StopWords = nil
	if got, err := json.Marshal(c); err != nil || string(got) != defaultJSON {
		t.Errorf("got %s, %v", got, err)
	}
	want := analyzer.Default()
	want.Stem = false
	if err := json.Unmarshal([]byte(`{"stem": false}`), &c); err != nil || !reflect.DeepEqual(c, want) {
		t.Errorf("got %+v, %v", c, err)
	}
	if err := json.Unmarshal([]byte(`{"synonyms": true}`), &c); !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), "synonyms") {
		t.Errorf("an unknown setting gives %v", err)
	}
}

func TestOptionsAreReadAsByTheLibrary(t *testing.T) {
	got, err := analyzer.FromOptions(map[string]string{
		"tantivy.Tokenizer": " JIEBA ", "fulltext.jieba.ordinal-position-mode": "False", "MAX-TOKEN-LENGTH": "+7",
		"stop-words": " A ;;b c", "language": "FR", "with-position": "false", "unknown": "x",
	})
	want := analyzer.Default()
	want.Tokenizer, want.JiebaOrdinalPosition, want.MaxTokenLength = "jieba", false, 7
	want.StopWords, want.Language, want.WithPosition = []string{"A", "b c"}, "fr", false
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		options string
		kind    error
		want    string
	}{
		{"stem=yes", fault.ErrInvalid, `stem must be true or false, not "yes"`},
		{"max-token-length=-1", fault.ErrInvalid, "max-token-length must be a positive integer"},
		{"max-token-length=0", fault.ErrInvalid, "max-token-length must be positive"},
		{"ngram.min-gram=0", fault.ErrInvalid, "ngram.min-gram must be from 1"},
		{"ngram.min-gram=4", fault.ErrInvalid, "to ngram.max-gram (3), not 4"},
		{"stop-words=a remove-stop-words=false", fault.ErrInvalid, "needs remove-stop-words"},
		{"language=turkish", fault.ErrInvalid, "turkish has no list of stop words"},
		{"tokenizer=icu", fault.ErrUnsupported, `tokenizer "icu"`},
		{"language=klingon", fault.ErrUnsupported, `language "klingon"`},
		{"language=klingon stem=false", fault.ErrUnsupported, `language "klingon"`},
		{"language=greek remove-stop-words=false", fault.ErrUnsupported, "language greek"},
		{"tokenizer=ngram ngram.max-gram=65", fault.ErrUnsupported, "the limit is 64"},
		{"tokenizer=ngram ngram.max-gram=1025 ngram.prefix-only=true", fault.ErrUnsupported, "1024 with ngram.prefix-only"},
	} {
		if _, err := build(c.options); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.options, err, c.want)
		}
	}
}

func TestKey(t *testing.T) {
	groups := [][]string{
		{"", "tokenizer=simple", "language=en", "ngram.max-gram=9", "jieba.search-mode=false"},
		{"with-position=false"},
		{"language=german", "language=de"},
		{"stop-words=x;y", "stop-words=y;x;x"},
		{"stem=false"},
		{"stem=false language=german"},
		{"stem=false remove-stop-words=false", "stem=false remove-stop-words=false language=german"},
		{"tokenizer=ngram"},
		{"tokenizer=ngram ngram.max-gram=9"},
		{"tokenizer=jieba"},
		{"tokenizer=jieba jieba.search-mode=false"},
	}
	groupOf := map[string]int{}
	for i, group := range groups {
		for _, options := range group {
			groupOf[mustBuild(t, options).Config().Key()] = i
		}
		if len(groupOf) != i+1 {
			t.Fatalf("%q do not have one key of their own", group)
		}
	}
}
