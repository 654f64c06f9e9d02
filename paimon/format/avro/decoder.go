package avro

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/types"
)

// shape is an Arrow layout.
type shape uint8

const (
	shapeFixed shape = iota
	shapeBool        // a byte for each value, until finish packs them
	shapeBytes
	shapeList
	shapeVector
	shapeStruct
)

// decoder turns stored values into the buffers of one Arrow array after another.
type decoder struct {
	op       op
	present  byte              // the encoded index of the union's branch that is not NULL
	union    *container.Schema // nil if the value is not in a union
	fixed    int               // the size of an Avro fixed, or -1
	factor   int64
	most     int64          // the largest time that can be multiplied by factor
	clamps   bool           // a larger one, as types.Type.Clamped says
	limit    decimal128.Num // ten to the precision
	scale    int            // of a stored decimal
	decimal  *types.Type    // what it is read as
	tooLarge error          // for a number that its type cannot hold
	steps    []step
	absent   []*decoder // children that no step fills

	arrowType arrow.DataType
	shape     shape
	width     int // of a value or an offset
	length    int // of a vector
	children  []*decoder

	rows, nulls, room int
	valid             buffer // empty until the first NULL
	values            buffer // or offsets
	text              buffer
	repairs           bool // text that is not UTF-8
	textSize          int
}

// newDecoder returns a tree of decoders that give only NULLs.
func newDecoder(mem memory.Allocator, t arrow.DataType) *decoder {
	d := &decoder{arrowType: t, valid: buffer{mem: mem}, values: buffer{mem: mem}, text: buffer{mem: mem}}
	switch t := t.(type) {
	case *arrow.BooleanType:
		d.shape, d.width = shapeBool, 1
	case arrow.FixedWidthDataType:
		d.width = t.Bytes()
	case arrow.BinaryDataType:
		d.shape, d.width = shapeBytes, 4
	case *arrow.FixedSizeListType:
		d.shape, d.length = shapeVector, int(t.Len())
	case *arrow.StructType:
		d.shape = shapeStruct
	default:
		d.shape, d.width = shapeList, 4
	}
	if nested, ok := t.(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			d.children = append(d.children, newDecoder(mem, field.Type))
		}
	}
	return d
}

// reserve makes room for n more values.
func (d *decoder) reserve(n int) {
	if d.rows+n <= d.room {
		return
	}
	d.room = max(d.rows+n, 2*d.room)
	d.values.grow((d.room + 1) * d.width)
	if d.rows == 0 {
		clear(d.values.bytes[:d.width]) // the first offset
	}
	if d.nulls > 0 {
		d.growValid()
	}
	if d.shape == shapeStruct {
		for _, child := range d.children {
			child.reserve(d.room - d.rows)
		}
	}
}

func (d *decoder) growValid() {
	old := len(d.valid.bytes)
	d.valid.grow((d.room + 7) / 8)
	memory.Set(d.valid.bytes[old:], 0xFF)
}

func (d *decoder) appendNull() {
	if d.nulls == 0 {
		d.growValid()
	}
	bitutil.ClearBit(d.valid.bytes, d.rows)
	switch slot := d.values.bytes[d.width*d.rows:]; d.shape {
	case shapeFixed, shapeBool:
		clear(slot[:d.width])
	case shapeBytes, shapeList:
		le.PutUint32(slot[4:], le.Uint32(slot))
	case shapeVector:
		d.children[0].reserve(d.length)
		for range d.length {
			d.children[0].appendNull()
		}
	case shapeStruct:
		for _, child := range d.children {
			child.appendNull()
		}
	}
	d.rows++
	d.nulls++
}

// sizes returns the bytes in the fullest buffer of the tree, and in all.
func (d *decoder) sizes() (largest, total int) {
	largest, total = max(d.rows*d.width, d.textSize), d.rows*d.width+d.textSize
	for _, child := range d.children {
		most, all := child.sizes()
		largest, total = max(largest, most), total+all
	}
	return largest, total
}

// seal does the allocating that must precede finish.
func (d *decoder) seal() {
	// Consumers want a pointer even to nothing.
	if d.rows == 0 {
		d.reserve(1)
	}
	if d.shape == shapeBytes {
		d.text.grow(1)
	}
	if d.repairs {
		d.toValidUTF8()
	}
	for _, child := range d.children {
		child.seal()
	}
}

// finish hands the values over and starts anew. It allocates no Arrow memory, so it cannot fail halfway.
func (d *decoder) finish() arrow.ArrayData {
	buffers := []*memory.Buffer{d.valid.take((d.rows + 7) / 8)}
	switch d.shape {
	case shapeFixed:
		buffers = append(buffers, d.values.take(d.rows*d.width))
	case shapeBool:
		for i, v := range d.values.bytes[:d.rows] {
			bitutil.SetBitTo(d.values.bytes, i, v != 0)
		}
		buffers = append(buffers, d.values.take((d.rows+7)/8))
	case shapeBytes:
		buffers = append(buffers, d.values.take(4*d.rows+4), d.text.take(d.textSize))
	case shapeList:
		buffers = append(buffers, d.values.take(4*d.rows+4))
	}
	children := make([]arrow.ArrayData, len(d.children))
	for i, child := range d.children {
		children[i] = child.finish()
		defer children[i].Release()
	}
	data := array.NewData(d.arrowType, d.rows, buffers, children, d.nulls, 0)
	for _, b := range buffers {
		if b != nil {
			b.Release()
		}
	}
	d.rows, d.nulls, d.room, d.textSize = 0, 0, 0, 0
	return data
}

func (d *decoder) release() {
	d.valid.release()
	d.values.release()
	d.text.release()
	for _, child := range d.children {
		child.release()
	}
}

// buffer grows until it is taken.
type buffer struct {
	mem   memory.Allocator
	held  *memory.Buffer
	bytes []byte
	last  int // the size last taken: the next batch is likely to need as much
}

func (b *buffer) grow(size int) {
	if size > len(b.bytes) {
		b.resize(size)
	}
}

func (b *buffer) resize(size int) {
	if b.held == nil {
		b.held = memory.NewResizableBuffer(b.mem)
		if size < b.last {
			size = b.last + b.last/8
		}
	}
	b.held.ResizeNoShrink(max(size, 2*len(b.bytes)))
	b.bytes = b.held.Bytes()
}

// take gives up the first size bytes, or nil if the buffer never grew.
func (b *buffer) take(size int) *memory.Buffer {
	held := b.held
	if held != nil {
		held.ResizeNoShrink(size)
	}
	b.held, b.bytes, b.last = nil, nil, size
	return held
}

func (b *buffer) release() {
	if b.held != nil {
		b.held.Release()
	}
	b.held, b.bytes = nil, nil
}
