package textsearch

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// OptionPrefix begins the names of an analyzer's options.
const OptionPrefix = "full-text."

// Analysis is how a search tokenizes the rows under no index.
type Analysis struct {
	analyzer.Config
	// IsGiven says that the call chose it, so that an index with another is of no use.
	IsGiven bool
}

func (a Analysis) String() string { return describe(a.Config) }

// describe names the tokenizer, and the settings that are not the defaults.
func describe(c analyzer.Config) string {
	settings := func(c analyzer.Config) (all map[string]json.RawMessage) {
		text, _ := json.Marshal(c)
		_ = json.Unmarshal(text, &all)
		return all
	}
	words, set, defaults := []string{c.Tokenizer}, settings(c), settings(analyzer.Default())
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if name != "tokenizer" && !slices.Equal(set[name], defaults[name]) {
			words = append(words, name+"="+string(set[name]))
		}
	}
	return strings.Join(words, " ")
}

func indexed(t *table.Table, field types.Field) cover.Column {
	return cover.Column{Table: t, Field: field.ID, Fits: func(k *kind.Kind) bool { return k.Name == "full-text" }}
}

// ChooseAnalysis returns the one that the given options make of the table's, if there are any. Otherwise it is that of the
// column's index, of its private index, or of the table's options. It depends on neither the filter nor whether an index is used.
func ChooseAnalysis(ctx context.Context, env *query.Env, t *table.Table, field types.Field, given map[string]string) (a Analysis, err error) {
	if a.IsGiven = len(given) > 0; !a.IsGiven {
		var found bool
		if a.Config, found, err = recorded(ctx, env, t, field); found || err != nil {
			return a, err
		}
	}
	options, err := tableOptions(t, field)
	if err != nil {
		return a, err
	}
	maps.Copy(options, given)
	a.Config, err = analyzer.FromOptions(options)
	return a, err
}

// recorded returns the analyzer of an index: of the table's own, that over the latest rows.
func recorded(ctx context.Context, env *query.Env, t *table.Table, field types.Field) (none analyzer.Config, found bool, _ error) {
	column := indexed(t, field)
	var files []*plan.Index
	var failure error
	if t.Snapshot != nil && t.Snapshot.IndexManifest != "" {
		var buckets []*plan.Bucket
		buckets, failure = plan.IndexedBuckets(ctx, env, t)
		for file, err := range column.Files(ctx, env, buckets) {
			if err != nil {
				return none, false, err
			} else if file.Size > 0 {
				files = append(files, file)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b *plan.Index) int { return cmp.Compare(b.Global.FirstRow, a.Global.FirstRow) })
	for _, file := range files {
		var c analyzer.Config
		if c, failure = configOf(ctx, env, file); failure == nil || fault.Fatal(failure) {
			return c, true, failure
		}
	}
	if failure != nil && !fault.Fatal(failure) {
		// Guessing would let the damage change the answer.
		failure = fault.Invalid("the analyzer of column %q may be recorded only in its index, which cannot be read; "+
			"name it, as with options := MAP {'full-text.tokenizer': 'default'}: %w", field.Name, failure)
	}
	if failure != nil {
		return none, false, failure
	}
	_, indexes, err := column.Private(ctx, env)
	if len(indexes) == 0 {
		return none, false, err
	}
	c, err := analyzer.FromOptions(unprefixed(indexes[0].Options()))
	return c, true, err
}

// configOf falls back on the options of the build, which its manifest entry has.
func configOf(ctx context.Context, env *query.Env, file *plan.Index) (analyzer.Config, error) {
	index, err := tantivy.Open(ctx, env, file.Path, file.Size)
	if err == nil {
		return index.Config(), nil
	}
	var built map[string]string
	if fault.Fatal(err) || json.Unmarshal(file.Global.Meta, &built) != nil {
		return analyzer.Config{}, err
	}
	return analyzer.FromOptions(built)
}

func tableOptions(t *table.Table, field types.Field) (map[string]string, error) {
	return unprefixed(t.Schema.Config.Options), nil
}

func unprefixed(options map[string]string) map[string]string {
	own := map[string]string{}
	for key, value := range options {
		if name, found := strings.CutPrefix(key, OptionPrefix); found {
			own[name] = value
		}
	}
	return own
}
