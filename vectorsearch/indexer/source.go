package indexer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/index/builder"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/ivfwrite"
	"duckdb-paimon-go/vectorsearch/scratch"
)

// source reads the vectors of one index file.
type source struct {
	env       *query.Env
	column    types.Field
	dimension int
	rows      builder.Rows
}

// drain lends each batch of a unit to visit, with its dictionaries undone.
func drain(ctx context.Context, env *query.Env, reader *read.Reader, u read.Unit, visit func(column.Batch) error) error {
	stream, err := reader.Open(ctx, u)
	if err != nil {
		return err
	}
	defer stream.Close()
	lend := func(batch column.Batch) error {
		defer batch.Release()
		flat := column.Batch{Rows: batch.Rows}
		defer func() { flat.Release() }()
		for _, values := range batch.Columns {
			flat.Columns = append(flat.Columns, column.Flatten(env.Mem, values))
		}
		return visit(flat)
	}
	for query.Checkpoint(ctx) == nil {
		batch, err := stream.Next(ctx)
		if err == io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short, not the end.
			return nil
		}
		if err == nil {
			err = lend(batch)
		}
		if err != nil {
			return err
		}
	}
	return query.Checkpoint(ctx)
}

func (s *source) read(ctx context.Context, visit func(ids []uint32, vectors []float32) error) error {
	splits := s.rows.Splits
	reader := read.New(s.env, []types.Field{s.column, types.Position}, nil)
	if err := reader.Check(ctx, splits); err != nil {
		return err
	}
	var missing atomic.Int64
	starts := make(map[*plan.Split]int64, len(splits))
	for i := range splits {
		live, err := read.Live(ctx, s.env, &splits[i])
		if err != nil {
			return err
		}
		starts[&splits[i]] = s.rows.Starts[i]
		missing.Add(live.Count())
	}
	units := reader.Units(splits)
	err := s.env.Parallel(ctx, len(units), func(ctx context.Context, i int) error {
		return drain(ctx, s.env, reader, units[i], func(batch column.Batch) error {
			missing.Add(-int64(batch.Rows))
			return s.visitBatch(batch, starts[units[i].Split], visit)
		})
	})
	if err == nil && missing.Load() != 0 {
		return fault.Corrupt(splits[0].Bucket.Dir, "its files gave %d rows fewer to index than its manifests list", missing.Load())
	}
	return err
}

func (s *source) visitBatch(batch column.Batch, start int64, visit func(ids []uint32, vectors []float32) error) error {
	lists, positions := batch.Columns[0].(array.ListLike), column.Raw[int64](batch.Columns[1].Data())
	elements := lists.ListValues()
	ids, offsets := make([]uint32, 0, batch.Rows), make([]int, 0, batch.Rows)
	for i, position := range positions {
		if lists.IsNull(i) {
			continue
		}
		id := uint32(start + position)
		from, to := lists.ValueOffsets(i)
		if to-from != int64(s.dimension) {
			const origin = "the length of the column's first vector, unless an option 'dimension' gives another"
			return &ivfwrite.BadVector{ID: id, Problem: fmt.Sprintf("has %d elements, not %d, which is %s", to-from, s.dimension, origin)}
		}
		for at := from; elements.NullN() > 0 && at < to; at++ {
			if elements.IsNull(int(at)) {
				return &ivfwrite.BadVector{ID: id, Problem: fmt.Sprintf("has NULL as element %d", at-from+1)}
			}
		}
		ids, offsets = append(ids, id), append(offsets, int(from))
	}
	if len(ids) == 0 {
		return nil
	}
	values, size := column.Raw[float32](elements.Data()), len(ids)*s.dimension
	if offsets[len(ids)-1]+s.dimension-offsets[0] == size {
		return visit(ids, values[offsets[0]:][:size])
	}
	space := scratch.New(s.env.Mem)
	defer space.Free()
	dense := scratch.Make[float32](space, size)
	for i, offset := range offsets {
		copy(dense[i*s.dimension:], values[offset:][:s.dimension])
	}
	return visit(ids, dense)
}

// nameRow says how to find the row that has an id: by its key or _ROW_ID, or else by its file.
func (s *source) nameRow(ctx context.Context, id int64) string {
	at, found := slices.BinarySearch(s.rows.Starts, id)
	if !found {
		at--
	}
	split, position := s.rows.Splits[at], id-s.rows.Starts[at]
	file, t := split.Files[0], split.Table
	if t.TracksRows() && file.FirstRowID != manifest.Unknown {
		return fmt.Sprintf("the row with _ROW_ID %d", file.FirstRowID+position)
	}
	name := fmt.Sprintf("row %d of %s", position, file.Path)
	key := t.Schema.PrimaryKeys
	if len(key) == 0 {
		return name
	}
	split.Rows = rowset.Span(position, position+1)
	// If the key cannot be read, the file's name will do.
	_ = drain(ctx, s.env, read.New(s.env, key, nil), read.Unit{Split: &split, Parts: 1}, func(batch column.Batch) error {
		var terms []string
		for i, f := range key {
			terms = append(terms, f.Name+" = "+batch.Columns[i].ValueStr(0))
		}
		name = "the row with " + strings.Join(terms, " and ")
		return nil
	})
	return name
}

// firstLength returns that of the first array in a column that has elements, or 0.
func firstLength(ctx context.Context, env *query.Env, t *table.Table, field types.Field) (length int, err error) {
	p, err := plan.Scan(ctx, env, t, plan.Options{})
	if err != nil {
		return 0, err
	}
	errFound, reader := errors.New("found"), read.New(env, []types.Field{field}, nil)
	for _, u := range reader.Units(p.Splits) {
		err := drain(ctx, env, reader, u, func(batch column.Batch) error {
			lists := batch.Columns[0].(array.ListLike)
			for i := range batch.Rows {
				if from, to := lists.ValueOffsets(i); lists.IsValid(i) && to > from {
					length = int(to - from)
					return errFound
				}
			}
			return nil
		})
		if length > 0 {
			break
		} else if err != nil {
			return 0, err
		}
	}
	return length, nil
}
