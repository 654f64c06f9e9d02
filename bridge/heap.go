package main

// #include <stdlib.h>
import "C"

import "unsafe"

// cHeap is the C library's allocator. Go's collector neither moves nor frees what it gives.
type cHeap struct{}

// Allocate implements blocks.Heap.
func (cHeap) Allocate(size int) []byte {
	const alignment = 64
	if start := C.aligned_alloc(alignment, C.size_t(size)); start != nil {
		return unsafe.Slice((*byte)(start), size)
	}
	return nil
}

// Free implements blocks.Heap.
func (cHeap) Free(block []byte) { C.free(unsafe.Pointer(unsafe.SliceData(block))) }
