package builder

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/choice"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// chooseAnalyzer keeps the analyzer of an index that exists. A new one has the options of the table and the call, or
// without the call's the analyzer that a search of the column would have used.
func (d *definition) chooseAnalyzer(ctx context.Context, env *query.Env, given map[string]string) (*analyzer.Analyzer, error) {
	t, field := d.table, d.columns[0]
	ofSame := choice.OfIndex
	if d.IsPrivate {
		ofSame = choice.OfPrivate
	}
	isDeclared := t.HasPrimaryKey() && !d.IsPrivate // and so Java's compactions build it too
	base, err := ofSame(ctx, env, t, field)
	exists := base != nil
	if err == nil && !exists && !isDeclared && len(given) == 0 {
		base, err = choice.OfSearch(ctx, env, t, field)
	}
	if err != nil {
		return nil, err
	}
	var options map[string]string
	if base != nil {
		options = base.Options()
	} else if options, err = d.tableAnalyzer(); err != nil {
		return nil, err
	}
	asked := maps.Clone(options)
	maps.Copy(asked, given)
	chosen, err := analyzer.FromOptions(asked)
	if err != nil {
		return nil, err
	}
	switch {
	case exists && chosen.Key() != base.Key():
		return nil, fault.Invalid("%s was built with the options %s, not %s; to change it, drop the index first with paimon_drop_index",
			d.Name(), spell(*base), spell(chosen))
	case isDeclared && !exists && !isSpelledBy(options, chosen):
		return nil, fault.Invalid("%s has a primary key, so its options define the index's analyzer; set the table option '%s' = '%s'",
			t.Path, config.FullTextColumnOption(field.Name), spell(chosen))
	}
	return analyzer.New(chosen)
}

// tableAnalyzer refuses the options that would make Paimon's queries name another field than our files have.
func (d *definition) tableAnalyzer() (map[string]string, error) {
	options, err := choice.OfOptions(d.table, d.columns[0])
	for _, name := range []string{"text-field", "text-fields", "columns"} {
		if value, isSet := options[name]; isSet && value != "text" && !d.IsPrivate {
			return nil, fault.Unsupported("option '%s%s' = '%s' is not supported in building an index", config.FullTextPrefix, name, value)
		}
	}
	return options, err
}

func isSpelledBy(options map[string]string, c analyzer.Config) bool {
	other, err := analyzer.FromOptions(options)
	return err == nil && other.Key() == c.Key()
}

// spell returns an analyzer's options as flat JSON, which is also a file's _INDEX_META.
func spell(c analyzer.Config) []byte {
	text, _ := json.Marshal(c.Options()) // strings cannot fail
	return text
}

// prefixed always names the tokenizer, so that the default analyzer is told from none.
func prefixed(c analyzer.Config) config.Options {
	options := config.Options{config.FullTextPrefix + "tokenizer": c.Tokenizer}
	for name, value := range c.Options() {
		options[config.FullTextPrefix+name] = value
	}
	return options
}

func textOptionNames() (names []string) {
	for _, name := range analyzer.OptionNames() {
		names = append(names, config.FullTextPrefix+name)
	}
	return names
}

// textOptions has the table remember the analyzer, unless its options say the same. It adds what the table lacks for Java
// to tokenize the rows outside the index as it does those within. Those options hold for all columns, so they are set
// only where there is no other text that they would change the search of.
func (d *definition) textOptions(latest *table.Table) config.Options {
	s, c, key := latest.Schema, d.text.Config(), config.AnalyzerOption(d.Fields[0])
	isOtherText := func(f types.Field) bool {
		return f.Type.Kind.IsString() && f.ID != d.Fields[0] && types.IndexOf(s.PartitionKeys, f.ID) < 0
	}
	options, stored := config.Options{}, s.Config.Options.FullText()
	remembered, isRemembered := s.Config.Options[key]
	if remembered != string(spell(c)) && (isRemembered || !isSpelledBy(stored, c)) {
		options[key] = string(spell(c))
	}
	if len(stored) == 0 && !isSpelledBy(nil, c) && !slices.ContainsFunc(s.Fields, isOtherText) {
		maps.Copy(options, prefixed(c))
	}
	return options
}
