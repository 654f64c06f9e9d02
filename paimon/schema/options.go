package schema

import "strings"

// Options are table options under Paimon's names.
type Options map[string]string

// Get returns an option, or fallback if it is not set.
func (o Options) Get(key, fallback string) string {
	if value, ok := o[key]; ok {
		return value
	}
	return fallback
}

// Bool returns a true-or-false option, or fallback if it is not set.
func (o Options) Bool(key string, fallback bool) bool {
	if value, ok := o[key]; ok {
		return strings.EqualFold(strings.TrimSpace(value), "true")
	}
	return fallback
}

// List returns the trimmed items of a comma-separated option.
func (o Options) List(key string) []string {
	var items []string
	for item := range strings.SplitSeq(o[key], ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
