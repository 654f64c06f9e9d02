package roaring64

import (
	"cmp"
	"slices"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/rowset"
)

// A container is: u8 form | i32 values | the body that it has in a 32-bit Roaring bitmap.
const (
	formRuns = iota
	formBits
	formList

	containerValues = 1 << 16
	mostListed      = 4096
)

// container holds the lowest 16 bits of the values that share the others.
type container struct {
	slot    int
	values  rowset.Set
	pending []rowset.Range // further values in any order, so that adding a few to many costs little
	isRuns  bool
}

func readContainer(c *binio.Cursor, slot int) *container {
	form, count := c.Byte(), int64(c.LittleEndian(4))
	out := &container{slot: slot, isRuns: form == formRuns}
	var end int64
	add := func(start, length int64) {
		if start < end || start+length > containerValues {
			c.Fail(errDamaged)
			return
		}
		out.values, end = out.values.Append(start, start+length), start+length
	}
	switch form {
	case formRuns:
		for n := c.LittleEndian(2); n > 0 && c.Err == nil; n-- {
			add(int64(c.LittleEndian(2)), int64(c.LittleEndian(2))+1)
		}
	case formBits:
		for base := 0; base < containerValues && c.Err == nil; base += 64 {
			for start, length := range rowset.RunsOfBits(c.LittleEndian(8)) {
				add(int64(base+start), int64(length))
			}
		}
	case formList:
		for n := count; n > 0 && c.Err == nil; n-- {
			add(int64(c.LittleEndian(2)), 1)
		}
	}
	if form > formList || out.values.Count() != count {
		c.Fail(errDamaged)
	}
	return out
}

func (c *container) add(other *container) {
	c.pending = append(append(c.pending, other.values...), other.pending...)
	c.isRuns = c.isRuns || other.isRuns
	if len(c.pending) >= len(c.values)/8 {
		c.settle()
	}
}

// settle takes in the pending values, and chooses the form as Java's union does.
func (c *container) settle() {
	if len(c.pending) > 0 {
		slices.SortFunc(c.pending, func(a, b rowset.Range) int { return cmp.Compare(a.Start, b.Start) })
		var added rowset.Set
		for _, r := range c.pending {
			added = added.Append(r.Start, r.End)
		}
		c.values, c.pending = rowset.Union(c.values, added), nil
		c.isRuns = c.isRuns && c.runBytes() <= 2*min(c.values.Count()+1, mostListed)
	}
	c.isRuns = c.isRuns || c.runBytes() < 2*min(c.values.Count(), mostListed)
}

func (c *container) runBytes() int64 { return 2 + 4*int64(len(c.values)) }

func (c *container) append(out []byte) []byte {
	c.settle()
	switch count := uint32(c.values.Count()); {
	case c.isRuns:
		out = le.AppendUint16(le.AppendUint32(append(out, formRuns), count), uint16(len(c.values)))
		for _, r := range c.values {
			out = le.AppendUint16(le.AppendUint16(out, uint16(r.Start)), uint16(r.Len()-1))
		}
	case count <= mostListed:
		out = le.AppendUint32(append(out, formList), count)
		for v := range c.values.Rows() {
			out = le.AppendUint16(out, uint16(v))
		}
	default:
		out = le.AppendUint32(append(out, formBits), count)
		var words [containerValues / 64]uint64
		for _, r := range c.values {
			r.SetBits(words[:])
		}
		for _, word := range words {
			out = le.AppendUint64(out, word)
		}
	}
	return out
}
