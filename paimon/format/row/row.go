// Package row reads data files in Paimon's own row format.
//
// Opening reads and caches the index of blocks. Blocks without a wanted row are never read, and in the others only the
// wanted rows are decoded. A file names neither columns nor types, so it needs format.Options.Layout.
package row

import (
	"context"
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/rowwise"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

type file struct {
	*index
	env     *query.Env
	source  fileio.File
	options format.Options
}

// Open is a format.Opener.
func Open(ctx context.Context, env *query.Env, source fileio.File, options format.Options) (format.File, error) {
	x, err := cache.Load(ctx, env.Cache, cache.Key{Path: source.Path()}, func() (*index, int64, error) {
		x, err := readIndex(source)
		if err != nil {
			return nil, 0, err
		}
		return x, int64(len(x.blocks)+1) * int64(unsafe.Sizeof(block{})), nil
	})
	if err != nil {
		return nil, err
	}
	return &file{x, env, source, options}, nil
}

func (f *file) Rows() int64 { return f.rows }

func (f *file) Cut(_ context.Context, row int64) (int64, error) {
	if row >= f.rows {
		return f.rows, nil
	}
	return f.from(row)[0].firstRow, nil
}

func (f *file) Prune(_ context.Context, _ []types.Field, _ *predicate.P, rows rowset.Set) (rowset.Set, error) {
	return rows, nil
}

func (f *file) Read(_ context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	stored, wanted := &types.Type{Kind: types.Row, Fields: f.options.Layout}, &types.Type{Kind: types.Row, Fields: fields}
	root, err := compile(stored, wanted, !f.options.StoredText)
	if err != nil {
		return nil, fault.Unsupported("%s: %w", f.source.Path(), err)
	}
	s := &source{
		file: f, root: root, wanted: rows.Clip(0, f.rows),
		window: format.Window{File: f.source, Mem: f.env.Mem}, scratch: codec.Buffer{Mem: f.env.Mem},
	}
	return rowwise.Stream(f.env, fields, s.wanted, s), nil
}

var errRowSize = errors.New("its values do not fill it; the table's schema may not be the one that it was written with")

type source struct {
	file    *file
	root    *decoder
	wanted  rowset.Set
	window  format.Window
	scratch codec.Buffer

	block         block
	rows, offsets []byte // of the block
	cursor        binio.Cursor
}

func (s *source) Append(ctx context.Context, row int64, columns []array.Builder) (int, error) {
	if row >= s.block.endRow {
		if err := s.load(ctx, row); err != nil {
			return 0, err
		}
	}
	offsets := s.offsets[4*(row-s.block.firstRow):]
	start, end := int(binary.LittleEndian.Uint32(offsets)), len(s.rows)
	if len(offsets) > 4 {
		end = int(binary.LittleEndian.Uint32(offsets[4:]))
	}
	if start > end || end > len(s.rows) {
		return 0, fault.Corrupt(s.file.source.Path(), "row %d lies outside its block", row+1)
	}
	s.cursor = binio.Cursor{Rest: s.rows[start:end]}
	s.root.readMembers(&s.cursor, func(i int) array.Builder { return columns[i] })
	if s.cursor.Left() > 0 {
		s.cursor.Fail(errRowSize)
	}
	return end - start, rowwise.Explain(s.file.source.Path(), row, s.cursor.Err)
}

// load decompresses the block that holds the row.
func (s *source) load(ctx context.Context, row int64) error {
	if err := query.Checkpoint(ctx); err != nil {
		return err
	}
	blocks := s.file.from(row)
	b := blocks[0]
	stored, err := s.window.Read(b.start, b.end, s.ahead(blocks))
	if err != nil {
		return err
	}
	data, err := s.scratch.Decompress(codec.Zstd, stored, int(b.size))
	if err != nil {
		return fault.Corrupt(s.file.source.Path(), "the block at offset %d: %w", b.start, err)
	}
	count := b.endRow - b.firstRow
	if int64(len(data)) != b.size || int64(binary.LittleEndian.Uint32(data[b.size-4:])) != count {
		return fault.Corrupt(s.file.source.Path(), "the block at offset %d is not what the index says", b.start)
	}
	rowsEnd := b.size - 4 - 4*count
	s.block, s.rows, s.offsets = b, data[:rowsEnd], data[rowsEnd:b.size-4]
	return nil
}

// ahead returns how far it pays to read in the request for the first of these blocks.
func (s *source) ahead(blocks []block) int64 {
	start, end := blocks[0].start, blocks[0].end
	if s.window.Holds(start, end) {
		return end
	}
	request, gap := format.RequestSize(s.file.env, s.file.source), s.file.source.Cost().Gap
	for _, next := range blocks[1:] {
		if next.end-start > request || next.start-end > gap {
			break
		}
		if s.wanted.Overlaps(next.firstRow, next.endRow) {
			end = next.end
		}
	}
	return end
}

func (s *source) Finish(context.Context) error { return nil }

func (s *source) Close() {
	s.window.Release()
	s.scratch.Release()
}
