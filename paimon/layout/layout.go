// Package layout knows where in a table's directory each file lies, and what new files are called.
//
//	schema/schema-N   snapshot/snapshot-N   snapshot/LATEST   tag/tag-NAME   consumer/consumer-ID   the main branch's history
//	branch/branch-NAME/...                                                                          another's
//	manifest/   index/   statistics/   [DATA_DIRECTORY/][KEY=VALUE/...]bucket-N/                    shared by all branches
package layout

import (
	"strconv"
	"strings"

	"github.com/google/uuid"

	"duckdb-paimon-go/paimon/fileio"
)

// Series is a directory whose entries are called as it is, with a hyphen and a name or number.
type Series string

// The series. Branches is in a table's root, and the others in a branch's directory.
const (
	Schemas   Series = "schema"
	Snapshots Series = "snapshot"
	Tags      Series = "tag"
	Consumers Series = "consumer"
	Branches  Series = "branch"
)

// Dir returns the series' directory.
func (s Series) Dir(parent string) string { return fileio.Join(parent, string(s)) }

// Named returns the path of an entry.
func (s Series) Named(parent, name string) string {
	return fileio.Join(parent, string(s), string(s)+"-"+name)
}

// Numbered is Named for a number.
func (s Series) Numbered(parent string, id int64) string {
	return s.Named(parent, strconv.FormatInt(id, 10))
}

// Allows reports whether an entry of this name would lie in the series' directory.
func (s Series) Allows(name string) bool { return fileio.IsName(string(s) + "-" + name) }

// NameOf returns the name of the entry that a file is, if it is one.
func (s Series) NameOf(file string) (name string, ok bool) {
	return strings.CutPrefix(file, string(s)+"-")
}

// Main is the branch whose history lies in the table's root directory.
const Main = "main"

// BranchDir returns the directory of a branch's history.
func BranchDir(root, branch string) string {
	if branch == Main || branch == "" {
		return root
	}
	return Branches.Named(root, branch)
}

// LatestHint returns the file that says which of a branch's snapshots is probably the latest.
func LatestHint(dir string) string { return fileio.Join(dir, string(Snapshots), "LATEST") }

// EarliestHint is LatestHint for the earliest.
func EarliestHint(dir string) string { return fileio.Join(dir, string(Snapshots), "EARLIEST") }

// ManifestDir returns the directory of the manifests, manifest lists and index manifests.
func ManifestDir(root string) string { return fileio.Join(root, "manifest") }

// Manifest returns the path of one of them.
func Manifest(root, name string) string { return fileio.Join(ManifestDir(root), name) }

// Statistics returns the path of a file that ANALYZE TABLE wrote.
func Statistics(root, name string) string { return fileio.Join(root, "statistics", name) }

// IndexDir returns the directory of the index files that do not lie beside the data.
func IndexDir(root string) string { return fileio.Join(root, "index") }

// PostponedBucket holds the rows that no compaction has given a bucket yet.
const PostponedBucket = -2

// BucketDir returns a bucket's directory. dataDirectory and partition, as KEY=VALUE/..., may be empty.
func BucketDir(root, dataDirectory, partition string, bucket int) string {
	name := "bucket-" + strconv.Itoa(bucket)
	if bucket == PostponedBucket {
		name = "bucket-postpone"
	}
	for _, part := range [...]string{strings.Trim(dataDirectory, "/"), partition} {
		if part != "" {
			root = fileio.Join(root, part)
		}
	}
	return fileio.Join(root, name)
}

// NewName returns a name that nobody else uses, for a kind of file such as "manifest-list".
func NewName(kind string) string { return kind + "-" + uuid.NewString() + ourCount }

// ourCount stands where Java counts the files of one writer from 0.
const ourCount = "-00"

// IsOurs reports whether a name came from NewName.
func IsOurs(name string) bool { return strings.HasSuffix(name, ourCount) }

// NewDataName is NewName for a data or changelog file.
func NewDataName(prefix string) string { return prefix + uuid.NewString() + "-0.parquet" }

// NewGlobalIndexName is NewName for a file of a data-evolution table's index.
func NewGlobalIndexName(indexType string) string {
	return indexType + "-global-index-" + uuid.NewString() + ".index"
}
