package snapshot

import (
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
)

// Branches lists a table's branches other than the main one, in the order of their names.
func Branches(fsys fileio.FS, root string) ([]string, error) {
	return listPrefixed(fsys, root, layout.Branches, true)
}
