package textsearch

import (
	"context"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/choice"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Analysis is how a search tokenizes the rows under no index.
type Analysis struct {
	analyzer.Config
	// IsGiven says that the call chose it, so that an index with another is of no use.
	IsGiven bool
}

func (a Analysis) String() string { return describe(a.Config) }

// describe names the tokenizer, and the options that are not the defaults.
func describe(c analyzer.Config) string {
	words, options := []string{c.Tokenizer}, c.Options()
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if name != "tokenizer" {
			words = append(words, name+"="+options[name])
		}
	}
	return strings.Join(words, " ")
}

// ChooseAnalysis returns the one that the given options make of the table's, if there are any. Otherwise it is that of the
// column's index, of its private index, or of the table's options. It depends on neither the filter nor whether an index is used.
func ChooseAnalysis(ctx context.Context, env *query.Env, t *table.Table, field types.Field, given map[string]string) (Analysis, error) {
	if len(given) == 0 {
		recorded, err := choice.OfIndex(ctx, env, t, field)
		if recorded == nil && err == nil {
			recorded, err = choice.OfPrivate(ctx, env, t, field)
		}
		switch {
		case fault.Fatal(err):
			return Analysis{}, err
		case err != nil:
			return Analysis{}, fault.Invalid("the analyzer of column %q may be recorded only in its index, which cannot be read; "+
				"name it, as with options := MAP {'full-text.tokenizer': 'default'}: %w", field.Name, err)
		case recorded != nil:
			return Analysis{Config: *recorded}, nil
		}
	}
	options, err := choice.OfOptions(t, field)
	if err != nil {
		return Analysis{}, err
	}
	maps.Copy(options, given)
	chosen, err := analyzer.FromOptions(options)
	return Analysis{chosen, len(given) > 0}, err
}
