package main

// #include "glue.h"
import "C"

import (
	"runtime/cgo"
	"sync/atomic"
)

var liveHandles atomic.Int64

// held is what a handle stands for, and where it is counted.
type held struct {
	value any
	tally *atomic.Int64
}

func newHandle(v any, tally *atomic.Int64) C.paimon_handle {
	tally.Add(1)
	liveHandles.Add(1)
	return C.paimon_handle(cgo.NewHandle(held{v, tally}))
}

func value[T any](h C.paimon_handle) T { return cgo.Handle(h).Value().(held).value.(T) }

//export paimonRelease
func paimonRelease(h C.paimon_handle) {
	quietly(func() {
		it := cgo.Handle(h).Value().(held)
		defer func() {
			cgo.Handle(h).Delete()
			it.tally.Add(-1)
			liveHandles.Add(-1)
		}()
		if closer, ok := it.value.(interface{ Close() }); ok {
			closer.Close()
		}
	})
}
