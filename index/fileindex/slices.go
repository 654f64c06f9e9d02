package fileindex

import (
	"context"
	"sort"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// rowBits has a bit for each row of a file.
type rowBits []uint64

func newRowBits(rows int64) rowBits { return make(rowBits, (rows+63)/64) }

func (b rowBits) add(rows rowset.Set) {
	for _, r := range rows {
		r.SetBits(b)
	}
}

func (b rowBits) set() rowset.Set {
	var rows rowset.Set
	for i, word := range b {
		for start, length := range rowset.RunsOfBits(word) {
			rows = rows.Append(int64(64*i+start), int64(64*i+start+length))
		}
	}
	return rows
}

// bitSlices gives some rows a code each, as one bitmap per bit of the codes. The zero bitSlices has no rows.
// They are kept uncompressed, since the low bits of the codes are noise.
type bitSlices struct {
	present rowBits
	bits    []rowBits // the lowest first
}

// maxSliceBits bounds the rows of a file times the bits of its codes.
const maxSliceBits = 1 << 30

// rowBits reads a bitmap.
func (c *cursor) rowBits(rows int64) rowBits {
	bits := newRowBits(rows)
	if c.Err == nil {
		var rest []byte
		rest, c.Err = rowset.RoaringBits(bits, rows, c.Rest)
		c.Rest = rest
	}
	return bits
}

// readBits reads the bitmaps of so many bits.
func (s *bitSlices) readBits(c *cursor, count, rows int64) {
	c.require(count < 64, "too many bit slices")
	if count*rows > maxSliceBits {
		c.Fail(fault.Unsupported("%d bit slices of %d rows exceed the limit of %d bits", count, rows, maxSliceBits))
	}
	for ; count > 0 && c.Err == nil; count-- {
		bits, stray := c.rowBits(rows), uint64(0)
		for i, word := range bits {
			stray |= word &^ s.present[i]
		}
		c.require(stray == 0, "a value for a row that is NULL")
		s.bits = append(s.bits, bits)
	}
}

func (s *bitSlices) footprint() int64 { return int64(8 * len(s.present) * (len(s.bits) + 1)) }

// codeRange is the codes from start up to end.
type codeRange struct{ start, end uint64 }

// appendCodes adds a range that starts no earlier than the last.
func appendCodes(ranges []codeRange, r codeRange) []codeRange {
	last := len(ranges) - 1
	switch {
	case r.start >= r.end:
	case last >= 0 && r.start <= ranges[last].end:
		ranges[last].end = max(ranges[last].end, r.end)
	default:
		ranges = append(ranges, r)
	}
	return ranges
}

// mark adds to out the rows whose codes lie in the ranges.
func (s *bitSlices) mark(ctx context.Context, out rowBits, ranges []codeRange) error {
	for i, rows := range s.present {
		if i%4096 == 0 && query.Checkpoint(ctx) != nil {
			return query.Checkpoint(ctx)
		}
		out[i] |= s.descend(i, rows, len(s.bits), 0, ranges)
	}
	return nil
}

// descend sorts out 64 rows at a time, bit by bit from the top. The codes of these rows equal base but for their
// lowest bits, and the ranges are those that might hold one.
func (s *bitSlices) descend(word int, rows uint64, bits int, base uint64, ranges []codeRange) uint64 {
	switch {
	case rows == 0 || len(ranges) == 0:
		return 0
	case ranges[0].start <= base && base+1<<bits <= ranges[0].end:
		return rows
	case bits == 0:
		return 0
	}
	bits--
	middle, ones := base+1<<bits, s.bits[bits][word]
	low := ranges[:sort.Search(len(ranges), func(i int) bool { return ranges[i].start >= middle })]
	high := ranges[len(low):]
	if len(low) > 0 && low[len(low)-1].end > middle {
		high = ranges[len(low)-1:]
	}
	return s.descend(word, rows&^ones, bits, base, low) | s.descend(word, rows&ones, bits, middle, high)
}
