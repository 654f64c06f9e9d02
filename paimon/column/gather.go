package column

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Ref is a row of one of several arrays. A negative Source stands for NULL.
type Ref struct{ Source, Row int32 }

// NullRef refers to no row.
var NullRef = Ref{Source: -1}

// Gather returns the rows that refs name as one flat array of type t. A source may be a dictionary, or nil if no ref
// names it. Like every kernel here, it panics with fault.ErrMemory rather than overflow a 32-bit offset.
func Gather(mem memory.Allocator, t arrow.DataType, sources []arrow.Array, refs []Ref) arrow.Array {
	a := arena{mem: mem}
	defer a.release()
	return array.MakeFromData(a.gather(t, dataOfEach(sources), refs))
}

// GatherCompact is Gather, except that strings stay a dictionary if all sources are dictionaries of few entries.
func GatherCompact(mem memory.Allocator, t arrow.DataType, sources []arrow.Array, refs []Ref) arrow.Array {
	a := arena{mem: mem}
	defer a.release()
	data := dataOfEach(sources)
	if id := t.ID(); id == arrow.STRING || id == arrow.BINARY {
		if out := a.gatherDictionaries(t, data, refs); out != nil {
			return array.MakeFromData(out)
		}
	}
	return array.MakeFromData(a.gather(t, data, refs))
}

// Take returns the given rows of values, with NULL for -1. A dictionary stays one.
func Take(mem memory.Allocator, values arrow.Array, rows []int32) arrow.Array {
	return Batch{Columns: []arrow.Array{values}}.Take(mem, rows).Columns[0]
}

// Take is Take of every column.
func (b Batch) Take(mem memory.Allocator, rows []int32) Batch {
	a := arena{mem: mem}
	defer a.release()
	_, refs := allocate[Ref](&a, len(rows))
	for i, row := range rows {
		refs[i] = Ref{Source: row >> 31, Row: row}
	}
	taken := make([]arrow.ArrayData, len(b.Columns))
	for i, c := range b.Columns {
		source := []arrow.ArrayData{c.Data()}
		if isDictionary(c.Data()) {
			indices, nullRefs := gatherFixed[int32](&a, source, refs)
			taken[i] = a.dictionary(len(refs), a.gatherValidity(source, refs, nullRefs), indices, c.Data().Dictionary())
		} else {
			taken[i] = a.gather(c.DataType(), source, refs)
		}
	}
	out := Batch{Rows: len(rows), Columns: make([]arrow.Array, len(taken))}
	for i, data := range taken {
		out.Columns[i] = array.MakeFromData(data)
	}
	return out
}

// Flatten undoes a dictionary. It retains and returns any other array.
func Flatten(mem memory.Allocator, values arrow.Array) arrow.Array {
	if !isDictionary(values.Data()) {
		values.Retain()
		return values
	}
	a := arena{mem: mem}
	defer a.release()
	return array.MakeFromData(a.flatten(values.Data()))
}

func (a *arena) flatten(data arrow.ArrayData) arrow.ArrayData {
	if !isDictionary(data) {
		return data
	}
	_, refs := allocate[Ref](a, data.Len())
	valid := validBits(data)
	for i, index := range Raw[int32](data) {
		refs[i] = Ref{Row: index}
		if !valid.get(int32(i)) {
			refs[i] = NullRef
		}
	}
	return a.gather(data.Dictionary().DataType(), []arrow.ArrayData{data.Dictionary()}, refs)
}

func (a *arena) gather(t arrow.DataType, sources []arrow.ArrayData, refs []Ref) arrow.ArrayData {
	if slices.ContainsFunc(sources, isDictionary) {
		sources, refs = a.lookUp(sources, refs)
	}
	var (
		values   *memory.Buffer
		nullRefs bool
	)
	switch t := t.(type) {
	case *arrow.StringType, *arrow.BinaryType:
		return a.gatherStrings(t, sources, refs)
	case *arrow.BooleanType:
		bits, _ := bitsOfEach(sources, valueBits)
		values, nullRefs = a.gatherBits(bits, refs), slices.ContainsFunc(refs, func(r Ref) bool { return r.Source < 0 })
	case arrow.FixedWidthDataType:
		switch t.Bytes() {
		case 1:
			values, nullRefs = gatherFixed[uint8](a, sources, refs)
		case 2:
			values, nullRefs = gatherFixed[uint16](a, sources, refs)
		case 4:
			values, nullRefs = gatherFixed[uint32](a, sources, refs)
		case 8:
			values, nullRefs = gatherFixed[uint64](a, sources, refs)
		default:
			values, nullRefs = gatherFixed[[2]uint64](a, sources, refs)
		}
	default:
		_, spans := allocate[span](a, len(refs))
		spans = spans[:0]
		for _, r := range refs {
			spans = appendSpan(spans, span{r.Source, r.Row, 1})
		}
		return a.copySpans(t, sources, spans, len(refs))
	}
	return a.data(t, len(refs), a.gatherValidity(sources, refs, nullRefs), nil, values)
}

