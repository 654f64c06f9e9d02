package config

import (
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// Selectors returns the keys that are set and choose a snapshot.
func (o Options) Selectors() []string { return o.setAmong("snapshot") }

// Ranges returns the keys that are set and choose a range of commits.
func (o Options) Ranges() []string { return o.setAmong("range") }

func (o Options) setAmong(call string) (keys []string) {
	for _, s := range Specs() {
		if s.Call == call {
			if key, _, isSet := s.find(o, ""); isSet {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// ChoosesSnapshot reports whether an option asks for another snapshot than the latest.
func ChoosesSnapshot(key string) bool { return specOf(key).Call == "snapshot" }

// MayBeSet reports whether a call may set an option. Any other describes how the files were written, or is not honoured.
func MayBeSet(key string) bool { return specOf(key).Call != "" }

// under returns a copy of o without what given replaces: an option under any of its names, and every choice of what to
// read if given makes one.
func (o Options) under(given Options) Options {
	rest, chooses := Options{}, len(given.Selectors())+len(given.Ranges()) > 0
	for key, value := range o {
		s := specOf(key)
		isGiven := s.Call != "" && slices.ContainsFunc(s.Keys, func(name string) bool { _, ok := given[name]; return ok })
		if !isGiven && (!chooses || !s.chooses() && !slices.Contains(s.Keys, "scan.mode")) {
			rest[key] = value
		}
	}
	return rest
}

// WithDefaults returns a call's options over those for every table.
func (o Options) WithDefaults(defaults Options) Options {
	all := defaults.under(o)
	maps.Copy(all, o)
	return all
}

// Overlay returns the options in force for a call. An empty value unsets the table's own.
func (c *Config) Overlay(given Options) (*Config, error) {
	if len(given) == 0 {
		return c, nil
	}
	all := c.Options.under(given)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if err := checkGiven(key, given, c.Options); err != nil {
			return nil, err
		}
		if all[key] = given[key]; given[key] == "" && MayBeSet(key) {
			delete(all, key)
		}
	}
	return Parse(all), nil
}

func checkGiven(key string, given, stored Options) error {
	s := specOf(key)
	value, isStored := stored[key]
	isSearchMode := strings.HasSuffix(key, ".search-mode")
	switch {
	case s.Call == "" && isStored && value != given[key]:
		return fault.Unsupported("option '%s' is '%s' in the table, and a read cannot change it", key, value)
	case s.Call == "" && !isStored:
		return fault.Unsupported("option '%s' is not supported in a read; these are: %s", key, strings.Join(offered(), ", "))
	case s.Call == "":
		return nil
	case given[key] == "" && s.Call == "snapshot" && len(stored.Selectors()) == 0:
		return fault.Invalid("option '%s' is empty, so it chooses no snapshot", key)
	case given[key] == "":
		return nil
	case s.IsSwitch:
		return checkChoice(key, given[key], "true", "false")
	case isSearchMode && word(given[key]) == "fast":
		return fault.Unsupported("option '%s' = 'fast' leaves out unindexed rows; ask for that with search_mode := 'fast'", key)
	case isSearchMode:
		return checkChoice(key, given[key], "full", "detail")
	}
	return nil
}

func offered() (keys []string) {
	for _, s := range Specs() {
		if s.Call != "" && s.Read != "refuse" {
			keys = append(keys, s.Keys[0])
		}
	}
	slices.Sort(keys)
	return keys
}
