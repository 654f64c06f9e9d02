package config

import (
	"cmp"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

func checkChoice(key, value string, choices ...string) error {
	if slices.Contains(choices, word(value)) {
		return nil
	}
	return fault.Unsupported("option '%s' = '%s' is not supported; it may be %s", key, value, strings.Join(choices, ", "))
}

// Check refuses a word that is none of the choices.
func (w Word) Check(key string, choices ...string) error {
	return checkChoice(key, string(w), choices...)
}

func (s Spec) isOn(value string) bool { return !s.IsSwitch || word(value) == "true" }

// IsPaimon reports whether the table has snapshots. A catalog also lists other types, such as format-table.
func (c *Config) IsPaimon() bool { return slices.Contains(specOf("type").OneOf, string(c.Type)) }

// IsFormatTable reports whether the table is a directory of plain files.
func (c *Config) IsFormatTable() bool { return c.Type == "format-table" }

// CheckRead refuses what would make Java return other rows than we would.
func (c *Config) CheckRead() error {
	for _, s := range Specs() {
		switch key, value, isSet := s.find(c.Options, ""); {
		case !isSet:
		case s.Read == "refuse" && s.isOn(value):
			return fault.Unsupported("option '%s' = '%s' is not supported", key, value)
		case len(s.OneOf) > 0 && !slices.Contains(s.OneOf, word(value)):
			return checkChoice(key, value, s.OneOf...)
		}
	}
	return cmp.Or(c.Buckets.Err, c.ScanBucket.Err, c.CheckLayout())
}

// CheckLayout refuses the options under which files were written in a way that we do not know. An older schema's count too.
func (c *Config) CheckLayout() error {
	if dir := c.DataDirectory; fileio.Climbs(dir) || strings.HasPrefix(dir, "/") || strings.Contains(dir, ":/") || strings.Contains(dir, "?") {
		return fault.Unsupported("option 'data-file.path-directory' = '%s' is not supported", dir)
	}
	return nil
}

// RefusesCommit returns an option under which we do not commit, or nothing.
func (c *Config) RefusesCommit() (key string) {
	for _, s := range Specs() {
		key, value, isSet := s.find(c.Options, "")
		if isSet && (s.Commit == "refuse" && s.isOn(value) && value != "" || s.Commit != "refuse" && s.Commit != "" && word(value) != s.Commit) {
			return key
		}
	}
	return ""
}
