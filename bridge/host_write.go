package main

// #include "glue.h"
import "C"

import (
	"io"
	"unsafe"

	"duckdb-paimon-go/paimon/fileio"
)

// Create implements fileio.Writer.
func (h *host) Create(path string) (fileio.Output, error) {
	if err := checkPath(path); err != nil {
		return nil, err
	}
	var failure C.paimon_error
	handle := C.host_create(h.callbacks, lend(path), &failure)
	if err := hostError(&failure, "create", path); err != nil {
		return nil, err
	}
	o := &hostOutput{h, handle, path}
	h.opened(o)
	return o, nil
}

// Remove implements fileio.Writer.
func (h *host) Remove(path string) error {
	if err := checkPath(path); err != nil {
		return err
	}
	var failure C.paimon_error
	C.host_remove(h.callbacks, lend(path), &failure)
	return hostError(&failure, "remove", path)
}

// Resolve implements fileio.Writer.
func (h *host) Resolve(path string) (string, error) {
	if err := checkPath(path); err != nil {
		return "", err
	}
	var failure C.paimon_error
	resolved := C.host_resolve(h.callbacks, lend(path), &failure)
	defer C.free(unsafe.Pointer(resolved))
	return C.GoString(resolved), hostError(&failure, "access", path)
}

// Shield implements commit.Shielder.
func (h *host) Shield(on bool) bool { return bool(C.host_shield(h.callbacks, C.bool(on))) }

type hostOutput struct {
	host   *host
	handle unsafe.Pointer
	path   string
}

func (o *hostOutput) Write(data []byte) (int, error) {
	if o.handle == nil {
		return 0, io.ErrClosedPipe
	}
	var failure C.paimon_error
	C.host_write(o.host.callbacks, o.handle, unsafe.Pointer(unsafe.SliceData(data)), C.int64_t(len(data)), &failure)
	if err := hostError(&failure, "write", o.path); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (o *hostOutput) Finish() error { return o.end(true) }
func (o *hostOutput) Abandon()      { _ = o.end(false) }

func (o *hostOutput) end(complete bool) error {
	if o.handle == nil {
		return io.ErrClosedPipe
	}
	var failure C.paimon_error
	C.host_finish(o.host.callbacks, o.handle, C.bool(complete), &failure)
	o.handle = nil
	o.host.forget(o)
	return hostError(&failure, "write", o.path)
}
