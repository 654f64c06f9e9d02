package main

// #include "glue.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unsafe"

	"duckdb-paimon-go/paimon/fault"
)

// errorKinds pairs the two sides' kinds. The first match wins in either direction.
var errorKinds = []struct {
	code C.paimon_error_kind
	kind error
}{
	{C.PAIMON_INTERRUPTED, context.Canceled},
	{C.PAIMON_MEMORY, fault.ErrMemory},
	{C.PAIMON_PERMISSION, fault.ErrPermission},
	{C.PAIMON_INVALID, fault.ErrInvalid},
	{C.PAIMON_UNSUPPORTED, fault.ErrUnsupported},
	{C.PAIMON_IO, fault.ErrIO},
	{C.PAIMON_IO, fault.ErrCorrupt},
}

// guard runs work for the shell, and reports its error or panic through failure.
func guard(failure *C.paimon_error, work func() error) {
	err := func() (err error) {
		defer fault.Recover(&err)
		return work()
	}()
	if err == nil {
		return
	}
	failure.kind, failure.message = C.PAIMON_OTHER, cString(err.Error())
	for _, pair := range errorKinds {
		if errors.Is(err, pair.kind) {
			failure.kind = pair.code
			break
		}
	}
}

// quietly is guard for calls that have no way to fail, such as those of destructors.
func quietly(work func()) {
	var ignored error
	defer fault.Recover(&ignored)
	work()
}

// hostError takes over what a callback reported. The message gets a prefix unless action is empty.
func hostError(failure *C.paimon_error, action, path string) error {
	if failure.kind == C.PAIMON_OK {
		return nil
	}
	defer C.free(unsafe.Pointer(failure.message))
	err := errors.New(C.GoString(failure.message))
	if action != "" {
		err = fmt.Errorf("cannot %s %s: %w", action, path, err)
	}
	if failure.kind == C.PAIMON_NOT_FOUND {
		return fault.Mark(fault.ErrIO, fault.Mark(fs.ErrNotExist, err))
	}
	for _, pair := range errorKinds {
		if pair.code == failure.kind {
			return fault.Mark(pair.kind, err)
		}
	}
	return err
}

// cString copies text to C's heap. Messages quote damaged files, and DuckDB accepts only UTF-8.
func cString(text string) *C.char {
	return C.CString(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", `\0`))
}
