package column

import (
	"errors"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/fault"
)

// arena holds one reference to everything a kernel allocates. Deferring its release frees the scratch space, and also
// the half-built result if an allocation panics.
type arena struct {
	mem  memory.Allocator
	held []interface{ Release() }
}

func (a *arena) release() {
	for _, h := range a.held {
		h.Release()
	}
}

// allocate returns n values that are not zeroed.
func allocate[T any](a *arena, n int) (*memory.Buffer, []T) {
	var zero T
	buffer := memory.NewResizableBuffer(a.mem)
	buffer.Resize(max(n*int(unsafe.Sizeof(zero)), 1)) // consumers want a pointer even to nothing
	a.held = append(a.held, buffer)
	return buffer, view[T](buffer)[:n]
}

func (a *arena) bitmap(n int) (*memory.Buffer, []byte) {
	buffer, bits := allocate[byte](a, (n+7)/8)
	clear(bits)
	return buffer, bits
}

// validity is a bitmap of the rows that are not NULL. It has no buffer if all are.
type validity struct {
	buffer *memory.Buffer
	nulls  int
}

func validityOf(buffer *memory.Buffer, n int) validity {
	if nulls := n - bitutil.CountSetBits(buffer.Bytes(), 0, n); nulls > 0 {
		return validity{buffer, nulls}
	}
	return validity{}
}

func (a *arena) data(t arrow.DataType, n int, valid validity, children []arrow.ArrayData, buffers ...*memory.Buffer) *array.Data {
	data := array.NewData(t, n, append([]*memory.Buffer{valid.buffer}, buffers...), children, valid.nulls, 0)
	a.held = append(a.held, data)
	return data
}

func (a *arena) dictionary(n int, valid validity, indices *memory.Buffer, values arrow.ArrayData) *array.Data {
	t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: values.DataType()}
	data := a.data(t, n, valid, nil, indices)
	data.SetDictionary(values)
	return data
}

func view[T any](buffer *memory.Buffer) []T {
	if buffer == nil {
		return nil
	}
	var zero T
	bytes := buffer.Bytes()
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(zero)))
}

// Raw returns, without copying, a flat array's fixed-width values, a dictionary's indices, or the Len()+1 offsets of
// strings or lists. T must have their width. What stands in the place of a NULL is arbitrary.
func Raw[T any](data arrow.ArrayData) []T {
	if data == nil || data.Len() == 0 {
		return nil
	}
	n := data.Len()
	switch data.DataType().ID() {
	case arrow.STRING, arrow.BINARY, arrow.LIST, arrow.MAP:
		n++
	}
	return view[T](data.Buffers()[1])[data.Offset():][:n]
}

func rawOfEach[T any](sources []arrow.ArrayData) [][]T {
	all := make([][]T, len(sources))
	for i, source := range sources {
		all[i] = Raw[T](source)
	}
	return all
}

// bytesOfEach returns the buffers that the offsets of strings point into.
func bytesOfEach(sources []arrow.ArrayData) [][]byte {
	all := make([][]byte, len(sources))
	for i, source := range sources {
		if source != nil {
			all[i] = view[byte](source.Buffers()[2])
		}
	}
	return all
}

// bitView is a bitmap in which every bit is set if there are no bytes.
type bitView struct {
	bytes  []byte
	offset int
}

func (b bitView) get(i int32) bool {
	return b.bytes == nil || bitutil.BitIsSet(b.bytes, b.offset+int(i))
}

func validBits(data arrow.ArrayData) bitView {
	if data == nil || data.NullN() == 0 || data.Buffers()[0] == nil || data.Buffers()[0].Len() == 0 {
		return bitView{}
	}
	return bitView{data.Buffers()[0].Bytes(), data.Offset()}
}

func valueBits(data arrow.ArrayData) bitView {
	if data == nil {
		return bitView{}
	}
	return bitView{view[byte](data.Buffers()[1]), data.Offset()}
}

// bitsOfEach also reports whether any source has a bitmap.
func bitsOfEach(sources []arrow.ArrayData, of func(arrow.ArrayData) bitView) (all []bitView, some bool) {
	all = make([]bitView, len(sources))
	for i, source := range sources {
		all[i] = of(source)
		some = some || all[i].bytes != nil
	}
	return all, some
}

func dataOfEach(arrays []arrow.Array) []arrow.ArrayData {
	all := make([]arrow.ArrayData, len(arrays))
	for i, a := range arrays {
		if a != nil {
			all[i] = a.Data()
		}
	}
	return all
}

func isDictionary(data arrow.ArrayData) bool {
	return data != nil && data.DataType().ID() == arrow.DICTIONARY
}

// CheckSize fails like a refused allocation if 32-bit offsets cannot address n items.
func CheckSize(n int) {
	if n > math.MaxInt32 {
		panic(fault.Mark(fault.ErrMemory, errors.New("one column of one batch of rows would take more than 2 GiB")))
	}
}
