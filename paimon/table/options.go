package table

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/schema"
)

// The options that a caller may set, besides the selectors, the ranges of changes and the unsupported ones, which it may
// turn off. Any other describes how the files were written, or is not honoured; a caller may only repeat its stored value.
var (
	readSwitches = []string{
		"blob-as-descriptor", "deduplicate.ignore-delete", "deletion-vectors.merge-on-read", "file-index.read.enabled",
		"first-row.ignore-delete", "global-index.enabled", "ignore-delete", "incremental-between-tag-to-snapshot",
		"orc.timestamp-ltz.legacy.type", "partial-update.ignore-delete", "partition.legacy-name", "postpone.merge-on-read",
		// These two change nothing while every file is whole, and a file that is not is an error all the same.
		"scan.ignore-corrupt-files", "scan.ignore-lost-files",
	}
	readSettings = []string{
		"batch-scan-mode", "branch", "file.format", "incremental-between-scan-mode", "manifest.format",
		"partition.default-name", "scan.bucket", "scan.fallback-branch", "scan.mode", "scan.primary-branch",
	}
	searchModes = []string{"global-index.search-mode", "scalar-index.search-mode", "vector-index.search-mode"}
)

// Options that ask for another kind of read than we offer.
var (
	unsupportedSwitches = []string{"chain-table.enabled"}
	unsupportedSettings = []string{"incremental-to-auto-tag", "scan.creation-time-millis", "scan.file-creation-time-millis"}
)

func isReadOption(key string) bool {
	lists := [][]string{selectors, ranges, readSwitches, readSettings, searchModes, unsupportedSwitches, unsupportedSettings}
	return isDefaultValue(key) ||
		slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, key) })
}

// isDefaultValue knows the option by which Java up to 1.2 replaced NULLs as it read. Later releases ignore it, as we do.
func isDefaultValue(key string) bool {
	return strings.HasPrefix(key, "fields.") && strings.HasSuffix(key, ".default-value")
}

// withCurrentKeys renames the options that choose a snapshot under their former names. The current name wins, as in Java.
func withCurrentKeys(options schema.Options) schema.Options {
	for _, keys := range [][2]string{{"log.scan", "scan.mode"}, {"log.scan.timestamp-millis", "scan.timestamp-millis"}} {
		if value, ok := options[keys[0]]; ok {
			options = maps.Clone(options)
			delete(options, keys[0])
			options[keys[1]] = options.Get(keys[1], value)
		}
	}
	return options
}

// overlay returns the options in force. What the caller asks to read replaces what the table's options ask to read.
func overlay(stored, given schema.Options) (schema.Options, error) {
	if stored = withCurrentKeys(stored); len(given) == 0 {
		return stored, nil
	}
	options := maps.Clone(stored)
	dropChoices(options, given)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if err := checkGiven(key, given, stored); err != nil {
			return nil, err
		}
		if options[key] = given[key]; given[key] == "" && isReadOption(key) {
			delete(options, key)
		}
	}
	return options, nil
}

// CheckReadOptions refuses options that would not suit every table.
func CheckReadOptions(options schema.Options) error {
	_, err := overlay(schema.Options{}, withCurrentKeys(options))
	return err
}

// WithDefaults returns a call's options over those for every table. A snapshot or range that it chooses replaces theirs.
func WithDefaults(given, defaults schema.Options) schema.Options {
	options := schema.Options{}
	maps.Copy(options, withCurrentKeys(defaults))
	given = withCurrentKeys(given)
	dropChoices(options, given)
	maps.Copy(options, given)
	return options
}

// dropChoices deletes the options that choose what to read, if given has any.
func dropChoices(options, given schema.Options) {
	if choosers := slices.Concat(selectors, ranges); len(setAmong(given, choosers)) > 0 {
		maps.DeleteFunc(options, func(key, _ string) bool { return key == "scan.mode" || slices.Contains(choosers, key) })
	}
}

