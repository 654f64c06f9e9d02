package main

// #include "glue.h"
import "C"

import (
	"io"
	"strings"
	"unsafe"

	"duckdb-paimon-go/bridge/blocks"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/sql/session"
)

// host is the shell's callbacks in Go's terms.
type host struct {
	callbacks *C.paimon_host
	arena     *blocks.Arena
}

func newHost(callbacks *C.paimon_host, pool *blocks.Pool) *host {
	h := &host{callbacks: callbacks}
	h.arena = blocks.NewArena(pool, h.reserve)
	return h
}

func (h *host) lent() session.Host {
	return session.Host{FS: h, Writer: h, Mem: h.arena, Interrupted: h.interrupted, Select: h.selectRows}
}

func lend(text string) C.paimon_bytes {
	return C.paimon_bytes{data: (*C.char)(unsafe.Pointer(unsafe.StringData(text))), size: C.size_t(len(text))}
}

func (h *host) interrupted() bool { return bool(C.host_interrupted(h.callbacks)) }

func (h *host) reserve(bytes int64) error {
	var failure C.paimon_error
	C.host_reserve(h.callbacks, C.int64_t(bytes), &failure)
	return hostError(&failure, "", "")
}

func (h *host) selectRows(batch column.Batch) ([]int32, error) {
	rows := make([]int32, batch.Rows)
	exported := (*C.struct_ArrowArray)(C.malloc(C.sizeof_struct_ArrowArray))
	defer C.free(unsafe.Pointer(exported))
	exportBatch(batch, h.arena, exported)
	var failure C.paimon_error
	passed := C.host_select(h.callbacks, exported, (*C.int32_t)(unsafe.SliceData(rows)), &failure)
	return rows[:passed], hostError(&failure, "", "")
}

// checkPath keeps the operating system from seeing only the start of a name.
func checkPath(path string) error {
	if strings.ContainsRune(path, 0) {
		return fault.Invalid("the path %q has a NUL character", path)
	}
	return nil
}

// Open implements fileio.FS.
func (h *host) Open(path string, size int64) (fileio.File, error) {
	if err := checkPath(path); err != nil {
		return nil, err
	}
	var failure C.paimon_error
	found := C.int64_t(size)
	handle := C.host_open(h.callbacks, lend(path), &found, &failure)
	if err := hostError(&failure, "open", path); err != nil {
		return nil, err
	}
	return &hostFile{h.callbacks, handle, path, int64(found)}, nil
}

// Exists implements fileio.FS.
func (h *host) Exists(path string) (bool, error) {
	if err := checkPath(path); err != nil {
		return false, err
	}
	var failure C.paimon_error
	exists := C.host_exists(h.callbacks, lend(path), &failure)
	return bool(exists), hostError(&failure, "look for", path)
}

// List implements fileio.FS.
func (h *host) List(dir string) ([]fileio.Entry, error) {
	if err := checkPath(dir); err != nil {
		return nil, err
	}
	var failure C.paimon_error
	names := C.host_list(h.callbacks, lend(dir), &failure)
	defer C.free(unsafe.Pointer(names.data))
	entries := fileio.Entries(dir, strings.FieldsFunc(string(borrow(names)), func(r rune) bool { return r == 0 }))
	return entries, hostError(&failure, "list", dir)
}

type hostFile struct {
	callbacks *C.paimon_host
	handle    unsafe.Pointer
	path      string
	size      int64
}

func (f *hostFile) Path() string { return f.path }
func (f *hostFile) Size() int64  { return f.size }

func (f *hostFile) ReadAt(buf []byte, offset int64) (int, error) {
	if f.handle == nil || offset < 0 {
		return 0, io.ErrClosedPipe
	}
	n := max(0, min(int64(len(buf)), f.size-offset))
	if n > 0 {
		var failure C.paimon_error
		C.host_read(f.callbacks, f.handle, unsafe.Pointer(&buf[0]), C.int64_t(n), C.int64_t(offset), &failure)
		if err := hostError(&failure, "read", f.path); err != nil {
			return 0, err
		}
	}
	if n < int64(len(buf)) {
		return int(n), io.EOF
	}
	return int(n), nil
}

func (f *hostFile) Close() error {
	if f.handle != nil {
		C.host_close(f.callbacks, f.handle)
		f.handle = nil
	}
	return nil
}
