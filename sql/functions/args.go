package functions

import (
	"duckdb-paimon-go/paimon/fault"
)

// The SQL types of parameters.
const (
	sqlText      = "VARCHAR"
	sqlInteger   = "BIGINT"
	sqlDouble    = "DOUBLE"
	sqlBoolean   = "BOOLEAN"
	sqlInstant   = "TIMESTAMPTZ" // a time without a zone is taken for UTC
	sqlVector    = "FLOAT[]"
	sqlOptions   = "MAP(VARCHAR, VARCHAR)"
	sqlTextQuery = "TEXT QUERY" // words as a string, or Paimon's query language as a list of one JSON text
	sqlAny       = "ANY"
)

// Args are a call's arguments by parameter name, in the forms of expr.Constant.
// A named parameter that is NULL counts as not given.
type Args map[string]any

func optional[T any](args Args, name string, fallback T) T {
	if v, ok := args[name].(T); ok {
		return v
	}
	return fallback
}

func (a Args) has(name string) bool { return a[name] != nil }

func (a Args) text(name string) (string, error) {
	text, ok := a[name].(string)
	if !ok {
		return "", fault.Invalid("the %s must not be NULL", name)
	}
	return text, nil
}

// positive returns an integer argument that must be at least 1, or fallback.
func (a Args) positive(name string, fallback int) (int, error) {
	n, ok := a[name].(int64)
	switch {
	case !ok:
		return fallback, nil
	case n < 1:
		return 0, fault.Invalid("%s must be at least 1, not %d", name, n)
	}
	return int(n), nil
}

// Options returns a MAP argument as a new map.
func (a Args) Options(name string) (map[string]string, error) {
	options := map[string]string{}
	for _, entry := range optional(a, name, []any(nil)) {
		pair, _ := entry.([]any)
		if len(pair) != 2 || pair[1] == nil {
			return nil, fault.Invalid("%s must not hold NULL, as in %v", name, entry)
		}
		options[pair[0].(string)] = pair[1].(string)
	}
	return options, nil
}
