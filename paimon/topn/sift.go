package topn

import (
	"bytes"
	"context"
	"io"
	"slices"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// siftedStream follows the bounds while a unit is read, and ends once the rest of its split cannot matter.
type siftedStream struct {
	column.Stream
	scan      *Scan
	candidate *candidate
}

func (s *siftedStream) Next(ctx context.Context) (column.Batch, error) {
	for {
		filters := s.scan.filters(true)
		if !s.candidate.mightHold(filters) {
			return column.Batch{}, io.EOF
		}
		batch, err := s.Stream.Next(ctx)
		if err != nil || !s.scan.isWorthSifting(batch.Rows) {
			return batch, err
		}
		if batch, err = s.scan.sift(ctx, batch, s.scan.Fields, predicate.Or(filters...), s.scan.bounds...); err != nil || batch.Rows > 0 {
			return batch, err
		}
		batch.Release()
	}
}

// isWorthSifting passes over most rows once there are bounds and much is read in spite of them: the host compares faster.
func (s *Scan) isWorthSifting(rows int) bool {
	const firstRows, laterShare = 1 << 16, 16
	seen := s.seen.Add(int64(rows))
	if s.sifted.Load() > firstRows+seen/laterShare && !slices.ContainsFunc(s.bounds, (*bound).isOpen) {
		return false
	}
	s.sifted.Add(int64(rows))
	return true
}

// sift takes over a batch of fields, and returns at least its rows that pass both the filter and the query's condition.
// It tightens the bounds by them.
func (s *Scan) sift(ctx context.Context, batch column.Batch, fields []types.Field, filter *predicate.P, bounds ...*bound) (column.Batch, error) {
	defer func() { batch.Release() }()
	keep := func(rows []int32) {
		all := batch
		batch = all.Take(s.env.Mem, rows)
		all.Release()
	}
	switch marks := marksOf(filter, fields, batch); {
	case bytes.IndexByte(marks, 1) < 0:
		return column.Batch{}, nil
	case bytes.Count(marks, []byte{1}) <= batch.Rows/2:
		keep(marked(marks))
	}
	if s.Select != nil {
		switch rows, err := s.Select(ctx, project(batch, fields, s.Tested)); {
		case fault.Fatal(err):
			return column.Batch{}, err
		case err != nil: // the host decides whether the query fails, and may test the conditions in another order
			bounds = nil
		case len(rows) == 0:
			return column.Batch{}, nil
		case len(rows) < batch.Rows:
			keep(rows)
		}
	}
	for _, b := range bounds {
		b.offer(batch.Columns[types.IndexOf(fields, b.Field.ID)])
	}
	kept := batch
	batch = column.Batch{}
	return kept, nil
}