func checkGiven(key string, given, stored schema.Options) error {
	value, isStored := stored[key]
	switch {
	case !isReadOption(key) && isStored && value != given[key]:
		return fault.Unsupported("option '%s' is '%s' in the table, and a read cannot change it", key, value)
	case !isReadOption(key) && !isStored:
		known := slices.Sorted(slices.Values(slices.Concat(selectors, ranges, readSwitches, readSettings, searchModes)))
		return fault.Unsupported("option '%s' is not supported in a read; these are: %s", key, strings.Join(known, ", "))
	case given[key] == "" && slices.Contains(selectors, key) && value == "":
		return fault.Invalid("option '%s' is empty, so it chooses no snapshot", key)
	case given[key] == "":
		return nil
	case slices.Contains(readSwitches, key) || slices.Contains(unsupportedSwitches, key):
		return checkChoice(given, key, "true", "false")
	case slices.Contains(searchModes, key) && given.Word(key, "") == "fast":
		return fault.Unsupported("option '%s' = 'fast' leaves out unindexed rows; ask for that with search_mode := 'fast'", key)
	case slices.Contains(searchModes, key):
		return checkChoice(given, key, "full", "detail")
	}
	return nil
}

// checkChoice refuses an option that is set to none of the choices.
func checkChoice(options schema.Options, key string, choices ...string) error {
	if slices.Contains(choices, options.Word(key, choices[0])) {
		return nil
	}
	return fault.Unsupported("option '%s' = '%s' is not supported; it may be %s", key, options[key], strings.Join(choices, ", "))
}

// checkOptions refuses what would make Java return other rows than we would.
func checkOptions(options schema.Options) error {
	if options.Bool("query-auth.enabled", false) {
		return fault.Unsupported("option 'query-auth.enabled' is set: only the table's catalog can say which rows may be read")
	}
	if options.Bool("chain-table.enabled", false) {
		return fault.Unsupported("option 'chain-table.enabled' is set: chain tables, whose rows are merged from several branches, are not supported")
	}
	for _, key := range unsupportedSettings {
		if value, ok := options[key]; ok {
			return fault.Unsupported("option '%s' = '%s', which asks for only the newer rows, is not supported", key, value)
		}
	}
	_, bucketErr := options.Int("bucket", 0)
	_, scanBucketErr := options.Int("scan.bucket", 0)
	return cmp.Or(
		checkChoice(options, "type", "table", "materialized-table"),
		checkChoice(options, "merge-engine", "deduplicate", "first-row", "partial-update", "aggregation"),
		checkChoice(options, "batch-scan-mode", "none"),
		// Java fails on any other word too. Taking it for false would bring deleted or replaced rows back.
		checkChoice(options, "deletion-vectors.enabled", "false", "true"),
		checkChoice(options, "data-evolution.enabled", "false", "true"),
		bucketErr, scanBucketErr, checkLayout(options))
}

// checkLayout refuses the options under which files were written in a way that we do not know.
func checkLayout(options schema.Options) error {
	for key, value := range options {
		var refused bool
		switch key {
		case "data-evolution.write-cols-optimization.enabled", "data-evolution.nested-field.enabled":
			refused = options.Bool(key, false)
		case "data-file.path-directory":
			refused = fileio.Climbs(value) || strings.HasPrefix(value, "/") || strings.Contains(value, ":/") || strings.Contains(value, "?")
		}
		if refused {
			return fault.Unsupported("option '%s' = '%s' is not supported", key, value)
		}
	}
	return nil
}

// checkScan refuses the options that ask for something else than one snapshot's rows.
func checkScan(options schema.Options) error {
	if keys := setAmong(options, ranges); len(keys) > 0 {
		return fault.Invalid("option '%s' asks for changes, which paimon_changes reads", keys[0])
	}
	if len(selectorsIn(options)) > 0 {
		return checkChoice(options, "scan.mode", "default", "from-snapshot", "from-snapshot-full", "from-timestamp")
	}
	return checkChoice(options, "scan.mode", "default", "latest-full", "latest", "full", "compacted-full")
}
