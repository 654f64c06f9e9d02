package fileindex

import (
	"context"
	"math/bits"

	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// rangeBitmap numbers the keys in order, and slices each row's number (RangeBitmap, ChunkedDictionary, BitSliceIndexBitmap).
// Each of its three parts starts with the i32 size of its head, and a u8 version.
//
//	head:       i32 rows | i32 keys | least key and greatest, if any | i32 size of the dictionary
//	dictionary: i32 chunks | i32 size of the offsets | i32 size of the chunks' heads ; i32 offset of each | heads | bodies
//	chunk head: u8 version | first key | i32 its number | i32 offset of the body | i32 further keys | sizes
//	  numbers:  sizes: i32 of the body | i32 of a key           body: keys
//	  strings:  sizes: i32 of the offsets | i32 of the keys     body: i32 offset of each | keys
//	slices:     u8 bits | i32 size of the first bitmap | i32 size of the list | per bit: i32 offset, i32 size ;
//	            bitmap of the rows that are not NULL | a bitmap per bit
type rangeBitmap struct {
	index
	*rangeHead
}

type rangeHead struct {
	count    int64 // of keys
	greatest types.Value
	firsts   []types.Value
	chunks   []keyChunk
	slicesAt int64
}

type keyChunk struct {
	code, further int64
	body          extent
}

type chunkKeys []types.Value

func openRangeBitmap(ctx context.Context, ix index) (exactIndex, error) {
	head, err := remember(ctx, ix.section, 0, func() (h *rangeHead, footprint int64, err error) {
		err = ix.parsePrefix(ctx, func(c *cursor) {
			h = readRangeHead(c, ix)
			footprint = c.pos() + 2*keyFootprint*int64(len(h.chunks))
		})
		return h, footprint, err
	})
	return rangeBitmap{ix, head}, err
}

// sized reads a head.
func (c *cursor) sized(read func()) {
	size := c.size()
	end := c.pos() + size
	c.version(1, 1)
	read()
	c.require(c.pos() == end, "a head of the wrong size")
}

func readRangeHead(c *cursor, ix index) *rangeHead {
	h := &rangeHead{}
	var least types.Value
	var chunks, offsetsSize, headsSize int64
	c.sized(func() {
		c.rowCount(ix.rows)
		if h.count = c.size(); h.count > 0 {
			least, h.greatest = c.key(ix.keys), c.key(ix.keys)
		}
		h.slicesAt = c.size()
	})
	h.slicesAt += c.pos()
	c.sized(func() { chunks, offsetsSize, headsSize = c.size(), c.size(), c.size() })
	c.Take(offsetsSize)
	bodies := c.pos() + headsSize
	code, next := int64(0), bodies
	for ; chunks > 0 && c.Err == nil; chunks-- {
		c.version(1, 1)
		h.firsts = append(h.firsts, c.key(ix.keys))
		chunk := keyChunk{code: c.size()}
		chunk.body.start, chunk.further, chunk.body.size = bodies+c.size(), c.size(), c.size()
		if second := c.size(); ix.keys.Kind.IsString() {
			chunk.body.size += second
		}
		c.require(chunk.code == code && chunk.body.start == next, "chunks out of order")
		h.chunks, code, next = append(h.chunks, chunk), code+1+chunk.further, chunk.body.end()
	}
	c.requireAscending(h.firsts)
	c.require(c.pos() == bodies && next == h.slicesAt && next < ix.size && code == h.count && code <= ix.rows &&
		(code == 0 || h.firsts[0] == least), "chunks that do not add up")
	return h
}

func (r rangeBitmap) chunk(ctx context.Context, i int) ([]types.Value, error) {
	chunk := r.chunks[i]
	if chunk.further == 0 {
		return r.firsts[i : i+1], nil
	}
	return remember(ctx, r.section, chunk.body.start, func() (chunkKeys, int64, error) {
		keys := chunkKeys{r.firsts[i]}
		err := r.parse(ctx, chunk.body, func(c *cursor) {
			if r.keys.Kind.IsString() {
				c.Take(4 * chunk.further)
			}
			for n := chunk.further; n > 0 && c.Err == nil; n-- {
				keys = append(keys, c.key(r.keys))
			}
			c.requireChunk(keys, r.firsts, i)
			c.require(i+1 < len(r.chunks) || keys[len(keys)-1] == r.greatest, "the wrong greatest key")
		})
		return keys, chunk.body.size + keyFootprint*int64(len(keys)), err
	})
}

func (r rangeBitmap) slices(ctx context.Context) (*bitSlices, error) {
	return remember(ctx, r.section, r.slicesAt, func() (*bitSlices, int64, error) {
		s := &bitSlices{}
		err := r.parse(ctx, extent{r.slicesAt, r.size - r.slicesAt}, func(c *cursor) {
			var count int64
			c.sized(func() {
				count = c.BigEndian(1)
				c.size()
				c.Take(c.size())
			})
			c.require(count == int64(max(bits.Len64(uint64(r.count-1)), 1)), "the wrong number of bit slices")
			s.present = c.rowBits(r.rows)
			s.readBits(c, count, r.rows)
		})
		return s, s.footprint(), err
	})
}

func (r rangeBitmap) nulls(ctx context.Context) (rowset.Set, error) {
	if r.count == 0 {
		return rowset.Span(0, r.rows), nil
	}
	s, err := r.slices(ctx)
	if err != nil {
		return nil, err
	}
	return rowset.Subtract(rowset.Span(0, r.rows), s.present.set()), nil
}

func (r rangeBitmap) find(ctx context.Context, c condition) (rowset.Set, error) {
	if r.count == 0 {
		return nil, nil
	}
	if c.keep != nil {
		return nil, errCannotTell
	}
	loaded, keys := -1, []types.Value(nil) // the spans ascend, so a chunk need not be decoded twice
	d := dictionary{r.firsts, func(ctx context.Context, i int) (_ []types.Value, err error) {
		if i != loaded {
			keys, err = r.chunk(ctx, i)
			loaded = i
		}
		return keys, err
	}}
	code := func(p place) uint64 { return uint64(r.chunks[p.chunk].code) + uint64(p.index) }
	var ranges []codeRange
	for _, s := range c.spans {
		from, to, err := d.locate(ctx, s)
		if err != nil {
			return nil, err
		}
		ranges = appendCodes(ranges, codeRange{code(from), code(to)})
	}
	if len(ranges) == 0 {
		return nil, nil
	}
	s, err := r.slices(ctx)
	if err != nil {
		return nil, err
	}
	rows := newRowBits(r.rows)
	err = s.mark(ctx, rows, ranges)
	return rows.set(), err
}
