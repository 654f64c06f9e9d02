package avro

import (
	"context"
	"errors"
	"io"
	"sort"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/query"
)

// requestSize returns how many bytes one request should bring.
func (f *file) requestSize() int64 {
	return min(max(1<<20, 2*f.source.Cost().ReadAhead), max(f.env.Share()/4, 64<<10))
}

type block struct {
	container.Block
	firstRow int64
}

func (b block) endRow() int64 { return b.firstRow + b.Records }

// directory lists the blocks that have rows.
type directory struct {
	entries []block
	rows    int64
}

// find returns the index of the block that holds the row.
func (d *directory) find(row int64) int {
	return sort.Search(len(d.entries), func(i int) bool { return d.entries[i].endRow() > row })
}

func (f *file) loadDirectory(ctx context.Context) error {
	if f.blocks != nil {
		return nil
	}
	d, err := cache.Load(ctx, f.env.Cache, cache.Key{Path: f.Path}, func() (*directory, int64, error) {
		w := window{file: f.source, mem: f.env.Mem}
		defer w.release()
		d := &directory{}
		for walker := f.walk(&w); ; {
			b, err := walker.next(ctx)
			if errors.Is(err, io.EOF) {
				d.rows = walker.rows
				return d, int64(cap(d.entries)) * int64(unsafe.Sizeof(b)), nil
			} else if err != nil {
				return nil, 0, err
			}
			d.entries = append(d.entries, b)
		}
	})
	if err != nil {
		return err
	}
	if f.rows != format.UnknownRows && f.rows != d.rows {
		return f.wrongRows(d.rows)
	}
	f.blocks, f.rows = d, d.rows
	return nil
}

// walker goes through the blocks in order, and checks the sync marker after each.
type walker struct {
	header *container.Header
	window *window
	hop    int64
	last   container.Block
	rows   int64 // up to the end of last
}

func (f *file) walk(w *window) *walker {
	hop := int64(512) // from one block's counts to the next
	if f.source.Cost().Waits {
		hop = f.requestSize()
	}
	// The header ends in the marker, as a block does.
	return &walker{header: f.Header, window: w, hop: hop, last: container.Block{Size: f.Size - container.SyncSize}}
}

// next returns the next block that has rows, or io.EOF.
func (w *walker) next(ctx context.Context) (block, error) {
	for size := w.window.file.Size(); query.Checkpoint(ctx) == nil; {
		offset := w.last.End()
		start := offset - container.SyncSize
		data, err := w.window.read(start, min(offset+container.MaxBlockHead, size), start+w.hop)
		if err != nil {
			return block{}, err
		}
		if err := w.header.CheckSync(w.last, data); err != nil {
			return block{}, err
		}
		if offset == size {
			return block{}, io.EOF
		}
		if w.last, err = w.header.ParseBlock(data[container.SyncSize:], offset, size); err != nil {
			return block{}, err
		}
		if w.last.Records > 0 {
			b := block{w.last, w.rows}
			w.rows = b.endRow()
			return b, nil
		}
	}
	return block{}, query.Checkpoint(ctx)
}

// window holds one stretch of a file.
type window struct {
	file       fileio.File
	mem        memory.Allocator
	space      []byte
	start, end int64
}

func (w *window) holds(start, end int64) bool { return w.start <= start && end <= w.end }

// read returns the bytes from start up to end, which are valid until the next call. If it has to ask the file for them,
// it reads on to ahead.
func (w *window) read(start, end, ahead int64) ([]byte, error) {
	if !w.holds(start, end) {
		size := max(end, min(ahead, w.file.Size())) - start
		if err := fileio.CheckRange(w.file, start, size); err != nil {
			return nil, err
		}
		if w.end = w.start; size > int64(len(w.space)) {
			w.release()
			w.space = w.mem.Allocate(int(size + size/8))
		}
		if err := fileio.ReadInto(w.file, w.space[:size], start); err != nil {
			return nil, err
		}
		w.start, w.end = start, start+size
	}
	return w.space[start-w.start : end-w.start], nil
}

func (w *window) release() {
	if w.space != nil {
		w.mem.Free(w.space)
	}
	w.space, w.end = nil, w.start
}
