package session

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

func TestAPlanLeavesTheHostsThreadWhenItTurnsOutSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient()
		c.plansQuickly.Store(true)
		for _, step := range []struct {
			takes    time.Duration
			attempts int
		}{{time.Millisecond, 1}, {time.Second, 2}, {time.Second, 1}} {
			var counted []int64
			plan := func(ctx context.Context, env *query.Env, _ functions.Request) (*functions.Source, error) {
				env.Stats.ReadRows(1)
				counted = append(counted, env.Stats.Report().RowsRead)
				for began := time.Now(); time.Since(began) < step.takes; time.Sleep(time.Millisecond) {
					if err := query.Checkpoint(ctx); err != nil {
						return nil, err
					}
				}
				return &functions.Source{Units: 7}, nil
			}
			call := &Call{Call: &functions.Call{Start: plan, Repeatable: true}, connection: c.Connection}
			r := &Run{ctx: t.Context(), planned: make(chan struct{}), env: &query.Env{Stats: &query.Stats{}}}
			began := time.Now()
			r.plan(call, functions.Request{})
			held := time.Since(began)
			if <-r.planned; r.err != nil || r.source.Units != 7 || held > 2*firstWait || !slices.Equal(counted, slices.Repeat([]int64{1}, step.attempts)) {
				t.Errorf("%+v held the thread for %v, and counted %v: %v", step, held, counted, r.err)
			}
		}
	})
}
