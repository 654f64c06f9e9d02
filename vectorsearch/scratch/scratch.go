// Package scratch hands out slices of numbers that count against the host's memory limit, and frees them together.
package scratch

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// Space owns some slices. It is for one goroutine at a time.
type Space struct {
	mem    memory.Allocator
	blocks [][]byte
	room   fileio.Room
	unmap  []func()
}

// New returns an empty space, which the caller must Free.
func New(mem memory.Allocator) *Space { return &Space{mem: mem} }

// Within is New, but a slice that would take much of the room's memory lies in a temporary file.
func Within(mem memory.Allocator, room fileio.Room) *Space { return &Space{mem: mem, room: room} }

func (s *Space) allocate(size int) []byte {
	if s.room.Scratch == nil || int64(size) <= s.room.Memory/6 {
		s.blocks = append(s.blocks, s.mem.Allocate(size))
		return s.blocks[len(s.blocks)-1]
	}
	block, unmap, err := s.room.Map(size, "the vectors of one list")
	if err != nil {
		panic(fault.Mark(fault.ErrMemory, err))
	}
	s.unmap = append(s.unmap, unmap)
	return block
}

// Make returns n numbers of any value. It panics as the allocator does.
func Make[T arrow.NumericType](s *Space, n int) []T {
	if n == 0 {
		return nil
	}
	block := s.allocate(n * len(arrow.GetBytes(make([]T, 1))))
	return arrow.GetData[T](block)[:n:n]
}

// Zeros is Make for numbers that are 0.
func Zeros[T arrow.NumericType](s *Space, n int) []T {
	values := Make[T](s, n)
	clear(values)
	return values
}

// Free ends the life of the slices made so far.
func (s *Space) Free() {
	for _, block := range s.blocks {
		s.mem.Free(block)
	}
	for _, unmap := range s.unmap {
		unmap()
	}
	s.blocks, s.unmap = nil, nil
}
