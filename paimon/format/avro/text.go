package avro

import (
	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/javatext"
)

// toValidUTF8 replaces what is not UTF-8 by U+FFFD, as Java does when it makes a String.
func (d *decoder) toValidUTF8() {
	text, offsets := d.text.bytes[:d.textSize], arrow.Int32Traits.CastFromBytes(d.values.bytes[:4*d.rows+4])
	if column.ValidText(text, offsets) {
		return
	}
	repaired, size, start := buffer{mem: d.text.mem}, 0, int32(0)
	defer func() { repaired.release() }()
	var value []byte
	for i, end := range offsets[1:] {
		value = javatext.AppendUTF8(value[:0], text[start:end])
		column.CheckSize(size + len(value))
		repaired.grow(size + len(value))
		size += copy(repaired.bytes[size:], value)
		start, offsets[i+1] = end, int32(size)
	}
	d.text, repaired, d.textSize = repaired, d.text, size
}
