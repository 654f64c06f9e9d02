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

// ChooseAnalysis returns that of the column's index, or else of the table's options, with the given options over it.
// It depends on neither the filter nor whether an index is used.
func ChooseAnalysis(ctx context.Context, env *query.Env, t *table.Table, field types.Field, given map[string]string) (Analysis, error) {
	recorded, err := choice.OfSearch(ctx, env, t, field)
	var options map[string]string
	switch {
	case fault.Fatal(err):
		return Analysis{}, err
	case err != nil && len(given) == 0:
		return Analysis{}, fault.Invalid("the analyzer of column %q may be recorded only in its index, which cannot be read; "+
			"name it, as with options := MAP {'full-text.tokenizer': 'default'}: %w", field.Name, err)
	case err == nil && recorded != nil && len(given) == 0:
		return Analysis{Config: *recorded}, nil
	case err == nil && recorded != nil:
		options = recorded.Options()
	default:
		if options, err = choice.OfOptions(t, field); err != nil {
			return Analysis{}, err
		}
	}
	maps.Copy(options, given)
	chosen, err := analyzer.FromOptions(options)
	return Analysis{chosen, len(given) > 0}, err
}
