package column

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/types"
)

// Concat returns the rows of arrays, some of which may be dictionaries, as one flat array of type t.
func Concat(mem memory.Allocator, t arrow.DataType, arrays []arrow.Array) arrow.Array {
	if len(arrays) == 1 {
		return Flatten(mem, arrays[0])
	}
	return Copy(mem, t, arrays...)
}

// Copy is Concat that shares no memory with its arguments.
func Copy(mem memory.Allocator, t arrow.DataType, arrays ...arrow.Array) arrow.Array {
	a := arena{mem: mem}
	defer a.release()
	sources := make([]arrow.ArrayData, len(arrays))
	var spans []span
	n := 0
	for i, values := range arrays {
		sources[i] = a.flatten(values.Data())
		spans = appendSpan(spans, span{int32(i), 0, int32(values.Len())})
		n += values.Len()
	}
	CheckSize(n)
	return array.MakeFromData(a.copySpans(t, sources, spans, n))
}

// Nulls returns a flat array of n NULLs.
func Nulls(mem memory.Allocator, t *types.Type, n int) arrow.Array {
	CheckSize(n)
	a := arena{mem: mem}
	defer a.release()
	return array.MakeFromData(a.copySpans(t.Arrow(), nil, appendSpan(nil, span{-1, 0, int32(n)}), n))
}

// span is adjacent rows of one source, or that many NULLs if the source is negative. It is never empty.
type span struct{ source, start, length int32 }

func appendSpan(spans []span, s span) []span {
	if s.length == 0 {
		return spans
	}
	if len(spans) > 0 {
		if last := &spans[len(spans)-1]; last.source == s.source && (s.source < 0 || last.start+last.length == s.start) {
			last.length += s.length
			return spans
		}
	}
	return append(spans, s)
}

// copySpans copies the n rows of spans out of flat sources.
func (a *arena) copySpans(t arrow.DataType, sources []arrow.ArrayData, spans []span, n int) arrow.ArrayData {
	var valid validity
	bits, some := bitsOfEach(sources, validBits)
	if some || slices.ContainsFunc(spans, func(s span) bool { return s.source < 0 }) {
		valid = validityOf(a.copyBits(bits, spans, n), n)
	}
	switch t := t.(type) {
	case *arrow.BooleanType:
		bits, _ = bitsOfEach(sources, valueBits)
		return a.data(t, n, valid, nil, a.copyBits(bits, spans, n))
	case arrow.FixedWidthDataType:
		return a.data(t, n, valid, nil, a.copyFixed(t.Bytes(), sources, spans, n))
	case *arrow.StringType, *arrow.BinaryType:
		offsets, inner, size := a.copyOffsets(sources, spans, n)
		bytes := bytesOfEach(sources)
		buffer, out := allocate[byte](a, size)
		for _, s := range inner {
			out = out[copy(out, bytes[s.source][s.start:][:s.length]):]
		}
		return a.data(t, n, valid, nil, offsets, buffer)
	case *arrow.StructType:
		inner := a.scaleSpans(sources, spans, 1)
		children := make([]arrow.ArrayData, t.NumFields())
		for i := range children {
			children[i] = a.copySpans(t.Field(i).Type, childOfEach(sources, i), inner, n)
		}
		return a.data(t, n, valid, children)
	case *arrow.FixedSizeListType:
		size := n * int(t.Len())
		CheckSize(size)
		child := a.copySpans(t.Elem(), childOfEach(sources, 0), a.scaleSpans(sources, spans, t.Len()), size)
		return a.data(t, n, valid, []arrow.ArrayData{child})
	case arrow.ListLikeType:
		offsets, inner, size := a.copyOffsets(sources, spans, n)
		child := a.copySpans(t.Elem(), childOfEach(sources, 0), inner, size)
		return a.data(t, n, valid, []arrow.ArrayData{child}, offsets)
	}
	panic("column: no Paimon type is held as " + t.String())
}

func (a *arena) copyFixed(width int, sources []arrow.ArrayData, spans []span, n int) *memory.Buffer {
	values := make([][]byte, len(sources))
	for i, source := range sources {
		if source != nil && source.Len() > 0 {
			values[i] = source.Buffers()[1].Bytes()[source.Offset()*width:]
		}
	}
	buffer, out := allocate[byte](a, n*width)
	for _, s := range spans {
		size := int(s.length) * width
		if s.source < 0 {
			clear(out[:size])
		} else {
			copy(out[:size], values[s.source][int(s.start)*width:])
		}
		out = out[size:]
	}
	return buffer
}

func (a *arena) copyBits(bits []bitView, spans []span, n int) *memory.Buffer {
	const worthWords = 64
	buffer, out := a.bitmap(n)
	at := 0
	for _, s := range spans {
		switch {
		case s.source < 0:
		case bits[s.source].bytes == nil:
			bitutil.SetBitsTo(out, int64(at), int64(s.length), true)
		case s.length >= worthWords:
			bitutil.CopyBitmap(bits[s.source].bytes, bits[s.source].offset+int(s.start), int(s.length), out, at)
		default:
			for i := range s.length {
				if bits[s.source].get(s.start + i) {
					bitutil.SetBit(out, at+int(i))
				}
			}
		}
		at += int(s.length)
	}
	return buffer
}

// copyOffsets returns the offsets of the copied strings or lists, and the spans and number of their items.
func (a *arena) copyOffsets(sources []arrow.ArrayData, spans []span, n int) (buffer *memory.Buffer, inner []span, size int) {
	offsets := rawOfEach[int32](sources)
	buffer, out := allocate[int32](a, n+1)
	out[0], out = 0, out[1:]
	_, inner = allocate[span](a, len(spans))
	inner = inner[:0]
	for _, s := range spans {
		switch {
		case s.source < 0 && size == 0: // as in the members of a ROW that a query leaves out
			clear(out[:s.length])
		case s.source < 0:
			for i := range s.length {
				out[i] = int32(size)
			}
		default:
			from := offsets[s.source][s.start:][:s.length+1]
			shift, items := int32(size)-from[0], from[s.length]-from[0]
			for i, end := range from[1:] {
				out[i] = end + shift
			}
			size += int(items)
			CheckSize(size)
			inner = appendSpan(inner, span{s.source, from[0], items})
		}
		out = out[s.length:]
	}
	return buffer, inner, size
}

// scaleSpans turns spans of rows into spans of their children's rows, of which each row has the same number.
func (a *arena) scaleSpans(sources []arrow.ArrayData, spans []span, each int32) []span {
	_, inner := allocate[span](a, len(spans))
	inner = inner[:0]
	for _, s := range spans {
		if s.source >= 0 {
			s.start += int32(sources[s.source].Offset())
		}
		inner = appendSpan(inner, span{s.source, s.start * each, s.length * each})
	}
	return inner
}

func childOfEach(sources []arrow.ArrayData, child int) []arrow.ArrayData {
	children := make([]arrow.ArrayData, len(sources))
	for i, source := range sources {
		if source != nil {
			children[i] = source.Children()[child]
		}
	}
	return children
}
