package aggregate

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

func listagg(f *folding) arrow.Array {
	values, _ := f.values().(*array.String)
	delimiter := f.options.Get(f.option("list-agg-delimiter"), ",")
	distinct := f.options.Bool(f.option("distinct"), false)
	return build(f, fold(f, operations[optional[string]]{
		load: func(version int) optional[string] {
			return optional[string]{values.Value(version), values.IsValid(version)}
		},
		add: func(sum, v optional[string]) optional[string] {
			switch {
			case !v.valid || isBlank(v.value):
				return sum
			case !sum.valid || isBlank(sum.value):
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
		if !seen[token] && !isBlank(token) {
			seen[token], parts = true, append(parts, token)
		}
	}
	return strings.Join(parts, delimiter)
}

// isBlank goes by Java's Character.isWhitespace, which leaves out no-break spaces and takes in ASCII's separators.
func isBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		switch r {
		case 0x85, 0xA0, 0x2007, 0x202F:
			return true
		}
		return !unicode.IsSpace(r) && (r < 0x1C || r > 0x1F)
	})
}
