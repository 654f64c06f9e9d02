package stream

import (
	"encoding/binary"
	"math/bits"
)

// Bytes decodes the run-length encoding of bytes:
//
//	n = 0..127   | one byte, to be repeated n+3 times
//	n = -128..-1 | -n bytes
//
// A position is the stream's, then a number of bytes.
type Bytes struct {
	in       *Reader
	run      [130 + 8]byte // with room to load a word at the last byte
	at, size int
}

// NewBytes returns a decoder of in.
func NewBytes(in *Reader) *Bytes { return &Bytes{in: in} }

// Input implements Seeker.
func (d *Bytes) Input() *Reader { return d.in }

// PositionWidth implements Seeker.
func (d *Bytes) PositionWidth() int { return d.in.PositionWidth() + 1 }

// Seek implements Seeker.
func (d *Bytes) Seek(position []uint64) error {
	d.at, d.size = 0, 0
	n, err := d.in.runOffset(position)
	if err != nil {
		return err
	}
	return d.advance(nil, n)
}

func (d *Bytes) nextRun() error {
	if err := d.in.need(2); err != nil {
		return err
	}
	header := int(int8(d.in.data[0]))
	if header >= 0 {
		d.at, d.size = 0, header+3
		word := uint64(d.in.data[1]) * 0x0101010101010101
		for i := 0; i < d.size; i += 8 {
			binary.LittleEndian.PutUint64(d.run[i:], word)
		}
		d.in.data = d.in.data[2:]
		return nil
	}
	if err := d.in.need(1 - header); err != nil {
		return err
	}
	d.at, d.size = 0, copy(d.run[:-header], d.in.data[1:])
	d.in.data = d.in.data[1-header:]
	return nil
}

// advance consumes n bytes, and stores them unless dst is nil.
func (d *Bytes) advance(dst []byte, n int64) error {
	for n > 0 {
		if d.at == d.size {
			if err := d.nextRun(); err != nil {
				return err
			}
		}
		step := int(min(n, int64(d.size-d.at)))
		dst = dst[copy(dst, d.run[d.at:d.at+step]):]
		d.at, n = d.at+step, n-int64(step)
	}
	return nil
}

// Read fills dst with the bytes that spans take.
func (d *Bytes) Read(dst []byte, spans []Span) error {
	for _, span := range spans {
		if err := d.advance(nil, span.Skip); err != nil {
			return err
		}
		if err := d.advance(dst, span.Take); err != nil {
			return err
		}
		dst = dst[span.Take:]
	}
	return nil
}

// Bits decodes booleans: Bytes, each filled from its highest bit down. A position is that of Bytes, then a number of bits.
type Bits struct {
	bytes Bytes
	used  int // bits of the current byte
}

// NewBits returns a decoder of in.
func NewBits(in *Reader) *Bits { return &Bits{bytes: Bytes{in: in}} }

// BitmapSize returns how many bytes Bits.Read needs for n bits.
func BitmapSize(n int) int { return n/8 + 8 }

// Input implements Seeker.
func (d *Bits) Input() *Reader { return d.bytes.in }

// PositionWidth implements Seeker.
func (d *Bits) PositionWidth() int { return d.bytes.PositionWidth() + 1 }

// Seek implements Seeker.
func (d *Bits) Seek(position []uint64) error {
	d.used = 0
	n := position[d.bytes.PositionWidth()]
	if n > 8 {
		return d.bytes.in.corrupt("has a row index with a bit position beyond a byte")
	}
	if err := d.bytes.Seek(position); err != nil {
		return err
	}
	_, err := d.advance(nil, 0, int64(n))
	return err
}

// advance consumes n bits and counts the ones. Unless dst is nil it adds them there, from bit number at on.
func (d *Bits) advance(dst []byte, at, n int64) (ones int64, err error) {
	const wordBits = 56 // what a word holds at any bit offset
	for b := &d.bytes; n > 0; {
		if b.at == b.size {
			if err := b.nextRun(); err != nil {
				return 0, err
			}
		}
		step := min(n, int64(8*(b.size-b.at)-d.used), wordBits)
		word := bits.Reverse64(binary.BigEndian.Uint64(b.run[b.at:])<<d.used) & (1<<step - 1)
		if dst != nil {
			target := dst[at/8:]
			binary.LittleEndian.PutUint64(target, uint64(target[0])|word<<(at%8))
		}
		ones, at, n = ones+int64(bits.OnesCount64(word)), at+step, n-step
		d.used += int(step)
		b.at, d.used = b.at+d.used/8, d.used%8
	}
	return ones, nil
}

// Read makes dst an Arrow bitmap of the bits that spans take. It appends to ones the same spans, counted in ones only.
func (d *Bits) Read(dst []byte, spans, ones []Span) ([]Span, error) {
	clear(dst)
	var at int64
	for _, span := range spans {
		skipped, err := d.advance(nil, 0, span.Skip)
		if err != nil {
			return nil, err
		}
		taken, err := d.advance(dst, at, span.Take)
		if err != nil {
			return nil, err
		}
		ones, at = AppendSpan(ones, skipped, taken), at+span.Take
	}
	return ones, nil
}
