package read

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema/mapping"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/wkb"
)

// fileStream makes the fields that are read out of the columns that one file stores.
type fileStream struct {
	*source
	stored    column.Stream // nil if the file stores none of them
	rest      cursor        // the rows to come
	left      int64         // their number
	constants []arrow.Array // by field; all batches share them
}

func (s *fileStream) Next(ctx context.Context) (column.Batch, error) {
	in, err := s.nextStored(ctx)
	if err != nil {
		return column.Batch{}, err
	}
	defer in.Release()
	out, err := fillBatch(in.Rows, len(s.fields), func(i int) (arrow.Array, error) { return s.column(i, in) })
	s.rest.skip(int64(in.Rows))
	s.left -= int64(in.Rows)
	if err == nil && s.text == repairedAfterCasts {
		return repairText(s.env.Mem, out)
	}
	return out, err
}

func (s *fileStream) nextStored(ctx context.Context) (column.Batch, error) {
	if err := query.Checkpoint(ctx); err != nil {
		return column.Batch{}, err
	}
	if s.stored == nil {
		if s.left == 0 {
			return column.Batch{}, io.EOF
		}
		return column.Batch{Rows: int(min(s.left, int64(column.RowsWithin(s.env.BatchBytes(), s.fields))))}, nil
	}
	in, err := s.stored.Next(ctx)
	switch {
	case errors.Is(err, io.EOF) && s.left > 0:
		return column.Batch{}, fault.Corrupt(s.path, "it ends %d rows early", s.left)
	case err == nil && int64(in.Rows) > s.left:
		in.Release()
		return column.Batch{}, fault.Corrupt(s.path, "it has more than the %d rows that the table's metadata says", s.file.Rows)
	}
	return in, explain(err)
}

func (s *fileStream) column(i int, in column.Batch) (arrow.Array, error) {
	field, from := s.fields[i], s.mapping.Columns[i]
	switch {
	case field.IsSystem() && from.Source == mapping.Stored:
		return s.systemColumn(i, in.Columns[from.Index], in.Rows)
	case field.IsSystem():
		return s.systemColumn(i, nil, in.Rows)
	case from.Source == mapping.Partition:
		return s.partitionColumn(i, from.Index, in.Rows)
	case from.Source == mapping.Absent:
		return s.constant(i, types.Value{}, in.Rows), nil
	}
	if err := wkb.CheckColumn(s.mapping.Stored[from.Index].Type, in.Columns[from.Index]); err != nil {
		return nil, fault.Corrupt(s.path, "column %q: %w", field.Name, err)
	}
	values, err := from.Cast.Apply(s.env.Mem, in.Columns[from.Index])
	if err != nil {
		return nil, fmt.Errorf("column %q had another type when %s was written: %w", field.Name, s.path, err)
	}
	return values, nil
}

func (s *fileStream) partitionColumn(i, key, n int) (_ arrow.Array, err error) {
	field, v := s.fields[i], s.split.Bucket.Partition[key]
	switch {
	case field.Type.Kind.IsTimestamp():
		_, err = column.TicksOf(field.Type, v)
	case s.text == storedText && field.Type.Kind.IsString() && predicate.HasReplacement(v):
		v, err = binaryrow.Field(s.split.Bucket.PartitionRow, key, field.Type)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: partition column %q: %w", s.path, field.Name, err)
	}
	return s.constant(i, v, n), nil
}

// constant returns n rows of a field that has the same value throughout the file.
func (s *fileStream) constant(i int, v types.Value, n int) arrow.Array {
	if s.constants == nil {
		s.constants = make([]arrow.Array, len(s.fields))
	}
	if old := s.constants[i]; old == nil || old.Len() < n {
		s.constants[i] = column.Constant(s.env.Mem, s.fields[i].Type, v, n)
		if old != nil {
			old.Release()
		}
	}
	return head(s.constants[i], n)
}

func (s *fileStream) Close() {
	column.Batch{Columns: s.constants}.Release()
	if s.stored != nil {
		s.stored.Close()
	}
	s.constants, s.stored, s.left = nil, nil, 0
	s.close()
}

// head returns the first n rows of values, without copying them.
func head(values arrow.Array, n int) arrow.Array {
	if n == values.Len() {
		values.Retain()
		return values
	}
	return array.NewSlice(values, 0, int64(n))
}

// fillBatch makes a batch column by column, and leaves nothing allocated if that fails or panics.
func fillBatch(rows, columns int, build func(i int) (arrow.Array, error)) (column.Batch, error) {
	out := column.Batch{Rows: rows, Columns: make([]arrow.Array, columns)}
	defer func() { out.Release() }()
	for i := range columns {
		values, err := build(i)
		if err != nil {
			return column.Batch{}, err
		}
		out.Columns[i] = values
	}
	whole := out
	out = column.Batch{}
	return whole, nil
}

// cursor is a place in a set of rows.
type cursor struct {
	ranges rowset.Set
	passed int64 // rows of the first range
}

func (c *cursor) skip(n int64) {
	for c.passed += n; len(c.ranges) > 0 && c.passed >= c.ranges[0].Len(); c.ranges = c.ranges[1:] {
		c.passed -= c.ranges[0].Len()
	}
}

// number fills out with the numbers of the rows to come, each plus base.
func (c cursor) number(out []int64, base int64) {
	for len(out) > 0 {
		first := c.ranges[0].Start + c.passed
		run := out[:min(int64(len(out)), c.ranges[0].End-first)]
		next, rest := base+first, run
		for ; len(rest) >= 4; next, rest = next+4, rest[4:] {
			rest[0], rest[1], rest[2], rest[3] = next, next+1, next+2, next+3
		}
		for i := range rest {
			rest[i] = next + int64(i)
		}
		out, c = out[len(run):], cursor{ranges: c.ranges[1:]}
	}
}
