package main

// #include "glue.h"
import "C"

import (
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"duckdb-paimon-go/bridge/blocks"
	"duckdb-paimon-go/bridge/reservation"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/sql/session"
)

// host is the shell's callbacks in Go's terms.
type host struct {
	owner
	callbacks *C.paimon_host
	arena     *blocks.Arena
	closed    atomic.Bool
	open      sync.Map // keys are the *hostFile and *hostOutput that are open
}

func newHost(callbacks *C.paimon_host, o owner) *host {
	h := &host{owner: o, callbacks: callbacks}
	h.arena = blocks.NewArena(o.database.pool, h.reserve)
	return h
}

// close gives back what is left, such as a file that a panic has skipped. The callbacks are not used afterwards.
func (h *host) close() {
	if h.closed.Swap(true) {
		return
	}
	for file := range h.open.Range {
		switch f := file.(type) {
		case *hostFile:
			_ = f.Close() // it cannot fail
		case *hostOutput:
			f.Abandon()
		}
	}
	h.arena.Close()
	h.database.account(h, 0)
}

func (h *host) opened(file any) {
	h.open.Store(file, nil)
	h.database.files.Add(1)
}

func (h *host) forget(file any) {
	h.open.Delete(file)
	h.database.files.Add(-1)
}

// syncReservations counts what the database has come to keep. Free blocks come and go with each batch, so some reservations are spared.
func (h *host) syncReservations() {
	const spare = 8
	if !h.closed.Load() {
		h.database.account(h, spare)
	}
}

// ReserveCached implements reservation.Host.
func (h *host) ReserveCached(l *reservation.Reservation) uintptr {
	handle := newHandle(l, &h.database.standing)
	C.host_reserve_cached(h.callbacks, handle, reservation.Bytes)
	return uintptr(handle)
}

// ReleaseCached implements reservation.Host.
func (h *host) ReleaseCached(token uintptr) {
	C.host_release_cached(h.callbacks, C.paimon_handle(token))
}

func (h *host) lent() session.Host {
	return session.Host{FS: h, Writer: h, Mem: h.arena, Lent: h.arena.Lent, Network: h, Interrupted: h.interrupted, Select: h.selectRows}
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
	rows := (*C.int32_t)(C.malloc(C.size_t(4 * batch.Rows))) // Go's heap would give fresh pages
	defer C.free(unsafe.Pointer(rows))
	exported := (*C.struct_ArrowArray)(C.malloc(C.sizeof_struct_ArrowArray))
	defer C.free(unsafe.Pointer(exported))
	h.exportBatch(batch, exported)
	var failure C.paimon_error
	passed := C.host_select(h.callbacks, exported, rows, &failure)
	return slices.Clone(unsafe.Slice((*int32)(rows), passed)), hostError(&failure, "", "")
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
	f := &hostFile{h, handle, path, int64(found)}
	h.opened(f)
	return f, nil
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
	entries, _, err := h.list(dir, true)
	return entries, err
}

// ListSome implements fileio.PartialLister.
func (h *host) ListSome(dir string) ([]fileio.Entry, bool, error) { return h.list(dir, false) }

func (h *host) list(dir string, complete C.bool) ([]fileio.Entry, bool, error) {
	if err := checkPath(dir); err != nil {
		return nil, false, err
	}
	var failure C.paimon_error
	names := C.host_list(h.callbacks, lend(dir), &complete, &failure)
	defer C.free(unsafe.Pointer(names.data))
	if failure.kind == C.PAIMON_UNSUPPORTED {
		return nil, false, fileio.NoListing(dir, hostError(&failure, "", "").Error())
	}
	return fileio.Entries(dir, splitNames(names)), bool(complete), hostError(&failure, "list", dir)
}

type hostFile struct {
	host   *host
	handle unsafe.Pointer
	path   string
	size   int64
}

func (f *hostFile) Path() string { return f.path }
func (f *hostFile) Size() int64  { return f.size }

func (f *hostFile) Cost() fileio.Cost { return fileio.CostOf(f.path) }

func (f *hostFile) ReadAt(buf []byte, offset int64) (int, error) {
	if f.handle == nil || offset < 0 {
		return 0, io.ErrClosedPipe
	}
	n := max(0, min(int64(len(buf)), f.size-offset))
	if n > 0 {
		var failure C.paimon_error
		C.host_read(f.host.callbacks, f.handle, unsafe.Pointer(&buf[0]), C.int64_t(n), C.int64_t(offset), &failure)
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
		C.host_close(f.host.callbacks, f.handle)
		f.handle = nil
		f.host.forget(f)
	}
	return nil
}
