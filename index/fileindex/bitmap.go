package fileindex

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// mostBitmapBlocks is how many blocks of keys one span may cover. Beyond that, a scan of the column is about as cheap.
const mostBitmapBlocks = 16

// bitmapIndex has a Roaring bitmap for each key (BitmapFileIndexMeta and BitmapFileIndexMetaV2).
//
//	u8 version | i32 rows | i32 keys | u8 has NULLs | their posting, if so | the keys | bitmaps
//	version 1: posting: i32 offset             keys: per key, in no order: key | posting
//	version 2: posting: i32 offset | i32 size  keys: i32 blocks | per block: first key | i32 offset
//	                                                 i32 size of all blocks | per block: i32 count | per key: key | posting
//
// A posting's offset counts from the first bitmap. A negative one stands for the single row -1-offset.
type bitmapIndex struct {
	index
	*bitmapHead
}

type bitmapHead struct {
	nullPosting *extent
	firsts      []types.Value
	blocks      []extent     // in version 2
	onlyBlock   *bitmapBlock // in version 1
	bitmaps     int64        // where they start
}

type bitmapBlock struct {
	keys     []types.Value
	postings []extent
}

func openBitmap(ctx context.Context, ix index) (exactIndex, error) {
	head, err := remember(ctx, ix.section, 0, func() (h *bitmapHead, footprint int64, err error) {
		err = ix.parsePrefix(ctx, func(c *cursor) {
			h = &bitmapHead{}
			version := c.version(1, 2)
			c.rowCount(ix.rows)
			keys := c.size()
			if c.flag() {
				h.nullPosting = new(c.posting(version))
			}
			c.require(keys <= ix.rows && (keys > 0 || h.nullPosting != nil || ix.rows == 0), "an impossible number of keys")
			if version == 1 {
				h.readKeys(c, ix, keys)
				footprint = c.pos() + keyFootprint*keys
			} else {
				h.readBlockList(c, ix, keys)
				footprint = c.pos() + keyFootprint*int64(len(h.blocks))
			}
		})
		return h, footprint, err
	})
	return bitmapIndex{ix, head}, err
}

func (c *cursor) posting(version int64) extent {
	posting := extent{start: c.BigEndian(4)}
	if version == 2 {
		posting.size = c.BigEndian(4)
	}
	return posting
}

// readKeys makes one block of a version 1 index. Its bitmaps lie in the order of its keys, which gives their sizes.
func (h *bitmapHead) readKeys(c *cursor, ix index, count int64) {
	type entry struct {
		key     types.Value
		posting extent
	}
	if count > c.Left() {
		c.Fail(binio.ErrShort)
	}
	var entries []entry
	for ; count > 0 && c.Err == nil; count-- {
		entries = append(entries, entry{c.key(ix.keys), c.posting(1)})
	}
	if h.bitmaps = c.pos(); c.Err != nil {
		return
	}
	end := ix.size - h.bitmaps
	measure := func(posting *extent) {
		if posting != nil && posting.start >= 0 {
			posting.size, end = end-posting.start, posting.start
			c.require(posting.size > 0, "bitmaps out of order")
		}
	}
	for i := range slices.Backward(entries) {
		measure(&entries[i].posting)
	}
	measure(h.nullPosting)
	c.require(end == 0, "bitmaps of no key")
	slices.SortFunc(entries, func(a, b entry) int { return types.CompareTotal(a.key, b.key) })
	h.onlyBlock = &bitmapBlock{}
	for _, e := range entries {
		h.onlyBlock.keys, h.onlyBlock.postings = append(h.onlyBlock.keys, e.key), append(h.onlyBlock.postings, e.posting)
	}
	c.requireAscending(h.onlyBlock.keys)
	h.firsts = h.onlyBlock.keys[:min(1, len(entries))]
}

