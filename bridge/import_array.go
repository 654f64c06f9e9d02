package main

// #include "glue.h"
import "C"

import (
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// importBatch returns columns that share the shell's memory wherever DuckDB's layout is ours. The caller releases them, even
// after an error.
func importBatch(mem memory.Allocator, batch *C.struct_ArrowArray, fields []types.Field) (b column.Batch, _ error) {
	b.Rows = int(batch.length)
	for i, child := range unsafe.Slice(batch.children, len(fields)) {
		data, err := importData(mem, child, fields[i].Type.Arrow(), fields[i].Name)
		if err != nil {
			return b, err
		}
		b.Columns = append(b.Columns, array.MakeFromData(data))
		data.Release()
	}
	return b, nil
}

// importData relies on DuckDB's arrays having no offsets.
func importData(mem memory.Allocator, in *C.struct_ArrowArray, t arrow.DataType, name string) (arrow.ArrayData, error) {
	n, pointers := int(in.length), unsafe.Slice(in.buffers, in.n_buffers)
	bytes := func(i, size int) []byte {
		if pointers[i] == nil || size == 0 {
			return nil
		}
		return unsafe.Slice((*byte)(pointers[i]), size)
	}
	offsets := func() []byte {
		if n == 0 {
			return make([]byte, 4)
		}
		return bytes(1, 4*(n+1))
	}
	buffers, nulls := []*memory.Buffer{nil}, int(in.null_count)
	if nulls != 0 && n > 0 {
		buffers[0] = memory.NewBufferBytes(bytes(0, (n+7)/8))
	}
	lend := func(data []byte) { buffers = append(buffers, memory.NewBufferBytes(data)) }
	own := func(size int) []byte {
		buffer := memory.NewResizableBuffer(mem)
		buffer.Resize(size)
		buffers = append(buffers, buffer)
		return buffer.Bytes()
	}
	var children []arrow.ArrayData
	defer func() {
		for _, buffer := range buffers[1:] {
			buffer.Release()
		}
		for _, child := range children {
			child.Release()
		}
	}()
	switch t.ID() {
	case arrow.STRING, arrow.BINARY:
		lend(offsets())
		lend(bytes(2, int(arrow.GetData[int32](offsets())[n])))
	case arrow.LIST, arrow.MAP:
		lend(offsets())
	case arrow.STRUCT, arrow.FIXED_SIZE_LIST:
	case arrow.DECIMAL64:
		wide, narrow := arrow.GetData[int64](bytes(1, 16*n)), arrow.GetData[int64](own(8*n))
		for i := range n {
			narrow[i] = wide[2*i]
		}
	case arrow.TIME32:
		micros, millis := arrow.GetData[int64](bytes(1, 8*n)), arrow.GetData[int32](own(4*n))
		for i := range n {
			if millis[i] = int32(micros[i] / 1000); micros[i]%1000 != 0 && (buffers[0] == nil || bitutil.BitIsSet(buffers[0].Bytes(), i)) {
				return nil, fault.Invalid("column %s has the time %s, but Paimon's TIME holds only milliseconds; round it with "+
					"(DATE '1970-01-01' + x)::TIMESTAMP_MS::TIME, or cast it to VARCHAR", name, time.UnixMicro(micros[i]).UTC().Format("15:04:05.999999"))
			}
		}
	default:
		lend(bytes(1, (n*t.(arrow.FixedWidthDataType).BitWidth()+7)/8))
	}
	if nested, ok := t.(arrow.NestedType); ok {
		for i, child := range unsafe.Slice(in.children, in.n_children) {
			data, err := importData(mem, child, nested.Fields()[i].Type, name)
			if err != nil {
				return nil, err
			}
			children = append(children, data)
		}
	}
	return array.NewData(t, n, buffers, children, nulls, 0), nil
}
