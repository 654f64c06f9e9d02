// Package scratch hands out slices of numbers that count against the host's memory limit, and frees them together.
package scratch

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Space owns some slices. It is for one goroutine at a time.
type Space struct {
	mem    memory.Allocator
	blocks [][]byte
}

// New returns an empty space, which the caller must Free.
func New(mem memory.Allocator) *Space { return &Space{mem: mem} }

// Make returns n numbers of any value. It panics as the allocator does.
func Make[T arrow.NumericType](s *Space, n int) []T {
	if n == 0 {
		return nil
	}
	block := s.mem.Allocate(n * len(arrow.GetBytes(make([]T, 1))))
	s.blocks = append(s.blocks, block)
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
	s.blocks = nil
}
