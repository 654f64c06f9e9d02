package query

import (
	"context"
	"slices"
)

// Sort is slices.SortFunc for millions of items: it gives up soon after ctx ends, and leaves them in any order then.
func Sort[T any](ctx context.Context, items []T, compare func(a, b T) int) (err error) {
	const stretch = 1 << 14
	if len(items) < stretch {
		slices.SortFunc(items, compare)
		return nil
	}
	var comparisons int
	slices.SortFunc(items, func(a, b T) int {
		if comparisons++; comparisons%stretch == 0 {
			err = Checkpoint(ctx)
		}
		if err != nil {
			return 0 // equal items take only linear time
		}
		return compare(a, b)
	})
	return err
}
