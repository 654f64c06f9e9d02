package fileio

import (
	"errors"
	"io/fs"
	"os"

	"duckdb-paimon-go/paimon/fault"
)

// Local is the operating system's file system, for tests and benchmarks. Queries use the host's.
type Local struct{}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Path() string { return f.Name() }
func (f localFile) Size() int64  { return f.size }

func (f localFile) Cost() Cost { return CostOf(f.Name()) }

// Open implements FS.
func (Local) Open(path string, _ int64) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fault.Mark(fault.ErrIO, err)
	}
	info, err := f.Stat()
	if err != nil {
		return nil, fault.Mark(fault.ErrIO, errors.Join(err, f.Close()))
	}
	return localFile{f, info.Size()}, nil
}

// Exists implements FS.
func (Local) Exists(path string) (bool, error) {
	info, err := os.Stat(path)
	if err != nil {
		return false, unlessMissing(err)
	}
	return !info.IsDir(), nil
}

// List implements FS.
func (Local) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, unlessMissing(err)
	}
	entries := make([]Entry, len(found))
	for i, e := range found {
		entries[i] = Entry{Name: e.Name(), IsDir: e.IsDir()}
	}
	return entries, nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fault.Mark(fault.ErrIO, err)
}
