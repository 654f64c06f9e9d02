package plan

import (
	"strings"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/schema"
)

// mayBeAdopted reports whether a file may have been written by another program, and taken over by one of Java's
// procedures migrate_table, migrate_file, migrate_iceberg_table or clone. They fill the manifest from the file's footer
// without minding its units, types or order of columns.
//
// No field says so, but they all make the same entry, which tags, branches and merged manifests keep: an appended file
// without a key or a fixed bucket, with statistics of all columns, and whose sequence numbers are both 0. Java's writer
// numbers rows, so only a first file of one row looks the same. Row tracking stamps all files with their snapshot, and
// then only the name tells, which clone replaces and the others keep.
func mayBeAdopted(f *File, written *schema.Schema) bool {
	switch {
	case f.MinSequence != f.MaxSequence, len(written.SortKeys) > 0, f.TotalBuckets > 0, f.Source == manifest.SourceCompaction,
		f.ValueStatsCols != nil, f.WriteCols != nil:
		return false
	case f.MinSequence == 0 && !f.ListedByOthers: // PyPaimon and paimon-rust leave all their files at 0
		return true
	}
	return !hasPaimonName(f.Name, "data-") && !hasPaimonName(f.Name, written.Config.DataFilePrefix)
}

// hasPaimonName reports whether name is the prefix, a UUID, a hyphen, a counter and a suffix.
func hasPaimonName(name, prefix string) bool {
	const uuid = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx-"
	rest, prefixed := strings.CutPrefix(name, prefix)
	if !prefixed || len(rest) <= len(uuid) {
		return false
	}
	for i := range len(uuid) {
		if (rest[i] == '-') != (uuid[i] == '-') {
			return false
		}
	}
	counter, _, _ := strings.Cut(rest[len(uuid):], ".")
	return counter != "" && strings.Trim(counter, "0123456789") == ""
}
