package parquet

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/format/parquet/encoding"
)

// vec is a growing slice in the host's memory. New elements are not zeroed, and encoding.Slack always follows them.
type vec[T any] struct {
	s     []T
	block []byte
}

// reserve makes room for n more elements.
func (v *vec[T]) reserve(mem memory.Allocator, n int) {
	var zero T
	if size := (len(v.s)+n)*int(unsafe.Sizeof(zero)) + encoding.Slack; size > len(v.block) {
		v.grow(mem, size)
	}
}

func (v *vec[T]) grow(mem memory.Allocator, size int) {
	const unit = 64
	block := mem.Allocate((max(size, len(v.block)*3/2) + unit - 1) &^ (unit - 1))
	s := append(encoding.Cast[T](block[:0:len(block)]), v.s...)
	v.free(mem)
	v.s, v.block = s, block
}

// extend adds n elements and returns them.
func (v *vec[T]) extend(mem memory.Allocator, n int) []T {
	v.reserve(mem, n)
	v.s = v.s[:len(v.s)+n]
	return v.s[len(v.s)-n:]
}

func (v *vec[T]) append(mem memory.Allocator, values ...T) { copy(v.extend(mem, len(values)), values) }

// reset drops the elements and returns n new ones.
func (v *vec[T]) reset(mem memory.Allocator, n int) []T {
	v.s = v.s[:0]
	return v.extend(mem, n)
}

func (v *vec[T]) free(mem memory.Allocator) {
	if v.block != nil {
		mem.Free(v.block)
	}
	*v = vec[T]{}
}

// finish hands the memory over to a buffer, and leaves v empty.
func (v *vec[T]) finish(mem memory.Allocator) *memory.Buffer {
	v.reserve(mem, 0)
	buffer := memory.NewBufferWithAllocator(v.block, mem)
	*v = vec[T]{}
	return buffer
}
