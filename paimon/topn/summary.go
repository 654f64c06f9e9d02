package topn

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

const (
	summaryRows = 2
	paddingRows = 1 << 16
)

// summary stands for the splits whose statistics are exact: a row of their least values, and one of their greatest.
// It has fewer rows if they do.
type summary struct {
	rows   int64
	values map[int][summaryRows]types.Value // by field id
}

// take reads the values from bounds that have seen nothing else.
func (s *summary) take(bounds []*bound) {
	s.values = map[int][summaryRows]types.Value{}
	for _, b := range bounds {
		v, _ := b.last()
		values, seen := s.values[b.Field.ID]
		if !seen || !b.Descending {
			values[0] = v
		}
		if !seen || b.Descending {
			values[1] = v
		}
		s.values[b.Field.ID] = values
	}
}

func (s *summary) batch(mem memory.Allocator, fields []types.Field) column.Batch {
	if s.rows == 0 {
		return column.Batch{}
	}
	return batchOf(int(s.rows), fields, func(f types.Field) arrow.Array {
		if values, ok := s.values[f.ID]; ok {
			return column.FromValues(mem, f.Type, values[:s.rows])
		}
		return column.Nulls(mem, f.Type, int(s.rows))
	})
}

// batchOf leaves nothing allocated if build panics.
func batchOf(rows int, fields []types.Field, build func(types.Field) arrow.Array) column.Batch {
	batch := column.Batch{Rows: rows, Columns: make([]arrow.Array, len(fields))}
	defer func() { batch.Release() }()
	for i, f := range fields {
		batch.Columns[i] = build(f)
	}
	whole := batch
	batch = column.Batch{}
	return whole
}

// padded keeps count(*) right. If pays is set, the stream's rows are among those that are owed.
func (s *Scan) padded(stream column.Stream, pays bool) column.Stream {
	if !s.Counted {
		return stream
	}
	return &paddedStream{Stream: stream, scan: s, pays: pays}
}

// paddedStream is a unit. The last to end goes on with a row for each that was left out, which changes no min or max.
type paddedStream struct {
	column.Stream
	scan        *Scan
	pays, ended bool
	left        int64
	padding     column.Batch
}

func (p *paddedStream) Next(ctx context.Context) (column.Batch, error) {
	s := p.scan
	if !p.ended {
		batch, err := p.Stream.Next(ctx)
		if err != io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short.
			if p.pays {
				s.owed.Add(-int64(batch.Rows))
			}
			return batch, err
		}
		if p.ended = true; s.pending.Add(-1) == 0 {
			p.left = s.owed.Load()
		}
	}
	if p.left <= 0 {
		return column.Batch{}, io.EOF
	}
	rows := int(min(p.left, paddingRows))
	if p.padding.Rows == 0 {
		var last summary
		last.take(s.bounds)
		p.padding = batchOf(rows, s.Fields, func(f types.Field) arrow.Array {
			if f.Type.Kind.IsFloat() { // see keepsOrder
				return column.Nulls(s.env.Mem, f.Type, rows)
			}
			return column.Constant(s.env.Mem, f.Type, last.values[f.ID][0], rows)
		})
	}
	p.left -= int64(rows)
	return p.padding.Slice(0, rows), nil
}

func (p *paddedStream) Close() {
	p.padding.Release()
	p.padding = column.Batch{}
	p.Stream.Close()
}
