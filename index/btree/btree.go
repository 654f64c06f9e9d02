// Package btree reads Paimon's BTree index files, versions 1 and 2, which map each key to the ids of its rows.
//
// Open reads the footer and the index block. The bloom filter, the null bitmap and the data blocks are read when a
// look-up needs them. All of these go through the query's cache, so a warm look-up does not even open the file.
//
//	data blocks | null bitmap, if any | bloom filter, if any | index block | footer
package btree

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// The footer is little-endian and has no checksum:
//
//	 0  bloom filter  i64 offset | i32 size | i64 keys
//	20  index block   i64 offset | i32 size
//	32  null bitmap   i64 offset | i32 size
//	44  i32 version | i32 magic
const (
	footerSize = 52
	magic      = 0x50425449
)

// outline is what Open reads.
type outline struct {
	version      uint32
	bloom, nulls sst.Handle
	bloomKeys    int64
	directory    *sst.Directory
}

// Reader is an open BTree. Goroutines may share it.
type Reader struct {
	table sst.Table
	*outline
}

// Open opens a BTree and checks it against what the manifest says of it. The caller closes f.
func Open(ctx context.Context, env *query.Env, f fileio.File, codec key.Codec, meta key.Meta) (*Reader, error) {
	reader := func(o *outline) *Reader {
		return &Reader{sst.Table{Env: env, File: f, Codec: codec, Directory: o.directory}, o}
	}
	o, err := cache.Load(ctx, env.Cache, cache.Key{Path: f.Path(), Part: f.Size()}, func() (*outline, int64, error) {
		o, err := readOutline(f)
		if err != nil {
			return nil, 0, err
		}
		if meta.HasNulls != (o.nulls.Size > 0) {
			return nil, 0, fault.Corrupt(f.Path(), "its footer and the manifest disagree on whether it has NULLs")
		}
		return o, o.directory.Size(), reader(o).table.Verify(meta)
	})
	if err != nil {
		return nil, err
	}
	return reader(o), nil
}

func readOutline(f fileio.File) (*outline, error) {
	footer, err := fileio.ReadRange(f, f.Size()-footerSize, footerSize)
	if err != nil {
		return nil, err
	}
	le := binary.LittleEndian
	handle := func(at int) sst.Handle {
		return sst.Handle{Offset: int64(le.Uint64(footer[at:])), Size: int64(le.Uint32(footer[at+8:]))}
	}
	o := &outline{version: le.Uint32(footer[44:]), bloom: handle(0), bloomKeys: int64(le.Uint64(footer[12:])), nulls: handle(32)}
	index := handle(20)
	switch {
	case le.Uint32(footer[48:]) != magic:
		return nil, fault.Corrupt(f.Path(), "it does not end like a BTree file")
	case o.version != 1 && o.version != 2:
		return nil, fault.Blame(f.Path(), fault.Unsupported("%s is a BTree file of version %d; only 1 and 2 are known", f.Path(), o.version))
	case !o.bloom.Within(index.Offset) || !o.nulls.Within(index.Offset):
		return nil, fault.Corrupt(f.Path(), "its footer points outside the file")
	case o.bloom.Size > 0 && o.bloom.End() != index.Offset: // a filter read from the wrong place would hide keys
		return nil, fault.Corrupt(f.Path(), "its bloom filter does not end at its index block")
	}
	o.directory, err = sst.ReadDirectory(f, index, sst.BTree)
	return o, err
}

// Locate finds the blocks that may hold keys of the intervals.
func (r *Reader) Locate(ctx context.Context, intervals []key.Interval) (sst.Route, error) {
	intervals, err := r.dropAbsent(ctx, intervals)
	if err != nil {
		return sst.Route{}, err
	}
	return r.table.Locate(intervals)
}

