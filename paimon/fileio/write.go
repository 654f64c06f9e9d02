package fileio

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"duckdb-paimon-go/paimon/fault"
)

// Writer is the side of a file system that changes it. Goroutines may share it. Its errors are like those of FS.
type Writer interface {
	// Create starts a file, and makes its directory if need be.
	Create(path string) (Output, error)
	// Remove deletes a file. A missing one is no error.
	Remove(path string) error
	// Resolve checks that a local path may be accessed, and returns the operating system's name for it. It serves the
	// few operations that a host's file system lacks.
	Resolve(path string) (string, error)
}

// Output is a file being written, by one goroutine. It ends with Finish or Abandon.
type Output interface {
	io.Writer
	// Finish makes the content durable and closes the file.
	Finish() error
	// Abandon closes the file, unless it is closed. What was written may stay.
	Abandon()
}

// IsLocal reports whether a normalized path is the operating system's, so that Link can serve it.
func IsLocal(path string) bool {
	scheme, _, found := strings.Cut(path, ":/")
	return !found || strings.Contains(scheme, "/")
}

// WriteAll creates a durable file.
func WriteAll(w Writer, path string, data []byte) error {
	out, err := w.Create(path)
	if err != nil {
		return err
	}
	defer out.Abandon()
	if _, err := out.Write(data); err != nil {
		return err
	}
	return out.Finish()
}

// Link gives a local file a second name in one step. It fails with fs.ErrExist if that is taken.
func Link(w Writer, from, to string) error { return onBoth(w, from, to, os.Link) }

// Replace moves a local file over another in one step.
func Replace(w Writer, from, to string) error { return onBoth(w, from, to, os.Rename) }

func onBoth(w Writer, from, to string, act func(from, to string) error) (err error) {
	if from, err = w.Resolve(from); err != nil {
		return err
	}
	if to, err = w.Resolve(to); err != nil {
		return err
	}
	return asIO(act(from, to))
}

// SyncName makes it durable that a file is in its directory, and that the directory, which may be new, is in its own.
// Other than local files need nothing.
func SyncName(w Writer, path string) error {
	if !IsLocal(path) {
		return nil
	}
	path, err := w.Resolve(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	return errors.Join(syncDirectory(dir), syncDirectory(filepath.Dir(dir)))
}

func syncDirectory(path string) error {
	dir, err := os.Open(path)
	if err == nil {
		err = errors.Join(dir.Sync(), dir.Close())
	}
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		return nil // not every file system can, and a directory may be writable but not readable
	}
	return asIO(err)
}

// Scratch returns a file without a name in a local directory, so that nothing is left of it even after a kill.
func Scratch(w Writer, dir string) (*os.File, error) {
	path, err := w.Resolve(Join(dir, "paimon-sort-*"))
	if err != nil {
		return nil, err
	}
	dir = filepath.Dir(path)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, asIO(err)
		}
		defer os.Remove(dir) //nolint:errcheck // It stays if someone else has begun to use it.
	}
	f, err := os.CreateTemp(dir, filepath.Base(path))
	if err != nil {
		return nil, asIO(err)
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, asIO(errors.Join(err, f.Close()))
	}
	return f, nil
}

func asIO(err error) error {
	if err == nil {
		return nil
	}
	return fault.Mark(fault.ErrIO, err)
}

// Create implements Writer.
func (Local) Create(path string) (Output, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, asIO(err)
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, asIO(err)
	}
	return localOutput{f}, nil
}

// Remove implements Writer.
func (Local) Remove(path string) error {
	if err := os.Remove(path); err != nil {
		return unlessMissing(err)
	}
	return nil
}

// Resolve implements Writer.
func (Local) Resolve(path string) (string, error) { return path, nil }

type localOutput struct{ file *os.File }

func (o localOutput) Write(data []byte) (int, error) {
	n, err := o.file.Write(data)
	return n, asIO(err)
}

func (o localOutput) Finish() error { return asIO(errors.Join(o.file.Sync(), o.file.Close())) }
func (o localOutput) Abandon()      { _ = o.file.Close() }

// Room is what a sort may use.
type Room struct {
	// Memory is the budget in bytes, and Disk the most that the temporary file may have.
	Memory, Disk int64
	// Scratch returns that file, which the sort closes. It is nil if nothing may be spilled.
	Scratch func() (*os.File, error)
}
