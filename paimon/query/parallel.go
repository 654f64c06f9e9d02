package query

import (
	"context"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// Parallel calls work for 0 to n-1 and returns the first error. A panic becomes an error. It uses up to Threads
// goroutines, the caller's among them, but only as the Crew has places: no call of work may wait for a later one.
// Code outside this package starts no goroutines of its own.
func (e *Env) Parallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	return parallel(ctx, e.Crew, n, e.Threads, work)
}

// Fetch is Parallel for work that mostly waits for the file system: a remote one gets many requests at once.
func (e *Env) Fetch(ctx context.Context, path string, n int, work func(ctx context.Context, i int) error) error {
	if fileio.IsRemote(path) {
		return parallel(ctx, nil, n, max(e.Threads, RemoteRequests), work)
	}
	return e.Parallel(ctx, n, work)
}

// Together runs two steps that may wait for one another, if a second goroutine may compute. Else it runs alone.
func (e *Env) Together(ctx context.Context, first, second, alone func(ctx context.Context) error) error {
	if e.Threads < 2 || !e.Crew.tryEnter() {
		return alone(ctx)
	}
	defer e.Crew.Leave()
	return atOnce(ctx, first, second)
}

func atOnce(ctx context.Context, steps ...func(ctx context.Context) error) error {
	return parallel(ctx, nil, len(steps), len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) })
}

// team is the goroutines of one call of parallel.
type team struct {
	crew     *Crew
	n, width int64
	work     func(ctx context.Context, i int) error
	cancel   context.CancelCauseFunc

	next, members atomic.Int64
	failed        atomic.Bool
	helpers       sync.WaitGroup
}

// asking is a derived context that still calls its parent's Err, which is where a host's thread attends to the host.
type asking struct {
	context.Context
	parent context.Context
}

func (a asking) Err() error {
	_ = a.parent.Err() // if it ends the parent, that ends this context too
	return a.Context.Err()
}

func parallel(ctx context.Context, crew *Crew, n, width int, work func(ctx context.Context, i int) error) error {
	derived, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ctx = asking{derived, ctx}
	t := &team{crew: crew, n: int64(n), width: int64(min(n, width)), work: work, cancel: cancel}
	t.members.Store(1)
	t.serve(ctx, false)
	if t.helpers.Wait(); t.failed.Load() {
		return context.Cause(ctx)
	}
	return nil
}

func (t *team) serve(ctx context.Context, isHelper bool) {
	// The last to finish keeps its place for the caller, who would otherwise idle in one or have to wait for one.
	defer func() {
		if t.members.Add(-1) > 0 {
			t.crew.Leave()
		}
	}()
	if err := t.drain(ctx, isHelper); err != nil {
		t.cancel(err)
		t.failed.Store(true)
	}
}

func (t *team) drain(ctx context.Context, isHelper bool) (err error) {
	defer fault.Recover(&err)
	for err == nil && (!isHelper || !t.crew.isWanted()) {
		i := t.next.Add(1) - 1
		if i >= t.n {
			break
		}
		if err = ctx.Err(); err == nil {
			if !isHelper {
				t.recruit(ctx, t.n-i-1)
			}
			err = t.work(ctx, int(i))
		}
	}
	return err
}

// recruit starts up to so many helpers.
func (t *team) recruit(ctx context.Context, most int64) {
	for ; most > 0 && t.members.Load() < t.width && t.crew.tryEnter(); most-- {
		t.members.Add(1)
		t.helpers.Go(func() { t.serve(ctx, true) })
	}
}
