package sst

import (
	"context"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Route is the data blocks that a look-up must visit.
type Route struct {
	stops []stop
	// Bytes is the size of those blocks.
	Bytes int64
	// selected is how many of the file's stored bytes lie wholly within the intervals.
	selected, stored int64
}

type stop struct {
	block     int
	intervals []key.Interval
}

// Rows estimates, from below, how many of a file's rows the route names. The blocks at the ends of each interval
// count for nothing, and no row counts for less than a byte, since runs of rows are cheap to decode and to read.
func (r Route) Rows(inFile int64) int64 {
	if r.selected == 0 {
		return 0
	}
	return min(r.selected, int64(float64(inFile)*float64(r.selected)/float64(r.stored)))
}

// Locate finds the blocks that may hold keys of the intervals, in one pass and without I/O.
func (t Table) Locate(intervals []key.Interval) (Route, error) {
	route := Route{stored: t.stored}
	from, firstOfStop := 0, 0
	for i, interval := range intervals {
		first, last, err := t.span(from, interval)
		if err != nil {
			return Route{}, err
		}
		first, from = max(first, from), max(last, from)
		for b := first; b <= last; b++ {
			if n := len(route.stops) - 1; n >= 0 && route.stops[n].block == b {
				route.stops[n].intervals = intervals[firstOfStop : i+1]
				continue
			}
			route.stops, firstOfStop = append(route.stops, stop{b, intervals[i : i+1]}), i
			route.Bytes += t.blocks[b].Size
			route.selected += t.selected(b, interval, first < b && b < last)
		}
	}
	return route, nil
}

// span returns the first and last block that may hold keys of an interval. None lies before the block from.
func (t Table) span(from int, interval key.Interval) (first, last int, err error) {
	// No key is in two blocks, so one that ends or starts with a whole-key bound has no neighbour to be searched.
	low, high := interval.Low, interval.High
	if t.layout == BTree && len(high.Prefix) == t.Codec.Columns() {
		high.After = false
	} else if t.layout == Bitmap && len(low.Prefix) == t.Codec.Columns() {
		low.After = true
	}
	first, err = t.seek(t.index, from, len(t.blocks), low)
	if last = first; err == nil && !interval.IsPoint(t.Codec.Columns()) {
		last, err = t.seek(t.index, first, len(t.blocks), high)
	}
	if t.layout == Bitmap {
		return max(first-1, 0), last - 1, err
	}
	return first, min(last, len(t.blocks)-1), err
}

// selected returns how many bytes of a block are known to lie within an interval.
func (t Table) selected(block int, interval key.Interval, inner bool) int64 {
	// A writer closes a block once it is full, so what goes beyond any sensible size is the last key's posting.
	const sensibleSize = 1 << 20
	size := t.blocks[block].Size
	if inner {
		return size
	}
	if t.layout == BTree && size > sensibleSize {
		if after, err := t.seek(t.index, block, block+1, interval.High); err == nil && after > block {
			return size - sensibleSize
		}
	}
	return 0
}

// Filter tests a key before its value is looked at. Goroutines may share it, and it must not keep the tuple.
type Filter func(tuple []types.Value) bool

// Postings adds the rows that some values of one block name to a list.
type Postings func(ctx context.Context, values [][]byte, into *posting.List) error

// Scan gathers the rows of the keys on a route that pass the filter, which may be nil.
func (t Table) Scan(ctx context.Context, route Route, filter Filter, postings Postings, into *posting.List) error {
	cost := t.File.Cost()
	requests := query.Coalesce(len(route.stops), func(i int) (start, end int64) {
		block := t.blocks[route.stops[i].block]
		return block.Offset, block.End() + TrailerSize
	}, cost.Gap, max(256<<10, cost.ReadAhead))
	return t.Env.Fetch(ctx, t.File.Path(), len(requests), func(ctx context.Context, i int) error {
		stops, w := route.stops[requests[i].First:requests[i].Last], window{table: t, end: requests[i].End}
		defer w.release()
		found := into.Fork()
		var values [][]byte
		use := func(values [][]byte) error { return postings(ctx, values, found) }
		for _, s := range stops {
			block, err := w.block(ctx, s.block, t.worthKeeping(route, s.block))
			if err != nil {
				return err
			}
			if values, err = t.match(values[:0], block, s.intervals, filter, use); err != nil {
				return err
			}
		}
		into.Join(found)
		return nil
	})
}

// worthKeeping decides whether a block goes into the cache. A long route would flush that. From a local disk a block is
// read faster than fresh memory is found for it, so one of a large file is kept only when it is wanted a second time.
func (t Table) worthKeeping(route Route, block int) bool {
	const mostStops = 32
	c := t.Env.Cache
	switch {
	case t.File.Cost().Waits:
		return route.Bytes <= c.Capacity()/4
	case t.stored <= c.Capacity()/32:
		return true
	case len(route.stops) > mostStops:
		return false
	}
	return cache.SeenBefore[Block](c, t.cacheKey(block))
}

// match hands to use the values of a block's keys that lie in the intervals and pass the filter. It does so in bounded
// batches, for which values is the room, since a block may have a hundred million keys.
func (t Table) match(values [][]byte, block Block, intervals []key.Interval, filter Filter, use func([][]byte) error) ([][]byte, error) {
	const batch = 1 << 16
	var tuple []types.Value
	at := 0
	for _, interval := range intervals {
		var end int
		var err error
		if at, end, err = t.entries(block, at, interval); err != nil {
			return nil, err
		}
		for ; at < end; at++ {
			raw, value, err := block.Entry(at)
			if err == nil && filter != nil {
				tuple, err = t.Codec.Decode(tuple[:0], raw)
			}
			if err != nil {
				return nil, Damaged(t.File, err)
			}
			if filter == nil || filter(tuple) {
				values = append(values, value)
			}
			if len(values) == batch {
				if err, values = use(values), values[:0]; err != nil {
					return nil, err
				}
			}
		}
	}
	return values, use(values)
}

// entries returns where an interval's keys start and end in a block. None lies before the entry from.
func (t Table) entries(block Block, from int, interval key.Interval) (start, end int, err error) {
	if start, err = t.seek(block, from, block.Len(), interval.Low); err != nil {
		return 0, 0, err
	}
	end = block.Len()
	if interval.IsPoint(t.Codec.Columns()) {
		end = min(end, start+1)
	}
	end, err = t.seek(block, start, end, interval.High)
	return start, end, err
}
