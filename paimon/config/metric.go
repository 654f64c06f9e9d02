package config

import (
	"regexp"
	"strings"
)

// StoredValue returns an option's value as Paimon must find it. It does not know dot, our other name of inner_product.
func StoredValue(key, value string) string {
	switch {
	case (key == "metric" || strings.HasSuffix(key, ".metric")) && strings.EqualFold(value, "dot"):
		return "inner_product"
	case strings.HasSuffix(key, ".pk-vector.index.options"): // a JSON object of further options
		return regexp.MustCompile(`([".]metric"\s*:\s*)"(?i:dot)"`).ReplaceAllString(value, `${1}"inner_product"`)
	}
	return value
}
