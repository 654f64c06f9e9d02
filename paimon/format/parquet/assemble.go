package parquet

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/format/variant"
	"duckdb-paimon-go/paimon/types"
)

// assembler makes one array from what the leaves of a column have collected, from the outside in.
// It holds a reference to every piece until the array is done, so that no failure leaks one.
type assembler struct {
	file   *file
	mem    memory.Allocator
	leaves []*leaf
	held   []interface{ Release() }
	slots  vec[byte] // the definition level of each slot of the field at hand
}

// validity is a bitmap of the slots that are not NULL. It has no buffer if none is.
type validity struct {
	buffer *memory.Buffer
	nulls  int
}

// assemble leaves the leaves empty.
func (a *assembler) assemble(f *field, rows int) (arrow.Array, error) {
	defer a.release()
	for _, l := range a.leaves {
		if l.node.Rep > 0 {
			l.out.starts.append(a.mem, int32(l.out.entries))
		}
	}
	data, err := a.build(f, rows)
	if err != nil {
		return nil, err
	}
	for _, l := range a.leaves {
		l.count, l.keep, l.out.entries = 0, false, 0
		l.out.def.s, l.out.rep.s, l.out.starts.s = l.out.def.s[:0], l.out.rep.s[:0], l.out.starts.s[:0]
	}
	return array.MakeFromData(data), nil
}

func (a *assembler) release() {
	for _, h := range a.held {
		h.Release()
	}
	clear(a.held)
	a.held = a.held[:0]
}

func hold[T interface{ Release() }](a *assembler, piece T) T {
	a.held = append(a.held, piece)
	return piece
}

func allocate[T any](a *assembler, n int) (*memory.Buffer, []T) {
	var v vec[T]
	s := v.extend(a.mem, n)
	return hold(a, v.finish(a.mem)), s
}

func (a *assembler) data(t arrow.DataType, n int, valid validity, children []arrow.ArrayData, buffers ...*memory.Buffer) *array.Data {
	return hold(a, array.NewData(t, n, append([]*memory.Buffer{valid.buffer}, buffers...), children, valid.nulls, 0))
}

// fail names the file and the column. What is not a limit of ours is damage.
func (a *assembler) fail(f *field, err error) error {
	if errors.Is(err, fault.ErrUnsupported) {
		return a.file.unsupported("column %s: %w", f.node.Path(), err)
	}
	return a.file.corrupt("column %s: %w", f.node.Path(), err)
}

var errLevels = errors.New("its levels do not fit those of the field around it")

// build returns the n slots of f.
func (a *assembler) build(f *field, n int) (arrow.ArrayData, error) {
	if f.node == nil {
		return hold(a, column.Nulls(a.mem, f.typ, n)).Data(), nil
	}
	switch f.typ.Kind {
	case types.Row:
		return a.row(f, n)
	case types.Array, types.Vector, types.Map, types.Multiset:
		return a.list(f, n)
	case types.Variant:
		stored, err := a.build(f.children[0], n)
		if err != nil {
			return nil, err
		}
		whole, err := variant.Assemble(a.mem, hold(a, array.NewStructData(stored)))
		if err != nil {
			return nil, a.fail(f, err)
		}
		return hold(a, whole).Data(), nil
	default:
		return a.scalar(f, n)
	}
}

// validity looks at the levels of f's first leaf.
func (a *assembler) validity(f *field, n int) (validity, error) {
	l := a.leaves[f.leaf]
	if len(l.out.def.s) == 0 || f.node.Def <= f.scope.def {
		return validity{}, nil
	}
	slots := a.slotLevels(l, f.scope)
	if len(slots) != n {
		return validity{}, a.fail(f, errLevels)
	}
	buffer, bits := allocate[byte](a, (n+7)/8)
	if nulls := n - encoding.Bitmap(bits, slots, f.node.Def); nulls > 0 {
		return validity{buffer, nulls}, nil
	}
	return validity{}, nil
}

// slotLevels returns the definition levels of the entries within a scope.
func (a *assembler) slotLevels(l *leaf, within scope) []byte {
	def, n := l.out.def.s, 0
	if l.node.Rep == 0 {
		return def
	}
	slots := a.slots.reset(a.mem, len(def)+1)
	switch within.rep {
	case 0:
		n = len(l.out.starts.s) - 1
		for row, start := range l.out.starts.s[:n] {
			slots[row] = def[start]
		}
	case l.node.Rep:
		for _, level := range def {
			slots[n] = level
			n += oneIf(level >= within.def)
		}
	default:
		for i, rep := range l.out.rep.s {
			slots[n] = def[i]
			n += oneIf(rep <= within.rep) & oneIf(def[i] >= within.def)
		}
	}
	return slots[:n]
}

