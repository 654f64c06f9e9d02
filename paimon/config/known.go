package config

import (
	_ "embed" // for known.txt
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/fault"
)

//go:embed known.txt
var knownText string

// anyColumn starts the keys of known.txt that belong to a column.
const anyColumn = columnPrefix + "*."

type knownOption struct {
	form      string
	immutable bool
}

var known = sync.OnceValue(func() map[string]knownOption {
	all := map[string]knownOption{}
	for key, s := range specsByKey() {
		// CSV's other names are plain words, such as "header", and a user's own property may be one slip from them.
		if key == s.Keys[0] || !strings.HasPrefix(s.Keys[0], "csv.") {
			all[key] = knownOption{form: "text"}
		}
	}
	for line := range strings.Lines(knownText) {
		if words := strings.Fields(line); words[0] != "#" {
			all[words[0]] = knownOption{form: words[1], immutable: len(words) > 2}
		}
	}
	return all
})

// openFamilies start keys that Paimon hands on to a library or a plug-in, or that have a name in the middle.
var openFamilies = []string{
	columnPrefix, "parquet.", "orc.", "file-index.", "commit.callback.", "tag.callback.", "metadata.iceberg.", "blob-descriptor.",
	"csv.", "json.", FullTextPrefix,
}

// IsImmutable reports whether Java refuses to change an option once the table has a snapshot.
func IsImmutable(key string) bool { return known()[key].immutable }

// CheckSetting judges an option that is about to be stored, on its own. A key unlike any of Paimon's is the user's own.
func CheckSetting(key, value string) error {
	if strings.TrimSpace(key) == "" || !utf8.ValidString(key) || !utf8.ValidString(value) {
		return fault.Invalid("option %q = %q needs a name, and must be UTF-8", key, value)
	}
	general, column := key, ""
	if parts := strings.SplitN(key, ".", 3); len(parts) == 3 && parts[0]+"." == columnPrefix {
		general, column = anyColumn+parts[2], parts[1]
	}
	if option, isKnown := known()[general]; isKnown {
		return checkForm(key, value, option.form)
	}
	if meant := nearest(general); meant != "" {
		return fault.Invalid("Paimon has no option '%s'; did you mean '%s'?", key, strings.Replace(meant, "*", column, 1))
	}
	if isInClosedFamily(key) {
		return fault.Invalid("Paimon has no option '%s'; a property of your own needs a name unlike Paimon's", key)
	}
	return nil
}

func isInClosedFamily(key string) bool {
	family, _, hasDot := strings.Cut(key, ".")
	if !hasDot || slices.ContainsFunc(openFamilies, func(open string) bool { return strings.HasPrefix(key, open) }) {
		return false
	}
	for other := range known() {
		if strings.HasPrefix(other, family+".") {
			return true
		}
	}
	return false
}

// nearest returns the known key that differs from key only in case, punctuation and a slip or two, or nothing.
func nearest(key string) (meant string) {
	bare := strings.NewReplacer("-", "", "_", "", ".", "", " ", "")
	letters, fewest := bare.Replace(strings.ToLower(key)), 3
	for _, candidate := range slices.Sorted(maps.Keys(known())) {
		other := bare.Replace(strings.ToLower(candidate))
		for slips := range min(len(other)/6+1, fewest) { // a short key is one slip from many ordinary words
			if isWithin(letters, other, slips) {
				meant, fewest = candidate, slips
				break
			}
		}
	}
	return meant
}

// isWithin reports whether so many letters added, dropped, replaced or swapped turn a into b.
func isWithin(a, b string, slips int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || slips == 0 {
		return len(a)+len(b) <= slips
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return isWithin(a[1:], b, slips-1) || isWithin(a, b[1:], slips-1) || isWithin(a[1:], b[1:], slips-1) ||
		swapped && isWithin(a[2:], b[2:], slips-1)
}
