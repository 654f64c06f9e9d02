// Package meta decodes Parquet's metadata: the footer, page headers and the page index.
//
// It keeps only the fields that a reader needs. Results alias the input and never change, so goroutines may share them.
// Errors do not name the file; those of a limit are fault.ErrUnsupported.
//
// The Thrift decoder is our own because parquet-go's allocates a list or a string at whatever length the input claims,
// and works by reflection, which costs allocations for every page header.
package meta

import (
	"errors"
	"fmt"
	"math"

	"duckdb-paimon-go/paimon/binio"
)

// The types of Thrift's compact protocol.
const (
	wireTrue = iota + 1
	wireFalse
	wireByte
	wireI16
	wireI32
	wireI64
	wireDouble
	wireBinary
	wireList
	wireSet
	wireMap
	wireStruct
	wireUUID
)

const maxThriftDepth = 32

// cursor reads Thrift's compact protocol. After a failure it returns zeros and ends every loop.
//
//	struct  fields, then a zero byte
//	field   id delta:4 type:4, the id as a zigzag varint if the delta is 0, the value (a boolean is its type)
//	list    size:4 type:4, the size as a varint if that is 15, the elements (a boolean takes a byte)
//	binary  varint length, bytes
type cursor struct {
	binio.Cursor
	wire    byte // the type of the value that comes next, or 0 once it has been read
	element bool // that value is in a list or a map
	depth   int
}

func newCursor(data []byte) cursor { return cursor{Cursor: binio.Cursor{Rest: data}, wire: wireStruct} }

func (c *cursor) zigzag() int64 {
	v := c.Uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// expect marks the next value as read, and reports whether its type lies in the given range.
func (c *cursor) expect(first, last byte) bool {
	if c.wire < first || c.wire > last {
		c.Fail(fmt.Errorf("a value has Thrift type %d in place of %d", c.wire, last))
	}
	c.wire = 0
	return c.Err == nil
}

func (c *cursor) bool() bool {
	wire := c.wire
	if c.expect(wireTrue, wireFalse) && c.element {
		wire = c.Byte()
	}
	return wire == wireTrue
}

func (c *cursor) int64() int64 {
	c.expect(wireI16, wireI64)
	return c.zigzag()
}

func (c *cursor) int() int {
	v := c.int64()
	if v < math.MinInt32 || v > math.MaxInt32 {
		c.Fail(fmt.Errorf("%d does not fit 32 bits", v))
		return 0
	}
	return int(v)
}

// binary returns nil only after a failure.
func (c *cursor) binary() []byte {
	c.expect(wireBinary, wireBinary)
	return c.Take(int64(c.Uvarint()))
}

func (c *cursor) enter(first, last byte) {
	if c.depth++; c.depth > maxThriftDepth {
		c.Fail(errors.New("structures are nested too deeply"))
	}
	c.expect(first, last)
}

// fields yields the ids of a struct's fields, and skips each value that the loop does not read.
func (c *cursor) fields(yield func(id int) bool) {
	c.enter(wireStruct, wireStruct)
	for id := 0; c.Err == nil; {
		header := c.Byte()
		if header == 0 {
			break
		}
		if id += int(header >> 4); header>>4 == 0 {
			id = int(c.zigzag())
		}
		c.announce(header&15, false)
		if c.Err != nil || !yield(id) {
			break
		}
		c.skip()
	}
	c.depth--
}

// elements runs once for each element of a list. Every element takes at least a byte, so whatever the loop appends is
// bounded by the input.
func (c *cursor) elements(yield func() bool) {
	c.enter(wireList, wireSet)
	for wire, size := c.listHeader(); size > 0 && c.Err == nil; size-- {
		c.announce(wire, true)
		if c.Err != nil || !yield() {
			break
		}
		c.skip()
	}
	c.depth--
}

func (c *cursor) listHeader() (wire byte, size uint64) {
	header := c.Byte()
	if size = uint64(header >> 4); size == 15 {
		size = c.Uvarint()
	}
	return header & 15, size
}

func (c *cursor) announce(wire byte, element bool) {
	if wire == 0 || wire > wireUUID {
		c.Fail(fmt.Errorf("there is no Thrift type %d", wire))
	}
	c.wire, c.element = wire, element
}

func (c *cursor) skip() {
	switch c.wire {
	case wireTrue, wireFalse:
		c.bool()
	case wireByte:
		c.Take(1)
	case wireI16, wireI32, wireI64:
		c.Uvarint()
	case wireDouble:
		c.Take(8)
	case wireUUID:
		c.Take(16)
	case wireBinary:
		c.binary()
	case wireList, wireSet:
		c.elements(func() bool { return true })
	case wireMap:
		c.skipMap()
	case wireStruct:
		c.fields(func(int) bool { return true })
	}
	c.wire = 0
}

func (c *cursor) skipMap() {
	c.enter(wireMap, wireMap)
	if size := c.Uvarint(); size > 0 {
		for wires := c.Byte(); size > 0 && c.Err == nil; size-- {
			c.announce(wires>>4, true)
			c.skip()
			c.announce(wires&15, true)
			c.skip()
		}
	}
	c.depth--
}
