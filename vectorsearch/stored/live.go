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
	type piece struct {
		file int32
		rows *rowset.Set
	}
	var pieces []piece
	err := s.each(ctx, condition.Fields, filter, all, func(file int32, batch column.Batch, positions []int64) error {
		passed, err := condition.Select(ctx, batch)
		if err != nil || len(passed) == 0 {
			return err
		}
		borrowed := rowset.Borrow()
		// There are no more ranges than rows in them, or than one more than the rows between them.
		rows := slices.Grow(*borrowed, min(len(passed), int(positions[len(positions)-1]-positions[0])+2-len(passed)))
		for _, row := range passed {
			rows = rows.Append(positions[row], positions[row]+1)
		}
		mu.Lock()
		defer mu.Unlock()
		*borrowed, pieces = rows, append(pieces, piece{file, borrowed})
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.rows.Bounds().Start, b.rows.Bounds().Start) })
	live, ranges := make([]rowset.Set, len(s.List)), make([]int, len(s.List))
	for _, p := range pieces {
		ranges[p.file] += len(*p.rows)
	}
	for _, p := range pieces {
		if live[p.file] == nil {
			live[p.file] = make(rowset.Set, 0, ranges[p.file])
		}
		live[p.file] = live[p.file].AppendAll(*p.rows, 0)
		rowset.Return(p.rows)
	}
	return live, nil
}
