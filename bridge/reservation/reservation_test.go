package reservation

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

type cached struct {
	mu    sync.Mutex
	bytes int64
}

func (k *cached) Used() int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.bytes
}

func (k *cached) Evict(bytes int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.bytes = max(k.bytes-bytes, 0)
}

// fakeHost closes reservations under its lock, the oldest first, as DuckDB does.
type fakeHost struct {
	mu           sync.Mutex
	room         int
	reservations []*Reservation
	tokens       []*Reservation
	calls        int
}

func (h *fakeHost) ReserveCached(l *Reservation) uintptr {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reservations, h.tokens, h.calls = append(h.reservations, l), append(h.tokens, l), h.calls+1
	h.evict()
	return uintptr(len(h.tokens) - 1)
}

func (h *fakeHost) ReleaseCached(token uintptr) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls++
	if i := slices.Index(h.reservations, h.tokens[token]); i >= 0 {
		h.reservations = slices.Delete(h.reservations, i, i+1)
		h.tokens[token].Close()
	}
}

func (h *fakeHost) setRoom(reservations int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.room = reservations
	h.evict()
}

func (h *fakeHost) evict() {
	for ; len(h.reservations) > h.room; h.reservations = h.reservations[1:] {
		h.reservations[0].Close()
	}
}

func TestReservationsFollowWhatIsKept(t *testing.T) {
	host, k := &fakeHost{room: 100}, &cached{}
	tracker := NewTracker(k)
	for _, step := range []struct {
		kept, spare         int64
		reservations, calls int
	}{{0, 0, 0, 0}, {1, 0, 1, 1}, {Bytes, 0, 1, 1}, {9*Bytes + 1, 8, 10, 10}, {2 * Bytes, 8, 10, 10}, {2 * Bytes, 0, 2, 18}, {0, 0, 0, 20}} {
		k.bytes = step.kept
		if tracker.Sync(host, step.spare); len(host.reservations) != step.reservations || host.calls != step.calls || k.bytes != step.kept {
			t.Errorf("%+v: %d reservations after %d calls, %d bytes kept", step, len(host.reservations), host.calls, k.bytes)
		}
	}
}

func TestWhatHasNoReservationIsShed(t *testing.T) {
	host, first, second := &fakeHost{room: 7}, &cached{bytes: 5 * Bytes}, &cached{bytes: 5 * Bytes}
	if NewTracker(first, second).Sync(host, 0); first.bytes != 2*Bytes || second.bytes != 5*Bytes {
		t.Errorf("with room for 7 reservations, %d and %d bytes are kept", first.bytes, second.bytes)
	}
	if host.setRoom(3); first.bytes != 0 || second.bytes != 3*Bytes {
		t.Errorf("with room for 3 reservations, %d and %d bytes are kept", first.bytes, second.bytes)
	}
}

func TestBothSidesAgreeAfterARace(t *testing.T) {
	host, k := &fakeHost{}, &cached{}
	tracker := NewTracker(k)
	var all sync.WaitGroup
	for seed := range uint64(8) {
		all.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 500 {
				k.Evict(random.Int64N(8*Bytes) - 5*Bytes)
				tracker.Sync(host, random.Int64N(3))
				host.setRoom(random.IntN(20))
			}
		})
	}
	all.Wait()
	tracker.Sync(host, 0)
	if !slices.Equal(tracker.reservations, host.reservations) || k.bytes > int64(len(host.reservations))*Bytes {
		t.Errorf("the tracker has %d reservations and the host %d, for %d bytes", len(tracker.reservations), len(host.reservations), k.bytes)
	}
}
