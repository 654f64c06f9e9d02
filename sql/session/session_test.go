package session

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// start runs a call that plans with the given function.
func start(t *testing.T, interrupted *atomic.Bool, plan func(ctx context.Context) (*functions.Source, error)) *Run {
	call := &Call{connection: NewDatabase().Connect(), cache: cache.New(0), Call: &functions.Call{
		Start: func(ctx context.Context, _ *query.Env, _ functions.Request) (*functions.Source, error) {
			return plan(ctx)
		},
	}}
	run := call.Start(Host{Interrupted: interrupted.Load}, StartRequest{})
	t.Cleanup(run.Close)
	return run
}

func next(c *Cursor) (column.Batch, error) {
	for {
		if batch, err := c.Next(); !errors.Is(err, ErrBusy) {
			return batch, err
		}
	}
}

func TestLongPlanningYieldsAndCanBeInterrupted(t *testing.T) {
	var interrupted atomic.Bool
	run := start(t, &interrupted, func(ctx context.Context) (*functions.Source, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	cursor := run.Cursor()
	if _, err := cursor.Next(); run.Units() != -1 || !errors.Is(err, ErrBusy) {
		t.Fatalf("while planning: %v", err)
	}
	interrupted.Store(true)
	if _, err := next(cursor); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPanicWhilePlanningIsAnError(t *testing.T) {
	run := start(t, new(atomic.Bool), func(context.Context) (*functions.Source, error) { panic("boom") })
	if _, err := next(run.Cursor()); !errors.Is(err, fault.ErrInternal) {
		t.Errorf("got %v", err)
	}
}

func TestCursorsShareUnitsAndReportProgress(t *testing.T) {
	run := start(t, new(atomic.Bool), func(context.Context) (*functions.Source, error) {
		return &functions.Source{Units: 4, Open: func(_ context.Context, unit int) (column.Stream, error) {
			return column.StreamOf(column.Batch{Rows: unit + 1}), nil
		}}, nil
	})
	cursors := []*Cursor{run.Cursor(), run.Cursor()}
	for unit := range 4 {
		c := cursors[unit%2]
		if batch, err := next(c); err != nil || batch.Rows != unit+1 || c.Unit() != unit {
			t.Fatalf("unit %d: %d rows of unit %d, %v", unit, batch.Rows, c.Unit(), err)
		}
	}
	if _, err := next(cursors[0]); !errors.Is(err, io.EOF) || run.Progress() != 0.75 {
		t.Errorf("%v at %v", err, run.Progress())
	}
}

// onThread tells whether the caller is the goroutine of a test, and not a timer's.
func onThread() bool { return bytes.Contains(debug.Stack(), []byte("testing.tRunner")) }

func TestLongCallAsksTheHostOnItsOwnThread(t *testing.T) {
	call := &Call{connection: NewDatabase().Connect(), cache: cache.New(0), statement: Statement{Threads: 1}, Call: &functions.Call{
		Start: func(_ context.Context, env *query.Env, _ functions.Request) (*functions.Source, error) {
			return &functions.Source{OpenFor: func(ctx context.Context, _ any) (column.Stream, error) {
				return column.StreamOf(), env.Parallel(ctx, 10_000, func(context.Context, int) error {
					time.Sleep(time.Millisecond)
					return nil
				})
			}}, nil
		},
	}}
	run := call.Start(Host{Interrupted: onThread}, StartRequest{})
	defer run.Close()
	if _, err := next(run.CursorFor(nil)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
