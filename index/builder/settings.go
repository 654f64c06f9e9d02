package builder

import (
	"maps"
	"math"
	"slices"
	"strings"

	"duckdb-paimon-go/index/btree"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// settings are the options that shape an index's files.
type settings struct {
	format btree.Options // a bitmap uses only the sst.Options
	// fileRows is the number of rows after which the next file begins, where an index may have several.
	fileRows int64
	// shardRows, unless 0, divides the row ids among the files of a vector or full-text index.
	shardRows int64
	// externalDir, unless empty, is where the files go, as the option spells it.
	externalDir string
}

const (
	externalDirOption = "global-index.external-path"
	shardOption       = "global-index.row-count-per-shard"
)

// optionReader remembers which options were asked for, and the first that was wrong.
type optionReader struct {
	options config.Options
	known   []string
	err     error
}

func (r *optionReader) fail(name, expected string) {
	if r.err == nil {
		r.err = fault.Invalid("option '%s' must be %s, not '%s'", name, expected, r.options[name])
	}
}

func (r *optionReader) number(read func(string, int64) (int64, error), name string, fallback, least, most int64, expected string) int64 {
	r.known = append(r.known, name)
	n, err := read(name, fallback)
	if err != nil || n < least || n > most {
		r.fail(name, expected)
	}
	return n
}

// choice returns the position of an option's value. The first is the default.
func (r *optionReader) choice(name string, choices ...string) int {
	r.known = append(r.known, name)
	at := slices.Index(choices, r.options.Word(name, choices[0]))
	if at < 0 {
		r.fail(name, "one of "+strings.Join(choices, ", "))
	}
	return at
}

// readSorted reads the options of a scalar index.
func (s *settings) readSorted(r *optionReader, k *kind.Kind, byRowIDs bool) {
	prefix := k.Name + "-index."
	if k.Tree {
		s.format.Version = 1 + r.choice(prefix+"file-version", "1", "2")
		s.format.Bloom = r.choice(prefix+"bloom-filter.enabled", "false", "true") == 1
	}
	s.format.BlockSize = int(r.number(r.options.Bytes, prefix+k.BlockSizeOption, k.BlockSize, 1, sst.MaxBlock/2, "a size from '1 b' to '128 mb'"))
	s.format.Compression = byte(r.choice(prefix+"compression", sst.Compressions[:]...))
	s.format.Level = int(r.number(r.options.Int, prefix+"compression-level", 1, math.MinInt32, math.MaxInt32, "a whole number"))

	s.fileRows = math.MaxInt64
	if byRowIDs {
		rows := int64(25_000_000)
		for _, name := range []string{"btree-index.records-per-range", "sorted-index.records-per-range", "sorted-index.records-per-file"} {
			rows = r.number(r.options.Int, name, rows, 1, math.MaxInt64, "a positive number")
		}
		const leeway = 1.2 // Java's
		s.fileRows = int64(min(float64(rows)*leeway, 1<<62))
	}
}

func (d *definition) parseSettings(stored, given config.Options) (s settings, err error) {
	r, k, byRowIDs := optionReader{options: config.Options{}}, d.Kind, !d.table.HasPrimaryKey() && !d.IsPrivate
	maps.Copy(r.options, stored)
	maps.Copy(r.options, given)
	switch k.Family {
	case kind.Vector:
		r.known = d.vectors.Options()
	case kind.Text:
		r.known = textOptionNames()
	default:
		s.readSorted(&r, k, byRowIDs)
	}
	if byRowIDs && !d.IsScalar() {
		s.shardRows = r.number(r.options.Int, shardOption, 100_000, 1, math.MaxInt64, "a positive number")
	}
	if byRowIDs {
		r.known, s.externalDir = append(r.known, externalDirOption), strings.TrimSpace(r.options[externalDirOption])
		if s.externalDir != "" && (!fileio.IsAbsolute(s.externalDir) || fileio.Climbs(s.externalDir)) {
			r.fail(externalDirOption, "a plain, absolute path")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(r.known, name) {
			return s, fault.Unsupported("option '%s' is not supported in building this %s index; these are: %s",
				name, k.Name, strings.Join(slices.Sorted(slices.Values(r.known)), ", "))
		}
	}
	return s, r.err
}