// Collect gathers the rows of the keys on a route that pass the filter. Other keys' postings are not decoded.
func (r *Reader) Collect(ctx context.Context, route sst.Route, filter sst.Filter, into *posting.List) error {
	return r.table.Scan(ctx, route, filter, func(_ context.Context, values [][]byte, into *posting.List) error {
		for _, value := range values {
			if err := r.decodePosting(value, into); err != nil {
				return sst.Damaged(r.table.File, err)
			}
		}
		return nil
	}, into)
}

type nullRows rowset.Set

// CollectNulls gathers the rows where a single column is NULL, of which the manifest must say there are some.
// They are a Roaring64 bitmap, followed by its u32le CRC-32.
func (r *Reader) CollectNulls(ctx context.Context, into *posting.List) error {
	if err := into.ExpectBitmap(r.nulls.Size); err != nil {
		return err
	}
	f := r.table.File
	ids, err := cache.Load(ctx, r.table.Env.Cache, cache.Key{Path: f.Path()}, func() (nullRows, int64, error) {
		data, err := fileio.ReadRange(f, r.nulls.Offset, r.nulls.Size+4)
		if err != nil {
			return nil, 0, err
		}
		bitmap := data[:r.nulls.Size]
		if crc32.ChecksumIEEE(bitmap) != binary.LittleEndian.Uint32(data[len(bitmap):]) {
			return nil, 0, fault.Corrupt(f.Path(), "its null bitmap's checksum does not match")
		}
		ids, err := posting.DecodeBitmap(bitmap)
		return nullRows(ids), posting.SizeOf(ids), sst.Damaged(f, err)
	})
	if err != nil {
		return err
	}
	return sst.Damaged(f, into.AddSet(rowset.Set(ids)))
}

// Walk visits the keys of the intervals in order until visit returns false. The tuple's values may be kept, but not
// the tuple.
func (r *Reader) Walk(ctx context.Context, intervals []key.Interval, descending bool, visit func(tuple []types.Value, rows sst.Rows) (bool, error)) error {
	return r.table.Walk(ctx, intervals, descending, func(tuple []types.Value, value []byte) (bool, error) {
		return visit(tuple, func(into *posting.List) error { return sst.Damaged(r.table.File, r.decodePosting(value, into)) })
	})
}

// A key's posting is made of varints:
//
//	version 1:  count | that many ids, in any order
//	version 2:  u8 0 | id
//	            u8 1 | count | first id | the gaps to the others
//	            u8 2 | a Roaring64 bitmap
const (
	tagSingle = iota
	tagGaps
	tagBitmap
)

var errPosting = errors.New("a posting is malformed")

func (r *Reader) decodePosting(value []byte, into *posting.List) error {
	switch {
	case len(value) == 0:
		return errPosting
	case r.version == 1:
		count, n := binary.Uvarint(value)
		return decodeIDs(value[max(n, 0):], count, false, into)
	}
	tag, rest := value[0], value[1:]
	switch tag {
	case tagSingle:
		return decodeIDs(rest, 1, false, into)
	case tagGaps:
		if count, n := binary.Uvarint(rest); count >= 2 {
			return decodeIDs(rest[n:], count, true, into)
		}
	case tagBitmap:
		if err := into.ExpectBitmap(int64(len(rest))); err != nil {
			return err
		}
		ids, err := posting.DecodeBitmap(rest)
		if err != nil {
			return err
		}
		if len(ids) > 0 {
			return into.AddSet(ids)
		}
	}
	return errPosting
}

func decodeIDs(data []byte, count uint64, gaps bool, into *posting.List) error {
	if count == 0 || count > uint64(len(data)) {
		return errPosting
	}
	if err := into.Reserve(int64(count)); err != nil {
		return err
	}
	var previous uint64
	for i := range count {
		id, n := binary.Uvarint(data)
		if n <= 0 {
			return errPosting
		}
		if gaps && i > 0 {
			if id += previous; id <= previous {
				return errPosting
			}
		}
		if err := into.Add(id); err != nil {
			return err
		}
		previous, data = id, data[n:]
	}
	if len(data) > 0 {
		return errPosting
	}
	return nil
}
