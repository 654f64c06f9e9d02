package blocks

import (
	"errors"
	"testing"

	"duckdb-paimon-go/paimon/fault"
)

type countingHeap struct{ held int }

func (h *countingHeap) Allocate(size int) []byte { h.held += size; return make([]byte, size) }
func (h *countingHeap) Free(block []byte)        { h.held -= len(block) }

type limit struct{ used, most int64 }

func (l *limit) reserve(bytes int64) error {
	if l.used+bytes > l.most {
		return errors.New("over the limit")
	}
	l.used += bytes
	return nil
}

func TestNothingIsLeftAfterALeak(t *testing.T) {
	heap, host := &countingHeap{}, &limit{most: 1 << 30}
	pool := NewPool(heap)
	arena := NewArena(pool, host.reserve)
	arena.Allocate(3 << 20)
	exported := arena.Reallocate(5000, arena.Allocate(100))
	if host.used < 3<<20 {
		t.Errorf("only %d bytes are counted", host.used)
	}
	arena.Retain()
	arena.Close()
	arena.Close()
	pool.Close()
	if host.used != 0 || heap.held < len(exported) {
		t.Errorf("after Close %d bytes are counted and %d held", host.used, heap.held)
	}
	if arena.Release(); heap.held != 0 {
		t.Errorf("%d bytes leaked", heap.held)
	}
}

func TestBlocksAreReusedAndGivenBack(t *testing.T) {
	heap, host := &countingHeap{}, &limit{most: 1 << 30}
	arena := NewArena(NewPool(heap), host.reserve)
	for range 100 {
		arena.Free(arena.Allocate(12 << 20))
	}
	if heap.held != 12<<20 || host.used > reserveSlack {
		t.Errorf("%d bytes are held and %d counted", heap.held, host.used)
	}
}

func TestTheLimitIsAnError(t *testing.T) {
	arena := NewArena(NewPool(&countingHeap{}), (&limit{most: 2 << 20}).reserve)
	err := func() (err error) {
		defer fault.Recover(&err)
		arena.Allocate(3 << 20)
		return nil
	}()
	if !errors.Is(err, fault.ErrMemory) || err.Error() != "over the limit" {
		t.Errorf("got %v", err)
	}
}
