package query

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortGivesUpWhenItsContextEnds(t *testing.T) {
	items := rand.New(rand.NewPCG(1, 1)).Perm(100_000)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var comparisons int
	err := Sort(ctx, items, func(a, b int) int { comparisons++; return cmp.Compare(a, b) })
	if !errors.Is(err, context.Canceled) || comparisons > len(items) {
		t.Errorf("%v after %d comparisons", err, comparisons)
	}
	if err := Sort(t.Context(), items, cmp.Compare); err != nil || !slices.IsSorted(items) {
		t.Errorf("not sorted: %v", err)
	}
}
