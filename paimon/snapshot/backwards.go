package snapshot

import (
	"context"
	"iter"

	"duckdb-paimon-go/paimon/query"
)

// Backwards yields a snapshot, unless that is nil, and then those before it as far as none has expired. An error comes last.
func (h History) Backwards(ctx context.Context, from *Snapshot) iter.Seq2[*Snapshot, error] {
	return func(yield func(*Snapshot, error) bool) {
		if from == nil || !yield(from, nil) {
			return
		}
		// The steps grow, so that a caller who stops early has not waited for much that it does not need.
		for next, step := from.ID-1, int64(4); next > 0; step = min(4*step, query.Requests) {
			ids := make([]int64, min(step, next))
			for i := range ids {
				ids[i], next = next, next-1
			}
			snapshots, err := h.Read(ctx, ids)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, s := range snapshots {
				if s == nil || !yield(s, nil) {
					return
				}
			}
		}
	}
}
