// Package write changes the rows of a table.
//
//	Statement     takes rows from the host's threads, gives each its partition and bucket, and sorts them into files
//	Transaction   adds up the changes of statements, shows them to later ones, checks for conflicts and commits
//
// Nothing that a snapshot has named is ever changed or deleted.
package write

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Host is what one query lends to a write.
type Host struct {
	Env    *query.Env
	Writer fileio.Writer
	Room   fileio.Room
}

// The values of types.ValueKind.
const (
	kindInsert int8 = iota
	kindBefore
	kindAfter
	kindDelete
)

// place is a bucket of a partition, which is a binary row.
type place struct {
	partition string
	bucket    int
}

func placeOf(e *manifest.Entry) place { return place{e.Partition, e.Bucket} }

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.partition, other.partition), cmp.Compare(p.bucket, other.bucket))
}

// contents is what a snapshot holds. It must not be changed.
type contents struct {
	buckets map[place]*plan.Bucket
	indexes map[place][]*manifest.IndexFile
	// By partition: its number of buckets, and the index files of dynamic ones.
	totals map[string]int
	hashes map[string][]*manifest.IndexFile
}

func contentsOf(ctx context.Context, env *query.Env, t *table.Table) (*contents, error) {
	c := &contents{map[place]*plan.Bucket{}, map[place][]*manifest.IndexFile{}, map[string]int{}, map[string][]*manifest.IndexFile{}}
	if t.Snapshot == nil {
		return c, nil
	}
	buckets, err := plan.IndexedBuckets(ctx, env, t)
	if err != nil {
		return nil, err
	}
	for _, b := range buckets {
		c.buckets[place{b.PartitionRow, b.Number}] = b
		if len(b.Files) > 0 && b.Number >= 0 {
			c.totals[b.PartitionRow] = b.Files[0].TotalBuckets
		}
	}
	indexes, err := manifest.ReadIndexes(ctx, env, t.Path, t.Snapshot.IndexManifest)
	for _, x := range indexes.Pointers() {
		at := place{x.Partition, x.Bucket}
		c.indexes[at] = append(c.indexes[at], x)
		if x.Type == manifest.BucketHashes {
			c.hashes[x.Partition] = append(c.hashes[x.Partition], x)
		}
	}
	return c, err
}

func (c *contents) files(at place) []*plan.File {
	if b := c.buckets[at]; b != nil {
		return b.Files
	}
	return nil
}

func sortedPlaces[V any](byPlace map[place]V) []place {
	return slices.SortedFunc(maps.Keys(byPlace), place.compare)
}

// work gathers one change to a table. Goroutines may share it.
type work struct {
	Host
	table *table.Table
	// before is empty where the change does not depend on it.
	before *contents
	create func(path string) (fileio.Output, error)
	// clockOffset is added to the creation times of files.
	clockOffset time.Duration

	mu      sync.Mutex
	change  commit.Change
	vectors map[place]map[string]rowset.Set // the new deletion vectors, by data file
}

func (w *work) add(entries ...*manifest.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.change.Entries = append(w.change.Entries, entries...)
}

// remove takes files out of the table, and their deletion vectors with them.
func (w *work) remove(at place, files ...*plan.File) {
	for _, f := range files {
		w.add(&manifest.Entry{Deleted: true, Partition: at.partition, Bucket: at.bucket, TotalBuckets: f.TotalBuckets, File: *f.DataFile})
		if f.Deletion != nil {
			w.setVector(at, f.Name, nil)
		}
	}
}

func (w *work) removeIndex(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.change.RemovedIndexes == nil {
		w.change.RemovedIndexes = map[string]bool{}
	}
	w.change.RemovedIndexes[name] = true
}

// addIndex writes a file of deletion vectors or of a bucket's hashes.
func (w *work) addIndex(at place, x manifest.IndexFile, data []byte) error {
	x.Partition, x.Bucket, x.Name, x.Size = at.partition, at.bucket, layout.NewName("index"), int64(len(data))
	path, err := w.indexPath(&x)
	if err != nil {
		return err
	}
	out, err := w.create(path)
	if err != nil {
		return err
	}
	defer out.Abandon()
	if _, err := out.Write(data); err != nil {
		return err
	}
	w.mu.Lock()
	w.change.AddedIndexes = append(w.change.AddedIndexes, x)
	w.mu.Unlock()
	return out.Finish()
}

func (w *work) indexPath(x *manifest.IndexFile) (string, error) {
	switch {
	case x.ExternalPath != "":
		return w.Env.External.Confine(w.table.Path, x.ExternalPath)
	case !w.table.Schema.Config.IndexesBesideData:
		return fileio.Join(layout.IndexDir(w.table.Path), x.Name), nil
	}
	b, err := w.bucketAt(place{x.Partition, x.Bucket})
	if err != nil {
		return "", err
	}
	return fileio.Join(b.Dir, x.Name), nil
}

// bucketAt returns a bucket without files, with the directory for new ones.
func (w *work) bucketAt(at place) (*plan.Bucket, error) {
	t := w.table
	values, err := binaryrow.Decode(at.partition, t.Schema.PartitionKeys)
	if err != nil {
		return nil, fault.Corrupt(t.Path, "a partition: %w", err)
	}
	dir := layout.BucketDir(t.Path, t.Schema.Config.DataDirectory, plan.PartitionName(t, values), at.bucket)
	return &plan.Bucket{Partition: values, PartitionRow: at.partition, Number: at.bucket, Dir: dir}, nil
}

// totalBuckets is -1 where their number is not fixed.
func totalBuckets(t *table.Table) int { return int(t.Schema.Config.Buckets.Value) }

func hasDynamicBuckets(t *table.Table) bool { return t.HasPrimaryKey() && totalBuckets(t) < 0 }

// isPlain reports whether rows can be added without a look at those that are there.
func isPlain(t *table.Table) bool { return !t.HasPrimaryKey() && totalBuckets(t) < 0 }

// looksUp reports whether a key has one visible version, so that a write must find the old one.
func looksUp(t *table.Table) bool {
	return t.HasPrimaryKey() && (t.HasDeletionVectors() || t.MergeEngine() == "first-row")
}

// versionFields are those of a primary-key table's records, as this package passes them around.
func versionFields(t *table.Table) []types.Field {
	return slices.Concat(t.Schema.Fields, []types.Field{types.ValueKind, types.SequenceNumber})
}

func positionsOf(wanted, among []types.Field) []int {
	positions := make([]int, len(wanted))
	for i, f := range wanted {
		positions[i] = types.IndexOf(among, f.ID)
	}
	return positions
}

func pick[T any](items []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = items[at]
	}
	return picked
}
