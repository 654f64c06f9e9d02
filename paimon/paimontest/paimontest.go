// Package paimontest sets up tests: the Java-written tables of testdata/, and an environment that checks for leaks.
package paimontest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// A test starts in its package's directory. The path of this source would not do: -trimpath leaves it out.
var start, _ = os.Getwd()

// Root returns the repository's root directory.
func Root() string {
	dir := start
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Table returns the directory of a case's table, such as Table("demo-orders").
func Table(name string) string { return filepath.Join(Root(), "testdata", name, "table") }

// CopyTable returns a copy of a case's table that the test may damage.
func CopyTable(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.CopyFS(dir, os.DirFS(Table(name))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Env returns an environment over the local disk. The test fails if it leaves memory allocated or a file open.
func Env(t testing.TB) *query.Env { return EnvOver(t, fileio.Local{}) }

// EnvOver is Env with another file system.
func EnvOver(t testing.TB, fsys fileio.FS) *query.Env {
	mem, files := &dirtyAllocator{}, &watchedFS{FS: fsys}
	t.Cleanup(func() {
		if bytes, open := mem.held.Load(), files.open.Load(); bytes != 0 || open != 0 {
			t.Errorf("%d bytes are still allocated and %d files open", bytes, open)
		}
	})
	return query.NewEnv(files, cache.New(64<<20), mem, 2)
}

// Rows drains and closes a stream. Each row is its values as Arrow prints them, with "(null)" for NULL.
func Rows(t testing.TB, stream column.Stream) ([][]string, error) {
	defer stream.Close()
	var rows [][]string
	for {
		batch, err := stream.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		for i := range batch.Rows {
			row := make([]string, len(batch.Columns))
			for c, values := range batch.Columns {
				row[c] = strings.Clone(values.ValueStr(i))
			}
			rows = append(rows, row)
		}
		batch.Release()
	}
}

// dirtyAllocator scribbles on new and freed blocks, so that relying on zeros or on freed memory shows.
type dirtyAllocator struct {
	memory.GoAllocator
	held atomic.Int64
}

func (a *dirtyAllocator) Allocate(size int) []byte {
	a.held.Add(int64(size))
	block := a.GoAllocator.Allocate(size)
	memory.Set(block, 0xA5)
	return block
}

func (a *dirtyAllocator) Reallocate(size int, old []byte) []byte {
	block := a.Allocate(size)
	copy(block, old)
	a.Free(old)
	return block
}

func (a *dirtyAllocator) Free(block []byte) {
	a.held.Add(-int64(len(block)))
	memory.Set(block, 0x5A)
}

type watchedFS struct {
	fileio.FS
	open atomic.Int64
}

func (w *watchedFS) Open(path string, size int64) (fileio.File, error) {
	f, err := w.FS.Open(path, size)
	if err != nil {
		return nil, err
	}
	w.open.Add(1)
	return watchedFile{f, w}, nil
}

type watchedFile struct {
	fileio.File
	fsys *watchedFS
}

func (f watchedFile) Close() error {
	f.fsys.open.Add(-1)
	return f.File.Close()
}

// CheckBatches drains a stream, which must give so many rows, in batches that are not far beyond env.BatchBytes.
func CheckBatches(t testing.TB, env *query.Env, stream column.Stream, rows int) {
	t.Helper()
	err := column.Drain(t.Context(), stream, func(b column.Batch) error {
		bytes := 0
		for _, values := range b.Columns {
			bytes += column.FlatSize(values)
		}
		if rows -= b.Rows; bytes > 2*env.BatchBytes() {
			t.Errorf("a batch has %d bytes, where %d are affordable", bytes, env.BatchBytes())
		}
		return nil
	})
	if err != nil || rows != 0 {
		t.Errorf("%d rows are missing: %v", rows, err)
	}
}
