// Package fileio is the small file interface through which everything is read. The host supplies the implementation.
package fileio

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// UnknownSize is given to Open when no manifest tells a file's size.
const UnknownSize = -1

// FS is a file system. Goroutines may share it. Its errors name the path and are fault.ErrIO or fault.ErrPermission;
// that of a missing file is also fs.ErrNotExist.
type FS interface {
	// Open opens a file. A size that is known spares a remote file system the request, so that only a read may
	// find the file missing or short. See OpenSized.
	Open(path string, size int64) (File, error)
	// Exists reports whether there is a file at path.
	Exists(path string) (bool, error)
	// List returns what a directory holds, in no order. A missing directory holds nothing. See ErrNoListing.
	List(dir string) ([]Entry, error)
}

// File is an open file. Goroutines may call ReadAt at the same time.
type File interface {
	io.ReaderAt
	io.Closer
	Path() string
	Size() int64
	Cost() Cost
}

// Entry is a name in a directory.
type Entry struct {
	Name  string
	IsDir bool
}

// OpenSized opens a file and checks it against the size that its manifest gives, unless that is UnknownSize.
func OpenSized(fsys FS, path string, size int64) (File, error) {
	f, err := fsys.Open(path, size)
	if err != nil {
		return nil, err
	}
	if size != UnknownSize && f.Size() != size {
		err := fault.Corrupt(path, "it has %d bytes, but the table's metadata says %d", f.Size(), size)
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// CheckRange fails unless f has length bytes at offset. Call it before allocating for a length read from the file.
func CheckRange(f File, offset, length int64) error {
	if offset < 0 || length < 0 || offset > f.Size() || length > f.Size()-offset {
		return fault.Corrupt(f.Path(), "%d bytes at offset %d lie outside its %d bytes", length, offset, f.Size())
	}
	return nil
}

// ReadInto fills buf from offset, or fails.
func ReadInto(f File, buf []byte, offset int64) error {
	if err := CheckRange(f, offset, int64(len(buf))); err != nil || len(buf) == 0 {
		return err
	}
	n, err := f.ReadAt(buf, offset)
	switch {
	case n == len(buf):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return fault.Mark(fault.ErrIO, fmt.Errorf("read %s: got %d of %d bytes at offset %d", f.Path(), n, len(buf), offset))
	}
	return err
}

// ReadRange returns length bytes from offset, on Go's heap.
func ReadRange(f File, offset, length int64) ([]byte, error) {
	if err := CheckRange(f, offset, length); err != nil {
		return nil, err
	}
	buf := make([]byte, length)
	if err := ReadInto(f, buf, offset); err != nil {
		return nil, err
	}
	return buf, nil
}

// ReadAll returns a whole file of at most limit bytes. size is as for OpenSized.
func ReadAll(fsys FS, path string, size, limit int64) ([]byte, error) {
	f, err := OpenSized(fsys, path, size)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.Size() > limit {
		return nil, fault.Unsupported("%s has %d bytes; the limit for such a file is %d", path, f.Size(), limit)
	}
	return ReadRange(f, 0, f.Size())
}

// IsRemote reports whether path is a URL of something other than a local file. A reader asks for the Cost instead.
func IsRemote(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && !strings.EqualFold(scheme, "file")
}
