package config

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// StatsMode returns which statistics manifests keep of a column: none, counts, truncate(N) or full.
func (c *Config) StatsMode(column string) string {
	return string(cmp.Or(c.Column(column).StatsMode, c.TableStatsMode))
}

// TopLevel returns the level that a full compaction writes.
func (c *Config) TopLevel() int {
	top := c.CompactionTrigger.Value
	if c.Levels.IsSet {
		top = c.Levels.Value - 1
	}
	return int(min(max(top, 0), math.MaxInt32-1))
}

// CheckWrite refuses an option under which our write would be wrong, or would leave out what other engines count on.
func (c *Config) CheckWrite() error { return cmp.Or(c.WriteRefusals()...) }

// WriteRefusals returns all that CheckWrite objects to, so that a change of options can be judged by what it adds.
func (c *Config) WriteRefusals() []error {
	var all []error
	for _, s := range Specs() {
		if key, value, isSet := s.find(c.Options, ""); isSet {
			all = append(all, s.checkWrite(key, value))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.Options)) {
		if strings.HasPrefix(key, columnPrefix) {
			all = append(all, specOf(key).checkWrite(key, c.Options[key]))
		}
		if key == "metadata.stats-mode" || strings.HasPrefix(key, columnPrefix) && strings.HasSuffix(key, ".stats-mode") {
			all = append(all, checkForm(key, word(c.Options[key]), "stats"))
		}
	}
	all = append(all, c.CheckLayout(), c.checkBuckets(), c.checkChangelog(), c.checkExternalPaths(),
		checkPrefix("data-file.prefix", c.DataFilePrefix), checkPrefix("changelog-file.prefix", c.ChangelogFilePrefix),
		c.TargetFileSize.Err, c.FileBlockSize.Err, c.ManifestTargetSize.Err, c.ManifestMergeMinCount.Err, c.ZstdLevel.Err,
		c.DynamicBucketRows.Err, c.DynamicMaxBuckets.Err, c.Levels.Err, c.CompactionTrigger.Err)
	return slices.DeleteFunc(all, func(err error) bool { return err == nil })
}

func refuseWrite(key, value, why string) error {
	return fault.Unsupported("writing under option '%s' = '%s' is not supported%s", key, value, why)
}

func (s Spec) checkWrite(key, value string) error {
	switch {
	case len(s.Write) == 0:
	case s.Write[0] == "refuse":
		if s.isOn(value) && word(value) != "" {
			return refuseWrite(key, value, "")
		}
	case !slices.Contains(s.Write, word(value)):
		return refuseWrite(key, value, "; it may be "+strings.Join(s.Write, ", "))
	}
	return nil
}

func (c *Config) checkBuckets() error {
	switch n := c.Buckets.Value; {
	case c.Buckets.Err != nil:
		return c.Buckets.Err
	case n == -2:
		return refuseWrite("bucket", "-2", ": it postpones the choice of buckets to a compaction")
	case n == 0 || n < -2 || n > math.MaxInt32:
		return fault.Invalid("option 'bucket' must be -1 or a number of buckets, not %d", n)
	}
	return nil
}

// checkChangelog refuses the producers that work during compaction where we must compact for rows to be seen.
func (c *Config) checkChangelog() error {
	producer := string(c.ChangelogProducer)
	switch {
	case producer != "lookup" && producer != "full-compaction":
	case c.DeletionVectors:
		return refuseWrite("changelog-producer", producer, " with deletion vectors: streaming readers would miss the changes")
	case c.MergeEngine == "first-row":
		return refuseWrite("changelog-producer", producer, " with the first-row merge engine: streaming readers would miss the changes")
	}
	return nil
}

// checkExternalPaths lets paths pass that no strategy uses, as Java ignores them.
func (c *Config) checkExternalPaths() error {
	if c.ExternalPaths == "" || c.ExternalPathStrategy == "none" {
		return nil
	}
	return fault.Unsupported("writing under option 'data-file.external-paths' is not supported: data files go only into the table's directory")
}

// checkPrefix keeps a file in its bucket's directory.
func checkPrefix(key, prefix string) error {
	if strings.ContainsAny(prefix, "/\\:?\x00") {
		return refuseWrite(key, prefix, ": it must be the start of a plain file name")
	}
	return nil
}
