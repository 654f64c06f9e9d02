package orc

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/format/orc/stream"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

var powersOfTen = [types.MaxCompactDecimal + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// decimalReader decodes digits, and for each value a scale of its own: writers drop trailing zeros.
type decimalReader struct {
	*columnReader
	digits *stream.Reader
	scales *stream.Ints[int32]
	// limits has, for each number of zeros to append, what the digits must stay below.
	limits [len(powersOfTen)]int64
}

func (r *columnReader) decimals() decoder {
	d := &decimalReader{columnReader: r}
	d.digits = track(r, r.input(footer.DataStream))
	d.scales = trackInts[int32](r, footer.SecondaryStream, true)
	precision := min(r.wanted.Precision, types.MaxCompactDecimal)
	for zeros := range d.limits {
		d.limits[zeros] = powersOfTen[max(precision-zeros, 0)]
	}
	if r.wanted.Precision <= types.MaxCompactDecimal {
		return d.decodeCompact
	}
	return d.decodeWide
}

func (d *decimalReader) decodeCompact(b *builder, s slots) (arrow.ArrayData, error) {
	buffer, values := allocate[int64](b, s.n)
	err := d.read(values[:s.values], temporary[int32](b, s.values), s.spans, func(i int, v decimal128.Num) {
		values[i] = int64(v.LowBits())
	})
	if err != nil {
		return nil, err
	}
	spread(values, s)
	return b.data(d.arrow, s, nil, buffer), nil
}

func (d *decimalReader) decodeWide(b *builder, s slots) (arrow.ArrayData, error) {
	buffer, values := allocate[decimal128.Num](b, s.n)
	clear(values)
	space := temporary[int64](b, 2*s.values)
	narrow, scales := space[:s.values], viewAs[int32](arrow.GetBytes(space[s.values:]), s.values)
	if err := d.read(narrow, scales, s.spans, func(i int, v decimal128.Num) { values[i] = v }); err != nil {
		return nil, err
	}
	for i, v := range narrow {
		if v != 0 {
			values[i] = decimal128.FromI64(v)
		}
	}
	spread(values, s)
	return b.data(d.arrow, s, nil, buffer), nil
}

// read fills dst with values at the column's scale. For those that have more than 18 digits or need rounding, it stores
// 0 and then calls other.
func (d *decimalReader) read(dst []int64, scales []int32, spans []stream.Span, other func(int, decimal128.Num)) error {
	if err := d.scales.Read(scales, spans); err != nil {
		return err
	}
	fits := true
	slowly := func(i int, digits decimal128.Num) {
		v, ok := cast.Rescale(digits, int(scales[i]), d.wanted)
		dst[i], fits = 0, fits && ok
		other(i, v)
		scales[i] = int32(d.wanted.Scale) // so that it is not rescaled again
	}
	if err := d.digits.ReadDecimals(dst, spans, slowly); err != nil {
		return err
	}
	scale, scales := int32(d.wanted.Scale), scales[:len(dst)]
	for i, v := range dst {
		if zeros := uint32(scale - scales[i]); zeros < uint32(len(d.limits)) && v < d.limits[zeros] && v > -d.limits[zeros] {
			dst[i] = v * powersOfTen[zeros]
		} else {
			slowly(i, decimal128.FromI64(v))
		}
	}
	if !fits {
		return d.cursor.scan.corrupt("column %s has a value that does not fit %v", d.name, d.wanted)
	}
	return nil
}
