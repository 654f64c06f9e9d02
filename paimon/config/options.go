package config

import (
	"math"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// Options are table options as text, under Paimon's names. Only those whose keys an index's type spells are looked up
// here; Config has the rest.
type Options map[string]string

// List returns the trimmed items of a comma-separated option.
func (o Options) List(key string) []string {
	return split(o[key])
}

func split(list string) (items []string) {
	for item := range strings.SplitSeq(list, ",") {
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
	return parseInt(key, value)
}

func parseInt(key, value string) (int64, error) {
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
	return parseBytes(key, value)
}

func parseBytes(key, value string) (int64, error) {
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
	if value, ok := o[key]; ok {
		return word(value)
	}
	return fallback
}

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
