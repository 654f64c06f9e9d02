// Package reservation counts against the host's limit what a database keeps between queries, and gives it up on demand.
//
// The host takes a reservation back from any thread that needs memory, while it holds locks of its own. So no lock that
// Reservation.Close or a Cache takes is ever held during a call of the host.
package reservation

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Bytes is the size of a reservation.
const Bytes = 1 << 20

// Cache holds memory that it can do without.
type Cache interface {
	Used() int64
	// Evict frees so many bytes, or all that there are.
	Evict(bytes int64)
}

// Host is the owner of the memory.
type Host interface {
	// ReserveCached counts Bytes until it closes the reservation, which it may do at once. It returns a token for ReleaseCached.
	ReserveCached(l *Reservation) uintptr
	// ReleaseCached closes a reservation, unless that has happened.
	ReleaseCached(token uintptr)
}

// Tracker is one database's reservations. Goroutines may share it.
type Tracker struct {
	caches []Cache
	held   atomic.Int64 // len(reservations)

	syncing sync.Mutex // guards tokens

	mu           sync.Mutex
	reservations []*Reservation
}

// Reservation is Bytes of the host's memory.
type Reservation struct {
	tracker *Tracker
	token   uintptr
}

// NewTracker returns a tracker for caches, of which the first gives way first.
func NewTracker(caches ...Cache) *Tracker { return &Tracker{caches: caches} }

func (l *Tracker) used() (bytes int64) {
	for _, k := range l.caches {
		bytes += k.Used()
	}
	return bytes
}

func (l *Tracker) wanted() int64 { return (l.used() + Bytes - 1) / Bytes }

// Sync reserves what the caches hold, and ends the reservations beyond that if there are more than spare.
// What the host has no room for is evicted. If nothing has changed, it costs a few loads.
func (l *Tracker) Sync(host Host, spare int64) {
	if surplus := l.held.Load() - l.wanted(); surplus >= 0 && surplus <= spare {
		return
	}
	l.syncing.Lock()
	defer l.syncing.Unlock()
	started, ended := l.resize(int(l.wanted()))
	for _, reservation := range started {
		reservation.token = host.ReserveCached(reservation)
	}
	for _, reservation := range ended {
		host.ReleaseCached(reservation.token)
	}
}

func (l *Tracker) resize(n int) (started, ended []*Reservation) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.reservations)+len(started) < n {
		started = append(started, &Reservation{tracker: l})
	}
	l.reservations = append(l.reservations, started...)
	ended = slices.Clone(l.reservations[n:])
	l.reservations = slices.Delete(l.reservations, n, len(l.reservations))
	l.held.Store(int64(n))
	return started, ended
}

// Close tells the tracker that the host has taken the reservation back.
func (reservation *Reservation) Close() {
	l := reservation.tracker
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.reservations, reservation)
	if i < 0 {
		return // we ended it
	}
	l.reservations = slices.Delete(l.reservations, i, i+1)
	left := l.held.Add(-1) * Bytes
	for _, k := range l.caches {
		if excess := l.used() - left; excess > 0 {
			k.Evict(excess)
		}
	}
}
