// Package fault sorts errors into the few kinds that callers treat differently.
//
// Mark an error where it is noticed, name the file in its message, and test for the kind with errors.Is.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
)

// The kinds of error. A cancelled query is context.Canceled.
var (
	ErrCorrupt     = errors.New("corrupt file")
	ErrUnsupported = errors.New("unsupported")
	ErrInvalid     = errors.New("invalid argument")
	ErrIO          = errors.New("I/O failed")
	ErrPermission  = errors.New("access denied")
	ErrMemory      = errors.New("out of memory")
	ErrInternal    = errors.New("internal error")
)

type marked struct{ kind, err error }

func (m marked) Error() string   { return m.err.Error() }
func (m marked) Unwrap() []error { return []error{m.kind, m.err} }

// Mark gives err a kind and leaves its message alone.
func Mark(kind, err error) error { return marked{kind, err} }

// Corrupt says that the file at path is not what its format or its manifest promises.
func Corrupt(path, format string, args ...any) error {
	return Blame(path, Mark(ErrCorrupt, fmt.Errorf("%s is corrupt: %w", path, fmt.Errorf(format, args...))))
}

type blamed struct {
	error
	path string
}

func (b blamed) Unwrap() error { return b.error }

// Blame records that err comes from the content of the file at path, and leaves its message alone.
func Blame(path string, err error) error { return blamed{err, path} }

// Blamed returns the file whose content caused err, if that is known.
func Blamed(err error) (path string, known bool) {
	b, known := errors.AsType[blamed](err)
	return b.path, known
}

// Unsupported refuses something valid that we cannot read correctly. The message must name it.
func Unsupported(format string, args ...any) error {
	return Mark(ErrUnsupported, fmt.Errorf(format, args...))
}

// Invalid rejects what the user asked for. The message should say what would be right.
func Invalid(format string, args ...any) error {
	return Mark(ErrInvalid, fmt.Errorf(format, args...))
}

// Expired adds the likely reason to an error that says that a file is missing, which a snapshot has named.
// what is the kind of file, such as "a manifest".
func Expired(what string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing, perhaps because the snapshot that was being read has expired: %w", what, err)
	}
	return err
}

// Fatal reports whether err must end the query even where there is a fallback, such as a scan in place of an index.
func Fatal(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, ErrMemory)
}

// Recover turns a panic into *err, when deferred. Every goroutine needs it: an uncaught panic ends the host process.
// Arrow's allocators and builders cannot return an error, so what they refuse arrives as ErrMemory or ErrUnsupported.
func Recover(err *error) {
	r := recover()
	if r == nil {
		return
	}
	if cause, ok := r.(error); ok && (errors.Is(cause, ErrMemory) || errors.Is(cause, ErrUnsupported)) {
		*err = cause
		return
	}
	*err = Mark(ErrInternal, fmt.Errorf("internal error in the Paimon extension: %v\n%s", r, debug.Stack()))
}

// IfFatal returns err if it is Fatal, and else nil.
func IfFatal(err error) error {
	if Fatal(err) {
		return err
	}
	return nil
}
