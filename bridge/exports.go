// Command bridge is the Go core as a C shared library. paimon.h is its contract; this is the only package with cgo.
package main

// #cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
// #include "glue.h"
import "C"

import (
	"errors"
	"io"
	"strings"
	"unsafe"

	"duckdb-paimon-go/bridge/wire"
	"duckdb-paimon-go/sql/functions"
	"duckdb-paimon-go/sql/session"
)

func main() {}

// What handles stand for, besides databases, connections, batches and reservations.
type (
	call struct {
		*session.Call
		owner
	}
	run struct {
		*session.Run
		host *host
	}
	cursor struct {
		*session.Cursor
		host *host
	}
)

func (r run) Close() {
	defer r.host.close()
	r.Run.Close()
}

func borrow(b C.paimon_bytes) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(b.data)), b.size) }

func lines(facts []functions.Fact) *C.char {
	var text strings.Builder
	for _, fact := range facts {
		text.WriteString(fact.Label + ": " + strings.ReplaceAll(fact.Text, "\n", " ") + "\n")
	}
	return cString(text.String())
}

//export paimonOpenDatabase
func paimonOpenDatabase() C.paimon_handle {
	d := newDatabase()
	return newHandle(d, &d.standing)
}

//export paimonConnect
func paimonConnect(h C.paimon_handle) C.paimon_handle {
	d := value[*database](h)
	return newHandle(d.connect(), &d.standing)
}

//export paimonStart
func paimonStart(h C.paimon_handle, callbacks *C.paimon_host, request C.paimon_bytes, units *C.int64_t, failure *C.paimon_error) (started C.paimon_handle) {
	guard(failure, func() error {
		bound := value[call](h)
		parsed, err := wire.StartRequest(borrow(request))
		if err != nil {
			return err
		}
		host := newHost(callbacks, bound.owner)
		r := run{bound.Start(host.lent(), parsed), host}
		*units = C.int64_t(r.Units())
		started = newHandle(r, host.handles)
		return nil
	})
	return started
}

//export paimonOpenCursor
func paimonOpenCursor(h C.paimon_handle, row C.paimon_bytes, failure *C.paimon_error) (opened C.paimon_handle) {
	guard(failure, func() error {
		r := value[run](h)
		if row.size == 0 {
			opened = newHandle(cursor{r.Cursor(), r.host}, r.host.handles)
			return nil
		}
		argument, err := wire.Decode(borrow(row))
		if err == nil {
			opened = newHandle(cursor{r.CursorFor(argument), r.host}, r.host.handles)
		}
		return err
	})
	return opened
}

//export paimonNext
func paimonNext(h C.paimon_handle, out *C.struct_ArrowArray, unit *C.int64_t, failure *C.paimon_error) (step C.paimon_step) {
	step = C.PAIMON_END
	guard(failure, func() error {
		c := value[cursor](h)
		batch, err := c.Next()
		c.host.syncReservations()
		switch {
		case errors.Is(err, session.ErrBusy):
			step = C.PAIMON_WAIT
		case err == io.EOF: //nolint:errorlint // An error that merely wraps io.EOF is a file cut short, not the end.
		case err != nil:
			return err
		default:
			defer batch.Release()
			c.host.exportBatch(batch, out)
			*unit, step = C.int64_t(c.Unit()), C.PAIMON_BATCH
		}
		return nil
	})
	return step
}

//export paimonProgress
func paimonProgress(h C.paimon_handle) (percent C.double) {
	quietly(func() { percent = C.double(100 * value[run](h).Progress()) })
	return percent
}

//export paimonReport
func paimonReport(h C.paimon_handle) (text *C.char) {
	quietly(func() { text = lines(value[run](h).Facts()) })
	return text
}

//export paimonStop
func paimonStop(h C.paimon_handle) {
	quietly(func() { value[interface{ Close() }](h).Close() })
}
