package query

import (
	"context"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/fault"
)

// Parallel calls work for 0 to n-1 and returns the first error. A panic becomes an error. It uses up to Threads
// goroutines, the caller's among them, but only as the Limiter has slots: no call of work may wait for a later one.
func (e *Env) Parallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	return parallel(ctx, e.Limiter, n, e.Threads, work)
}

// Together runs two steps that may wait for one another, if a second goroutine may compute. Else it runs alone.
func (e *Env) Together(ctx context.Context, first, second, alone func(ctx context.Context) error) error {
	if e.Threads < 2 || !e.Limiter.TryAcquire() {
		return alone(ctx)
	}
	defer e.Limiter.Release()
	return atOnce(ctx, first, second)
}

func atOnce(ctx context.Context, steps ...func(ctx context.Context) error) error {
	return parallel(ctx, nil, len(steps), len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) })
}

// workers is the goroutines of one call of parallel.
type workers struct {
	limiter  *Limiter
	n, width int64
	work     func(ctx context.Context, i int) error
	cancel   context.CancelCauseFunc

	next, running         atomic.Int64
	unstarted, unfinished atomic.Int64 // of the helpers
	failed                atomic.Bool
	helpers               sync.WaitGroup
}

func parallel(ctx context.Context, limiter *Limiter, n, width int, work func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &workers{limiter: limiter, n: int64(n), width: int64(min(n, width)), work: work, cancel: cancel}
	w.running.Store(1)
	w.serve(ctx, false)
	if limiter != nil {
		w.linger()
	} else if w.running.Load() > 0 { // they may wait for a network
		done := make(chan struct{})
		go func() { w.helpers.Wait(); close(done) }()
		_, _ = Await(ctx, done)
	}
	if w.helpers.Wait(); w.failed.Load() {
		return context.Cause(ctx)
	}
	return nil
}

// linger waits briefly for the helpers without sleeping. To put one of the host's threads to sleep and wake it takes two
// other threads, which then tend to share its core.
func (w *workers) linger() {
	const looks = 1 << 19 // about 200 µs
	for n := 0; n < looks && w.unfinished.Load() > 0; {
		n++
	}
}

func (w *workers) serve(ctx context.Context, isHelper bool) {
	// The last to finish keeps its slot for the caller, who would otherwise idle in one or have to wait for one.
	defer func() {
		for !isHelper && w.takeUnstarted() { // nothing is left for it, so it is not waited for
			w.running.Add(-1)
			w.limiter.Release()
			w.finishHelper()
		}
		if w.running.Add(-1) > 0 {
			w.limiter.Release()
		}
	}()
	if err := w.drain(ctx, isHelper); err != nil {
		w.cancel(err)
		w.failed.Store(true)
	}
}

func (w *workers) drain(ctx context.Context, isHelper bool) (err error) {
	defer fault.Recover(&err)
	for err == nil && (!isHelper || !w.limiter.hasWaiters()) {
		i := w.next.Add(1) - 1
		if i >= w.n {
			break
		}
		if err = Checkpoint(ctx); err == nil {
			if !isHelper {
				w.spawn(ctx, w.n-i-1)
			}
			err = w.work(ctx, int(i))
		}
	}
	return err
}

// spawn starts up to so many helpers.
func (w *workers) spawn(ctx context.Context, most int64) {
	started := false
	for ; most > 0 && w.running.Load() < w.width && w.limiter.TryAcquire(); most-- {
		w.running.Add(1)
		w.helpers.Add(1)
		w.unfinished.Add(1)
		w.unstarted.Add(1)
		go func() {
			if w.takeUnstarted() {
				defer w.finishHelper()
				w.serve(ctx, true)
			}
		}()
		started = true
	}
	if started {
		go func() {}() // Another thread takes the newest goroutine only after a sleep of 60 µs or more.
	}
}

func (w *workers) takeUnstarted() bool {
	for n := w.unstarted.Load(); n > 0; n = w.unstarted.Load() {
		if w.unstarted.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func (w *workers) finishHelper() {
	w.helpers.Done()
	w.unfinished.Add(-1)
}
