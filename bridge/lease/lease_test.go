package lease

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

type keeper struct {
	mu    sync.Mutex
	bytes int64
}

func (k *keeper) Used() int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.bytes
}

func (k *keeper) Shed(bytes int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.bytes = max(k.bytes-bytes, 0)
}

// lender closes leases under its lock, the oldest first, as DuckDB does.
type lender struct {
	mu     sync.Mutex
	room   int
	leases []*Lease
	tokens []*Lease
	calls  int
}

func (h *lender) StartLease(l *Lease) uintptr {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leases, h.tokens, h.calls = append(h.leases, l), append(h.tokens, l), h.calls+1
	h.evict()
	return uintptr(len(h.tokens) - 1)
}

func (h *lender) EndLease(token uintptr) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls++
	if i := slices.Index(h.leases, h.tokens[token]); i >= 0 {
		h.leases = slices.Delete(h.leases, i, i+1)
		h.tokens[token].Close()
	}
}

func (h *lender) setRoom(leases int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.room = leases
	h.evict()
}

func (h *lender) evict() {
	for ; len(h.leases) > h.room; h.leases = h.leases[1:] {
		h.leases[0].Close()
	}
}

func TestLeasesFollowWhatIsKept(t *testing.T) {
	host, k := &lender{room: 100}, &keeper{}
	ledger := NewLedger(k)
	for _, step := range []struct {
		kept, spare   int64
		leases, calls int
	}{{0, 0, 0, 0}, {1, 0, 1, 1}, {Bytes, 0, 1, 1}, {9*Bytes + 1, 8, 10, 10}, {2 * Bytes, 8, 10, 10}, {2 * Bytes, 0, 2, 18}, {0, 0, 0, 20}} {
		k.bytes = step.kept
		if ledger.Settle(host, step.spare); len(host.leases) != step.leases || host.calls != step.calls || k.bytes != step.kept {
			t.Errorf("%+v: %d leases after %d calls, %d bytes kept", step, len(host.leases), host.calls, k.bytes)
		}
	}
}

func TestWhatHasNoLeaseIsShed(t *testing.T) {
	host, first, second := &lender{room: 7}, &keeper{bytes: 5 * Bytes}, &keeper{bytes: 5 * Bytes}
	if NewLedger(first, second).Settle(host, 0); first.bytes != 2*Bytes || second.bytes != 5*Bytes {
		t.Errorf("with room for 7 leases, %d and %d bytes are kept", first.bytes, second.bytes)
	}
	if host.setRoom(3); first.bytes != 0 || second.bytes != 3*Bytes {
		t.Errorf("with room for 3 leases, %d and %d bytes are kept", first.bytes, second.bytes)
	}
}

func TestBothSidesAgreeAfterARace(t *testing.T) {
	host, k := &lender{}, &keeper{}
	ledger := NewLedger(k)
	var all sync.WaitGroup
	for seed := range uint64(8) {
		all.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 500 {
				k.Shed(random.Int64N(8*Bytes) - 5*Bytes)
				ledger.Settle(host, random.Int64N(3))
				host.setRoom(random.IntN(20))
			}
		})
	}
	all.Wait()
	ledger.Settle(host, 0)
	if !slices.Equal(ledger.leases, host.leases) || k.bytes > int64(len(host.leases))*Bytes {
		t.Errorf("the ledger has %d leases and the host %d, for %d bytes", len(ledger.leases), len(host.leases), k.bytes)
	}
}
