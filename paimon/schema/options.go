package schema

import (
	"math"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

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

// Int returns a whole-number option, or fallback if it is not set.
func (o Options) Int(key string, fallback int64) (int64, error) {
	value, ok := o[key]
	if !ok {
		return fallback, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	if err != nil {
		return 0, fault.Invalid("option '%s' must be a whole number, not '%s'", key, value)
	}
	return n, nil
}

// Bytes returns a memory size such as "64 kb" in bytes, or fallback if it is not set.
func (o Options) Bytes(key string, fallback int64) (int64, error) {
	value, ok := o[key]
	if !ok {
		return fallback, nil
	}
	text := strings.TrimSpace(value)
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(text[:len(text)-len(unit)], 10, 64)
	shift, known := unitShift(strings.ToLower(strings.TrimSpace(unit)))
	if err != nil || !known || n > math.MaxInt64>>shift {
		return 0, fault.Invalid("option '%s' must be a size such as '64 kb' or '1 gb', not '%s'", key, value)
	}
	return n << shift, nil
}

func unitShift(unit string) (shift int, known bool) {
	switch unit {
	case "", "b", "bytes":
		return 0, true
	case "k", "kb", "kibibytes":
		return 10, true
	case "m", "mb", "mebibytes":
		return 20, true
	case "g", "gb", "gibibytes":
		return 30, true
	case "t", "tb", "tebibytes":
		return 40, true
	}
	return 0, false
}

// Word returns an option that names one of several choices, in lower case, or fallback if it is not set.
func (o Options) Word(key, fallback string) string {
	return strings.ToLower(strings.TrimSpace(o.Get(key, fallback)))
}
