// Package manifest decodes manifest lists, manifests and index manifests.
//
// What it returns is cached and shared, and must not be changed. Partitions, keys and bounds stay serialized binary rows,
// since only a schema gives their types.
//
// All three are files of records in Avro, ORC or Parquet, told apart by their magic bytes. Fields are found by name, since each
// release has added some without raising _VERSION. File names are checked not to lead out of their directory.
package manifest

import "strings"

// Unknown stands for a count or an id that the manifest does not give.
const Unknown = -1

// Source says how a data file came to be.
type Source int8

// The sources.
const (
	SourceUnknown Source = iota
	SourceAppend
	SourceCompaction
)

// Stats are the bounds and null counts of some columns.
type Stats struct {
	Min, Max   string  // binary rows
	NullCounts []int64 // Unknown where not known
}

// DataFile describes a data or changelog file.
type DataFile struct {
	Name             string
	Size             int64
	Rows             int64
	MinKey, MaxKey   string // binary rows of the sort key
	KeyStats         Stats
	ValueStats       Stats
	ValueStatsCols   []string // the columns of ValueStats; nil for all
	MinSequence      int64
	MaxSequence      int64
	SchemaID         int64
	Level            int
	ExtraFiles       []string
	CreationMillis   int64 // or Unknown
	DeleteRows       int64 // or Unknown
	EmbeddedIndex    []byte
	Source           Source
	ExternalPath     string
	FirstRowID       int64    // or Unknown
	WriteCols        []string // nil for all
	WriteColSequence []int64  // per written column; nil if not recorded
	ListedByOthers   bool     // PyPaimon or paimon-rust wrote the manifest, not Java
}

// IsSidecar reports whether the file holds blobs or vectors for the rows of other files, and maybe only for some.
func (f *DataFile) IsSidecar() bool {
	return strings.HasSuffix(f.Name, ".blob") || strings.HasSuffix(f.Name, ".video") || strings.Contains(f.Name, ".vector.")
}

// Meta is a manifest list's description of a manifest. Its bounds are Unknown in old lists.
type Meta struct {
	Name                 string
	Size                 int64
	Added, Deleted       int64 // entries
	PartitionStats       Stats
	SchemaID             int64
	MinBucket, MaxBucket int
	MinLevel, MaxLevel   int
	MinRowID, MaxRowID   int64
	TotalBuckets         int
	ExtraFiles           []string
}

// Entry adds a data file to a bucket, or deletes it.
type Entry struct {
	Deleted      bool
	Partition    string // a binary row
	Bucket       int
	TotalBuckets int
	File         DataFile
}

// The types of index file that are not scalar or vector indexes.
const (
	DeletionVectors = "DELETION_VECTORS"
	BucketHashes    = "HASH"
)

// IndexFile is a live entry of the index manifest.
type IndexFile struct {
	Partition    string // a binary row
	Bucket       int
	Type         string
	Name         string
	Size         int64
	Rows         int64
	ExternalPath string
	Deletions    []DeletionRange // of type DELETION_VECTORS
	Global       *GlobalIndex    // of scalar and vector indexes
}

// DeletionRange locates one data file's deletion vector in an index file.
type DeletionRange struct {
	DataFile       string
	Offset, Length int64
	Cardinality    int64 // or Unknown
}

// GlobalIndex says what an index file covers.
type GlobalIndex struct {
	FirstRow, LastRow int64 // both included
	Fields            []int // the key's field ids, in order
	Meta              []byte
	SourceMeta        []byte
}
