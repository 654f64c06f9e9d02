// Package lease counts against the host's limit what a database keeps between queries, and gives it up on demand.
//
// The host takes a lease back from any thread that needs memory, while it holds locks of its own. So no lock that
// Lease.Close or a Keeper takes is ever held during a call of the host.
package lease

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Bytes is the size of a lease.
const Bytes = 1 << 20

// Keeper holds memory that it can do without.
type Keeper interface {
	Used() int64
	// Shed frees so many bytes, or all that there are.
	Shed(bytes int64)
}

// Host is the lender.
type Host interface {
	// StartLease counts Bytes until it closes the lease, which it may do at once. It returns a token for EndLease.
	StartLease(l *Lease) uintptr
	// EndLease closes a lease, unless that has happened.
	EndLease(token uintptr)
}

// Ledger is one database's leases. Goroutines may share it.
type Ledger struct {
	keepers []Keeper
	held    atomic.Int64 // len(leases)

	settling sync.Mutex // guards tokens

	mu     sync.Mutex
	leases []*Lease
}

// Lease is Bytes of the host's memory.
type Lease struct {
	ledger *Ledger
	token  uintptr
}

// NewLedger returns a ledger for keepers, of which the first gives way first.
func NewLedger(keepers ...Keeper) *Ledger { return &Ledger{keepers: keepers} }

func (l *Ledger) used() (bytes int64) {
	for _, k := range l.keepers {
		bytes += k.Used()
	}
	return bytes
}

func (l *Ledger) wanted() int64 { return (l.used() + Bytes - 1) / Bytes }

// Settle leases what the keepers hold, and ends the leases beyond that if there are more than spare.
// What the host has no room for is shed. If nothing has changed, it costs a few loads.
func (l *Ledger) Settle(host Host, spare int64) {
	if surplus := l.held.Load() - l.wanted(); surplus >= 0 && surplus <= spare {
		return
	}
	l.settling.Lock()
	defer l.settling.Unlock()
	started, ended := l.resize(int(l.wanted()))
	for _, lease := range started {
		lease.token = host.StartLease(lease)
	}
	for _, lease := range ended {
		host.EndLease(lease.token)
	}
}

func (l *Ledger) resize(n int) (started, ended []*Lease) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.leases)+len(started) < n {
		started = append(started, &Lease{ledger: l})
	}
	l.leases = append(l.leases, started...)
	ended = slices.Clone(l.leases[n:])
	l.leases = slices.Delete(l.leases, n, len(l.leases))
	l.held.Store(int64(n))
	return started, ended
}

// Close tells the ledger that the host has taken the lease back.
func (lease *Lease) Close() {
	l := lease.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.leases, lease)
	if i < 0 {
		return // we ended it
	}
	l.leases = slices.Delete(l.leases, i, i+1)
	left := l.held.Add(-1) * Bytes
	for _, k := range l.keepers {
		if excess := l.used() - left; excess > 0 {
			k.Shed(excess)
		}
	}
}
