package container

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
)

var (
	errShort  = errors.New("a value runs past the end")
	errNumber = errors.New("a number is out of range")
	errBranch = errors.New("a union has no such branch")
)

// Cursor reads values in Avro's binary encoding. After its first failure it returns zeros, so check Err once per record.
type Cursor struct {
	data []byte
	pos  int
	err  error
}

// NewCursor returns a cursor at the start of data.
func NewCursor(data []byte) Cursor { return Cursor{data: data} }

// Err returns the first failure.
func (c *Cursor) Err() error { return c.err }

// Len returns the number of bytes left.
func (c *Cursor) Len() int { return len(c.data) - c.pos }

// Fail ends the reading.
func (c *Cursor) Fail(err error) {
	if c.pos = len(c.data); c.err == nil {
		c.err = err
	}
}

// Long reads a long or an int: a zigzag varint.
func (c *Cursor) Long() int64 {
	// Numbers of up to eight bytes are decoded without a branch on their length, which no processor predicts.
	if rest := c.data[c.pos:]; len(rest) >= 8 {
		word := binary.LittleEndian.Uint64(rest)
		if stops := ^word & 0x8080808080808080; stops != 0 {
			c.pos += bits.TrailingZeros64(stops)>>3 + 1
			word &= stops ^ (stops - 1)
			word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
			word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
			word = word&0x000000000fffffff | word&0x0fffffff00000000>>4
			return int64(word>>1) ^ -int64(word&1)
		}
	}
	v, n := binary.Varint(c.data[c.pos:])
	switch {
	case n == 0:
		c.Fail(errShort)
	case n < 0:
		c.Fail(errNumber)
	default:
		c.pos += n
	}
	return v
}

// Int reads an int.
func (c *Cursor) Int() int32 {
	v := c.Long()
	if v != int64(int32(v)) {
		c.Fail(errNumber)
		return 0
	}
	return int32(v)
}

// Take consumes the next byte if it is b.
func (c *Cursor) Take(b byte) bool {
	if uint(c.pos) < uint(len(c.data)) && c.data[c.pos] == b {
		c.pos++
		return true
	}
	return false
}

// Bool reads a boolean.
func (c *Cursor) Bool() bool {
	if c.Take(1) {
		return true
	}
	if !c.Take(0) {
		c.Fail(errNumber)
	}
	return false
}

// Float reads a float.
func (c *Cursor) Float() float32 {
	if b := c.Fixed(4); len(b) == 4 {
		return math.Float32frombits(binary.LittleEndian.Uint32(b))
	}
	return 0
}

// Double reads a double.
func (c *Cursor) Double() float64 {
	if b := c.Fixed(8); len(b) == 8 {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// Fixed returns the next n bytes without copying them.
func (c *Cursor) Fixed(n int) []byte {
	rest := c.data[c.pos:]
	if uint(n) > uint(len(rest)) {
		c.Fail(errShort)
		return nil
	}
	c.pos += n
	return rest[:n]
}

// Bytes reads bytes or a string without copying them.
func (c *Cursor) Bytes() []byte {
	if rest := c.data[c.pos:]; len(rest) > 0 && rest[0]&0x81 == 0 {
		if end := 1 + int(rest[0]>>1); end <= len(rest) {
			c.pos += end
			return rest[1:end]
		}
	}
	return c.Fixed(int(c.Long()))
}

// Count starts the next run of an array's or a map's items and returns their number, which is at most Len.
// The last run is empty.
func (c *Cursor) Count() int {
	n := c.Long()
	if n < 0 {
		n = -n
		c.Long() // the run's size in bytes
	}
	if uint64(n) > uint64(c.Len()) {
		c.Fail(errShort)
		return 0
	}
	return int(n)
}

// Branch reads which branch of a union follows. For any other schema it reads nothing and returns s.
func (c *Cursor) Branch(s *Schema) *Schema {
	if s.Kind != Union {
		return s
	}
	i := c.Long()
	if uint64(i) >= uint64(len(s.Branches)) {
		c.Fail(errBranch)
		i = 0
	}
	return s.Branches[i]
}

// Skip skips a value.
func (c *Cursor) Skip(s *Schema) {
	if s.Kind == Union {
		if len(s.Branches) == 2 && c.Take(2) {
			s = s.Branches[1]
		} else {
			s = c.Branch(s)
		}
	}
	switch s.Kind {
	case Int, Long, Enum:
		c.Long()
	case Bytes, String:
		c.Bytes()
	case Boolean, Float, Double, Fixed:
		c.Fixed(s.Size)
	case Record:
		for i := range s.Fields {
			c.Skip(s.Fields[i].Schema)
		}
	case Array, Map:
		c.skipItems(s)
	}
}

func (c *Cursor) skipItems(s *Schema) {
	for n := c.Count(); n > 0; n = c.Count() {
		if s.Kind == Array && s.Items.Size > 0 {
			c.Fixed(n * s.Items.Size)
			continue
		}
		for ; n > 0 && c.err == nil; n-- {
			if s.Kind == Map {
				c.Bytes()
			}
			c.Skip(s.Items)
		}
	}
}
