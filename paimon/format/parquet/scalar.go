package parquet

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/types"
)

// scalar takes over the values that a leaf has collected, and moves them apart where NULLs come between.
func (a *assembler) scalar(f *field, n int) (arrow.ArrayData, error) {
	l := a.leaves[f.leaf]
	var valid validity
	if l.count != n {
		var err error
		if valid, err = a.validity(f, n); err != nil {
			return nil, err
		}
		if f.node.Def <= f.scope.def || n-valid.nulls != l.count {
			return nil, a.fail(f, errLevels)
		}
	}
	switch width := byteWidth(f.arrow); {
	case l.keep:
		d := l.dictionary
		t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: f.arrow}
		data := a.data(t, n, valid, nil, a.spread(l, 4, n, valid))
		buffers := []*memory.Buffer{d.offsetBuffer, d.dataBuffer}
		if width > 0 {
			buffers = buffers[1:]
		}
		data.SetDictionary(a.data(f.arrow, d.entries, validity{}, nil, buffers...))
		return data, nil
	case f.typ.Kind == types.Boolean:
		buffer, bits := allocate[byte](a, (n+7)/8)
		encoding.Bitmap(bits, a.spread(l, 1, n, valid).Bytes()[:n], 1)
		return a.data(f.arrow, n, valid, nil, buffer), nil
	case width == 0:
		return a.strings(f, l, n, valid), nil
	default:
		if err := a.convert(l, width, n); errors.Is(err, errFit) {
			return nil, a.file.unsupported("column %s is stored as %s, and %w its type %v", f.node.Path(), describe(f.node), err, f.typ)
		} else if err != nil {
			return nil, a.fail(f, err)
		}
		return a.data(f.arrow, n, valid, nil, a.spread(l, width, n, valid)), nil
	}
}

// convert replaces the leaf's values by those of the requested type, with room for n.
func (a *assembler) convert(l *leaf, width, n int) error {
	if l.plan.convert == nil {
		return nil
	}
	var converted vec[byte]
	defer converted.free(a.mem)
	converted.reserve(a.mem, n*width)
	err := l.plan.convert(converted.extend(a.mem, l.count*width), values{l.data.s, l.node.Width, l.offsets.s})
	l.data, converted, l.offsets.s = converted, l.data, l.offsets.s[:0]
	return err
}

func (a *assembler) spread(l *leaf, width, n int, valid validity) *memory.Buffer {
	if valid.nulls > 0 {
		l.data.extend(a.mem, (n-l.count)*width)
		switch data, bits := l.data.s, valid.buffer.Bytes(); width {
		case 1:
			encoding.Spread(data, bits, l.count)
		case 2:
			encoding.Spread(encoding.Cast[uint16](data), bits, l.count)
		case 4:
			encoding.Spread(encoding.Cast[uint32](data), bits, l.count)
		case 8:
			encoding.Spread(encoding.Cast[uint64](data), bits, l.count)
		default:
			encoding.SpreadWide(data, width, bits, l.count)
		}
	}
	return hold(a, l.data.finish(a.mem))
}

func (a *assembler) strings(f *field, l *leaf, n int, valid validity) arrow.ArrayData {
	if width := l.node.Width; width > 0 {
		for i := range l.offsets.reset(a.mem, l.count+1) {
			l.offsets.s[i] = int32(i * width)
		}
	}
	if valid.nulls > 0 {
		l.offsets.extend(a.mem, valid.nulls)
		encoding.SpreadOffsets(l.offsets.s, valid.buffer.Bytes(), l.count)
	}
	data := a.data(f.arrow, n, valid, nil, hold(a, l.offsets.finish(a.mem)), hold(a, l.data.finish(a.mem)))
	if !l.plan.text {
		return data
	}
	return hold(a, column.ToValidUTF8(a.mem, hold(a, array.NewStringData(data)))).Data()
}
