package orc

import (
	"math/bits"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/format/orc/stream"
)

// builder holds a reference to everything made for one batch, so that an error or a refused allocation leaks nothing.
type builder struct {
	mem         memory.Allocator
	scratch     *stream.Scratch
	allowance   int64 // bytes for any one column
	largest     int64
	most, total int64 // bytes of all columns; most may be 0 for any number
	held        []interface{ Release() }
}

func (b *builder) release() {
	for _, h := range b.held {
		h.Release()
	}
}

// admit must precede an allocation whose size comes from the file.
func (b *builder) admit(bytes int64) error {
	b.largest, b.total = max(b.largest, bytes), b.total+min(bytes, maxValueBytes)
	if bytes > b.allowance || b.most > 0 && b.total > b.most {
		return errOversize
	}
	return nil
}

func (b *builder) hold(a arrow.Array) arrow.ArrayData {
	b.held = append(b.held, a)
	return a.Data()
}

func (b *builder) data(t arrow.DataType, s slots, children []arrow.ArrayData, buffers ...*memory.Buffer) *array.Data {
	data := array.NewData(t, s.n, append([]*memory.Buffer{s.valid}, buffers...), children, s.n-s.values, 0)
	b.held = append(b.held, data)
	return data
}

// allocate returns a buffer of n values that are not zeroed.
func allocate[T any](b *builder, n int) (*memory.Buffer, []T) {
	var value T
	buffer := memory.NewResizableBuffer(b.mem)
	buffer.Resize(max(n*int(unsafe.Sizeof(value)), 1)) // consumers want a pointer even to nothing
	b.held = append(b.held, buffer)
	return buffer, viewAs[T](buffer.Bytes(), n)
}

// temporary returns n values that are valid until the next call.
func temporary[T any](b *builder, n int) []T {
	var value T
	return viewAs[T](b.scratch.Bytes(b.mem, n*int(unsafe.Sizeof(value))), n)
}

func viewAs[T any](bytes []byte, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), n)
}

// slots describes an array that is being decoded. ORC stores nothing for a NULL, where Arrow has a slot.
type slots struct {
	n      int
	values int            // how many slots are not NULL
	valid  *memory.Buffer // which they are; nil if all
	spans  []stream.Span  // where their values are in the column's streams
}

// spread moves the values from the start of dst to their slots, and zeroes the others.
func spread[T any](dst []T, s slots) {
	if s.valid == nil {
		return
	}
	var zero T
	valid, from := s.valid.Bytes(), s.values
	for i := s.n - 1; i >= from; i-- {
		if from == 0 {
			clear(dst[:i+1])
			return
		}
		// This form has no branch that depends on the bit.
		bit, v := int(valid[i>>3]>>(i&7)&1), dst[from-1]
		if bit == 0 {
			v = zero
		}
		dst[i], from = v, from-bit
	}
}

// spreadBits is spread for a bitmap, into a new one.
func spreadBits(b *builder, dense *memory.Buffer, s slots) *memory.Buffer {
	if s.valid == nil {
		return dense
	}
	buffer, dst := allocate[byte](b, (s.n+7)/8)
	src, from := dense.Bytes(), 0
	for i, mask := range s.valid.Bytes()[:len(dst)] {
		for dst[i] = 0; mask != 0; mask, from = mask&(mask-1), from+1 {
			if bitutil.BitIsSet(src, from) {
				dst[i] |= 1 << bits.TrailingZeros8(mask)
			}
		}
	}
	return buffer
}

func taken(spans []stream.Span) (n int64) {
	for _, span := range spans {
		n += span.Take
	}
	return n
}
