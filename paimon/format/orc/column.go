package orc

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/format/orc/stream"
	"duckdb-paimon-go/paimon/types"
)

// decoder makes an array of a column's values, once its NULLs are known. The builder holds the result.
type decoder func(b *builder, s slots) (arrow.ArrayData, error)

// columnReader reads one column of one stripe.
type columnReader struct {
	*node
	cursor  *cursor
	tracks  []stream.Seeker // in the order of their positions in the row index
	present *stream.Bits    // nil if the stripe has no NULLs here
	spans   []stream.Span
	decode  decoder
}

func (c *cursor) newReader(n *node, topLevel bool) (r *columnReader, err error) {
	r = &columnReader{node: n, cursor: c}
	if n.id == absent {
		r.decode = func(b *builder, s slots) (arrow.ArrayData, error) {
			return b.hold(column.Nulls(b.mem, n.wanted, s.n)), nil
		}
		return r, nil
	}
	if r.layout().Streams[footer.PresentStream].Len() > 0 {
		r.present = track(r, stream.NewBits(r.input(footer.PresentStream)))
	}
	isText := n.wanted.Kind.IsString() || n.wanted.Kind.IsBinary() || n.wanted.Kind == types.Blob
	switch kind := n.wanted.Kind; {
	case isText && r.layout().Dictionary:
		r.decode = r.dictionaryStrings(topLevel)
	case r.layout().Dictionary:
		err = c.scan.corrupt("column %s, of ORC type %v, cannot have a dictionary", n.name, n.stored.Kind)
	case isText:
		r.decode = r.directStrings()
	case kind == types.Decimal:
		r.decode = r.decimals()
	case kind.IsTimestamp():
		r.decode, err = r.timestamps()
	case kind.IsScalar():
		r.decode = r.numbers()
	default:
		r.decode, err = r.nested()
	}
	if len(r.tracks) > 0 {
		c.seekers = append(c.seekers, r)
	}
	return r, err
}

func (r *columnReader) layout() *footer.Column { return &r.cursor.layout.Columns[r.id] }

func (r *columnReader) input(kind int) *stream.Reader { return r.cursor.input(r.node, kind) }

// track makes a decoder follow the cursor's seeks.
func track[S stream.Seeker](r *columnReader, decoder S) S {
	r.tracks = append(r.tracks, decoder)
	return decoder
}

func trackInts[T stream.Integer](r *columnReader, kind int, signed bool) *stream.Ints[T] {
	return track(r, stream.NewInts[T](r.input(kind), signed, r.layout().Version2))
}

// read returns the entries that spans take, as an array of n slots. A column has no entries where the struct around it
// is NULL, so a member is given that struct's slots.
func (r *columnReader) read(b *builder, spans []stream.Span, n int, parent *slots) (arrow.ArrayData, error) {
	s := slots{n: n, values: n, spans: spans}
	if parent != nil {
		s = *parent
	}
	if r.present != nil {
		buffer, bitmap := allocate[byte](b, stream.BitmapSize(s.values))
		var err error
		if r.spans, err = r.present.Read(bitmap, spans, r.spans[:0]); err != nil {
			return nil, err
		}
		if values := int(taken(r.spans)); values < s.values {
			s.valid, s.values = spreadBits(b, buffer, s), values
		}
		s.spans = r.spans
	}
	data, err := r.decode(b, s)
	if err != nil || r.convert == nil {
		return data, err
	}
	return r.converted(b, data)
}

func (r *columnReader) converted(b *builder, data arrow.ArrayData) (arrow.ArrayData, error) {
	decoded := array.MakeFromData(data)
	defer decoded.Release()
	values, err := r.convert.Apply(b.mem, decoded)
	if err != nil {
		return nil, r.cursor.scan.unsupported("column %s is stored as ORC's %v and read as %v: %v", r.name, r.stored.Kind, r.declared, err)
	}
	return b.hold(values), nil
}

func (r *columnReader) numbers() decoder {
	switch r.wanted.Kind {
	case types.Boolean:
		bits := track(r, stream.NewBits(r.input(footer.DataStream)))
		var ones []stream.Span
		return func(b *builder, s slots) (_ arrow.ArrayData, err error) {
			buffer, bitmap := allocate[byte](b, stream.BitmapSize(s.values))
			if ones, err = bits.Read(bitmap, s.spans, ones[:0]); err != nil {
				return nil, err
			}
			return b.data(r.arrow, s, nil, spreadBits(b, buffer, s)), nil
		}
	case types.TinyInt:
		return fixedWidth(r, track(r, stream.NewBytes(r.input(footer.DataStream))).Read)
	case types.SmallInt:
		return fixedWidth(r, trackInts[int16](r, footer.DataStream, true).Read)
	case types.BigInt:
		return fixedWidth(r, trackInts[int64](r, footer.DataStream, true).Read)
	case types.Float:
		return floats[uint32](r, 4)
	case types.Double:
		return floats[uint64](r, 8)
	default:
		return fixedWidth(r, trackInts[int32](r, footer.DataStream, true).Read)
	}
}

// floats are stored as Arrow holds them.
func floats[T uint32 | uint64](r *columnReader, width int64) decoder {
	in := track(r, r.input(footer.DataStream))
	return fixedWidth(r, func(dst []T, spans []stream.Span) error { return in.Read(arrow.GetBytes(dst), spans, width) })
}

func fixedWidth[T any](r *columnReader, read func([]T, []stream.Span) error) decoder {
	return func(b *builder, s slots) (arrow.ArrayData, error) {
		buffer, values := allocate[T](b, s.n)
		if err := read(values[:s.values], s.spans); err != nil {
			return nil, err
		}
		spread(values, s)
		return b.data(r.arrow, s, nil, buffer), nil
	}
}
