package session

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/sql/functions"
)

var moreTables = flag.String("tables", "", "more tables for TestCachedSizesAreHonest, with colons between them")

// exercise scans a table, looks up its first row by each number and string, and searches its vectors.
// It does each twice, since some things are kept only then. What is refused caches less, and is of no concern here.
func (c *client) exercise(table string) {
	call, err := c.bind("paimon_scan", functions.Args{"table": table})
	if err != nil {
		return
	}
	var conditions []expr.Expr
	var searches []functions.Args
	_ = c.read(call, func(batch column.Batch) {
		if len(conditions)+len(searches) > 0 {
			return
		}
		for i, values := range batch.Columns {
			flat := column.Flatten(c.host().Mem, values)
			switch field := call.Columns[i].Field; typed := flat.(type) {
			case *array.Int32:
				conditions = append(conditions, equals(i, int64(typed.Value(0))))
			case *array.Int64:
				conditions = append(conditions, equals(i, typed.Value(0)))
			case *array.String:
				conditions = append(conditions, equals(i, strings.Clone(typed.Value(0))))
			case array.ListLike:
				from, to := typed.ValueOffsets(0)
				searches = append(searches, searchArgs(table, field, int(to-from), true), searchArgs(table, field, int(to-from), false))
			}
			flat.Release()
		}
	})
	for range 2 {
		for _, condition := range conditions[:min(len(conditions), 8)] {
			_ = c.read(call, func(column.Batch) {}, condition)
		}
		for _, args := range searches {
			_ = c.run("paimon_vector_search", args)
		}
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestCachedSizesAreHonest lets go of one kind of entry after another, and sees what that frees of Go's heap.
func TestCachedSizesAreHonest(t *testing.T) {
	tables, _ := filepath.Glob(paimontest.Table("*"))
	c := newClient()
	for _, table := range append(tables, filepath.SplitList(*moreTables)...) {
		c.exercise(table)
	}
	shared := c.database.cache.Load()
	values, declared, total := map[string][]any{}, map[string]int64{}, shared.Used()
	for value, size := range shared.All() {
		kind := fmt.Sprintf("%T", value)
		values[kind], declared[kind] = append(values[kind], value), declared[kind]+size
	}
	if len(values) < 25 {
		t.Errorf("only %d kinds were cached", len(values))
	}
	liveHeap() // a sync.Pool takes two collections to empty
	full := liveHeap()
	shared.Resize(0)
	heap := liveHeap()
	for _, kind := range slices.Sorted(maps.Keys(values)) {
		count, before := len(values[kind]), heap
		delete(values, kind)
		heap = liveHeap()
		t.Logf("%5d of %s count as %d bytes and free %d", count, kind, declared[kind], before-heap)
		// The allocator rounds up by an eighth at most.
		if before-heap > declared[kind]*5/4+8<<10 {
			t.Errorf("%s is declared too small", kind)
		}
	}
	if t.Logf("the cache counts as %d bytes and frees %d", total, full-heap); full-heap > total || full-heap < total/3 {
		t.Error("that is not what it holds")
	}
	runtime.KeepAlive(c)
}

// metadataReads counts the reads of manifests and indexes.
type metadataReads struct {
	fileio.Local
	count atomic.Int64
}

func (m *metadataReads) Open(path string, size int64) (fileio.File, error) {
	f, err := m.Local.Open(path, size)
	if dir := filepath.Base(filepath.Dir(path)); err == nil && (dir == "manifest" || dir == "index") {
		return countedFile{f, &m.count}, nil
	}
	return f, err
}

type countedFile struct {
	fileio.File
	count *atomic.Int64
}

func (f countedFile) ReadAt(buf []byte, offset int64) (int, error) {
	f.count.Add(1)
	return f.File.ReadAt(buf, offset)
}

// manyFiles returns a table whose files are all links to one of Java's.
func manyFiles(t *testing.T) string {
	originals, _ := filepath.Glob(filepath.Join(paimontest.Table("parquet-pages-v2"), "bucket-0", "data-*"))
	call, err := newClient().bind("paimon_scan", functions.Args{"table": paimontest.Table("parquet-pages-v2")})
	if err != nil || len(originals) != 1 {
		t.Fatal(originals, err)
	}
	data, err := os.ReadFile(originals[0])
	first := call.Columns[0]
	w := manifesttest.New(t, manifesttest.Definition{Columns: first.Name + " " + first.Type.String()})
	w.Write("bucket-0/original", data)
	entries := make([]manifest.Entry, 300)
	for i := range entries {
		name := fmt.Sprintf("data-%d.parquet", i)
		entries[i] = w.File(name, manifesttest.Ints(i))
		entries[i].File.Size, entries[i].File.Rows = int64(len(data)), call.EstimatedRows
		err = errors.Join(err, os.Symlink("original", filepath.Join(w.Dir, "bucket-0", name)))
	}
	if w.Commit(snapshot.Append, entries...); err != nil {
		t.Fatal(err)
	}
	return w.Dir
}

func TestLargeReadsLeaveManifestsAndIndexesCached(t *testing.T) {
	large := functions.Args{"table": manyFiles(t)}
	var copies []string
	for range 6 {
		copies = append(copies, paimontest.CopyTable(t, "demo-products"))
	}
	search := func(c *client) (err error) { // keeps the vectors from the second time on
		for _, table := range copies {
			err = errors.Join(err, c.run("paimon_vector_search", searchArgs(table, types.Field{Name: "embedding"}, 8, false)))
		}
		return err
	}
	for name, read := range map[string]struct{ plan, all func(c *client) error }{
		"a scan": {
			func(c *client) error { return c.run("paimon_scan", large, equals(0, int64(-1))) },
			func(c *client) error { return c.run("paimon_scan", large) },
		},
		"exact searches": {search, search},
	} {
		t.Run(name, func(t *testing.T) {
			c, reads := newClient(), &metadataReads{}
			c.fsys = reads
			lookUp := func() error {
				return c.run("paimon_scan", functions.Args{"table": paimontest.Table("demo-orders")}, equals(1, int64(1042)))
			}
			err := errors.Join(lookUp(), lookUp(), read.plan(c))
			c.cacheBytes = c.database.Used() * 4 / 3
			cold := reads.count.Swap(0)
			for range 3 {
				err = errors.Join(err, read.all(c))
			}
			if err = errors.Join(err, lookUp()); err != nil || cold == 0 || reads.count.Load() != 0 {
				t.Errorf("%d of %d reads were repeated: %v", reads.count.Load(), cold, err)
			}
		})
	}
}
