package blocks

import "testing"

func TestThePoolKeepsOnlyWhatMayBeCounted(t *testing.T) {
	const block = 1 << 20
	heap := &countingHeap{}
	pool := NewPool(heap)
	arena := NewArena(pool, (&limit{most: 1 << 30}).reserve)
	expect := func(when string, lent, free int64) {
		t.Helper()
		if pool.Lent() != lent*block || pool.Used() != free*block || int64(heap.held) != (lent+free)*block {
			t.Errorf("%s: %d bytes are lent and %d free, of %d", when, pool.Lent(), pool.Used(), heap.held)
		}
	}
	var blocks [][]byte
	for range 12 {
		blocks = append(blocks, arena.Allocate(block))
	}
	for _, b := range blocks[1:] {
		arena.Free(b)
	}
	expect("after use", 1, 11)
	pool.Evict(2*block + 1)
	expect("after shedding", 1, 8)
	pool.Fit(5 * limitShare * block)
	expect("under a lower limit", 1, 5)
	pool.Fit(1 << 40)
	arena.Retain()
	arena.Close()
	arena.Free(blocks[0])
	expect("after the query", 0, 5)
}
