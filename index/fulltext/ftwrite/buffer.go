package ftwrite

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// buffer is a slice in the allocator's memory. T must hold no pointers.
type buffer[T any] struct {
	mem   memory.Allocator
	block []byte
	items []T
}

// reserve makes room for n more items, so that append does not move them to Go's heap.
func (b *buffer[T]) reserve(n int) {
	if n > cap(b.items)-len(b.items) {
		b.grow(n)
	}
}

func (b *buffer[T]) grow(n int) {
	const least = 256
	count := max(len(b.items)+n, 2*cap(b.items), least)
	block := b.mem.Allocate(count * int(unsafe.Sizeof(*new(T))))
	items := unsafe.Slice((*T)(unsafe.Pointer(&block[0])), count)[:len(b.items)]
	copy(items, b.items)
	b.free()
	b.block, b.items = block, items
}

func (b *buffer[T]) add(items ...T) {
	b.reserve(len(items))
	b.items = append(b.items, items...)
}

// extend adds n items of any value, and returns the index of the first.
func (b *buffer[T]) extend(n int) int {
	b.reserve(n)
	b.items = b.items[:len(b.items)+n]
	return len(b.items) - n
}

func (b *buffer[T]) free() {
	if b.block != nil {
		b.mem.Free(b.block)
	}
	b.block, b.items = nil, nil
}

// encoder appends numbers, little-endian.
type encoder struct {
	buffer[byte]
	// pending is the bits of an unfinished byte, and pendingBits their count.
	pending     uint64
	pendingBits int
}

func newEncoder(mem memory.Allocator) encoder { return encoder{buffer: buffer[byte]{mem: mem}} }

func (e *encoder) size() uint64 { return uint64(len(e.items)) }

// uint appends the low bytes of v.
func (e *encoder) uint(v uint64, bytes int) {
	e.reserve(8)
	e.items = binary.LittleEndian.AppendUint64(e.items, v)[:len(e.items)+bytes]
}

func (e *encoder) u32(v uint32) { e.uint(uint64(v), 4) }
func (e *encoder) u64(v uint64) { e.uint(v, 8) }

// vint appends seven bits a byte, low first. The top bit marks the last byte.
func (e *encoder) vint(v uint64) {
	e.reserve(binary.MaxVarintLen64)
	for ; v >= 0x80; v >>= 7 {
		e.items = append(e.items, byte(v&0x7f))
	}
	e.items = append(e.items, byte(v)|0x80)
}

// bits appends a number of at most 56 bits, low bit first.
func (e *encoder) bits(v uint64, width int) {
	e.pending |= v << e.pendingBits
	e.pendingBits += width
	whole := e.pendingBits / 8
	e.uint(e.pending, whole)
	e.pending, e.pendingBits = e.pending>>(8*whole), e.pendingBits%8
}

// endBits pads the last byte.
func (e *encoder) endBits() { e.bits(0, -e.pendingBits&7) }
