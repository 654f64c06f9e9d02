package aggregate

import (
	"cmp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/javatext"
)

func listagg(f *folding) arrow.Array {
	values, _ := f.values().(*array.String)
	delimiter := f.options.Delimiter
	distinct := f.options.Distinct
	return build(f, fold(f, operations[optional[string]]{
		load: func(version int) optional[string] {
			return optional[string]{values.Value(version), values.IsValid(version)}
		},
		add: func(sum, v optional[string]) optional[string] {
			switch {
			case !v.valid || javatext.IsBlank(v.value):
				return sum
			case !sum.valid || javatext.IsBlank(sum.value):
				return v
			case distinct:
				return some(appendDistinct(sum.value, v.value, delimiter))
			}
			return some(sum.value + delimiter + v.value)
		},
	}))
}

func appendDistinct(list, more, delimiter string) string {
	separator := cmp.Or(delimiter, " ")
	seen := map[string]bool{}
	for token := range strings.SplitSeq(list, separator) {
		seen[token] = true
	}
	parts := []string{list}
	for token := range strings.SplitSeq(more, separator) {
		if !seen[token] && !javatext.IsBlank(token) {
			seen[token], parts = true, append(parts, token)
		}
	}
	return strings.Join(parts, delimiter)
}
