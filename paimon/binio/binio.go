// Package binio has the bounds-checked cursor under our decoders of binary formats.
package binio

import (
	"encoding/binary"
	"errors"
)

// ErrShort says that the input ended inside a value.
var ErrShort = errors.New("it is cut short")

// Cursor remembers its first failure, and returns zeros from then on. So a decoder reads fields in the order of their
// layout, and checks Err once before it uses or allocates from any.
type Cursor struct {
	Rest []byte
	Err  error
}

// Fail ends the reading, unless err is nil.
func (c *Cursor) Fail(err error) {
	if c.Err == nil && err != nil {
		c.Err, c.Rest = err, nil
	}
}

// Left returns the number of bytes that are left.
func (c *Cursor) Left() int64 { return int64(len(c.Rest)) }

// Take returns the next n bytes. A length that has wrapped around to below 0 is too long.
func (c *Cursor) Take(n int64) (taken []byte) {
	if uint64(n) > uint64(len(c.Rest)) {
		c.Fail(ErrShort)
		return nil
	}
	taken, c.Rest = c.Rest[:n:n], c.Rest[n:]
	return taken
}

// Byte returns the next one.
func (c *Cursor) Byte() byte {
	if b := c.Take(1); len(b) > 0 {
		return b[0]
	}
	return 0
}

// Accept takes the next byte if it is b.
func (c *Cursor) Accept(b byte) bool {
	found := len(c.Rest) > 0 && c.Rest[0] == b
	if found {
		c.Rest = c.Rest[1:]
	}
	return found
}

// BigEndian reads a signed integer of 1 to 8 bytes.
func (c *Cursor) BigEndian(width int64) (v int64) {
	for _, b := range c.Take(width) {
		v = v<<8 | int64(b)
	}
	return v << (64 - 8*width) >> (64 - 8*width)
}

// LittleEndian reads an unsigned integer of 1 to 8 bytes.
func (c *Cursor) LittleEndian(width int64) (v uint64) {
	for i, b := range c.Take(width) {
		v |= uint64(b) << (8 * i)
	}
	return v
}

// Uvarint reads an unsigned integer of seven bits to a byte.
func (c *Cursor) Uvarint() uint64 {
	v, n := binary.Uvarint(c.Rest)
	switch {
	case n < 0:
		c.Fail(errors.New("a number has over 64 bits"))
	case n == 0:
		c.Fail(ErrShort)
	default:
		c.Rest = c.Rest[n:]
	}
	return v
}
