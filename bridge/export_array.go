package main

// #include "glue.h"
import "C"

import (
	"runtime"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/bridge/blocks"
	"duckdb-paimon-go/paimon/column"
)

// maxBuffers is what a string array has: validity, offsets and bytes.
const maxBuffers = 3

// node is an exported array with room for what it points at.
type node struct {
	array   C.struct_ArrowArray
	buffers [maxBuffers]unsafe.Pointer
	empty   [2]int64 // stands in for a buffer of no bytes, which must not be a null pointer
}

// export owns a batch that the shell holds.
//
// Arrow's own exporter costs several allocations and a call back into Go for each array, and applies the offset of a
// sliced struct twice. This one makes one allocation and one call for the batch.
type export struct {
	columns []arrow.ArrayData
	arena   *blocks.Arena
	memory  unsafe.Pointer
	nodes   []node                 // the unused rest
	links   []*C.struct_ArrowArray // likewise
	pinner  runtime.Pinner
}

// exportBatch fills out with a struct array that keeps the batch's columns alive until it is released.
func (h *host) exportBatch(batch column.Batch, out *C.struct_ArrowArray) {
	e := &export{arena: h.arena, columns: make([]arrow.ArrayData, len(batch.Columns))}
	count := 1
	for i, c := range batch.Columns {
		if c.Len() != batch.Rows {
			panic("a batch's columns differ in length")
		}
		e.columns[i] = c.Data()
		count += countArrays(c.Data())
	}
	nodeBytes := uintptr(count) * unsafe.Sizeof(node{})
	e.memory = C.malloc(C.size_t(nodeBytes + uintptr(count)*unsafe.Sizeof(out)))
	clear(unsafe.Slice((*byte)(e.memory), nodeBytes+uintptr(count)*unsafe.Sizeof(out)))
	e.nodes = unsafe.Slice((*node)(e.memory), count)
	e.links = unsafe.Slice((**C.struct_ArrowArray)(unsafe.Add(e.memory, nodeBytes)), count)

	root := e.newNode(batch.Rows, 1, e.columns)
	for _, data := range e.columns {
		data.Retain()
	}
	e.arena.Retain()
	root.array.release = (*[0]byte)(C.release_root_array)
	C.set_array_owner(&root.array, newHandle(e, h.handles))
	// Copied as bytes, since the handle and what out held before are no pointers for the collector to look at.
	copy(bytesOf(out), bytesOf(&root.array))
}

func bytesOf(a *C.struct_ArrowArray) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(a)), C.sizeof_struct_ArrowArray)
}

func countArrays(data arrow.ArrayData) int {
	count := 1
	if data.DataType().ID() == arrow.DICTIONARY {
		count += countArrays(data.Dictionary())
	}
	for _, child := range data.Children() {
		count += countArrays(child)
	}
	return count
}

func (e *export) newNode(length, buffers int, children []arrow.ArrayData) *node {
	n := &e.nodes[0]
	e.nodes = e.nodes[1:]
	n.array.length, n.array.n_buffers, n.array.buffers = C.int64_t(length), C.int64_t(buffers), &n.buffers[0]
	n.array.release = (*[0]byte)(C.release_child_array)
	links := e.links[:len(children)]
	e.links = e.links[len(children):]
	for i, child := range children {
		links[i] = e.array(child)
	}
	n.array.n_children, n.array.children = C.int64_t(len(children)), unsafe.SliceData(links)
	return n
}

func (e *export) array(data arrow.ArrayData) *C.struct_ArrowArray {
	buffers := data.Buffers()[:len(data.DataType().Layout().Buffers)]
	n := e.newNode(data.Len(), len(buffers), data.Children())
	n.array.offset, n.array.null_count = C.int64_t(data.Offset()), C.int64_t(data.NullN())
	for i, buffer := range buffers {
		switch {
		case buffer != nil && buffer.Len() > 0:
			start := unsafe.Pointer(&buffer.Bytes()[0])
			e.pinner.Pin(start) // does nothing for the arena's memory
			n.buffers[i] = start
		case i > 0:
			n.buffers[i] = unsafe.Pointer(&n.empty)
		default:
			n.array.null_count = 0
		}
	}
	if data.DataType().ID() == arrow.DICTIONARY {
		n.array.dictionary = e.array(data.Dictionary())
	}
	return &n.array
}

// Close is called when the shell releases the batch.
func (e *export) Close() {
	C.free(e.memory)
	e.pinner.Unpin()
	for _, data := range e.columns {
		data.Release()
	}
	e.arena.Release()
}
