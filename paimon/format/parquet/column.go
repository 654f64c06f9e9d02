package parquet

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// columnReader reads one column of the batch from one row group. Its leaves move in step, a page at most at a time.
// It ends an array where it likes; what a batch does not take of it waits for the next.
type columnReader struct {
	assembler
	binding *binding
	weight  int64 // the bytes of its chunks

	rest  rowset.Set // the ranges that are not yet read to their end
	next  int64      // no earlier row is left
	picks []rowset.Range

	ready arrow.Array
	taken int // rows of ready
}

func (s *stream) newColumnReader(b *binding, group *meta.RowGroup, rows rowset.Set) *columnReader {
	f := s.file
	c := &columnReader{assembler: assembler{file: f, mem: f.env.Mem}, binding: b, rest: rows}
	for i := range b.leaves {
		plan := &b.leaves[i]
		chunk := &group.Chunks[plan.node.Column]
		reader := chunkReader{file: f, io: &s.io, node: plan.node, group: group, chunk: chunk, wanted: rows, in: input{file: f}, front: input{file: f}}
		c.leaves = append(c.leaves, &leaf{chunkReader: reader, plan: plan, mem: c.mem, lookup: s.lookup})
		c.weight += chunk.Length
	}
	return c
}

// fill makes an array of up to limit rows ready.
func (c *columnReader) fill(ctx context.Context, limit int) (err error) {
	rows := 0
	for full := false; rows < limit && !full; {
		start := max(c.next, c.rest[0].Start)
		end, err := c.reach(ctx, start)
		if err != nil {
			return err
		} else if end == start {
			break
		}
		picked := c.pick(end, limit-rows)
		for _, l := range c.leaves {
			if rows == 0 {
				l.begin(limit)
			}
			if err := l.read(ctx, c.picks); err != nil {
				return err
			}
			full = full || l.size() >= l.most
		}
		rows += picked
	}
	c.ready, err = c.assemble(c.binding.root, rows)
	if len(c.rest) == 0 {
		c.closeLeaves()
	}
	return err
}

func (c *columnReader) reach(ctx context.Context, row int64) (int64, error) {
	end := int64(math.MaxInt64)
	for _, l := range c.leaves {
		reach, err := l.reach(ctx, row)
		if err != nil {
			return 0, err
		}
		end = min(end, reach)
	}
	return end, query.Checkpoint(ctx)
}

// pick moves up to limit of the next rows, all before end, to picks, and returns their number.
func (c *columnReader) pick(end int64, limit int) (rows int) {
	c.picks = c.picks[:0]
	for rows < limit && len(c.rest) > 0 && max(c.next, c.rest[0].Start) < end {
		start := max(c.next, c.rest[0].Start)
		c.next = min(c.rest[0].End, end, start+int64(limit-rows))
		c.picks = append(c.picks, rowset.Range{Start: start, End: c.next})
		if rows += int(c.next - start); c.next == c.rest[0].End {
			c.rest = c.rest[1:]
		}
	}
	return rows
}

func (c *columnReader) waiting() int {
	if c.ready == nil {
		return 0
	}
	return c.ready.Len() - c.taken
}

// take returns the next n of the rows that are ready.
func (c *columnReader) take(n int) arrow.Array {
	out := c.ready
	if n == out.Len() {
		c.ready = nil
		return out
	}
	out = array.NewSlice(out, int64(c.taken), int64(c.taken+n))
	if c.taken += n; c.waiting() == 0 {
		c.ready.Release()
		c.ready, c.taken = nil, 0
	}
	return out
}

func (c *columnReader) closeLeaves() {
	for _, l := range c.leaves {
		l.close()
	}
	c.slots.free(c.mem)
}

func (c *columnReader) close() {
	c.closeLeaves()
	if c.ready != nil {
		c.ready.Release()
		c.ready = nil
	}
}
