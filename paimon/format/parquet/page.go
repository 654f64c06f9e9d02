package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/format/parquet/meta"
)

// levels are those of some entries of a column. An entry is a value, a NULL or an empty list.
type levels struct {
	entries int
	def     vec[byte]  // empty if every entry is a value
	rep     vec[byte]  // of a repeated column
	starts  vec[int32] // of a repeated column: the first entry of each row, and at last the number of entries
}

func (l *levels) free(mem memory.Allocator) {
	l.def.free(mem)
	l.rep.free(mem)
	l.starts.free(mem)
}

// form is the shape in which a page offers its values.
type form uint8

const (
	undecoded    form = iota
	plainFixed        // in the body
	plainStrings      // in the body, each after its length
	indexed           // indices into the dictionary
	expanded          // decoded from any other encoding
)

// page is the current data page of a column. Its levels are decoded whole, which costs little beside decompression.
// PLAIN values stay where they are, indices are decoded as they are wanted, and other values when the first is.
type page struct {
	firstRow, endRow int64 // the rows that start here
	levels
	repeated bool
	count    int // of values
	encoding meta.Encoding
	body     body
	valuesAt int // in the body

	form    form
	values  values           // if expanded
	coded   encoding.Indices // if indexed
	indices vec[uint32]
	offsets vec[int32]
	scratch vec[byte]

	// Reading goes forward only, and has come to these.
	entry, value           int
	nextString, nextLength int // the number of a plain string, and its place among the values' bytes
}

func (p *page) free(mem memory.Allocator) {
	p.levels.free(mem)
	p.body.buffer.free(mem)
	p.indices.free(mem)
	p.offsets.free(mem)
	p.scratch.free(mem)
}

func (p *page) rows() int {
	if p.repeated {
		return len(p.starts.s) - 1
	}
	return p.entries
}

// leadIn returns the number of entries that belong to a row of the page before.
func (p *page) leadIn() int { return p.entryOf(0) }

func (p *page) entryOf(row int) int {
	if p.repeated {
		return int(p.starts.s[row])
	}
	return row
}

// valuesBefore returns the number of values among the entries before entry.
func (p *page) valuesBefore(entry int, defined byte) int {
	if len(p.def.s) == 0 {
		return entry
	}
	p.value += bytes.Count(p.def.s[p.entry:entry], []byte{defined})
	p.entry = entry
	return p.value
}

// load takes a page of which only about the first share is wanted.
func (p *page) load(f *file, node *meta.Node, kind codec.Kind, h *meta.PageHeader, stored []byte, share float64) error {
	if err := checkCRC(h, stored); err != nil {
		return err
	}
	p.entries, p.repeated, p.encoding, p.form = h.Values, node.Rep > 0, h.Encoding, undecoded
	p.valuesAt, p.entry, p.value, p.nextString, p.nextLength = 0, 0, 0, 0, 0
	rep, def := stored[:h.RepBytes], stored[h.RepBytes:][:h.DefBytes]
	size := h.Uncompressed - len(rep) - len(def)
	want := size
	if h.Encoding == meta.Plain && share < 1 {
		want = int(float64(size)*(share+0.01)) + 1024 // the margin is for levels, and for values of uneven size
	}
	err := p.body.open(f, kind, stored[len(rep)+len(def):], size, want)
	if err == nil && h.Kind == meta.DataPage {
		if rep, err = p.takeLevels(node.Rep, h.RepEncoding); err == nil {
			def, err = p.takeLevels(node.Def, h.DefEncoding)
		}
	}
	if err != nil {
		return err
	}
	if err := p.decodeDef(f.env.Mem, def, node.Def, h.DefEncoding); err != nil {
		return fmt.Errorf("definition levels: %w", err)
	}
	if err := p.decodeRep(f.env.Mem, rep, node.Rep, h.RepEncoding); err != nil {
		return fmt.Errorf("repetition levels: %w", err)
	}
	return nil
}

// takeLevels returns the next levels in the body of a version 1 page.
func (p *page) takeLevels(highest byte, e meta.Encoding) ([]byte, error) {
	var size int
	switch {
	case highest == 0:
		return nil, nil
	case e == meta.BitPacked:
		size = (p.entries*int(encoding.Width(highest)) + 7) / 8
	case e == meta.RLE:
		if err := p.body.need(p.valuesAt + 4); err != nil {
			return nil, err
		}
		size = int(binary.LittleEndian.Uint32(p.body.ready[p.valuesAt:]))
		p.valuesAt += 4
	default:
		return nil, fmt.Errorf("its levels have the encoding %v", e)
	}
	p.valuesAt += size
	if err := p.body.need(p.valuesAt); err != nil {
		return nil, err
	}
	return p.body.ready[p.valuesAt-size : p.valuesAt], nil
}

func decodeLevels(dst, src []byte, highest byte, e meta.Encoding) error {
	if e == meta.BitPacked {
		return encoding.OldLevels(dst, src, highest)
	}
	return encoding.Levels(dst, src, highest)
}

