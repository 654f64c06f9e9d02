package blocks

import (
	"fmt"
	"sync"
	"unsafe"

	"duckdb-paimon-go/paimon/fault"
)

// The host is asked for memory in steps, and gets it back once several steps are unused.
const (
	reserveStep  = 1 << 20
	reserveSlack = 8 * reserveStep
)

// Arena is one query's Arrow allocator. Goroutines may share it.
//
// It knows every block that it gave out, and frees those that a panic or an error left behind once it is closed and
// the host has released its last batch.
type Arena struct {
	pool *Pool

	mu             sync.Mutex
	reserve        func(bytes int64) error // nil once closed
	live           map[*byte]int
	used, reserved int64
	holders        int
}

// NewArena returns an arena that counts its memory through reserve, to which a negative number gives memory back.
func NewArena(pool *Pool, reserve func(bytes int64) error) *Arena {
	return &Arena{pool: pool, reserve: reserve, live: map[*byte]int{}, holders: 1}
}

// Lent returns the bytes that all arenas of the pool have given out.
func (a *Arena) Lent() int64 { return a.pool.Lent() }

// Allocate implements memory.Allocator. It panics with fault.ErrMemory if the host or the heap refuses.
func (a *Arena) Allocate(size int) []byte {
	if size == 0 {
		return []byte{}
	}
	if size < 0 || size > 1<<40 {
		panic(fault.Mark(fault.ErrMemory, fmt.Errorf("cannot allocate %d bytes", size)))
	}
	rounded := blockSize(size)
	a.mu.Lock()
	defer a.mu.Unlock()
	if lacking := a.used + int64(rounded) - a.reserved; lacking > 0 && a.reserve != nil {
		lacking = (lacking + reserveStep - 1) / reserveStep * reserveStep
		if err := a.reserve(lacking); err != nil {
			panic(fault.Mark(fault.ErrMemory, err))
		}
		a.reserved += lacking
	}
	block := a.pool.get(rounded)
	if block == nil {
		panic(fault.Mark(fault.ErrMemory, fmt.Errorf("the system has no %d bytes left", size)))
	}
	a.live[&block[0]], a.used = rounded, a.used+int64(rounded)
	return block[:size:size]
}

// Reallocate implements memory.Allocator.
func (a *Arena) Reallocate(size int, old []byte) []byte {
	block := a.Allocate(size)
	copy(block, old)
	a.Free(old)
	return block
}

// Free implements memory.Allocator.
func (a *Arena) Free(block []byte) {
	start := unsafe.SliceData(block)
	a.mu.Lock()
	defer a.mu.Unlock()
	size, ours := a.live[start]
	if !ours {
		return
	}
	delete(a.live, start)
	a.pool.put(unsafe.Slice(start, size), a.reserve != nil) // after Close, nobody would count it
	if a.used -= int64(size); a.reserved-a.used > reserveSlack {
		a.giveBack(a.reserved - a.used - reserveStep)
	}
}

func (a *Arena) giveBack(bytes int64) {
	if bytes > 0 && a.reserve(-bytes) == nil {
		a.reserved -= bytes
	}
}

// Retain keeps the arena's blocks past Close, until a matching Release.
func (a *Arena) Retain() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.holders++
}

// Release undoes Retain.
func (a *Arena) Release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release()
}

func (a *Arena) release() {
	if a.holders--; a.holders > 0 {
		return
	}
	for start, size := range a.live {
		a.pool.put(unsafe.Slice(start, size), false)
	}
	clear(a.live)
}

// Close gives the host its memory back, and never calls it again. It may be repeated.
func (a *Arena) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reserve != nil {
		a.giveBack(a.reserved)
		a.reserve, a.reserved = nil, 0
		a.release()
	}
}