// lookUp replaces each dictionary by its values, and each ref to it by a ref to the value.
func (a *arena) lookUp(sources []arrow.ArrayData, refs []Ref) ([]arrow.ArrayData, []Ref) {
	flat := slices.Clone(sources)
	indices := make([][]int32, len(sources))
	for i, source := range sources {
		if isDictionary(source) {
			flat[i], indices[i] = source.Dictionary(), Raw[int32](source)
		}
	}
	valid, _ := bitsOfEach(sources, validBits)
	_, out := allocate[Ref](a, len(refs))
	for i, r := range refs {
		switch {
		case r.Source < 0 || !valid[r.Source].get(r.Row):
			r = NullRef
		case indices[r.Source] != nil:
			r.Row = indices[r.Source][r.Row]
		}
		out[i] = r
	}
	return flat, out
}

// gatherDictionaries joins the sources' dictionaries end to end. It returns nil if that would not pay.
func (a *arena) gatherDictionaries(t arrow.DataType, sources []arrow.ArrayData, refs []Ref) arrow.ArrayData {
	var (
		distinct []arrow.ArrayData
		spans    []span
		starts   []int32
		entries  int
	)
	bases := make([]int32, len(sources))
	for i, source := range sources {
		if source == nil {
			continue
		} else if !isDictionary(source) {
			return nil
		}
		values := source.Dictionary()
		at := slices.Index(distinct, values)
		if at < 0 {
			at = len(distinct)
			distinct, starts = append(distinct, values), append(starts, int32(entries))
			spans = appendSpan(spans, span{int32(at), 0, int32(values.Len())})
			entries += values.Len()
		}
		bases[i] = starts[at]
	}
	if entries == 0 || entries > len(refs)/2 {
		return nil
	}
	indices := rawOfEach[int32](sources)
	buffer, out := allocate[int32](a, len(refs))
	nullRefs := false
	for i, r := range refs {
		if r.Source < 0 {
			out[i], nullRefs = 0, true
			continue
		}
		out[i] = bases[r.Source] + indices[r.Source][r.Row]
	}
	values := distinct[0]
	if len(distinct) > 1 {
		values = a.copySpans(t, distinct, spans, entries)
	}
	return a.dictionary(len(refs), a.gatherValidity(sources, refs, nullRefs), buffer, values)
}

func gatherFixed[T any](a *arena, sources []arrow.ArrayData, refs []Ref) (buffer *memory.Buffer, nullRefs bool) {
	buffer, out := allocate[T](a, len(refs))
	return buffer, fillFixed(out, rawOfEach[T](sources), refs)
}

// fillFixed is kept apart so that its loop has the registers to itself.
//
//go:noinline
func fillFixed[T any](out []T, values [][]T, refs []Ref) (nullRefs bool) {
	var zero T
	out = out[:len(refs)]
	for i, r := range refs {
		if source := uint(r.Source); source < uint(len(values)) {
			out[i] = values[source][r.Row]
		} else {
			out[i], nullRefs = zero, true
		}
	}
	return nullRefs
}

func (a *arena) gatherStrings(t arrow.DataType, sources []arrow.ArrayData, refs []Ref) arrow.ArrayData {
	offsets, bytes := rawOfEach[int32](sources), bytesOfEach(sources)
	offsetBuffer, ends := allocate[int32](a, len(refs)+1)
	ends[0] = 0
	size, nullRefs := 0, false
	for i, r := range refs {
		if r.Source < 0 {
			nullRefs = true
		} else {
			from := offsets[r.Source]
			size += int(from[r.Row+1] - from[r.Row])
		}
		ends[i+1] = int32(size)
	}
	CheckSize(size)

	// Moving a short string as one whole word, with whatever follows it, saves a call to memmove.
	const word = 16
	byteBuffer, out := allocate[byte](a, size+word)
	for i, r := range refs {
		if r.Source < 0 {
			continue
		}
		from, to := bytes[r.Source][offsets[r.Source][r.Row]:], out[ends[i]:]
		if n := ends[i+1] - ends[i]; n <= word && len(from) >= word {
			*(*[word]byte)(to) = [word]byte(from)
		} else {
			copy(to, from[:n])
		}
	}
	return a.data(t, len(refs), a.gatherValidity(sources, refs, nullRefs), nil, offsetBuffer, byteBuffer)
}

func (a *arena) gatherValidity(sources []arrow.ArrayData, refs []Ref, nullRefs bool) validity {
	bits, some := bitsOfEach(sources, validBits)
	if !some && !nullRefs {
		return validity{}
	}
	return validityOf(a.gatherBits(bits, refs), len(refs))
}

func (a *arena) gatherBits(bits []bitView, refs []Ref) *memory.Buffer {
	buffer, out := allocate[byte](a, (len(refs)+7)/8)
	for i := range out {
		var packed byte
		for shift, r := range refs[i*8 : min(i*8+8, len(refs))] {
			if r.Source < 0 {
				continue
			}
			bit := byte(1)
			if from := &bits[r.Source]; from.bytes != nil {
				at := uint(from.offset + int(r.Row))
				bit = from.bytes[at/8] >> (at % 8) & 1
			}
			packed |= bit << (shift & 7)
		}
		out[i] = packed
	}
	return buffer
}
