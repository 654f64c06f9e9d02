// Package bitmap reads Paimon's bitmap and multivalue index files, which map each key to a Roaring64 bitmap of rows.
// The keys of a multivalue file are the elements of an array column.
//
// Open reads the footer and the index block; the rest is read on demand, through the query's cache. The format gives
// its bitmaps no checksum, so they are checked only for their structure and their range.
//
//	bitmaps and dictionary blocks, interleaved | null rows | other rows | index block | footer
package bitmap

import (
	"context"
	"encoding/binary"
	"errors"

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

// The footer is big-endian and has no checksum:
//
//	 0  null rows    i64 offset | i32 size
//	12  other rows   i64 offset | i32 size
//	24  index block  i64 offset | i32 size
//	36  i32 keys | i32 version 1 | "BGIX"
const footerSize = 48

// outline is what Open reads.
type outline struct {
	nulls     sst.Handle
	directory *sst.Directory
}

// Reader is an open bitmap file. Goroutines may share it.
type Reader struct {
	table sst.Table
	nulls sst.Handle
}

// Open opens a bitmap file and checks it against what the manifest says of it. The caller closes f.
func Open(ctx context.Context, env *query.Env, f fileio.File, codec key.Codec, meta key.Meta) (*Reader, error) {
	reader := func(o outline) *Reader {
		return &Reader{sst.Table{Env: env, File: f, Codec: codec, Directory: o.directory}, o.nulls}
	}
	o, err := cache.Load(ctx, env.Cache, cache.Key{Path: f.Path(), Part: f.Size()}, func() (outline, int64, error) {
		o, err := readOutline(f)
		if err != nil {
			return outline{}, 0, err
		}
		return o, o.directory.Size(), reader(o).table.Verify(meta)
	})
	if err != nil {
		return nil, err
	}
	return reader(o), nil
}

func readOutline(f fileio.File) (outline, error) {
	footer, err := fileio.ReadRange(f, f.Size()-footerSize, footerSize)
	if err != nil {
		return outline{}, err
	}
	be := binary.BigEndian
	handle := func(at int) sst.Handle {
		return sst.Handle{Offset: int64(be.Uint64(footer[at:])), Size: int64(be.Uint32(footer[at+8:]))}
	}
	nulls, others, index := handle(0), handle(12), handle(24)
	switch version := be.Uint32(footer[40:]); {
	case string(footer[44:]) != "BGIX":
		return outline{}, fault.Corrupt(f.Path(), "it does not end like a bitmap index file")
	case version != 1:
		return outline{}, fault.Blame(f.Path(), fault.Unsupported("%s is a bitmap index file of version %d; only 1 is known", f.Path(), version))
	case !nulls.Within(f.Size()) || nulls.End() != others.Offset || others.End() != index.Offset:
		return outline{}, fault.Corrupt(f.Path(), "the parts that its footer lists do not follow one another")
	}
	directory, err := sst.ReadDirectory(f, index, sst.Bitmap)
	return outline{nulls, directory}, err
}

// Locate finds the dictionary blocks that may hold keys of the intervals.
func (r *Reader) Locate(_ context.Context, intervals []key.Interval) (sst.Route, error) {
	return r.table.Locate(intervals)
}

// Collect gathers the rows of the keys on a route that pass the filter. Other keys' bitmaps are not decoded.
func (r *Reader) Collect(ctx context.Context, route sst.Route, filter sst.Filter, into *posting.List) error {
	return r.table.Scan(ctx, route, filter, r.postings, into)
}

// Walk visits the keys of the intervals in order until visit returns false. The tuple's values may be kept, but not
// the tuple.
func (r *Reader) Walk(ctx context.Context, intervals []key.Interval, descending bool, visit func(tuple []types.Value, rows sst.Rows) (bool, error)) error {
	return r.table.Walk(ctx, intervals, descending, func(tuple []types.Value, value []byte) (bool, error) {
		return visit(tuple, func(into *posting.List) error { return r.postings(ctx, [][]byte{value}, into) })
	})
}

// postings adds the bitmaps that some values of a dictionary block point to.
func (r *Reader) postings(ctx context.Context, values [][]byte, into *posting.List) error {
	handles := make([]sst.Handle, len(values))
	var size, end int64
	for i, value := range values {
		h, _, err := sst.DecodeHandle(value)
		if err != nil || h.Offset < end || !h.Within(r.nulls.Offset) {
			return fault.Corrupt(r.table.File.Path(), "its dictionary points outside the bitmaps")
		}
		handles[i], size, end = h, size+max(h.Size-leastBitmap, 0), h.End()
	}
	if err := into.ExpectBitmap(size); err != nil {
		return err
	}
	return r.gather(ctx, handles, into)
}

// leastBitmap is about what a bitmap spends before its first row.
const leastBitmap = 28

// CollectNulls gathers the rows where the column is NULL, of which the manifest must say there are some.
func (r *Reader) CollectNulls(ctx context.Context, into *posting.List) error {
	if err := into.ExpectBitmap(r.nulls.Size); err != nil {
		return err
	}
	return r.gather(ctx, []sst.Handle{r.nulls}, into)
}

type cachedRows rowset.Set

// gather adds the bitmaps at ascending handles. Neighbours are read with one request; a few are kept in the cache.
func (r *Reader) gather(ctx context.Context, handles []sst.Handle, into *posting.List) error {
	const mostKept, widestGap, longest = 16, 32 << 10, 4 << 20
	f := r.table.File
	var window []byte
	var start int64
	for i, h := range handles {
		read := func() (cachedRows, int64, error) {
			if h.End() > start+int64(len(window)) {
				last := i
				for last+1 < len(handles) && handles[last+1].Offset-handles[last].End() <= widestGap &&
					handles[last+1].End()-h.Offset <= longest {
					last++
				}
				var err error
				if window, err = fileio.ReadRange(f, h.Offset, handles[last].End()-h.Offset); err != nil {
					return nil, 0, err
				}
				start = h.Offset
			}
			ids, err := posting.DecodeBitmap(window[h.Offset-start : h.End()-start])
			if err == nil && len(ids) == 0 {
				err = errors.New("a bitmap that should have rows is empty")
			}
			return cachedRows(ids), posting.SizeOf(ids), sst.Damaged(f, err)
		}
		var ids cachedRows
		var err error
		if len(handles) <= mostKept {
			ids, err = cache.Load(ctx, r.table.Env.Cache, cache.Key{Path: f.Path(), Part: h.Offset}, read)
		} else {
			ids, _, err = read()
		}
		if err != nil {
			return err
		}
		if err := into.AddSet(rowset.Set(ids)); err != nil {
			return sst.Damaged(f, err)
		}
	}
	return nil
}