func (p *page) decodeDef(mem memory.Allocator, src []byte, highest byte, e meta.Encoding) error {
	p.count, p.def.s = p.entries, p.def.s[:0]
	if highest == 0 || e != meta.BitPacked && encoding.Repeats(src, encoding.Width(highest), highest, p.entries) {
		return nil
	}
	if err := decodeLevels(p.def.reset(mem, p.entries), src, highest, e); err != nil {
		return err
	}
	if p.count = bytes.Count(p.def.s, []byte{highest}); p.count == p.entries {
		p.def.s = p.def.s[:0]
	}
	return nil
}

func (p *page) decodeRep(mem memory.Allocator, src []byte, highest byte, e meta.Encoding) error {
	if highest == 0 {
		return nil
	}
	rep := p.rep.reset(mem, p.entries)
	if err := decodeLevels(rep, src, highest, e); err != nil {
		return err
	}
	rows := bytes.Count(rep, []byte{0})
	starts := p.starts.reset(mem, rows+1)
	const longRow = 12 // from here on a vectorised search beats looking at each entry
	if len(rep) >= longRow*rows {
		at := -1
		for row := range rows {
			at += 1 + bytes.IndexByte(rep[at+1:], 0)
			starts[row] = int32(at)
		}
	} else {
		row := 0
		for i, level := range rep {
			starts[row] = int32(i)
			row += oneIf(level == 0)
		}
	}
	starts[rows] = int32(len(rep))
	return nil
}

// oneIf lets a loop over levels count without a branch, which random NULLs would mispredict.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

var errEncoding = errors.New("unknown encoding")

// decodeValues sets the page's form. A dictionary has so many entries.
func (p *page) decodeValues(mem memory.Allocator, node *meta.Node, entries int) (err error) {
	if p.encoding == meta.Plain && node.Physical != meta.Boolean {
		if p.form = plainFixed; node.Width == 0 {
			p.form = plainStrings
		} else if p.count*node.Width > p.body.size-p.valuesAt {
			return encoding.ErrShort
		}
		return nil
	}
	if err := p.body.need(p.body.size); err != nil {
		return err
	}
	src := p.body.ready[p.valuesAt:]
	if p.encoding.IsDictionary() {
		p.form = indexed
		p.coded, err = encoding.NewIndices(src, entries)
		return err
	}
	p.form, p.values = expanded, values{width: node.Width}
	err = p.expand(mem, node, src)
	if p.values.data == nil {
		p.values.data = p.scratch.s
	}
	return err
}

func (p *page) expand(mem memory.Allocator, node *meta.Node, src []byte) (err error) {
	switch e, physical := p.encoding, node.Physical; {
	case e == meta.Plain:
		return encoding.Booleans(p.scratch.reset(mem, p.count), src)
	case e == meta.RLE && physical == meta.Boolean:
		return encoding.Levels(p.scratch.reset(mem, p.count), src[min(4, len(src)):], 1) // after a length
	case e == meta.DeltaBinaryPacked && physical == meta.Int32:
		_, err = encoding.Deltas(encoding.Cast[int32](p.scratch.reset(mem, p.count*4)), src)
	case e == meta.DeltaBinaryPacked && physical == meta.Int64:
		_, err = encoding.Deltas(encoding.Cast[int64](p.scratch.reset(mem, p.count*8)), src)
	case e == meta.DeltaLengthByteArray && physical == meta.ByteArray:
		p.values.offsets = p.offsets.reset(mem, p.count+1)
		p.values.data, err = encoding.DeltaLengths(p.values.offsets, src)
	case e == meta.DeltaByteArray && (physical == meta.ByteArray || physical == meta.FixedLenByteArray):
		return p.expandPrefixed(mem, node.Width, src)
	case e == meta.ByteStreamSplit && physical != meta.ByteArray && physical != meta.Boolean:
		if len(src) != p.count*node.Width {
			return encoding.ErrShort
		}
		encoding.Unsplit(p.scratch.reset(mem, len(src)), src, node.Width)
	default:
		return errEncoding
	}
	return err
}

func (p *page) expandPrefixed(mem memory.Allocator, width int, src []byte) error {
	offsets := p.offsets.reset(mem, p.count+1)
	prefixed, err := encoding.ParsePrefixed(encoding.Cast[int32](p.indices.reset(mem, p.count)), offsets, src)
	if err != nil {
		return err
	} else if prefixed.Size > codec.MaxSize {
		return fmt.Errorf("its values take %d bytes; the limit is %d", prefixed.Size, codec.MaxSize)
	}
	prefixed.Expand(p.scratch.reset(mem, prefixed.Size))
	p.values.offsets = offsets
	for i := 0; width > 0 && i < len(offsets); i++ {
		if int(offsets[i]) != i*width {
			return fmt.Errorf("a value does not have %d bytes", width)
		}
	}
	return nil
}
