package read

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// checkMerged is checkSplit for Merge and Diff splits.
func (r *Reader) checkMerged(ctx context.Context, s *plan.Split) error {
	fields := r.mergedFields(s)
	stream, err := r.newMerge(s, merge.Request{Fields: fields})
	if err != nil {
		return err
	}
	stream.Close()
	if s.Kind == plan.Diff {
		fields = s.Table.Schema.Fields
	}
	for _, run := range runsOf(s) {
		for _, f := range run {
			if _, err := r.sourceOf(ctx, s, f, fields); err != nil {
				return err
			}
		}
	}
	return nil
}

// openMerged streams a unit of a Merge or Diff split.
func (r *Reader) openMerged(ctx context.Context, u Unit) (column.Stream, error) {
	s := u.Split
	part, err := r.partOf(ctx, u)
	if err != nil {
		return nil, err
	}
	filter := predicate.And(r.filterBelowMerge(s), part.filter)
	stream, err := r.newMerge(s, merge.Request{
		Fields: r.mergedFields(s), Low: part.low, High: part.high, HasPositions: true,
		Open: func(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field, rows rowset.Set) (column.Stream, error) {
			if rows = rowset.Intersect(rows, part.rowsOf(f)); len(rows) == 0 {
				return column.StreamOf(), nil
			}
			return r.openFile(ctx, env, s, f, fields, filter, rows)
		},
	})
	if err != nil {
		return nil, err
	}
	return followDescriptors(r.env, s, s.Bucket.Dir, r.fields, &mergedStream{Stream: stream, reader: r, selected: s.Rows, isDiff: s.Kind == plan.Diff}), nil
}

func (r *Reader) newMerge(s *plan.Split, request merge.Request) (column.Stream, error) {
	request.Schema, request.Runs, request.KeepDeleted = s.Table.Schema, s.Runs, s.KeepDeleted
	if s.Kind == plan.Diff {
		return merge.Diff(r.env, request, s.Before)
	}
	return merge.New(r.env, request)
}

func runsOf(s *plan.Split) [][]*plan.File { return slices.Concat(s.Before, s.Runs) }

// isLoneRun reports whether each row of a split is the only version of its key.
func isLoneRun(s *plan.Split) bool { return s.Kind == plan.Merge && len(s.Runs) == 1 }

// numbersRows reports whether the positions of a split's merged rows matter.
func (r *Reader) numbersRows(s *plan.Split) bool {
	return types.IndexOf(r.fields, types.Position.ID) >= 0 || !slices.Equal(s.Rows, rowset.Everything())
}

// filterBelowMerge returns what may be asked of single files. Dropping a version by its values would revive an older one.
func (r *Reader) filterBelowMerge(s *plan.Split) *predicate.P {
	if r.numbersRows(s) {
		return nil // what a filter drops depends on the fields that are read
	}
	schema := s.Table.Schema
	return r.filter.Only(func(field int) bool {
		return isLoneRun(s) && field >= 0 || types.IndexOf(schema.SortKeys, field) >= 0 || types.IndexOf(schema.PartitionKeys, field) >= 0
	})
}

// mergedFields returns the fields to ask of a merge: ValueKind stands for RowKind, in a diff also for SequenceNumber, and
// Position is left out.
func (r *Reader) mergedFields(s *plan.Split) []types.Field {
	fields := slices.DeleteFunc(slices.Clone(withValueKind(r.fields)), func(f types.Field) bool { return f.ID == types.Position.ID })
	if i := types.IndexOf(fields, types.SequenceNumber.ID); i >= 0 && s.Kind == plan.Diff {
		fields[i] = types.ValueKind
	}
	return fields
}

// mergedStream numbers the rows of a merge, keeps the selected ones, and adds the fields that the merge does not know.
type mergedStream struct {
	column.Stream
	reader   *Reader
	selected rowset.Set
	position int64
	isDiff   bool
}

func (s *mergedStream) Next(ctx context.Context) (column.Batch, error) {
	for s.position < s.selected.Bounds().End {
		batch, err := s.Stream.Next(ctx)
		if err != nil {
			return column.Batch{}, err
		}
		start := s.position
		s.position += int64(batch.Rows)
		if rows := s.selected.Clip(start, s.position); len(rows) > 0 {
			return s.complete(batch, start, rows)
		}
		batch.Release()
	}
	return column.Batch{}, io.EOF
}

// complete returns some rows of a batch that begins at the position start, and releases the batch.
func (s *mergedStream) complete(batch column.Batch, start int64, rows rowset.Set) (column.Batch, error) {
	defer batch.Release()
	mem, fields, n := s.reader.env.Mem, s.reader.fields, int(rows.Count())
	merged := batch.Columns
	if n < batch.Rows {
		numbers := make([]int32, 0, n)
		for row := range rows.Rows() {
			numbers = append(numbers, int32(row-start))
		}
		taken := batch.Take(mem, numbers)
		defer taken.Release()
		merged = taken.Columns
	}
	return fillBatch(n, len(fields), func(i int) (arrow.Array, error) {
		if fields[i].ID == types.Position.ID {
			return column.Fill(mem, arrow.PrimitiveTypes.Int64, n, nil, func(out []int64) { cursor{ranges: rows}.number(out, 0) }), nil
		}
		values := merged[0]
		if merged = merged[1:]; fields[i].ID == types.RowKind.ID {
			return nameKinds(mem, column.Raw[uint8](values.Data())), nil
		}
		if s.isDiff && fields[i].ID == types.SequenceNumber.ID {
			return column.Fill(mem, arrow.PrimitiveTypes.Int64, n, nil, func(out []int64) {
				for row, kind := range column.Raw[uint8](values.Data()) {
					out[row] = orderInDiff(kind == kindDelete)
				}
			}), nil
		}
		return head(values, n), nil
	})
}
