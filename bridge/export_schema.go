package main

// #include "glue.h"
import "C"

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/sql/functions"
)

// exportColumns fills out with a struct of the columns.
func exportColumns(columns []functions.Column, out *C.struct_ArrowSchema) {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.Type.ArrowField(c.Name)
	}
	exportField(arrow.Field{Type: arrow.StructOf(fields...)}, out)
	for i, child := range unsafe.Slice(out.children, len(columns)) {
		if columns[i].Virtual {
			child.flags |= C.PAIMON_COLUMN_VIRTUAL
		}
		if columns[i].Prefilter {
			child.flags |= C.PAIMON_COLUMN_PREFILTER
		}
		child.flags |= C.int64_t(columns[i].Role) * C.PAIMON_COLUMN_LOCATES // the bits are in the same order
		child.flags |= C.int64_t(columns[i].Rank) * C.PAIMON_COLUMN_RANKS_ASCENDING
	}
}

// exportField fills a zeroed schema.
func exportField(field arrow.Field, out *C.struct_ArrowSchema) {
	out.format, out.name = cString(formatOf(field.Type)), cString(field.Name)
	out.release = (*[0]byte)(C.release_schema)
	if field.Nullable {
		out.flags = C.ARROW_FLAG_NULLABLE
	}
	if field.HasMetadata() {
		out.metadata = (*C.char)(C.CBytes(encodeMetadata(field.Metadata)))
	}
	if nested, ok := field.Type.(arrow.NestedType); ok {
		out.n_children = C.int64_t(nested.NumFields())
		out.children = (**C.struct_ArrowSchema)(C.calloc(C.size_t(nested.NumFields()), C.size_t(unsafe.Sizeof(out))))
		children := unsafe.Slice(out.children, nested.NumFields())
		for i, child := range nested.Fields() {
			children[i] = (*C.struct_ArrowSchema)(C.calloc(1, C.sizeof_struct_ArrowSchema))
			exportField(child, children[i])
		}
	}
}

func encodeMetadata(metadata arrow.Metadata) []byte {
	out := binary.NativeEndian.AppendUint32(nil, uint32(metadata.Len()))
	for i, key := range metadata.Keys() {
		for _, text := range []string{key, metadata.Values()[i]} {
			out = append(binary.NativeEndian.AppendUint32(out, uint32(len(text))), text...)
		}
	}
	return out
}

var plainFormats = map[arrow.Type]string{
	arrow.BOOL: "b", arrow.INT8: "c", arrow.INT16: "s", arrow.INT32: "i", arrow.INT64: "l", arrow.FLOAT32: "f",
	arrow.FLOAT64: "g", arrow.STRING: "u", arrow.BINARY: "z", arrow.DATE32: "tdD", arrow.TIME32: "ttm",
	arrow.LIST: "+l", arrow.MAP: "+m", arrow.STRUCT: "+s",
}

// formatOf spells, as the C data interface does, the types that types.Type.Arrow gives.
func formatOf(t arrow.DataType) string {
	switch t := t.(type) {
	case arrow.DecimalType:
		return fmt.Sprintf("d:%d,%d,%d", t.GetPrecision(), t.GetScale(), t.BitWidth())
	case *arrow.TimestampType:
		return fmt.Sprintf("ts%c:%s", t.Unit.String()[0], t.TimeZone)
	case *arrow.FixedSizeListType:
		return fmt.Sprintf("+w:%d", t.Len())
	default:
		return plainFormats[t.ID()]
	}
}
