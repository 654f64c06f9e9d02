package snapshot

import "duckdb-paimon-go/paimon/fileio"

// Main is the branch whose history lies in the table's root directory.
const Main = "main"

// BranchDir returns the directory of a branch's history. Manifests, indexes and data stay under root.
func BranchDir(root, branch string) string {
	if branch == Main || branch == "" {
		return root
	}
	return fileio.Join(root, "branch", "branch-"+branch)
}

// Branches lists a table's branches other than Main, in the order of their names.
func Branches(fsys fileio.FS, root string) ([]string, error) {
	return listPrefixed(fsys, root, "branch", true)
}
