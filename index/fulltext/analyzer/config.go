package analyzer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// Config is an analyzer's settings. Its JSON is metadata.config.tokenizer of an index file's header.
type Config struct {
	Tokenizer            string   `json:"tokenizer"`
	NgramMin             uint64   `json:"ngram_min_gram"`
	NgramMax             uint64   `json:"ngram_max_gram"`
	NgramPrefixOnly      bool     `json:"ngram_prefix_only"`
	JiebaSearchMode      bool     `json:"jieba_search_mode"`
	JiebaOrdinalPosition bool     `json:"jieba_ordinal_position"`
	LowerCase            bool     `json:"lower_case"`
	MaxTokenLength       uint64   `json:"max_token_length"` // tokens of this many bytes or more are dropped
	ASCIIFolding         bool     `json:"ascii_folding"`
	Stem                 bool     `json:"stem"`
	Language             string   `json:"language"`
	RemoveStopWords      bool     `json:"remove_stop_words"`
	StopWords            []string `json:"stop_words"`
	WithPosition         bool     `json:"with_position"`
}

// Default returns the settings of an index that is built without options.
func Default() Config {
	return Config{
		Tokenizer: "default", NgramMin: 3, NgramMax: 3, JiebaSearchMode: true, JiebaOrdinalPosition: true,
		LowerCase: true, MaxTokenLength: 40, ASCIIFolding: true, Stem: true, Language: "english",
		RemoveStopWords: true, StopWords: []string{}, WithPosition: true,
	}
}

// plainConfig lacks Config's methods.
type plainConfig Config

// MarshalJSON writes no stop words as an empty list, since the library refuses null.
func (c Config) MarshalJSON() ([]byte, error) {
	if c.StopWords == nil {
		c.StopWords = []string{}
	}
	return json.Marshal(plainConfig(c))
}

// UnmarshalJSON gives missing settings their defaults. It refuses unknown ones, which might change the tokens.
func (c *Config) UnmarshalJSON(text []byte) error {
	*c = Default()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*plainConfig)(c)); err != nil {
		return fault.Unsupported("the settings of the full-text analyzer are not supported: %w", err)
	}
	return nil
}

// options maps each option's name to its field.
func (c *Config) options() map[string]any {
	return map[string]any{
		"tokenizer":                   &c.Tokenizer,
		"ngram.min-gram":              &c.NgramMin,
		"ngram.max-gram":              &c.NgramMax,
		"ngram.prefix-only":           &c.NgramPrefixOnly,
		"jieba.search-mode":           &c.JiebaSearchMode,
		"jieba.ordinal-position":      &c.JiebaOrdinalPosition,
		"jieba.ordinal-position-mode": &c.JiebaOrdinalPosition,
		"lower-case":                  &c.LowerCase,
		"max-token-length":            &c.MaxTokenLength,
		"ascii-folding":               &c.ASCIIFolding,
		"stem":                        &c.Stem,
		"language":                    &c.Language,
		"remove-stop-words":           &c.RemoveStopWords,
		"stop-words":                  &c.StopWords,
		"with-position":               &c.WithPosition,
	}
}

// OptionNames lists the keys that FromOptions knows, sorted.
func OptionNames() []string { return slices.Sorted(maps.Keys(new(Config).options())) }

// FromOptions reads options whose keys lack the prefix "full-text.". Like the library, it ignores unknown keys.
func FromOptions(options map[string]string) (Config, error) {
	c := Default()
	fields := c.options()
	for _, key := range slices.Sorted(maps.Keys(options)) {
		name, found := strings.CutPrefix(key, "fulltext.")
		if !found {
			name = strings.TrimPrefix(key, "tantivy.")
		}
		if expected := setOption(fields[normalize(name)], options[key]); expected != "" {
			return Config{}, fault.Invalid("the full-text option %s must be %s, not %.40q", key, expected, options[key])
		}
	}
	if err := c.validate(); err != nil {
		return Config{}, err
	}
	return c, nil
}

func normalize(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// setOption says what value should have been, if it does not suit the field.
func setOption(field any, value string) (expected string) {
	word := normalize(value)
	switch field := field.(type) {
	case *string:
		*field = word
	case *bool:
		if *field = word == "true"; !*field && word != "false" {
			return "true or false"
		}
	case *uint64:
		var err error
		if *field, err = strconv.ParseUint(strings.TrimPrefix(word, "+"), 10, 64); err != nil {
			return "a positive integer"
		}
	case *[]string:
		*field = []string{}
		for word := range strings.SplitSeq(value, ";") {
			if word = strings.TrimSpace(word); word != "" {
				*field = append(*field, word)
			}
		}
	}
	return ""
}

func (c Config) validate() error {
	switch {
	case !slices.Contains(tokenizers, c.Tokenizer):
		return fault.Unsupported("the full-text tokenizer %.40q is not supported; there are %s", c.Tokenizer, strings.Join(tokenizers, ", "))
	case c.NgramMin == 0 || c.NgramMin > c.NgramMax:
		return fault.Invalid("the full-text option ngram.min-gram must be from 1 to ngram.max-gram (%d), not %d", c.NgramMax, c.NgramMin)
	case c.MaxTokenLength == 0:
		return fault.Invalid("the full-text option max-token-length must be positive")
	case len(c.StopWords) > 0 && !c.RemoveStopWords:
		return fault.Invalid("the full-text option stop-words needs remove-stop-words = true")
	}
	return nil
}

var tokenizers = []string{"default", "simple", "whitespace", "raw", "ngram", "jieba"}

// HasPositions reports whether an index keeps the positions of tokens, which phrases need.
func (c Config) HasPositions() bool { return c.WithPosition }

// Key is equal for settings that differ only in spelling, or in what has no effect.
func (c Config) Key() string {
	if c.Tokenizer == "simple" {
		c.Tokenizer = "default"
	}
	if c.Tokenizer != "ngram" {
		c.NgramMin, c.NgramMax, c.NgramPrefixOnly = 0, 0, false
	}
	if c.Tokenizer != "jieba" {
		c.JiebaSearchMode, c.JiebaOrdinalPosition = false, false
	}
	c.Language = languageName(c.Language)
	if !c.Stem && !c.RemoveStopWords {
		c.Language = ""
	}
	c.StopWords = slices.Compact(slices.Sorted(slices.Values(c.StopWords)))
	return fmt.Sprintf("%#v", c)
}

func languageName(name string) string {
	name = normalize(name)
	codes := map[string]string{"en": "english", "fr": "french", "de": "german", "it": "italian", "pt": "portuguese", "ru": "russian", "es": "spanish"}
	if long, ok := codes[name]; ok {
		return long
	}
	return name
}
