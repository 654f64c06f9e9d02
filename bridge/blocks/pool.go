// Package blocks hands out memory from outside Go's heap: counted against the host's limit, reused, and never leaked.
package blocks

import (
	"math/bits"
	"sync"
)

const (
	smallest = 256
	// A pool keeps this many bytes of free blocks, so that the next batch or query finds its pages already mapped.
	poolBytes = 64 << 20
)

// Heap is where blocks come from. Allocate returns nil when there is no memory left.
type Heap interface {
	Allocate(size int) []byte
	Free(block []byte)
}

// Pool keeps free blocks by size. Goroutines may share it.
type Pool struct {
	heap Heap

	mu   sync.Mutex
	free map[int][][]byte // nil once closed
	kept int
}

// NewPool returns an empty pool.
func NewPool(heap Heap) *Pool { return &Pool{heap: heap, free: map[int][][]byte{}} }

// blockSize rounds up to one of four sizes between powers of two, which wastes at most a fifth.
func blockSize(size int) int {
	size = max(size, smallest)
	step := 1 << (bits.Len(uint(size)) - 3)
	return (size + step - 1) / step * step
}

func (p *Pool) get(size int) []byte {
	p.mu.Lock()
	if list := p.free[size]; len(list) > 0 {
		block := list[len(list)-1]
		p.free[size], p.kept = list[:len(list)-1], p.kept-size
		p.mu.Unlock()
		return block
	}
	p.mu.Unlock()
	return p.heap.Allocate(size)
}

func (p *Pool) put(block []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free == nil || len(block) > poolBytes/4 {
		p.heap.Free(block)
		return
	}
	if p.kept+len(block) > poolBytes {
		// Start again, or sizes that an earlier query left would keep today's out for good.
		p.drain()
	}
	p.free[len(block)], p.kept = append(p.free[len(block)], block), p.kept+len(block)
}

func (p *Pool) drain() {
	for _, list := range p.free {
		for _, block := range list {
			p.heap.Free(block)
		}
	}
	clear(p.free)
	p.kept = 0
}

// Close frees what the pool keeps. Blocks that come back later are freed at once.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drain()
	p.free = nil
}
