// Package rowwise makes batches for the formats that are decoded one row at a time, into Arrow's builders.
package rowwise

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Source decodes the rows of one file, which are asked for in ascending order. Its errors name the file.
type Source interface {
	// Append adds a value to each column, and returns the size of the stored row.
	Append(ctx context.Context, row int64, columns []array.Builder) (size int, err error)
	// Finish checks what is left to check after the last wanted row.
	Finish(ctx context.Context) error
	Close()
}

type stream struct {
	source  Source
	columns []array.Builder
	least   int        // bytes that a row takes in its columns, even if it is all NULL
	wanted  rowset.Set // its first range may begin before row
	row     int64

	maxRows, maxBytes int // of a batch
}

// Stream returns these rows. It takes the source over.
func Stream(env *query.Env, fields []types.Field, rows rowset.Set, source Source) column.Stream {
	s := &stream{
		source: source, wanted: rows,
		maxRows: column.RowsWithin(env.BatchBytes(), fields), maxBytes: min(env.BatchBytes(), column.BatchBytes),
	}
	for _, f := range fields {
		s.columns = append(s.columns, array.NewBuilder(env.Mem, f.Type.Arrow()))
		s.least = max(s.least, vectorBytes(f.Type))
	}
	return s
}

func vectorBytes(t *types.Type) (size int) {
	if t.Kind == types.Vector {
		return 4 * t.Length
	}
	for _, member := range t.Fields {
		size += vectorBytes(member.Type)
	}
	return size
}

func (s *stream) Next(ctx context.Context) (column.Batch, error) {
	if len(s.wanted) == 0 {
		if err := s.source.Finish(ctx); err != nil {
			return column.Batch{}, err
		}
		return column.Batch{}, io.EOF
	}
	var batch column.Batch
	for bytes := 0; len(s.wanted) > 0 && batch.Rows < s.maxRows && bytes < s.maxBytes; batch.Rows++ {
		if batch.Rows%1024 == 0 {
			if err := query.Checkpoint(ctx); err != nil {
				return column.Batch{}, err
			}
		}
		s.row = max(s.row, s.wanted[0].Start)
		size, err := s.source.Append(ctx, s.row, s.columns)
		if err != nil {
			return column.Batch{}, err
		}
		if s.row, bytes = s.row+1, bytes+max(size, s.least); s.row == s.wanted[0].End {
			s.wanted = s.wanted[1:]
		}
	}
	for _, builder := range s.columns {
		batch.Columns = append(batch.Columns, builder.NewArray())
	}
	return batch, nil
}

func (s *stream) Close() {
	for _, builder := range s.columns {
		builder.Release()
	}
	s.source.Close()
	s.columns, s.wanted = nil, nil
}

// Explain says in which file and row a decoder failed. What is not a refusal is damage.
func Explain(path string, row int64, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fault.ErrUnsupported), errors.Is(err, fault.ErrInvalid), fault.Fatal(err):
		return fmt.Errorf("%s: row %d: %w", path, row+1, err)
	}
	return fault.Corrupt(path, "row %d: %w", row+1, err)
}
