package fileio

import (
	"errors"
	"io/fs"
	"sync"
)

// maxMemoFileSize is more than any snapshot or schema file may have.
const maxMemoFileSize = 64 << 20

// Memo holds the first answer to each question put to a file system, so that a table's metadata seems to stand still
// while writers commit. It keeps whole files, and is meant for small ones. Goroutines may share it.
type Memo struct{ files, probes, listings sync.Map }

// Over returns a file system that asks fsys only what the memo does not know.
func (m *Memo) Over(fsys FS) FS { return memoFS{fsys, m} }

type memoFS struct {
	fsys FS
	*Memo
}

// recall remembers an answer, or that the file is missing. Any other failure may pass, so it is asked again.
func recall[T any](answers *sync.Map, path string, ask func(path string) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	known, ok := answers.Load(path)
	if !ok {
		value, err := ask(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return value, err
		}
		known, _ = answers.LoadOrStore(path, answer{value, err})
	}
	return known.(answer).value, known.(answer).err
}

func (m memoFS) Open(path string, size int64) (File, error) {
	if size != UnknownSize {
		return m.fsys.Open(path, size) // a manifest names it, so it never changes
	}
	data, err := recall(&m.files, path, func(path string) ([]byte, error) { return ReadAll(m.fsys, path, size, maxMemoFileSize) })
	if err != nil {
		return nil, err
	}
	return InMemory(path, data), nil
}

func (m memoFS) Exists(path string) (bool, error) { return recall(&m.probes, path, m.fsys.Exists) }

func (m memoFS) List(dir string) ([]Entry, error) { return recall(&m.listings, dir, m.fsys.List) }
