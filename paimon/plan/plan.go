// Package plan decides which rows of which files a read needs. A plan is plain data; making one opens no data file.
//
// The live files of a snapshot, and the splits that they form without a filter, are worked out once and cached. A query
// then only prunes them, and leaves a file out only on proof that none of its rows is needed.
package plan

import (
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Plan belongs to one query, which may narrow its Splits. The buckets and files that they point to are shared with
// other queries and must not be changed.
type Plan struct {
	Table  *table.Table
	Filter *predicate.P
	// Splits are in the order in which their rows are returned. Those of one bucket are adjacent.
	Splits []Split
}

// Bucket is everything that a snapshot holds in one bucket of one partition, whatever the filter.
type Bucket struct {
	// Key is unique to this content of this bucket, for caching what is derived from it.
	Key          string
	Partition    []types.Value // by the schema's PartitionKeys
	PartitionRow string        // the same as the manifest has it
	Number       int
	Dir          string
	Files        []*File  // live files of all levels
	Indexes      []*Index // scalar and vector indexes; under data evolution, those of the whole partition

	splits  []Split // of a scan without a filter; their Table is not set
	pending int64   // rows that a scan does not see until they are compacted
	refusal error   // why the files form no splits; it fails only the scans that need this bucket

	restricted         []string // the paths of data files and deletion vectors that need paimon_external_paths
	hasRestrictedIndex bool
}

// File is a live data file.
type File struct {
	*manifest.DataFile
	Path string
	// OtherPath, unless empty, is to be tried if Path is missing: writers disagree on how to spell some partitions.
	OtherPath string
	Deletion  *Deletion // nil if no row is deleted
	// TotalBuckets is how many buckets the partition had when the file was written; not positive if that is not fixed.
	TotalBuckets int
	// Link, from 1, is the place in a chain table's chain of the partition that the file was written to. Its Bucket may then be
	// of a later partition. It is 0 outside a chain.
	Link int
}

// RetractsDeleted reports whether a merge takes the rows that Deletion names for retractions, which hide their keys' versions
// in other partitions of a chain.
func (f *File) RetractsDeleted() bool { return f.Link > 0 && f.Deletion != nil }

// MayRetract reports whether a merge may find a retraction in the file.
func (f *File) MayRetract() bool { return f.DeleteRows != 0 || f.RetractsDeleted() }

// Deletion locates a file's deletion vector.
type Deletion struct {
	Path      string
	OtherPath string // as for a File
	Size      int64  // of the whole file at Path
	manifest.DeletionRange

	isExternal bool
}

// Index is a live index file.
type Index struct {
	*manifest.IndexFile
	Path string
}

// Kind says how a split's files make rows.
type Kind uint8

// The kinds of split.
const (
	// Raw is one file whose rows, less the deleted, are rows of the result.
	Raw Kind = iota
	// Columns is the files of one row-id range under data evolution, each with some columns of the same rows.
	Columns
	// Merge is files with overlapping keys, or one file that may hold retractions, to be merged by key.
	Merge
	// Diff is the keys whose merged rows differ between the files Before and the files Runs.
	Diff
)

// Side says which of two snapshots of a table without a primary key has the rows of a Raw or Columns split.
type Side uint8

// The sides. Outside a diff a split has none.
const (
	Removed Side = iota + 1
	Added
)

// Split is files that must be read together.
type Split struct {
	Kind Kind
	// Table is the plan's, or that of the fallback or delta branch from which this partition comes.
	Table  *table.Table
	Bucket *Bucket
	// Files are all files of the split. Under Columns the first is the anchor: it spans the whole range and carries
	// the deletion vector.
	Files []*File
	// Runs, under Merge and Diff, are the files again, as chains of ascending keys that do not overlap.
	Runs [][]*File
	// Before, under Diff, is the runs of the earlier snapshot.
	Before [][]*File
	// Rows are the rows to read, of which deleted ones are still to be dropped. They count from the start of the file
	// (Raw) or of the range (Columns). Under Merge and Diff they count the rows that come out when the split is read
	// with no filter, and are rowset.Everything unless a search wants only its winners.
	Rows rowset.Set
	// Versions, unless nil, has for each of Files under Merge the only rows to merge: all versions of some keys.
	Versions []rowset.Set
	// SnapshotID is the commit that made these changes, in a plan of changes.
	SnapshotID int64
	// Side is set in a plan of changes, where package rowdiff has yet to drop the rows that both sides have. The splits of
	// one partition and SnapshotID are adjacent, the removed ones first.
	Side Side
	// KeepDeleted, under Merge, also returns the keys whose merged row is a retraction.
	KeepDeleted bool
}

// Alone returns the Raw split of some rows of one of a Merge split's files.
func (s *Split) Alone(file int, rows rowset.Set) Split {
	return Split{Kind: Raw, Table: s.Table, Bucket: s.Bucket, Files: s.Files[file : file+1 : file+1], Rows: rows}
}

// ExactRows returns how many rows the splits give before any filter, if metadata proves it.
func (p *Plan) ExactRows() (rows int64, known bool) {
	for i := range p.Splits {
		n, known := p.Splits[i].ExactRows()
		if !known {
			return 0, false
		}
		rows += n
	}
	return rows, true
}

// ExactRows is Plan.ExactRows for one split.
func (s *Split) ExactRows() (int64, bool) {
	if s.Kind != Raw && s.Kind != Columns {
		return 0, false
	}
	rows, anchor := s.Rows.Count(), s.Files[0]
	switch d := anchor.Deletion; {
	case d == nil:
		return rows, true
	case rows == anchor.Rows && d.Cardinality >= 0 && d.Cardinality <= rows:
		return rows - d.Cardinality, true
	}
	return 0, false
}
