package config

import (
	"encoding/json"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// FullTextPrefix starts the name of each option of a full-text analyzer.
const FullTextPrefix = "full-text."

// FullTextColumnOption names the option of a primary-key table that has those of one column's analyzer, as JSON.
func FullTextColumnOption(column string) string {
	return columnPrefix + column + ".pk-full-text.index.options"
}

// AnalyzerOption names our own option in which a data-evolution table remembers, as JSON, the analyzer that a column's
// index was built with. It goes by the field's id, since Java cannot rename or drop a column that an option names.
func AnalyzerOption(field int) string { return "duckdb.analyzer.field-" + strconv.Itoa(field) }

// FullText returns the options that start with FullTextPrefix, without it.
func (o Options) FullText() map[string]string {
	found := map[string]string{}
	for key, value := range o {
		if name, ok := strings.CutPrefix(key, FullTextPrefix); ok {
			found[name] = value
		}
	}
	return found
}

// FullTextOf is FullText with the options of a primary-key table's column. As in Java, the two must not differ.
func (o Options) FullTextOf(column string) (map[string]string, error) {
	options, key := o.FullText(), FullTextColumnOption(column)
	if strings.TrimSpace(o[key]) == "" {
		return options, nil
	}
	invalid := fault.Invalid(`option '%s' must be a JSON object such as {"tokenizer": "jieba"}`, key)
	var own map[string]json.RawMessage
	if json.Unmarshal([]byte(o[key]), &own) != nil || own == nil {
		return nil, invalid
	}
	for name, raw := range own {
		name, value := strings.TrimPrefix(name, FullTextPrefix), string(raw)
		if strings.TrimSpace(name) == "" || strings.ContainsAny(value[:1], "n[{") || value[0] == '"' && json.Unmarshal(raw, &value) != nil {
			return nil, invalid
		}
		if other, isSet := options[name]; isSet && other != value {
			return nil, fault.Invalid("options '%s' and '%s%s' contradict each other", key, FullTextPrefix, name)
		}
		options[name] = value
	}
	return options, nil
}
