package query

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestHelpersMakeWayForTheHostAndComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		env, start := &Env{Threads: 2, Limiter: NewLimiter(2)}, time.Now()
		go func() {
			time.Sleep(10500 * time.Millisecond)
			if !env.Limiter.Acquire(t.Context(), time.Second) {
				t.Error("no helper made way within one step")
				return
			}
			time.Sleep(9500 * time.Millisecond)
			env.Limiter.Release()
		}()
		env.Limiter.Acquire(t.Context(), 0)
		err := env.Parallel(t.Context(), 100, func(context.Context, int) error { time.Sleep(time.Second); return nil })
		// Two goroutines share 100 steps and the 10 for which one was away.
		if took := time.Since(start); err != nil || took != 55*time.Second || len(env.Limiter.taken) != 1 {
			t.Errorf("%v after %v, with %d places taken", err, took, len(env.Limiter.taken))
		}
	})
}

func TestHelpersThatCameTooLateGiveTheirPlacesBack(t *testing.T) {
	env := &Env{Threads: 4, Limiter: NewLimiter(4)}
	env.Limiter.Acquire(t.Context(), 0)
	for range 5000 {
		var sum atomic.Int64
		err := env.Parallel(t.Context(), 4, func(_ context.Context, i int) error { sum.Add(1 << i); return nil })
		if err != nil || sum.Load() != 15 || len(env.Limiter.taken) != 1 {
			t.Fatalf("the steps %b were done, and %d places are taken: %v", sum.Load(), len(env.Limiter.taken), err)
		}
	}
}
