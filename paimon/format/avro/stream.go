package avro

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// runRows is how many rows are decoded between looks at the context and at the size of the batch.
const runRows = 1024

type stream struct {
	file    *file
	root    *decoder
	wanted  rowset.Set // its first range may begin before row
	left    int64
	maxRows int // of a batch

	walker  *walker // in place of the file's directory
	window  format.Window
	scratch codec.Buffer

	block   block
	records container.Cursor
	row     int64 // that records is at
}

func (s *stream) Next(ctx context.Context) (column.Batch, error) {
	if s.left == 0 {
		return column.Batch{}, s.checkEnd(ctx)
	}
	most := int(min(s.left, int64(s.maxRows)))
	s.root.reserve(most)
	for s.root.rows < most && !s.isFull() {
		if err := s.decodeRun(ctx, min(most-s.root.rows, runRows)); err != nil {
			return column.Batch{}, err
		}
	}
	batch := column.Batch{Rows: s.root.rows, Columns: make([]arrow.Array, len(s.root.children))}
	s.left -= int64(batch.Rows)
	s.root.seal()
	data := s.root.finish()
	defer data.Release()
	for i, child := range data.Children() {
		batch.Columns[i] = array.MakeFromData(child)
	}
	return batch, nil
}

func (s *stream) isFull() bool {
	largest, total := s.root.sizes()
	return largest >= column.BatchBytes || total >= s.file.env.BatchBytes()
}

// decodeRun adds up to most rows that follow one another in one block.
func (s *stream) decodeRun(ctx context.Context, most int) error {
	if err := query.Checkpoint(ctx); err != nil {
		return err
	}
	if s.row >= s.wanted[0].End {
		s.wanted = s.wanted[1:]
	}
	start := max(s.row, s.wanted[0].Start)
	if start >= s.block.endRow() {
		if err := s.load(ctx, start); err != nil {
			return err
		}
	}
	end := min(start+int64(most), s.wanted[0].End, s.block.endRow())
	c := &s.records
	for ; s.row < start && c.Err() == nil; s.row++ {
		c.Skip(s.file.schema)
	}
	for ; s.row < end && c.Err() == nil; s.row++ {
		s.root.read(c)
	}
	switch {
	case errors.Is(c.Err(), fault.ErrUnsupported):
		return fmt.Errorf("%s: %w", s.file.Path, c.Err())
	case s.row == s.block.endRow():
		return s.file.CheckConsumed(s.block.Block, c)
	}
	return s.file.CheckCursor(s.block.Block, c)
}

// load moves to the start of the block that holds the row.
func (s *stream) load(ctx context.Context, row int64) error {
	b, ahead, err := s.locate(ctx, row)
	if err != nil {
		return err
	}
	data, err := s.window.Read(b.Offset, b.End(), ahead)
	if err != nil {
		return err
	}
	records, err := s.file.Decompress(b.Block, data, &s.scratch)
	if err != nil {
		return err
	}
	s.block, s.row, s.records = b, b.firstRow, container.NewCursor(records)
	return nil
}

// locate also says how far it pays to read in the same request.
func (s *stream) locate(ctx context.Context, row int64) (b block, ahead int64, err error) {
	if s.walker != nil {
		if b, err = s.walker.next(ctx); errors.Is(err, io.EOF) {
			err = s.file.wrongRows(s.walker.rows)
		}
		return b, b.Offset + format.RequestSize(s.file.env, s.file.source), err
	}
	blocks := s.file.blocks.entries[s.file.blocks.find(row):]
	b, ahead = blocks[0], blocks[0].End()
	if s.window.Holds(b.Offset, b.End()) {
		return b, ahead, nil
	}
	request, gap := format.RequestSize(s.file.env, s.file.source), s.file.source.Cost().Gap
	for _, next := range blocks[1:] {
		if next.End()-b.Offset > request || next.Offset-ahead > gap {
			break
		}
		if s.wanted.Overlaps(next.firstRow, next.endRow()) {
			ahead = next.End()
		}
	}
	return b, ahead, nil
}

// checkEnd returns io.EOF, unless a file that was read without its directory turns out to have more rows than it should.
func (s *stream) checkEnd(ctx context.Context) error {
	for s.walker != nil {
		_, err := s.walker.next(ctx)
		if errors.Is(err, io.EOF) && s.walker.rows != s.file.rows {
			return s.file.wrongRows(s.walker.rows)
		} else if err != nil {
			return err
		}
	}
	return io.EOF
}

func (s *stream) Close() {
	s.root.release()
	s.window.Release()
	s.scratch.Release()
}
