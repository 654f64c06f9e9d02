package orc

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/format/orc/stream"
)

func (r *columnReader) nested() (decoder, error) {
	children := make([]*columnReader, len(r.children))
	for i, child := range r.children {
		var err error
		if children[i], err = r.cursor.newReader(child, false); err != nil {
			return nil, err
		}
	}
	if r.stored.Kind != footer.Struct {
		return r.lists(children), nil
	}
	return func(b *builder, s slots) (arrow.ArrayData, error) {
		members, err := readEach(b, children, s.spans, s.n, &s)
		if err != nil {
			return nil, err
		}
		return b.data(r.arrow, s, members), nil
	}, nil
}

func readEach(b *builder, readers []*columnReader, spans []stream.Span, n int, parent *slots) ([]arrow.ArrayData, error) {
	arrays := make([]arrow.ArrayData, len(readers))
	for i, reader := range readers {
		var err error
		if arrays[i], err = reader.read(b, spans, n, parent); err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

// lists decodes arrays, which have one child, and maps, which have two.
func (r *columnReader) lists(children []*columnReader) decoder {
	lengths := &lengthReader{ints: trackInts[int32](r, footer.LengthStream, false)}
	return func(b *builder, s slots) (arrow.ArrayData, error) {
		offsets, n, err := lengths.read(b, s, elementBytes)
		if err != nil {
			return nil, err
		}
		contents, err := readEach(b, children, lengths.contents, n, nil)
		if err != nil {
			return nil, err
		}
		if m, isMap := r.arrow.(*arrow.MapType); isMap {
			if contents[0].NullN() > 0 {
				return nil, r.cursor.scan.unsupported("column %s has a map with a NULL key, which is not supported", r.name)
			}
			contents = []arrow.ArrayData{b.data(m.Elem(), slots{n: n, values: n}, contents)}
		}
		return b.data(r.arrow, s, contents, offsets), nil
	}
}

// lengthReader turns the lengths of strings or lists into offsets.
type lengthReader struct {
	ints     *stream.Ints[int32]
	contents []stream.Span // the bytes or elements that belong to the last lengths read
}

// read also returns the last offset, for which it has the builder admit itemBytes apiece.
func (l *lengthReader) read(b *builder, s slots, itemBytes int64) (_ *memory.Buffer, total int, err error) {
	buffer, offsets := allocate[int32](b, s.n+1)
	if l.contents, err = stream.ReadLengths(l.ints, offsets[1:], s.spans, l.contents[:0]); err != nil {
		return nil, 0, err
	}
	if err := b.admit(taken(l.contents) * itemBytes); err != nil {
		return nil, 0, err
	}
	spread(offsets[1:], s)
	offsets[0] = 0
	var end int32
	for i, length := range offsets {
		end += length
		offsets[i] = end
	}
	return buffer, int(end), nil
}
