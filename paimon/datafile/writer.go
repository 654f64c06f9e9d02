// Package datafile writes Paimon's Parquet data files, and says which values they can hold.
//
// A Writer serves one goroutine at a time. It holds one row group: finished pages in the allocator's memory, and for
// each column one open page and a dictionary on the Go heap. Compressors and other scratch space are borrowed from a
// pool for the length of a call, so a writer with few rows is small.
//
//	file   "PAR1", the chunks of each row group, page indexes, footer, the footer's length:uint32le, "PAR1"
//	chunk  a dictionary page if any, data pages of version 1
//
// The footer's structures, Thrift and the run-length encoding are parquet-go's. Its ColumnWriter is not used: it leaves
// out field id 0, and it took 1.9 s for a million lineitem rows where DuckDB's COPY took 1.3 s.
package datafile

import (
	"cmp"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

const (
	defaultRowGroupBytes = 16 << 20
	// rowGroupRows ends a row group whose rows compress to almost nothing, since readers divide their work by row groups.
	rowGroupRows = 1 << 20
)

var errClosed = fault.Mark(fault.ErrInternal, errors.New("the data file is already closed"))

// Settings say how a file is written.
type Settings struct {
	Compression   string // zstd (also for ""), snappy, gzip, lz4, none or uncompressed
	Level         int    // of zstd; 0 means 1
	RowGroupBytes int64  // bounds the bytes buffered; 0 means 16 MiB
	PageBytes     int    // 0 means 64 KiB
}

// Summary describes a finished file.
type Summary struct {
	Rows, Size int64
	Bounds     []Bounds // one per field
}

// Bounds are the exact statistics of a column.
type Bounds struct {
	Min, Max types.Value // NULL if there are no values, the type is not scalar, or there is a NaN
	Nulls    int64
}

// Writer writes one file. After an error it can only be abandoned.
type Writer struct {
	out     output
	limit   int64
	layout  *layout
	pages   pageStore
	rows    int64 // in all
	pending int64 // rows of the open row group
	groups  []format.RowGroup
	indexes []pageIndexes // of every chunk, in the order of the file
	footer  int64         // about the size of the footer and the indexes so far
	err     error
}

// NewWriter starts a file with columns of these names and ids. It writes nothing to out before a row group is full.
func NewWriter(out io.Writer, mem memory.Allocator, fields []types.Field, s Settings) (*Writer, error) {
	compression, err := parseCompression(s.Compression, s.Level)
	if err != nil {
		return nil, err
	}
	w := &Writer{
		out:   output{to: out},
		limit: cmp.Or(max(s.RowGroupBytes, 0), defaultRowGroupBytes),
		pages: pageStore{mem: mem, compression: compression, pageBytes: cmp.Or(s.PageBytes, 64<<10)},
	}
	if w.layout, err = newLayout(fields, &w.pages); err != nil {
		return nil, err
	}
	return w, nil
}

// Write adds rows that have passed Check. It only borrows b.
func (w *Writer) Write(b column.Batch) error {
	return w.run(func(s *scratch) error {
		if len(b.Columns) != len(w.layout.columns) {
			return fault.Mark(fault.ErrInternal, errors.New("a batch does not have the columns of its data file"))
		}
		step := w.rowsPerStep(b)
		for start := 0; start < b.Rows; start += step {
			end := min(start+step, b.Rows)
			for i, values := range b.Columns {
				if err := w.layout.columns[i].writeRows(s, values, start, end); err != nil {
					return err
				}
			}
			w.rows += int64(end - start)
			w.pending += int64(end - start)
			if w.pending >= rowGroupRows || w.buffered() >= w.limit {
				if err := w.flush(s); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// run calls f with scratch space, unless the writer has failed or is closed.
func (w *Writer) run(f func(*scratch) error) (err error) {
	if w.err != nil {
		return w.err
	}
	defer func() { w.err = err }()
	defer fault.Recover(&err)
	s := borrowScratch()
	if err = f(s); err == nil {
		s.giveBack()
	}
	return err
}

// rowsPerStep says how many rows to take at a time, so that a row group passes its limit by little.
func (w *Writer) rowsPerStep(b column.Batch) int {
	size := int64(1)
	for _, values := range b.Columns {
		size += int64(column.FlatSize(values))
	}
	stepBytes := min(w.limit/8, column.BatchBytes)
	return int(min(max(stepBytes*int64(b.Rows)/size, 1), column.BatchRows))
}

func (w *Writer) buffered() int64 {
	size := w.pages.held
	for _, c := range w.layout.chunks {
		size += int64(c.heapBytes())
	}
	return size
}

// Size returns about the size that the file would have if it ended now.
func (w *Writer) Size() int64 {
	if w.layout == nil {
		return w.out.size
	}
	var open int
	for _, c := range w.layout.chunks {
		open += c.openSize()
	}
	return w.out.size + w.pages.held + int64(open) + w.footer
}

// Close finishes the file and frees everything, also if it fails. It does not close the output.
func (w *Writer) Close() (Summary, error) {
	defer w.Abandon()
	err := w.run(func(s *scratch) error {
		if err := w.flush(s); err != nil {
			return err
		}
		return w.writeFooter(s)
	})
	if err != nil {
		return Summary{}, err
	}
	bounds := make([]Bounds, len(w.layout.columns))
	for i, n := range w.layout.columns {
		bounds[i].Nulls = n.nulls
		if n.chunk != nil {
			bounds[i].Min, bounds[i].Max = n.chunk.values(n.chunk.fileBounds)
		}
	}
	return Summary{Rows: w.rows, Size: w.out.size, Bounds: bounds}, nil
}

// Abandon frees everything. It is harmless after Close.
func (w *Writer) Abandon() {
	if w.layout == nil {
		return
	}
	for _, c := range w.layout.chunks {
		c.reset()
	}
	w.layout, w.groups, w.indexes, w.err = nil, nil, nil, cmp.Or(w.err, errClosed)
}

// flush writes the open row group, if it has rows.
func (w *Writer) flush(s *scratch) error {
	if w.pending == 0 {
		return nil
	}
	w.out.begin(s)
	group := format.RowGroup{
		Columns:    make([]format.ColumnChunk, len(w.layout.chunks)),
		NumRows:    w.pending,
		FileOffset: w.out.size,
		Ordinal:    int16(len(w.groups)),
	}
	for i, c := range w.layout.chunks {
		meta := &group.Columns[i].MetaData
		indexes, err := c.flush(s, &w.out, meta)
		if err != nil {
			return err
		}
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		w.indexes = append(w.indexes, indexes)
		w.footer += int64(len(indexes.column) + len(indexes.offset) + chunkFooterBytes)
	}
	w.groups, w.pending = append(w.groups, group), 0
	return w.out.end()
}
