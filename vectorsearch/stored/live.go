package stored

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
)

// Condition decides which rows a search may return.
type Condition struct {
	// Fields are the columns of the batches that Select is given.
	Fields []types.Field
	// Select returns the rows of a batch that pass, ascending. Goroutines call it at the same time.
	Select func(ctx context.Context, batch column.Batch) ([]int32, error)
}

// Live returns, for each split, the rows that a scan returns and that pass the condition, if there is one.
// The filter, which the condition implies, only saves work. Where files merge, the result may also have positions past the last row.
func (s *Splits) Live(ctx context.Context, condition *Condition, filter *predicate.P) ([]rowset.Set, error) {
	if condition != nil {
		return s.passing(ctx, condition, filter)
	}
	live := make([]rowset.Set, len(s.List))
	if len(live) == 0 {
		return nil, nil
	}
	return live, s.Env.Fetch(ctx, s.List[0].Table.Path, len(live), func(ctx context.Context, i int) (err error) {
		if split := &s.List[i]; split.Kind == plan.Merge {
			live[i] = rowset.Span(0, Rows(split))
		} else {
			live[i], err = read.Live(ctx, s.Env, split)
		}
		return err
	})
}

func (s *Splits) passing(ctx context.Context, condition *Condition, filter *predicate.P) ([]rowset.Set, error) {
	all := make([]bucket.Rows, len(s.List))
	for i := range all {
		all[i] = bucket.Rows{File: int32(i), Rows: s.List[i].Rows}
	}
	var mu sync.Mutex
	var pieces []bucket.Rows
	err := s.each(ctx, condition.Fields, filter, all, func(file int32, batch column.Batch, positions []int64) error {
		passed, err := condition.Select(ctx, batch)
		if err != nil || len(passed) == 0 {
			return err
		}
		// There are no more ranges than rows in them, or than one more than the rows between them.
		rows := make(rowset.Set, 0, min(len(passed), int(positions[len(positions)-1]-positions[0])+2-len(passed)))
		for _, row := range passed {
			rows = rows.Append(positions[row], positions[row]+1)
		}
		mu.Lock()
		defer mu.Unlock()
		pieces = append(pieces, bucket.Rows{File: file, Rows: rows})
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pieces, func(a, b bucket.Rows) int { return cmp.Compare(a.Rows[0].Start, b.Rows[0].Start) })
	live, ranges := make([]rowset.Set, len(s.List)), make([]int, len(s.List))
	for _, piece := range pieces {
		ranges[piece.File] += len(piece.Rows)
	}
	for _, piece := range pieces {
		if live[piece.File] == nil {
			live[piece.File] = make(rowset.Set, 0, ranges[piece.File])
		}
		for _, r := range piece.Rows {
			live[piece.File] = live[piece.File].Append(r.Start, r.End)
		}
	}
	return live, nil
}
