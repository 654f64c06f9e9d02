// Package faults runs every SQL function over a file system that fails, or whose files are damaged. It needs no DuckDB.
//
// With -long it tries every fixture and far more damage, and -v prints the outcomes by kind of file.
package faults

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

var long = flag.Bool("long", false, "try every fixture, and far more damage")

func TestMain(m *testing.M) {
	debug.SetGCPercent(1600) // the heap is tiny, and each of many thousand databases is garbage at once
	m.Run()
}

const remote = "remote://"

// errShort makes a read or a write transfer half of its bytes. Only the write says so.
var errShort = errors.New("short")

// request is one call of a file system.
type request struct{ action, path string }

// store is the local disk, also under the scheme remote://, where it behaves as the shell does towards an object store.
type store struct {
	// before, unless nil, may fail a request.
	before func(request) error
	// replaced holds the content of damaged files, or nil for lost ones.
	replaced map[string][]byte

	mu   sync.Mutex // for before
	open atomic.Int64
}

func local(path string) string { return strings.TrimPrefix(path, remote) }

func (s *store) ask(action, path string) error {
	if s.before == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.before(request{action, local(path)}); err != nil {
		return failure(action, path, err)
	}
	return nil
}

func failure(action, path string, cause error) error {
	return fault.Mark(fault.ErrIO, fmt.Errorf("%s %s: %w", action, path, cause))
}

func (s *store) isLost(path string) bool {
	data, replaced := s.replaced[local(path)]
	return replaced && data == nil
}

func (s *store) content(path string) (fileio.File, error) {
	if s.isLost(path) {
		return nil, failure("open", path, fs.ErrNotExist)
	} else if data, replaced := s.replaced[local(path)]; replaced {
		return fileio.InMemory(path, data), nil
	}
	return fileio.Local{}.Open(local(path), fileio.UnknownSize)
}

func (s *store) Open(path string, size int64) (fileio.File, error) {
	if !fileio.IsRemote(path) || size == fileio.UnknownSize {
		if err := s.ask("open", path); err != nil {
			return nil, err
		}
		f, err := s.content(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		size = f.Size()
	}
	s.open.Add(1)
	return &storedFile{s, path, size}, nil
}

func (s *store) Exists(path string) (bool, error) {
	if err := s.ask("exists", path); err != nil || s.isLost(path) {
		return false, err
	}
	return fileio.Local{}.Exists(local(path))
}

func (s *store) List(dir string) (found []fileio.Entry, err error) {
	if err := s.ask("list", dir); err != nil {
		return nil, err
	}
	entries, err := fileio.Local{}.List(local(dir))
	for _, e := range entries {
		if !s.isLost(fileio.Join(dir, e.Name)) {
			found = append(found, e)
		}
	}
	return found, err
}

type storedFile struct {
	store *store
	path  string
	size  int64
}

func (f *storedFile) Path() string { return f.path }
func (f *storedFile) Size() int64  { return f.size }

func (f *storedFile) Cost() fileio.Cost { return fileio.CostOf(f.path) }

func (f *storedFile) Close() error {
	f.store.open.Add(-1)
	return nil
}

func (f *storedFile) ReadAt(buf []byte, offset int64) (int, error) {
	asked := f.store.ask("read", f.path)
	if asked != nil && !errors.Is(asked, errShort) {
		return 0, asked
	}
	content, err := f.store.content(f.path)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	if asked != nil {
		n, _ := content.ReadAt(buf[:len(buf)/2], offset)
		return n, io.EOF
	}
	return content.ReadAt(buf, offset)
}

func (s *store) Create(path string) (fileio.Output, error) {
	if err := s.ask("create", path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(local(path)), 0o750); err != nil {
		return nil, err
	}
	s.open.Add(1)
	return &output{store: s, path: path}, nil
}

func (s *store) Remove(path string) error {
	if err := s.ask("remove", path); err != nil {
		return err
	}
	return fileio.Local{}.Remove(local(path))
}

func (s *store) Resolve(path string) (string, error) { return path, s.ask("resolve", path) }

// output leaves what was written of an abandoned local file. An object appears whole or not at all.
type output struct {
	store  *store
	path   string
	data   []byte
	closed bool
}

func (o *output) Write(data []byte) (int, error) {
	err := o.store.ask("write", o.path)
	if err != nil {
		data = data[:len(data)/2]
	}
	o.data = append(o.data, data...)
	return len(data), err
}

// Finish stores the file even if it then fails, as when only the reply is lost.
func (o *output) Finish() error { return errors.Join(o.end(true), o.store.ask("finish", o.path)) }

func (o *output) Abandon() { _ = o.end(!fileio.IsRemote(o.path)) }

func (o *output) end(keep bool) error {
	if o.closed {
		return nil
	}
	o.closed = true
	if o.store.open.Add(-1); !keep {
		return nil
	}
	return os.WriteFile(local(o.path), o.data, 0o600)
}
