package main

// #include "glue.h"
import "C"

import (
	"errors"

	"duckdb-paimon-go/bridge/wire"
	"duckdb-paimon-go/sql/session"
)

type (
	writing struct {
		*session.Write
		host *host
	}
	sink struct {
		*session.Sink
		host *host
	}
)

func (w writing) Close() {
	defer w.host.close()
	w.Write.Close()
}

//export paimonDefine
func paimonDefine(from *C.paimon_statement, catalog C.paimon_handle, request C.paimon_bytes, failure *C.paimon_error) {
	guard(failure, func() error {
		parsed, err := wire.DefineRequest(borrow(request))
		if err != nil {
			return err
		}
		return serve(from, "", func(s statement) error {
			return s.Define(s.host.lent(), s.settings, value[*session.Attachment](catalog), parsed)
		})
	})
}

//export paimonStartWrite
func paimonStartWrite(from *C.paimon_statement, table *C.paimon_table, request C.paimon_bytes, columns *C.struct_ArrowSchema,
	failure *C.paimon_error,
) (started C.paimon_handle) {
	guard(failure, func() error {
		parsed, err := wire.WriteRequest(borrow(request))
		if err != nil {
			return err
		}
		if table != nil {
			parsed.Attachment = value[*session.Attachment](table.catalog)
			parsed.Table = session.TableName{Database: string(borrow(table.database)), Name: string(borrow(table.name))}
		}
		return serve(from, "", func(s statement) error {
			host := newHost(from.host, s.host.owner) // the statement's ends with this call
			w, err := s.Write(host.lent(), s.settings, parsed)
			if err != nil {
				host.close()
				return err
			}
			exportColumns(w.Columns(), columns)
			started = newHandle(writing{w, host}, host.handles)
			return nil
		})
	})
	return started
}

//export paimonOpenSink
func paimonOpenSink(h C.paimon_handle, action C.int64_t, failure *C.paimon_error) (opened C.paimon_handle) {
	guard(failure, func() error {
		w := value[writing](h)
		opened = newHandle(sink{w.Sink(int(action)), w.host}, w.host.handles)
		return nil
	})
	return opened
}

//export paimonSink
func paimonSink(h C.paimon_handle, batch *C.struct_ArrowArray, order C.uint64_t, failure *C.paimon_error) {
	guard(failure, func() error {
		s := value[sink](h)
		if batch == nil {
			return s.Flush()
		}
		rows, err := importBatch(s.host.arena, batch, s.Fields)
		defer rows.Release()
		if err != nil {
			return err
		}
		return s.Add(rows, uint64(order))
	})
}

//export paimonFinishWrite
func paimonFinishWrite(h C.paimon_handle, percent *C.double, failure *C.paimon_error) (changed C.int64_t) {
	guard(failure, func() error {
		w := value[writing](h)
		rows, err := w.Finish()
		if changed, *percent = C.int64_t(rows), C.double(100*w.Progress()); errors.Is(err, session.ErrBusy) {
			changed, err = -1, nil
		}
		return err
	})
	return changed
}

//export paimonEndTransaction
func paimonEndTransaction(from *C.paimon_statement, commit C.bool, failure *C.paimon_error) {
	guard(failure, func() error {
		return serve(from, "", func(s statement) error { return s.End(s.host.lent(), s.settings, bool(commit)) })
	})
}
