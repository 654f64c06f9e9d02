package query

import (
	"context"
	"errors"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/fault"
)

func TestParallelDoesEachOnce(t *testing.T) {
	for _, n := range []int{0, 1, 100} {
		done := make([]int, n)
		err := (&Env{Threads: 3}).Parallel(t.Context(), n, func(_ context.Context, i int) error { done[i]++; return nil })
		if err != nil || !slices.Equal(done, slices.Repeat([]int{1}, n)) {
			t.Errorf("%v, %v", done, err)
		}
	}
}

func TestParallelReportsTheCauseAndSurvivesPanics(t *testing.T) {
	err := (&Env{Threads: 2}).Parallel(t.Context(), 2, func(ctx context.Context, i int) error {
		if i == 1 {
			panic("boom")
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, fault.ErrInternal) {
		t.Errorf("got %v", err)
	}
}
