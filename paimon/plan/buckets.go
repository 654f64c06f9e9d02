package plan

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// place names a bucket.
type place struct {
	partition string
	number    int
}

// makeBuckets sorts entries that add files into buckets, ordered by partition and number. It leaves out the partitions
// that fail the filter.
func makeBuckets(ctx context.Context, t *table.Table, entries []*manifest.Entry, indexes []manifest.IndexFile, filter *predicate.P) ([]*Bucket, error) {
	var places []place
	entriesAt := map[place][]*manifest.Entry{}
	for _, e := range entries {
		at := place{e.Partition, e.Bucket}
		earlier := entriesAt[at]
		if earlier == nil {
			places = append(places, at)
		}
		entriesAt[at] = append(earlier, e)
	}
	indexesAt := groupIndexes(t, indexes)
	buckets := make([]*Bucket, 0, len(places))
	for _, at := range places {
		if err := query.Checkpoint(ctx); err != nil {
			return nil, err
		}
		values, err := decodePartition(at.partition, t.Schema.PartitionKeys)
		if err != nil {
			return nil, corruptEntry(t, &entriesAt[at][0].File, "partition", err)
		}
		if !partitionMatches(t, values, filter) {
			continue
		}
		b := &Bucket{Partition: values, PartitionRow: at.partition, Number: at.number}
		dir := bucketDirectory(t, values, at.number)
		b.addFiles(t, dir, entriesAt[at])
		if err := b.addIndexes(t, dir, slices.Concat(indexesAt[at], indexesAt[place{at.partition, wholePartition}])); err != nil {
			return nil, err
		}
		b.findRestricted(t)
		b.Key = b.contentKey()
		buckets = append(buckets, b)
	}
	slices.SortFunc(buckets, compareBuckets)
	return buckets, nil
}

// decodePartition repairs text that is not UTF-8, as Java does for the directory's name and for whoever reads the value.
func decodePartition(row string, keys []types.Field) ([]types.Value, error) {
	values, err := binaryrow.Decode(row, keys)
	for i, v := range values {
		if keys[i].Type.Kind.IsString() && !utf8.ValidString(v.Bytes()) {
			values[i] = types.BytesValue(string(javatext.AppendUTF8(nil, []byte(v.Bytes()))))
		}
	}
	return values, err
}

func compareBuckets(a, b *Bucket) int {
	return cmp.Or(compareKeys(a.Partition, b.Partition), strings.Compare(a.PartitionRow, b.PartitionRow), cmp.Compare(a.Number, b.Number))
}

func compareKeys(a, b []types.Value) int { return slices.CompareFunc(a, b, types.CompareTotal) }

func corruptEntry(t *table.Table, f *manifest.DataFile, part string, err error) error {
	return fault.Corrupt("a manifest of "+t.Path, "the %s of %s: %w", part, f.Name, err)
}

// wholePartition stands for the bucket of an index that belongs to all buckets of its partition.
const wholePartition = -1 << 31

func groupIndexes(t *table.Table, indexes []manifest.IndexFile) map[place][]*manifest.IndexFile {
	indexesAt := map[place][]*manifest.IndexFile{}
	for i := range indexes {
		x := &indexes[i]
		at := place{x.Partition, x.Bucket}
		if x.Type == manifest.BucketHashes || x.Type == manifest.DeletionVectors && !t.HasDeletionVectors() {
			continue
		}
		if x.Type != manifest.DeletionVectors && !t.HasPrimaryKey() {
			at.number = wholePartition
		}
		indexesAt[at] = append(indexesAt[at], x)
	}
	return indexesAt
}

func (b *Bucket) addFiles(t *table.Table, dir directory, entries []*manifest.Entry) {
	files := make([]File, len(entries))
	b.Dir, b.Files = dir.usual, make([]*File, len(entries))
	for i, e := range entries {
		files[i] = File{DataFile: &e.File, TotalBuckets: e.TotalBuckets}
		files[i].Path, files[i].OtherPath = dir.locate(t, e.File.Name, e.File.ExternalPath)
		b.Files[i] = &files[i]
	}
}

func (b *Bucket) addIndexes(t *table.Table, dir directory, indexes []*manifest.IndexFile) error {
	if len(indexes) == 0 {
		return nil
	}
	central := directory{usual: layout.IndexDir(t.Path)}
	if !t.Schema.Config.IndexesBesideData {
		dir = central
	}
	deletions := map[string]*Deletion{}
	for _, x := range indexes {
		path, otherPath := dir.locate(t, x.Name, x.ExternalPath)
		if x.Type != manifest.DeletionVectors {
			if !t.HasPrimaryKey() {
				path, _ = central.locate(t, x.Name, x.ExternalPath)
			}
			b.Indexes = append(b.Indexes, &Index{IndexFile: x, Path: path})
			continue
		}
		for _, r := range x.Deletions {
			if deletions[r.DataFile] != nil {
				return fault.Corrupt("the index manifest of "+t.Path, "%s has two deletion vectors", r.DataFile)
			}
			deletions[r.DataFile] = &Deletion{Path: path, OtherPath: otherPath, Size: x.Size, DeletionRange: r, isExternal: x.ExternalPath != ""}
		}
	}
	for _, f := range b.Files {
		f.Deletion = deletions[f.Name]
	}
	return nil
}

// contentKey stays the same through commits that leave the bucket alone, and so does what is cached under it.
func (b *Bucket) contentKey() string {
	digest := xxhash.New()
	var number [8]byte
	add := func(name string, numbers ...int64) {
		_, _ = digest.WriteString(name) // a digest takes everything
		for _, n := range numbers {
			binary.LittleEndian.PutUint64(number[:], uint64(n))
			_, _ = digest.Write(number[:])
		}
	}
	for _, f := range b.Files {
		add(f.Name, int64(f.Level), f.FirstRowID, f.MinSequence, f.MaxSequence, int64(len(f.EmbeddedIndex)))
		add(f.ExternalPath)
		for _, name := range f.ExtraFiles {
			add(name)
		}
		if f.Deletion != nil {
			add(f.Deletion.Path, f.Deletion.Offset)
		}
	}
	for _, x := range b.Indexes {
		if add(x.Path); x.Global != nil {
			add(string(x.Global.SourceMeta), x.Global.FirstRow, x.Global.LastRow)
		}
	}
	return b.Dir + "#" + strconv.FormatUint(digest.Sum64(), 36)
}

// size estimates the memory of the bucket and its splits, without that of the manifests.
func (b *Bucket) size() int64 {
	const perBucket, perFile, perIndex = 320, 256, 96
	n := perBucket + 2*len(b.Dir) + len(b.Indexes)*(perIndex+len(b.Dir))
	for _, f := range b.Files {
		if n += perFile + len(f.Path) + len(f.OtherPath); f.Deletion != nil {
			n += perIndex
		}
	}
	return int64(n)
}
