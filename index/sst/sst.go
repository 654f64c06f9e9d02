// Package sst reads what BTree and bitmap files share: checksummed blocks of sorted keys under one index block.
//
// A Directory is the decoded index block; it is immutable, and meant to be cached. A Table joins it to a file for one
// query. Locate finds from the Directory alone which blocks a look-up needs and what they will cost, and Scan reads
// them. Errors name the file.
package sst

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Layout is how a format arranges its blocks.
type Layout uint8

// The layouts.
const (
	// BTree blocks end with a table of their entries, and the index block has the last key of each.
	BTree Layout = iota
	// Bitmap blocks start with a count, and the index block has the first key of each.
	Bitmap
)

func (l Layout) parse(body []byte) (Block, error) {
	if l == BTree {
		return parseBTreeBlock(body)
	}
	return parseBitmapBlock(body)
}

// Directory lists a file's data blocks.
type Directory struct {
	layout Layout
	index  Block
	blocks []Handle
	stored int64 // the bytes of all blocks
}

// ReadDirectory reads the index block at h.
func ReadDirectory(f fileio.File, h Handle, layout Layout) (*Directory, error) {
	if !h.Within(f.Size() - TrailerSize) {
		return nil, fault.Corrupt(f.Path(), "its index block lies outside the file")
	}
	data, err := fileio.ReadRange(f, h.Offset, h.Size+TrailerSize)
	if err != nil {
		return nil, err
	}
	d, err := parseDirectory(data, h.Offset, layout)
	return d, Damaged(f, err)
}

func parseDirectory(data []byte, offset int64, layout Layout) (*Directory, error) {
	body, _, err := unwrap(data)
	if err != nil {
		return nil, err
	}
	d := &Directory{layout: layout}
	if d.index, err = layout.parse(body); err != nil {
		return nil, err
	}
	var end int64
	for i := range d.index.Len() {
		_, value, err := d.index.Entry(i)
		if err != nil {
			return nil, err
		}
		h, _, err := DecodeHandle(value)
		if err != nil || h.Offset < end || !h.Within(offset-TrailerSize) {
			return nil, errors.New("its index block points outside the data blocks")
		}
		d.blocks, d.stored, end = append(d.blocks, h), d.stored+h.Size, h.End()+TrailerSize
	}
	return d, nil
}

// Size returns the bytes that d occupies in memory.
func (d *Directory) Size() int64 { return d.index.size() + 16*int64(cap(d.blocks)) }

// Index returns the index block, which has one key of each data block.
func (d *Directory) Index() Block { return d.index }

// Damaged marks a decoder's complaint as the corruption of f. Other errors, and nil, stay as they are.
func Damaged(f fileio.File, err error) error {
	if err == nil || errors.Is(err, posting.ErrTooMany) {
		return err
	}
	return fault.Corrupt(f.Path(), "%w", err)
}

// Table is a file's keys as one query reads them. Goroutines may share it. The caller closes File.
type Table struct {
	Env   *query.Env
	File  fileio.File
	Codec key.Codec
	*Directory
}

// Verify checks the file against its manifest entry, by the one extreme key that the index block has.
func (t Table) Verify(meta key.Meta) error {
	want, at := meta.Last, t.index.Len()-1
	if t.layout == Bitmap {
		want, at = meta.First, 0
	}
	var got []types.Value
	if t.index.Len() > 0 {
		raw, _, err := t.index.Entry(at)
		if err == nil {
			got, err = t.Codec.Decode(nil, raw)
		}
		if err != nil {
			return Damaged(t.File, err)
		}
	} else if meta.MaybeEmpty {
		return nil
	}
	if !slices.Equal(got, want) {
		return fault.Corrupt(t.File.Path(), "its keys are not those that the manifest gives")
	}
	return nil
}

// cachedBlock returns the ith data block through the cache.
func (t Table) cachedBlock(ctx context.Context, i int) (Block, error) {
	w := window{table: t, end: t.blocks[i].End() + TrailerSize}
	defer w.release()
	return w.block(ctx, i, true)
}

func (t Table) cacheKey(block int) cache.Key {
	return cache.Key{Path: t.File.Path(), Part: t.blocks[block].Offset}
}

// window reads neighbouring blocks with one request, and only if one of them is not cached.
type window struct {
	table      Table
	start, end int64
	data       []byte
}

func (w *window) release() {
	if w.data != nil {
		w.table.Env.Mem.Free(w.data)
	}
}

// block returns a data block. Unless it is to be kept in the cache, it dies with the window.
func (w *window) block(ctx context.Context, i int, keep bool) (Block, error) {
	c, h, name := w.table.Env.Cache, w.table.blocks[i], w.table.cacheKey(i)
	if keep && h.Size <= c.Capacity()/8 {
		return cache.Load(ctx, c, name, func() (Block, int64, error) {
			b, err := w.read(h, true)
			return b, b.size(), err
		})
	}
	if b, found := cache.Peek[Block](c, name); found {
		return b, nil
	}
	return w.read(h, keep)
}

func (w *window) read(h Handle, own bool) (Block, error) {
	f := w.table.File
	if w.data == nil {
		w.start, w.data = h.Offset, w.table.Env.Mem.Allocate(int(w.end-h.Offset))
		if err := fileio.ReadInto(f, w.data, w.start); err != nil {
			return Block{}, err
		}
	}
	body, shared, err := unwrap(w.data[h.Offset-w.start : h.End()+TrailerSize-w.start])
	if err != nil {
		return Block{}, fault.Corrupt(f.Path(), "at offset %d, %w", h.Offset, err)
	}
	if shared && own {
		body = bytes.Clone(body)
	}
	b, err := w.table.layout.parse(body)
	return b, Damaged(f, err)
}

// seek returns the first of b's entries in [from, to) whose key is not below the bound, or else to.
func (t Table) seek(b Block, from, to int, bound key.Bound) (int, error) {
	for from < to {
		middle := int(uint(from+to) / 2)
		raw, _, err := b.Entry(middle)
		below := false
		if err == nil {
			below, err = t.Codec.Below(raw, bound)
		}
		switch {
		case err != nil:
			return 0, Damaged(t.File, err)
		case below:
			from = middle + 1
		default:
			to = middle
		}
	}
	return from, nil
}