func (a *assembler) children(f *field, n int) ([]arrow.ArrayData, error) {
	children := make([]arrow.ArrayData, len(f.children))
	for i, child := range f.children {
		var err error
		if children[i], err = a.build(child, n); err != nil {
			return nil, err
		}
	}
	return children, nil
}

func (a *assembler) row(f *field, n int) (arrow.ArrayData, error) {
	valid, err := a.validity(f, n)
	if err != nil {
		return nil, err
	}
	children, err := a.children(f, n)
	if err != nil {
		return nil, err
	}
	return a.data(f.arrow, n, valid, children), nil
}

func (a *assembler) list(f *field, n int) (arrow.ArrayData, error) {
	valid, err := a.validity(f, n)
	if err != nil {
		return nil, err
	}
	buffer, offsets := allocate[int32](a, n+1)
	if !a.listOffsets(offsets, f) {
		return nil, a.fail(f, errLevels)
	}
	elements := int(offsets[n])
	children, err := a.children(f, elements)
	if err != nil {
		return nil, err
	}
	switch t := f.arrow.(type) {
	case *arrow.FixedSizeListType:
		return a.vector(f, valid, offsets, children[0])
	case *arrow.MapType:
		if children[0].NullN() > 0 {
			return nil, a.fail(f, fault.Unsupported("a map has NULL as a key"))
		}
		children = []arrow.ArrayData{a.data(t.Elem(), elements, validity{}, children)}
	}
	return a.data(f.arrow, n, valid, children, buffer), nil
}

// listOffsets reports whether the levels have just as many lists as offsets has room for.
func (a *assembler) listOffsets(offsets []int32, f *field) bool {
	l := a.leaves[f.leaf]
	def, starts, n := l.out.def.s, l.out.starts.s, len(offsets)-1
	if l.node.Rep == 1 { // each row is one list, so there is nothing to do per element
		if copy(offsets, starts); len(def) > 0 {
			for row := range n {
				offsets[row+1] = offsets[row] + (starts[row+1]-starts[row])*int32(oneIf(def[starts[row]] >= f.elements.def))
			}
		}
		return len(starts) == len(offsets)
	}
	if len(def) == 0 {
		def = a.slots.reset(a.mem, l.out.entries)
		encoding.Fill(def, l.node.Def)
	}
	lists, elements := 0, 0
	for i, rep := range l.out.rep.s {
		if lists > n {
			return false
		}
		offsets[lists] = int32(elements)
		lists += oneIf(rep <= f.scope.rep) & oneIf(def[i] >= f.scope.def)
		elements += oneIf(rep <= f.elements.rep) & oneIf(def[i] >= f.elements.def)
	}
	offsets[n] = int32(elements)
	return lists == n
}

// vector checks each length, and makes room for the elements that Arrow gives even to a NULL.
func (a *assembler) vector(f *field, valid validity, offsets []int32, elements arrow.ArrayData) (arrow.ArrayData, error) {
	n, length := len(offsets)-1, f.typ.Length
	present := func(i int) bool { return valid.nulls == 0 || valid.buffer.Bytes()[i/8]>>(i%8)&1 != 0 }
	for i := range n {
		if got := int(offsets[i+1] - offsets[i]); got != length*oneIf(present(i)) {
			return nil, a.file.corrupt("column %s: a %v has %d elements", f.node.Path(), f.typ, got)
		}
	}
	if n*length > math.MaxInt32 {
		return nil, a.leaves[f.leaf].tooLong()
	}
	switch width := byteWidth(elements.DataType()); {
	case valid.nulls == 0:
	case width > 0 && elements.NullN() == 0:
		buffer, spread := allocate[byte](a, n*length*width)
		copy(spread, elements.Buffers()[1].Bytes()[:elements.Len()*width])
		encoding.SpreadWide(spread, length*width, valid.buffer.Bytes(), n-valid.nulls)
		elements = a.data(elements.DataType(), n*length, validity{}, nil, buffer)
	default:
		_, rows := allocate[int32](a, n*length)
		for i := range rows {
			if rows[i] = -1; present(i / length) {
				rows[i] = offsets[i/length] + int32(i%length)
			}
		}
		elements = hold(a, column.Take(a.mem, hold(a, array.MakeFromData(elements)), rows)).Data()
	}
	return a.data(f.arrow, n, valid, []arrow.ArrayData{elements}), nil
}

// byteWidth is 0 for a type whose values do not each take the same whole number of bytes.
func byteWidth(t arrow.DataType) int {
	if fixed, ok := t.(arrow.FixedWidthDataType); ok {
		return fixed.BitWidth() / 8
	}
	return 0
}
