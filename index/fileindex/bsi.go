package fileindex

import (
	"context"
	"math/bits"
	"slices"

	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// bsiIndex slices the magnitudes of the values from zero up, and of the negative ones (BitSliceIndexBitmapFileIndex).
//
//	u8 version | i32 rows | twice: u8 is there a half | the half
//	half: u8 version | i64 least magnitude | i64 greatest | bitmap of its rows | i32 bits | a bitmap per bit
//
// A row's code is its magnitude less the least. Nothing tells where a bitmap starts, so the index is read whole.
type bsiIndex struct {
	index
	halves *[2]bsiHalf
}

type bsiHalf struct {
	least, greatest int64
	bitSlices
}

func openBSI(ctx context.Context, ix index) (exactIndex, error) {
	if k := ix.keys.Kind; k == types.Boolean || k.IsFloat() || k.IsString() || k.IsBinary() {
		return nil, errCannotTell
	}
	halves, err := remember(ctx, ix.section, 0, func() (*[2]bsiHalf, int64, error) {
		var halves [2]bsiHalf
		err := ix.parse(ctx, extent{0, ix.size}, func(c *cursor) {
			c.version(1, 1)
			c.rowCount(ix.rows)
			for i := range halves {
				if c.flag() {
					halves[i].read(c, ix.rows)
				}
			}
		})
		return &halves, halves[0].footprint() + halves[1].footprint(), err
	})
	return bsiIndex{ix, halves}, err
}

func (h *bsiHalf) read(c *cursor, rows int64) {
	c.version(1, 1)
	h.least, h.greatest, h.present = c.BigEndian(8), c.BigEndian(8), c.rowBits(rows)
	count := c.size()
	c.require(0 <= h.least && h.least <= h.greatest && count == int64(bits.Len64(uint64(h.greatest-h.least))),
		"bounds that do not fit its bit slices")
	h.readBits(c, count, rows)
}

func (b bsiIndex) nulls(context.Context) (rowset.Set, error) {
	return rowset.Subtract(rowset.Span(0, b.rows), rowset.Union(b.halves[0].present.set(), b.halves[1].present.set())), nil
}

func (b bsiIndex) find(ctx context.Context, c condition) (rowset.Set, error) {
	positive, negative := &b.halves[0], &b.halves[1]
	var rising, falling []codeRange
	for _, s := range c.spans {
		first := func(test func(types.Value) bool) uint64 {
			return positive.search(func(magnitude int64) bool { return test(b.keys.fromLong(magnitude)) })
		}
		rising = appendCodes(rising, codeRange{first(s.reached), first(s.past)})
	}
	for _, s := range slices.Backward(c.spans) {
		firstNot := func(test func(types.Value) bool) uint64 {
			return negative.search(func(magnitude int64) bool { return !test(b.keys.fromLong(-magnitude)) })
		}
		falling = appendCodes(falling, codeRange{firstNot(s.past), firstNot(s.reached)})
	}
	rows := newRowBits(b.rows)
	if err := positive.mark(ctx, rows, rising); err != nil {
		return nil, err
	}
	err := negative.mark(ctx, rows, falling)
	return rows.set(), err
}

// search returns the first code whose magnitude passes test, or the one after the last.
func (h *bsiHalf) search(test func(magnitude int64) bool) uint64 {
	low, high := uint64(0), uint64(h.greatest-h.least)+1
	for low < high {
		if middle := low + (high-low)/2; test(h.least + int64(middle)) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}
