package session

import (
	"context"
	"sync/atomic"
	"time"
)

// epoch lets an integer hold a monotonic time.
var epoch = time.Now()

// attentive is a run's context for the work of one cursor. While a call of Next is overdue, Err asks the host on the
// caller's own thread, the only one on which Python learns of Ctrl-C. So a long search, or a merge that gives no rows,
// need not return to be interrupted.
type attentive struct {
	context.Context
	run   *Run
	since atomic.Int64 // when Next was called, after epoch, or 0 outside it
}

func (a *attentive) Err() error {
	if since := a.since.Load(); since != 0 && time.Since(epoch)-time.Duration(since) > interruptPoll && a.run.host.Interrupted() {
		a.run.stop()
	}
	return a.Context.Err()
}
