// Package blocks hands out memory from outside Go's heap: counted against the host's limit, reused, and never leaked.
package blocks

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

const (
	smallest = 256
	// A pool keeps this many bytes of free blocks, so that the next batch or query finds its pages already mapped.
	poolBytes = 64 << 20
	// It keeps at most this share of the host's limit.
	limitShare = 8
)

// Heap is where blocks come from. Allocate returns nil when there is no memory left.
type Heap interface {
	Allocate(size int) []byte
	Free(block []byte)
}

// Pool keeps free blocks by size. Goroutines may share it.
type Pool struct {
	heap       Heap
	lent, kept atomic.Int64 // bytes

	mu   sync.Mutex
	free map[int][][]byte
	most int64
}

// NewPool returns an empty pool.
func NewPool(heap Heap) *Pool { return &Pool{heap: heap, free: map[int][][]byte{}, most: poolBytes} }

// Lent returns the bytes of the blocks that are in use.
func (p *Pool) Lent() int64 { return p.lent.Load() }

// Used returns the bytes of the free blocks.
func (p *Pool) Used() int64 { return p.kept.Load() }

// blockSize rounds up to one of four sizes between powers of two, which wastes at most a fifth.
func blockSize(size int) int {
	size = max(size, smallest)
	step := 1 << (bits.Len(uint(size)) - 3)
	return (size + step - 1) / step * step
}

func (p *Pool) get(size int) []byte {
	block := p.reuse(size)
	if block == nil {
		block = p.heap.Allocate(size)
	}
	p.lent.Add(int64(len(block)))
	return block
}

func (p *Pool) reuse(size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pop(size)
}

func (p *Pool) pop(size int) []byte {
	list := p.free[size]
	if len(list) == 0 {
		return nil
	}
	p.free[size] = list[:len(list)-1]
	p.kept.Add(-int64(size))
	return list[len(list)-1]
}

// put takes a block back, and frees it unless it may be kept.
func (p *Pool) put(block []byte, mayKeep bool) {
	size := int64(len(block))
	p.lent.Add(-size)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !mayKeep || size > p.most/4 {
		p.heap.Free(block)
		return
	}
	if p.kept.Load()+size > p.most {
		// Start again, or sizes that an earlier query left would keep today's out for good.
		p.shrink(0)
	}
	p.free[len(block)] = append(p.free[len(block)], block)
	p.kept.Add(size)
}

func (p *Pool) shrink(to int64) {
	if p.kept.Load() <= to {
		return
	}
	for size := range p.free {
		for p.kept.Load() > to && len(p.free[size]) > 0 {
			p.heap.Free(p.pop(size))
		}
	}
}

// Evict frees so many bytes of free blocks, or all that there are.
func (p *Pool) Evict(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shrink(p.kept.Load() - bytes)
}

// Fit sizes the pool for the host's memory limit.
func (p *Pool) Fit(limit int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.most = min(limit/limitShare, poolBytes)
	p.shrink(p.most)
}

// Close frees what the pool keeps. Blocks that come back later are freed at once.
func (p *Pool) Close() { p.Fit(0) }
