package session

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// Planning runs in the background, and the host's threads wait for it only briefly: Python sees Ctrl-C, and draws the
// progress bar, only when DuckDB comes up for air, which is after 50 calls.
const (
	firstWait = 30 * time.Millisecond
	laterWait = 2 * time.Millisecond
	// After a plan this quick, the next is tried on the host's thread. To hand it to another and back takes longer than
	// planning a look-up.
	quickPlan = 5 * time.Millisecond
)

// plan sets the run's source or error, now or later.
func (r *Run) plan(c *Call, needed functions.Request) {
	start := func(ctx context.Context) {
		defer fault.Recover(&r.err)
		defer r.env.Limiter.Release()
		began := time.Now()
		defer func() { c.connection.plansQuickly.Store(c.Repeatable && time.Since(began) < quickPlan) }()
		r.source, r.err = c.Call.Start(ctx, r.env, needed)
	}
	if c.Repeatable && !needed.SharesRows() && !r.waits && c.connection.plansQuickly.Load() && r.env.Limiter.TryAcquire() {
		if r.planBriefly(start) {
			close(r.planned)
			return
		}
		r.env.Stats.Reset()
	}
	go func() {
		defer close(r.planned)
		if r.env.Limiter.Acquire(r.ctx, 0) {
			start(r.ctx)
		} else {
			r.err = r.ctx.Err()
		}
	}()
}

var errSlowPlan = errors.New("planning takes too long for the host's thread")

// planBriefly gives up after firstWait, and reports whether it did not have to.
func (r *Run) planBriefly(start func(context.Context)) bool {
	ctx, giveUp := context.WithCancelCause(r.ctx) //nolint:govet // It ends with the run's, and the source may keep it until then.
	var over atomic.Bool
	began := time.Now()
	start(query.WithPoll(ctx, func() {
		if !over.Load() && time.Since(began) > firstWait {
			giveUp(errSlowPlan)
		}
	}))
	if over.Store(true); !errors.Is(context.Cause(ctx), errSlowPlan) {
		return true
	}
	if r.err == nil && r.source.Close != nil {
		r.source.Close()
	}
	return false
}

// isPlanned waits for the plan for at most so long.
func (r *Run) isPlanned(patience time.Duration) bool {
	select {
	case <-r.planned:
		return true
	default:
	}
	if patience == 0 {
		return false
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-r.planned:
		return true
	case <-timer.C:
		return false
	}
}
