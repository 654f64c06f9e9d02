package query

import (
	"context"
	"sync/atomic"
	"time"
)

// Crew is the places of the goroutines that may compute for one query at a time. Goroutines may share it.
//
// Only the host's threads and planning wait for a place, and they hold no lock then. Parallel takes those that are free.
// A nil Crew has places for all.
type Crew struct {
	taken   chan struct{}
	waiting atomic.Int64
}

// NewCrew returns a crew of so many places.
func NewCrew(places int) *Crew { return &Crew{taken: make(chan struct{}, max(places, 1))} }

// Enter takes a place, unless ctx ends first or, if patience is not 0, that time passes.
func (c *Crew) Enter(ctx context.Context, patience time.Duration) bool {
	if c.tryEnter() {
		return true
	}
	c.waiting.Add(1)
	defer c.waiting.Add(-1)
	var timeout <-chan time.Time
	if patience > 0 {
		timeout = time.After(patience)
	}
	select {
	case c.taken <- struct{}{}:
		return true
	case <-timeout:
	case <-ctx.Done():
	}
	return false
}

// Leave gives a place back.
func (c *Crew) Leave() {
	if c != nil {
		<-c.taken
	}
}

func (c *Crew) tryEnter() bool {
	if c == nil {
		return true
	}
	select {
	case c.taken <- struct{}{}:
		return true
	default:
		return false
	}
}

func (c *Crew) isWanted() bool { return c != nil && c.waiting.Load() > 0 }
