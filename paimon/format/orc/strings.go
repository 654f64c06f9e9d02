package orc

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/format/orc/stream"
	"duckdb-paimon-go/paimon/types"
)

func (r *columnReader) directStrings() decoder {
	in := track(r, r.input(footer.DataStream))
	lengths := &lengthReader{ints: trackInts[int32](r, footer.LengthStream, false)}
	return func(b *builder, s slots) (arrow.ArrayData, error) { return r.readStrings(b, s, lengths, in) }
}

func (r *columnReader) readStrings(b *builder, s slots, lengths *lengthReader, in *stream.Reader) (arrow.ArrayData, error) {
	offsetBuffer, size, err := lengths.read(b, s, 1)
	if err != nil {
		return nil, err
	}
	buffer, data := allocate[byte](b, size)
	if err := in.Read(data, lengths.contents, 1); err != nil {
		return nil, err
	}
	strings := b.data(r.arrow, s, nil, offsetBuffer, buffer)
	if !r.wanted.Kind.IsString() {
		return strings, nil
	}
	if padded := r.stored.Kind == footer.Char || r.wanted.Kind == types.Char; size > 0 && padded || r.wanted.Length < size {
		trim(data, column.Raw[int32](strings), r.wanted.Length, padded)
	}
	if r.cursor.scan.options.StoredText {
		return strings, nil
	}
	text := array.MakeFromData(strings)
	defer text.Release()
	return b.hold(column.ToValidUTF8(b.mem, text)), nil
}

// trim cuts strings, in place, to so many characters, and then takes all spaces off the end of padded ones.
func trim(data []byte, offsets []int32, characters int, padded bool) {
	var from, to int32
	for i, end := range offsets[1:] {
		value := data[from:end]
		if len(value) > characters {
			size := 0
			for n := 0; n < characters && size < len(value); n++ {
				_, width := utf8.DecodeRune(value[size:])
				size += width
			}
			value = value[:size]
		}
		if padded {
			value = bytes.TrimRight(value, " ")
		}
		if from != to {
			copy(data[to:], value)
		}
		from, to = end, to+int32(len(value))
		offsets[i+1] = to
	}
}

// dictionary is the distinct strings of a column in one stripe.
type dictionary struct {
	values  arrow.Array
	offsets []int32
	longest int64
}

func (r *columnReader) dictionaryStrings(topLevel bool) decoder {
	ints := trackInts[int32](r, footer.DataStream, false)
	streams := &r.layout().Streams
	r.cursor.unloaded = append(r.cursor.unloaded, streams[footer.LengthStream], streams[footer.DictionaryStream])
	encoded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: r.arrow}
	var d *dictionary
	return func(b *builder, s slots) (_ arrow.ArrayData, err error) {
		buffer, indices := allocate[int32](b, s.n)
		if err := ints.Read(indices[:s.values], s.spans); err != nil {
			return nil, err
		}
		if s.values == 0 {
			return b.hold(column.Nulls(b.mem, r.wanted, s.n)), nil
		}
		if d == nil {
			if d, err = r.loadDictionary(b); err != nil {
				return nil, err
			}
		}
		if !allBelow(indices[:s.values], d.values.Len()) {
			return nil, r.cursor.scan.corrupt("column %s refers to a string that its dictionary lacks", r.name)
		}
		// Also a column that stays a dictionary may be flattened later.
		if err := b.admit(d.flatSize(indices[:s.values])); err != nil {
			return nil, err
		}
		spread(indices, s)
		if topLevel && d.values.Len() <= s.n/2 {
			data := b.data(encoded, s, nil, buffer)
			data.SetDictionary(d.values.Data())
			return data, nil
		}
		if s.valid != nil {
			valid := s.valid.Bytes()
			for i := range indices {
				if bitutil.BitIsNotSet(valid, i) {
					indices[i] = -1
				}
			}
		}
		return b.hold(column.Take(b.mem, d.values, indices)), nil
	}
}

func allBelow(indices []int32, limit int) bool {
	var signs int32
	last := int32(limit - 1)
	for _, i := range indices {
		signs |= i | (last - i)
	}
	return signs >= 0
}

// flatSize returns the size of the strings at indices, or a bound on it that is too small to end a batch.
func (d *dictionary) flatSize(indices []int32) (size int64) {
	if d.longest <= column.BatchBytes/column.BatchRows && d.longest*int64(len(indices)) <= column.BatchBytes {
		return d.longest * int64(len(indices))
	}
	for _, i := range indices {
		size += int64(d.offsets[i+1] - d.offsets[i])
	}
	return size
}

func (r *columnReader) loadDictionary(batch *builder) (*dictionary, error) {
	b := &builder{mem: batch.mem, scratch: batch.scratch, allowance: firstAllowance}
	defer b.release()
	n := int64(r.layout().DictionarySize)
	data, err := r.readDictionary(b, stream.Span{Take: n})
	if errors.Is(err, errOversize) {
		// Skipping the strings allocates nothing, and proves that they exist.
		if _, err = r.readDictionary(b, stream.Span{Skip: n}); err == nil {
			b.allowance = maxValueBytes
			data, err = r.readDictionary(b, stream.Span{Take: n})
		}
	}
	if errors.Is(err, errOversize) {
		err = r.cursor.scan.unsupported("column %s has a dictionary of %d bytes; the limit is %d", r.name, b.largest, b.allowance)
	}
	if err != nil {
		return nil, err
	}
	d := &dictionary{values: array.MakeFromData(data), offsets: column.Raw[int32](data)}
	r.cursor.dictionaries = append(r.cursor.dictionaries, d.values)
	for i := range d.values.Len() {
		d.longest = max(d.longest, int64(d.offsets[i+1]-d.offsets[i]))
	}
	return d, nil
}

func (r *columnReader) readDictionary(b *builder, span stream.Span) (arrow.ArrayData, error) {
	if err := b.admit(4 * span.Take); err != nil {
		return nil, err
	}
	sizes, in := r.input(footer.LengthStream), r.input(footer.DictionaryStream)
	defer sizes.Close()
	defer in.Close()
	lengths := &lengthReader{ints: stream.NewInts[int32](sizes, false, r.layout().Version2)}
	return r.readStrings(b, slots{n: int(span.Take), values: int(span.Take), spans: []stream.Span{span}}, lengths, in)
}
