package query

import (
	"context"
	"sync/atomic"
	"time"
)

// Limiter is a semaphore that bounds one query's CPU-bound goroutines. A nil Limiter bounds nothing.
//
// Only the host's threads and planning wait for a slot, and they hold no lock then. Parallel takes those that are free.
type Limiter struct {
	taken   chan struct{}
	waiting atomic.Int64
}

// NewLimiter returns a limiter of so many slots.
func NewLimiter(slots int) *Limiter { return &Limiter{taken: make(chan struct{}, max(slots, 1))} }

// Acquire takes a slot, unless ctx ends first or, if it is not 0, the timeout passes.
func (l *Limiter) Acquire(ctx context.Context, timeout time.Duration) bool {
	if l.TryAcquire() {
		return true
	}
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	select {
	case l.taken <- struct{}{}:
		return true
	case <-expired:
	case <-ctx.Done():
	}
	return false
}

// Release gives a slot back.
func (l *Limiter) Release() {
	if l != nil {
		<-l.taken
	}
}

// TryAcquire takes a slot if one is free.
func (l *Limiter) TryAcquire() bool {
	if l == nil {
		return true
	}
	select {
	case l.taken <- struct{}{}:
		return true
	default:
		return false
	}
}

func (l *Limiter) hasWaiters() bool { return l != nil && l.waiting.Load() > 0 }
