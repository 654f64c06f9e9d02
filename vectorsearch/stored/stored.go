// Package stored reads a search's rows from the data files: the columns of its condition, its vectors and its winners.
//
// Rows are named by a split's number, which package bucket calls a file, and a position in that split.
package stored

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
)

// Splits are those of one plan, for one query. Goroutines may share them.
type Splits struct {
	Env  *query.Env
	List []plan.Split

	popular popular
}

// Rows returns the number of positions in a split, or where files merge, the most that there can be.
func Rows(s *plan.Split) int64 {
	if s.Kind != plan.Merge {
		return s.Files[0].Rows
	}
	var rows int64
	for _, f := range s.Files {
		rows += min(f.Rows, math.MaxInt64-rows)
	}
	return rows
}

// visitor is given a borrowed batch of a split's rows, and their positions.
type visitor func(file int32, batch column.Batch, positions []int64) error

// each reads fields of rows, on all threads. It may leave out rows that fail the filter.
func (s *Splits) each(ctx context.Context, fields []types.Field, filter *predicate.P, rows []bucket.Rows, visit visitor) error {
	splits, files := make([]plan.Split, len(rows)), make(map[*plan.Split]int32, len(rows))
	for i, r := range rows {
		splits[i], files[&splits[i]] = narrow(s.List[r.File], r.Rows), r.File
	}
	reader := newReader(s.Env, fields, filter)
	units := reader.Units(splits)
	return s.Env.Parallel(ctx, len(units), func(ctx context.Context, i int) error {
		stream, err := reader.Open(ctx, units[i])
		if err != nil {
			return err
		}
		return s.drain(ctx, stream, files[units[i].Split], visit)
	})
}

func narrow(split plan.Split, rows rowset.Set) plan.Split {
	if split.Kind != plan.Merge || !rows.Covers(0, Rows(&split)) {
		split.Rows = rows
	}
	return split
}

// newReader returns a reader of fields and then the position.
func newReader(env *query.Env, fields []types.Field, filter *predicate.P) *read.Reader {
	return read.New(env, append(slices.Clip(fields), types.Position), filter)
}

// next visits the next batch of a stream from newReader.
func (s *Splits) next(ctx context.Context, stream column.Stream, file int32, visit visitor) error {
	batch, err := stream.Next(ctx)
	if err != nil {
		return err
	}
	defer batch.Release()
	last := len(batch.Columns) - 1
	positions := column.Flatten(s.Env.Mem, batch.Columns[last])
	defer positions.Release()
	return visit(file, column.Batch{Rows: batch.Rows, Columns: batch.Columns[:last]}, column.Raw[int64](positions.Data()))
}

// InOrder visits one column of some rows of a split, in order. The values and their positions are only lent.
func (s *Splits) InOrder(ctx context.Context, field types.Field, rows bucket.Rows, visit func(values arrow.Array, positions []int64) error) error {
	split := narrow(s.List[rows.File], rows.Rows)
	stream, err := newReader(s.Env, []types.Field{field}, nil).Open(ctx, read.Unit{Split: &split, Parts: 1})
	if err != nil {
		return err
	}
	return s.drain(ctx, stream, rows.File, func(_ int32, batch column.Batch, positions []int64) error {
		flat := column.Flatten(s.Env.Mem, batch.Columns[0])
		defer flat.Release()
		return visit(flat, positions)
	})
}

// drain visits all batches of a stream from newReader, and closes it.
func (s *Splits) drain(ctx context.Context, stream column.Stream, file int32, visit visitor) (err error) {
	defer stream.Close()
	for err == nil {
		err = s.next(ctx, stream, file, visit)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
