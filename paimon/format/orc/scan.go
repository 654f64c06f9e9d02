package orc

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/orc/stream"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// A batch's size in bytes shows only as its lengths are decoded. So a scan sizes each batch by the one before, and goes
// back for fewer rows when a column or all together exceed their allowance, which happens before anything is allocated for it.
const (
	firstAllowance = 4 * column.BatchBytes
	// maxValueBytes is the limit for one row of one column; an element of a list counts as elementBytes.
	maxValueBytes = 1 << 30
	elementBytes  = 8
)

var errOversize = errors.New("the batch is too large")

// scan streams some rows of a file.
type scan struct {
	*file
	nodes  []*node
	source *stream.Source
	cursor *cursor // nil before the first stripe

	rows rowset.Set // those of them from row on are still to come
	row  int64

	batchRows, maxRows int64
	allowance          int64
	spans              []stream.Span
	scratch            stream.Scratch
}

func (f *file) Read(ctx context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	nodes, err := f.match(fields)
	if err != nil {
		return nil, err
	}
	maxRows := int64(column.RowsWithin(f.env.BatchBytes(), fields))
	return &scan{
		file: f, nodes: nodes, source: f.newSource(ctx), rows: rows.Clip(0, f.Rows()),
		batchRows: maxRows, maxRows: maxRows, allowance: firstAllowance,
	}, nil
}

func (s *scan) Close() {
	s.cursor.close()
	s.cursor, s.rows = nil, nil
	s.source.Close()
	s.scratch.Release(s.env.Mem)
}

func (s *scan) Next(ctx context.Context) (column.Batch, error) {
	s.source.SetContext(ctx)
	for len(s.rows) > 0 && s.rows[0].End <= s.row {
		s.rows = s.rows[1:]
	}
	if len(s.rows) == 0 {
		return column.Batch{}, io.EOF
	}
	s.row = max(s.row, s.rows[0].Start)
	for {
		if err := s.position(ctx); err != nil {
			return column.Batch{}, err
		}
		n, end := s.planBatch()
		batch, bytes, total, err := s.decode(n)
		affordable := min(n*column.BatchBytes/max(bytes, 1), n*int64(s.env.BatchBytes())/max(total, 1))
		s.batchRows = min(max(affordable, 1), 2*s.batchRows, s.maxRows)
		if err == nil {
			s.row, s.cursor.row = end, end
			return batch, nil
		}
		s.cursor.row = lost
		if errors.Is(err, errOversize) && n == 1 {
			err = s.allow(ctx, bytes)
		}
		if err != nil && !errors.Is(err, errOversize) {
			return column.Batch{}, err
		}
	}
}

// position brings the cursor to s.row, or as near before it as is worth while.
func (s *scan) position(ctx context.Context) error {
	if err := query.Checkpoint(ctx); err != nil {
		return err
	}
	if s.cursor == nil || s.row >= s.cursor.end {
		s.cursor.close()
		s.cursor = &cursor{scan: s, stripe: s.stripeOf(s.row), row: lost}
		if err := s.cursor.open(ctx); err != nil {
			return err
		}
	}
	if s.cursor.row == lost || s.cursor.worthSeeking(s.cursor.row, s.row) {
		return s.cursor.seek(ctx, s.row)
	}
	return nil
}

// planBatch makes s.spans lead from the cursor through the next batch, which has n rows and ends before the row end.
func (s *scan) planBatch() (n, end int64) {
	s.spans, end = s.spans[:0], s.cursor.row
	for _, r := range s.rows {
		start := max(r.Start, s.row)
		if n == s.batchRows || start >= s.cursor.end || n > 0 && s.cursor.worthSeeking(end, start) {
			break
		}
		take := min(r.End-start, s.cursor.end-start, s.batchRows-n)
		s.spans = stream.AppendSpan(s.spans, start-end, take)
		n, end = n+take, start+take
	}
	return n, end
}

// decode reads the n rows that s.spans take. It returns the sizes of the largest column and of all, also with errOversize.
func (s *scan) decode(n int64) (_ column.Batch, bytes, total int64, _ error) {
	b := &builder{mem: s.env.Mem, scratch: &s.scratch, allowance: s.allowance}
	defer b.release()
	if n > 1 {
		b.most = 2 * int64(s.env.BatchBytes())
	}
	columns := make([]arrow.ArrayData, len(s.nodes))
	for i, reader := range s.cursor.columns {
		var err error
		if columns[i], err = reader.read(b, s.spans, int(n), nil); err != nil {
			return column.Batch{}, b.largest, b.total, err
		}
	}
	batch := column.Batch{Rows: int(n), Columns: make([]arrow.Array, len(columns))}
	for i, data := range columns {
		batch.Columns[i] = array.MakeFromData(data)
	}
	return batch, b.largest, b.total, nil
}

// allow raises the allowance for the next row, whose lengths ask for so many bytes. It first skips the row, which
// allocates nothing and fails if the file does not hold what the lengths promise.
func (s *scan) allow(ctx context.Context, bytes int64) error {
	if err := s.position(ctx); err != nil {
		return err
	}
	s.spans, s.cursor.row = append(s.spans[:0], stream.Span{Skip: s.row + 1 - s.cursor.row}), lost
	batch, _, _, err := s.decode(0)
	if err != nil {
		return err
	}
	batch.Release()
	if bytes > maxValueBytes {
		return s.unsupported("row %d has a value of about %d bytes; the limit is %d", s.row, bytes, maxValueBytes)
	}
	s.allowance = min(2*bytes, maxValueBytes)
	return nil
}
