package orc

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/format/orc/stream"
)

// lost is the row of a cursor whose streams are not all at one row.
const lost = -1

// cursor is the open streams of one stripe.
type cursor struct {
	scan   *scan
	stripe footer.Stripe
	layout *footer.StripeFooter
	end    int64 // the row after the stripe
	row    int64 // the next one in the streams

	columns []*columnReader // of the scan's fields
	seekers []*columnReader // all that have streams, nested ones too
	// indexes has the row index of each seeker. It is read by the first seek that can use it.
	indexes   []footer.RowIndex
	unindexed bool

	inputs       []*stream.Reader
	dictionaries []arrow.Array
	unloaded     []stream.Extent // the streams of dictionaries that have not been read
}

func (c *cursor) open(ctx context.Context) (err error) {
	s := c.scan
	c.unindexed = !s.indexed(c.stripe)
	for _, n := range s.nodes {
		if n.id != absent && c.layout == nil {
			if c.layout, err = s.stripeFooter(ctx, s.source, c.stripe); err != nil {
				return err
			}
		}
		reader, err := c.newReader(n, true)
		if err != nil {
			return err
		}
		c.columns = append(c.columns, reader)
	}
	c.end = c.stripe.FirstRow + c.stripe.Rows
	s.source.ShareAmong(len(c.inputs))
	return nil
}

func (c *cursor) close() {
	if c == nil {
		return
	}
	for _, in := range c.inputs {
		in.Close()
	}
	for _, dictionary := range c.dictionaries {
		dictionary.Release()
	}
	c.inputs, c.dictionaries = nil, nil
}

// input opens a stream of a column, until the cursor is closed.
func (c *cursor) input(n *node, kind int) *stream.Reader {
	in := c.scan.source.Open(c.layout.Columns[n.id].Streams[kind])
	c.inputs = append(c.inputs, in)
	return in
}

func (c *cursor) strideOf(row int64) int64 { return (row - c.stripe.FirstRow) / c.scan.Stride }

// worthSeeking reports whether the row index gets from one row to a later one faster than decoding does.
func (c *cursor) worthSeeking(from, to int64) bool {
	const fewRows = 1000
	return !c.unindexed && to-from >= fewRows && c.stripe.FirstRow+c.strideOf(to)*c.scan.Stride-from >= fewRows
}

// lastStride returns the last stride that is worth fetching together with the scan's row.
func (c *cursor) lastStride() int64 {
	end, bridged := c.scan.rows[0].End, int64(0)
	if c.scan.in.Cost().Waits {
		bridged = 500_000 // rows whose bytes cost less than another round of requests
	}
	for _, r := range c.scan.rows[1:] {
		if r.Start >= c.end || r.Start-end > bridged && c.worthSeeking(end, r.Start) {
			break
		}
		end = r.End
	}
	return c.strideOf(min(end, c.end) - 1)
}

// seek goes to the start of a row's stride, or of the stripe if there is no row index.
func (c *cursor) seek(ctx context.Context, row int64) error {
	var first, after int64 // strides; after is 0 for the stripe's end
	if !c.unindexed {
		first, after = c.strideOf(row), (c.lastStride()+1)%(c.strideOf(c.end-1)+1)
	}
	if c.indexes == nil && first+after > 0 {
		if err := c.loadIndexes(ctx); err != nil {
			return err
		}
		if c.unindexed {
			first, after = 0, 0
		}
	}
	wanted := c.unloaded
	c.unloaded, c.row = nil, lost
	for i, reader := range c.seekers {
		from, to := c.positions(i, first), c.positions(i, after)
		for _, track := range reader.tracks {
			end := to[0]
			if after == 0 {
				end = math.MaxUint64
			}
			wanted = append(wanted, track.Input().Expect(from[0], end))
			from, to = from[track.PositionWidth():], to[track.PositionWidth():]
		}
	}
	if err := c.scan.source.Prefetch(wanted); err != nil {
		return err
	}
	for i, reader := range c.seekers {
		positions := c.positions(i, first)
		for _, track := range reader.tracks {
			if err := track.Seek(positions); err != nil {
				return err
			}
			positions = positions[track.PositionWidth():]
		}
	}
	c.row = c.stripe.FirstRow + first*c.scan.Stride
	return nil
}

// streamStarts is the positions of any column's first stride, which some writers leave out.
var streamStarts [12]uint64

func (c *cursor) positions(seeker int, stride int64) []uint64 {
	if stride == 0 {
		return streamStarts[:]
	}
	return c.indexes[seeker][stride].Positions
}

// loadIndexes reads the row indexes, and gives up on them unless each has a position for every stream.
func (c *cursor) loadIndexes(ctx context.Context) error {
	ids := make([]int, len(c.seekers))
	for i, reader := range c.seekers {
		ids[i] = reader.id
	}
	indexes, err := c.scan.rowIndexes(ctx, c.scan.source, c.stripe, c.layout, ids)
	if err != nil {
		return err
	}
	c.indexes = indexes
	for i, reader := range c.seekers {
		width := 0
		for _, track := range reader.tracks {
			width += track.PositionWidth()
		}
		c.unindexed = c.unindexed || indexes[i] == nil
		for stride, entry := range indexes[i] {
			c.unindexed = c.unindexed || stride > 0 && len(entry.Positions) != width
		}
	}
	return nil
}
