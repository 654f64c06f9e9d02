package avro

import (
	"context"
	"errors"
	"io"
	"sort"
	"unsafe"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/query"
)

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
		w := format.Window{File: f.source, Mem: f.env.Mem}
		defer w.Release()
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
	window *format.Window
	hop    int64
	last   container.Block
	rows   int64 // up to the end of last
}

func (f *file) walk(w *format.Window) *walker {
	hop := int64(512) // from one block's counts to the next
	if f.source.Cost().Waits {
		hop = format.RequestSize(f.env, f.source)
	}
	// The header ends in the marker, as a block does.
	return &walker{header: f.Header, window: w, hop: hop, last: container.Block{Size: f.Size - container.SyncSize}}
}

// next returns the next block that has rows, or io.EOF.
func (w *walker) next(ctx context.Context) (block, error) {
	for size := w.window.File.Size(); query.Checkpoint(ctx) == nil; {
		offset := w.last.End()
		start := offset - container.SyncSize
		data, err := w.window.Read(start, min(offset+container.MaxBlockHead, size), start+w.hop)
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
