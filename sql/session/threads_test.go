package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// gauge counts the goroutines that compute. Under synctest, all that can are there before the first goes on.
type gauge struct {
	mu              sync.Mutex
	now, most, done int
}

func (g *gauge) compute(context.Context) error {
	g.mu.Lock()
	g.now++
	g.most = max(g.most, g.now)
	g.mu.Unlock()
	time.Sleep(time.Millisecond)
	g.mu.Lock()
	g.now, g.done = g.now-1, g.done+1
	g.mu.Unlock()
	return nil
}

// nest computes 3 * (4 + 2) times, on three levels of goroutines.
func (g *gauge) nest(ctx context.Context, env *query.Env) error {
	return env.Parallel(ctx, 3, func(ctx context.Context, _ int) error {
		return errors.Join(
			env.Fetch(ctx, "/local", 4, func(ctx context.Context, _ int) error { return g.compute(ctx) }),
			env.Together(ctx, g.compute, g.compute, func(ctx context.Context) error { return errors.Join(g.compute(ctx), g.compute(ctx)) }))
	})
}

// TestAQueryComputesOnItsThreads starts several tables of one query at once, and reads each on all of the host's threads.
func TestAQueryComputesOnItsThreads(t *testing.T) {
	for _, c := range []struct{ threads, tables, units int }{{1, 3, 5}, {2, 3, 5}, {2, 1, 1}, {8, 3, 5}, {8, 1, 1}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var g gauge
				call := &Call{connection: NewDatabase().Connect(), cache: cache.New(0), statement: Statement{Threads: c.threads}, Call: &functions.Call{
					Start: func(ctx context.Context, env *query.Env, _ functions.Request) (*functions.Source, error) {
						return &functions.Source{Units: c.units, Open: func(ctx context.Context, _ int) (column.Stream, error) {
							return column.StreamOf(column.Batch{Rows: 1}), g.nest(ctx, env)
						}}, g.nest(ctx, env)
					},
				}}
				var runs []*Run
				for range c.tables {
					runs = append(runs, call.Start(Host{Interrupted: new(atomic.Bool).Load}, StartRequest{Query: 7}))
				}
				var hosts sync.WaitGroup
				for range c.threads {
					hosts.Go(func() { readAll(t, runs) })
				}
				hosts.Wait()
				for _, run := range runs {
					run.Close()
				}
				if want := c.tables * (1 + c.units) * 18; g.most != c.threads || g.done != want {
					t.Errorf("%d computed at a time, and %d of %d steps were done", g.most, g.done, want)
				}
			})
		})
	}
}

func readAll(t *testing.T, runs []*Run) {
	for _, run := range runs {
		var err error
		for cursor := run.Cursor(); err == nil; {
			_, err = next(cursor)
		}
		if !errors.Is(err, io.EOF) {
			t.Error(err)
		}
	}
}
