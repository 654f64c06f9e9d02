package binio

import (
	"errors"
	"testing"
)

func TestNothingIsReadAfterAFailure(t *testing.T) {
	c := Cursor{Rest: []byte{0xff, 0xfe, 1, 2, 0x81, 1, 7, 8}}
	if be, le, v := c.BigEndian(2), c.LittleEndian(2), c.Uvarint(); be != -2 || le != 0x0201 || v != 129 || c.Err != nil {
		t.Errorf("got %d, %d, %d and %v", be, le, v, c.Err)
	}
	if c.Take(-1) != nil || c.Byte() != 0 || !errors.Is(c.Err, ErrShort) {
		t.Errorf("got %+v", c)
	}
}

func FuzzCursor(f *testing.F) {
	f.Add([]byte{3, 1, 2, 3, 4})
	f.Fuzz(func(t *testing.T, data []byte) {
		c := Cursor{Rest: data}
		n := c.Uvarint()
		if taken := c.Take(int64(n)); (c.Err == nil) != (uint64(len(taken)) == n && len(data) > 0) && n != 0 {
			t.Errorf("got %d of %d bytes, and %v", len(taken), n, c.Err)
		}
	})
}
