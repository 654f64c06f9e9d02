// Package process fits Go's runtime, which all databases of a process share, to what they allow.
package process

import (
	"bytes"
	"cmp"
	"math/bits"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

var threads = struct {
	sync.Mutex
	most, allowed, applied int
}{most: runtime.GOMAXPROCS(0), applied: runtime.GOMAXPROCS(0)}

// AllowThreads adds n, which may be negative, to the threads that may run Go at a time.
func AllowThreads(n int) {
	threads.Lock()
	defer threads.Unlock()
	threads.allowed += n
}

// ApplyThreads puts what is allowed into force, but for no more threads than Go sees cores. That bounds the collector too, and
// goroutines that decode between remote requests. A change stops all goroutines, which is why it waits for this call:
// a host that connects anew for each query then causes none.
//
// A thread that has gone back to the host keeps its place in Go's scheduler for up to 20 ms. So there is one to spare for each
// of the others, or a short query would get no helper.
func ApplyThreads() {
	threads.Lock()
	defer threads.Unlock()
	if procs := 2*max(min(threads.allowed, threads.most), 1) - 1; procs != threads.applied {
		runtime.GOMAXPROCS(procs)
		threads.applied = procs
	}
}

const (
	worthReturning = 16 << 20
	// The host takes memory back in small steps, which this gathers into one collection.
	returnDelay = 100 * time.Millisecond
)

var dropped atomic.Int64

// Dropped notes that so many bytes of Go's heap were given up, and soon returns them to the system. An idle runtime
// would keep them for minutes.
func Dropped(size int64) {
	if total := dropped.Add(size); total >= worthReturning && total-size < worthReturning {
		time.AfterFunc(returnDelay, func() {
			dropped.Store(0)
			debug.FreeOSMemory()
		})
	}
}

var collector struct {
	sync.Mutex
	cached  int64
	percent int
}

// Cached adds bytes, which may be negative, to what the caches hold. Go lets garbage grow as large as the live heap, which
// would double a large cache behind the host's back. Most of that holds no pointers, so collecting it often costs little.
func Cached(bytes int64) {
	const smallCache, leastPercent = 32 << 20, 12
	collector.Lock()
	defer collector.Unlock()
	collector.cached += bytes
	percent := max(100>>bits.Len64(uint64(max(collector.cached, 0)/smallCache)), leastPercent)
	if percent != cmp.Or(collector.percent, 100) {
		debug.SetGCPercent(percent)
		collector.percent = percent
	}
}

// Bytes returns the memory that Go has from the system.
func Bytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// Goroutines returns the number of those that a go statement started. runtime.NumGoroutine also counts each of the host's
// threads that has ever called Go.
func Goroutines() int64 {
	for stacks := make([]byte, 16<<10); ; stacks = make([]byte, 4*len(stacks)) {
		if n := runtime.Stack(stacks, true); n < len(stacks) {
			return int64(bytes.Count(stacks[:n], []byte("\ncreated by ")))
		}
	}
}