func (h *bitmapHead) readBlockList(c *cursor, ix index, keys int64) {
	var offsets []int64
	for n := c.count(); n > 0 && c.Err == nil; n-- {
		h.firsts, offsets = append(h.firsts, c.key(ix.keys)), append(offsets, c.size())
	}
	offsets = append(offsets, c.size())
	c.requireAscending(h.firsts)
	for i := range h.firsts {
		h.blocks = append(h.blocks, extent{c.pos() + offsets[i], offsets[i+1] - offsets[i]})
		c.require(h.blocks[i].size > 0, "blocks out of order")
	}
	h.bitmaps = c.pos() + offsets[len(h.firsts)]
	c.require(offsets[0] == 0 && h.bitmaps <= ix.size && (keys > 0) == (len(h.blocks) > 0), "blocks that do not add up")
}

func (b bitmapIndex) block(ctx context.Context, i int) (*bitmapBlock, error) {
	if b.onlyBlock != nil {
		return b.onlyBlock, nil
	}
	return remember(ctx, b.section, b.blocks[i].start, func() (*bitmapBlock, int64, error) {
		block := &bitmapBlock{}
		err := b.parse(ctx, b.blocks[i], func(c *cursor) {
			for n := c.count(); n > 0 && c.Err == nil; n-- {
				block.keys, block.postings = append(block.keys, c.key(b.keys)), append(block.postings, c.posting(2))
			}
			c.requireChunk(block.keys, b.firsts, i)
		})
		return block, b.blocks[i].size + keyFootprint*int64(len(block.keys)), err
	})
}

func (b bitmapIndex) nulls(ctx context.Context) (rowset.Set, error) {
	if b.nullPosting == nil {
		return nil, nil
	}
	return b.union(ctx, []extent{*b.nullPosting})
}

func (b bitmapIndex) find(ctx context.Context, c condition) (rowset.Set, error) {
	if len(b.firsts) == 0 {
		return nil, nil
	}
	blocks := map[int]*bitmapBlock{} // so that each is decoded once, whatever the cache keeps
	load := func(ctx context.Context, i int) (_ []types.Value, err error) {
		if blocks[i] == nil {
			if blocks[i], err = b.block(ctx, i); err != nil {
				return nil, err
			}
		}
		return blocks[i].keys, nil
	}
	var postings []extent
	for _, s := range c.spans {
		from, to, err := dictionary{b.firsts, load}.locate(ctx, s)
		if err != nil {
			return nil, err
		}
		if to.chunk-from.chunk >= mostBitmapBlocks {
			return nil, errCannotTell
		}
		for at := from; at.chunk <= to.chunk; at = (place{chunk: at.chunk + 1}) {
			keys, err := load(ctx, at.chunk)
			if err != nil {
				return nil, err
			}
			if at.chunk == to.chunk {
				keys = keys[:to.index]
			}
			for i := at.index; i < len(keys); i++ {
				if c.keep == nil || c.keep(keys[i]) {
					postings = append(postings, blocks[at.chunk].postings[i])
				}
			}
		}
	}
	return b.union(ctx, postings)
}

func (b bitmapIndex) union(ctx context.Context, postings []extent) (rowset.Set, error) {
	// In the order of the file, and once each: two timestamps may round to one key.
	slices.SortFunc(postings, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	postings = slices.Compact(postings)
	var all rowBits
	for _, posting := range postings {
		rows, err := b.rowsOf(ctx, posting)
		if err != nil || len(postings) == 1 {
			return rows, err
		}
		if all == nil {
			all = newRowBits(b.rows)
		}
		all.add(rows)
	}
	return all.set(), nil
}

func (b bitmapIndex) rowsOf(ctx context.Context, posting extent) (rowset.Set, error) {
	if row := -1 - posting.start; row >= 0 {
		var c cursor
		c.require(row < b.rows, "a position beyond the file's rows")
		return rowset.Span(row, row+1), b.blame(c.Err)
	}
	if err := query.Checkpoint(ctx); err != nil {
		return nil, err
	}
	posting.start += b.bitmaps
	return remember(ctx, b.section, posting.start, func() (rows rowset.Set, footprint int64, err error) {
		err = b.parse(ctx, posting, func(c *cursor) {
			rows = c.bitmap(b.rows)
			c.require(len(rows) > 0, "a key without rows")
		})
		return rows, 16 * int64(cap(rows)), err
	})
}
