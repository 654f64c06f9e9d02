package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Fill returns n values of the fixed-width type t, which fill writes. They are NULL where those of like are, if given.
func Fill[T any](mem memory.Allocator, t arrow.DataType, n int, like arrow.Array, fill func(out []T)) arrow.Array {
	a := arena{mem: mem}
	defer a.release()
	buffer, out := allocate[T](&a, n)
	fill(out)
	return array.MakeFromData(a.data(t, n, a.validityLike(like), nil, buffer))
}

// FillEach returns a value of the fixed-width type t for each row of the flat array like. It is NULL where like is,
// or where value returns false.
func FillEach[T any](mem memory.Allocator, t arrow.DataType, like arrow.Array, value func(row int) (T, bool)) arrow.Array {
	a := arena{mem: mem}
	defer a.release()
	n, given := like.Len(), validBits(like.Data())
	buffer, out := allocate[T](&a, n)
	clear(out)
	valid, bits := a.bitmap(n)
	for i := range out {
		if !given.get(int32(i)) {
			continue
		}
		if v, ok := value(i); ok {
			out[i] = v
			bitutil.SetBit(bits, i)
		}
	}
	return array.MakeFromData(a.data(t, n, validityOf(valid, n), nil, buffer))
}

// FillBytes returns text or bytes of type t for each row of like that is not NULL. value appends it to an empty dst.
func FillBytes(mem memory.Allocator, t arrow.DataType, like arrow.Array, value func(dst []byte, row int) []byte) arrow.Array {
	builder := array.NewBinaryBuilder(mem, t.(arrow.BinaryDataType))
	defer builder.Release()
	builder.Reserve(like.Len())
	var scratch []byte
	for row := range like.Len() {
		if like.IsNull(row) {
			builder.AppendNull()
			continue
		}
		scratch = value(scratch[:0], row)
		CheckSize(builder.DataLen() + len(scratch))
		builder.Append(scratch)
	}
	bytes := builder.NewArray()
	defer bytes.Release()
	return array.MakeFromData(bytes.Data())
}

// Allot returns binary values of the given sizes, NULL where like is, and the room for each, which the caller fills.
func Allot(mem memory.Allocator, like arrow.Array, sizes []int) (values arrow.Array, room [][]byte) {
	a := arena{mem: mem}
	defer a.release()
	offsets, ends := allocate[int32](&a, len(sizes)+1)
	total := 0
	for i, size := range sizes {
		CheckSize(size)
		ends[i], total = int32(total), total+size
		CheckSize(total)
	}
	ends[len(sizes)] = int32(total)
	buffer, bytes := allocate[byte](&a, total)
	room = make([][]byte, len(sizes))
	for i := range room {
		room[i] = bytes[ends[i]:ends[i+1]]
	}
	return array.MakeFromData(a.data(arrow.BinaryTypes.Binary, len(sizes), a.validityLike(like), nil, offsets, buffer)), room
}

// Items returns the elements of all rows of a list, or the entries of all rows of a map, without copying them.
func Items(lists arrow.Array) arrow.Array {
	var start, end int32
	if offsets := Raw[int32](lists.Data()); offsets != nil {
		start, end = offsets[0], offsets[lists.Len()]
	}
	return array.NewSlice(lists.(array.ListLike).ListValues(), int64(start), int64(end))
}

// Renest returns an array of type t with the NULLs and lengths of a struct, list or map, and other content: members
// for a struct, and otherwise what is to stand for its Items.
func Renest(mem memory.Allocator, t arrow.DataType, like arrow.Array, content ...arrow.Array) arrow.Array {
	a := arena{mem: mem}
	defer a.release()
	n, valid := like.Len(), a.validityLike(like)
	if t.ID() == arrow.STRUCT {
		return array.MakeFromData(a.data(t, n, valid, dataOfEach(content)))
	}
	offsets, _, _ := a.copyOffsets([]arrow.ArrayData{like.Data()}, appendSpan(nil, span{0, 0, int32(n)}), n)
	return array.MakeFromData(a.data(t, n, valid, dataOfEach(content), offsets))
}

// StructOf returns n structs of type t, which are NULL unless isValid says otherwise.
func StructOf(mem memory.Allocator, t arrow.DataType, n int, members []arrow.Array, isValid func(row int) bool) arrow.Array {
	a := arena{mem: mem}
	defer a.release()
	valid, bits := a.bitmap(n)
	for row := range n {
		bitutil.SetBitTo(bits, row, isValid(row))
	}
	return array.MakeFromData(a.data(t, n, validityOf(valid, n), dataOfEach(members)))
}

// MapOf returns maps of type t, NULL where like is, whose entries lie between consecutive offsets.
func MapOf(mem memory.Allocator, t *arrow.MapType, like arrow.Array, offsets []int32, keys, values arrow.Array) arrow.Array {
	a := arena{mem: mem}
	defer a.release()
	buffer, copied := allocate[int32](&a, len(offsets))
	copy(copied, offsets)
	entries := a.data(t.Elem(), keys.Len(), validity{}, []arrow.ArrayData{keys.Data(), values.Data()})
	return array.MakeFromData(a.data(t, like.Len(), a.validityLike(like), []arrow.ArrayData{entries}, buffer))
}

// Member returns one member of structs, which is NULL where they are.
func Member(mem memory.Allocator, structs *array.Struct, i int) arrow.Array {
	values := structs.Field(i)
	if structs.NullN() == 0 {
		values.Retain()
		return values
	}
	rows := make([]int32, structs.Len())
	for row := range rows {
		if rows[row] = int32(row); structs.IsNull(row) {
			rows[row] = -1
		}
	}
	return Take(mem, values, rows)
}

// validityLike returns the validity of an array that may be nil, starting at bit 0.
func (a *arena) validityLike(like arrow.Array) validity {
	if like == nil || like.NullN() == 0 {
		return validity{}
	}
	data := like.Data()
	if data.Offset() == 0 {
		return validity{data.Buffers()[0], like.NullN()}
	}
	return validity{a.copyBits([]bitView{validBits(data)}, []span{{0, 0, int32(data.Len())}}, data.Len()), like.NullN()}
}
