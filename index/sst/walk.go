package sst

import (
	"cmp"
	"context"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Rows gathers the rows of the key that a walk is visiting.
type Rows func(into *posting.List) error

// Walk visits the entries of the intervals in key order, or its reverse, until visit returns false.
// It reads one block at a time, through the cache. The tuple's values may be kept, but not the tuple.
func (t Table) Walk(ctx context.Context, intervals []key.Interval, descending bool, visit func(tuple []types.Value, value []byte) (bool, error)) error {
	nth := func(i, n int) int {
		if descending {
			return n - 1 - i
		}
		return i
	}
	route, err := t.Locate(intervals)
	if err != nil {
		return err
	}
	var tuple []types.Value
	for i := range route.stops {
		s := route.stops[nth(i, len(route.stops))]
		block, err := t.cachedBlock(ctx, s.block)
		if err = cmp.Or(err, query.Checkpoint(ctx)); err != nil {
			return err
		}
		for j := range s.intervals {
			start, end, err := t.entries(block, 0, s.intervals[nth(j, len(s.intervals))])
			if err != nil {
				return err
			}
			for k := range end - start {
				raw, value, err := block.Entry(start + nth(k, end-start))
				if err == nil {
					tuple, err = t.Codec.Decode(tuple[:0], raw)
				}
				if err != nil {
					return Damaged(t.File, err)
				}
				if more, err := visit(tuple, value); !more || err != nil {
					return err
				}
			}
		}
	}
	return nil
}
