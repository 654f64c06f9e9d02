package query

import (
	"context"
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
