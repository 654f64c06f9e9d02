package avro

import (
	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/javatext"
)

// mendText replaces what is not UTF-8 by U+FFFD, as Java does when it makes a String.
func (d *decoder) mendText() {
	text, offsets := d.text.bytes[:d.textSize], arrow.Int32Traits.CastFromBytes(d.values.bytes[:4*d.rows+4])
	if column.ValidText(text, offsets) {
		return
	}
	var mended []byte
	start := int32(0)
	for i, end := range offsets[1:] {
		mended = javatext.AppendUTF8(mended, text[start:end])
		start, offsets[i+1] = end, int32(len(mended))
	}
	d.text.grow(len(mended))
	d.textSize = copy(d.text.bytes, mended)
}
