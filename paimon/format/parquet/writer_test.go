package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/format/parquet/encoding"
)

// This file writes test files with parquet-go's encoders, in layouts that no one writer would produce.

// node is a field of a file. Its value is nil, a leaf's bytes, or []any: a group's members, or the repetitions.
type node struct {
	pq.SchemaElement
	children []*node
}

func leafNode(name string, repetition pq.FieldRepetitionType, physical pq.Type) *node {
	return &node{SchemaElement: pq.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), Type: thrift.New(physical)}}
}

func groupNode(name string, repetition pq.FieldRepetitionType, children ...*node) *node {
	element := pq.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(len(children)))}
	return &node{element, children}
}

func (n *node) as(converted deprecated.ConvertedType) *node {
	n.ConvertedType = thrift.New(converted)
	return n
}

func (n *node) sized(length int) { n.TypeLength = thrift.New(int32(length)) }

type entry struct {
	rep, def byte
	value    []byte
}

type storedColumn struct {
	*node
	maxRep, maxDef byte
	entries        []entry
}

// layout is how a file is written. The zero layout has one PLAIN page for each column.
type layout struct {
	groupRows   int
	pageEntries func() int
	encoding    func(physical pq.Type) pq.Encoding
	codec       pq.CompressionCodec
	v2, index   bool
	stats       func(values []entry) pq.Statistics // of a chunk, and with index of each page
	edit        func(*pq.FileMetaData)
	editPage    func(*pq.PageHeader)
}

type fileWriter struct {
	layout
	out     []byte
	footer  pq.FileMetaData
	columns []*storedColumn
	of      map[*node]*storedColumn
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func marshal(v any) []byte { return must(thrift.Marshal(&thrift.CompactProtocol{}, v)) }

// writeColumn writes a file of one column.
func writeColumn(l layout, n *node, values ...any) []byte {
	rows := make([]any, len(values))
	for i, v := range values {
		rows[i] = []any{v}
	}
	return writeFile(l, []*node{n}, rows)
}

func writeFile(l layout, fields []*node, rows []any) []byte {
	w, root := &fileWriter{layout: l, out: []byte(magic), of: map[*node]*storedColumn{}}, groupNode("root", pq.Required, fields...)
	w.declare(root, 0, 0)
	if w.groupRows == 0 {
		w.groupRows = max(1, len(rows))
	}
	for group := range slices.Chunk(rows, w.groupRows) {
		for _, row := range group {
			w.shred(root, row, 0, 0, 0)
		}
		var chunks []pq.ColumnChunk
		for _, c := range w.columns {
			chunks, c.entries = append(chunks, w.chunk(c)), nil
		}
		w.footer.RowGroups = append(w.footer.RowGroups, pq.RowGroup{Columns: chunks, NumRows: int64(len(group))})
	}
	if w.footer.NumRows = int64(len(rows)); w.edit != nil {
		w.edit(&w.footer)
	}
	footer := marshal(&w.footer)
	return append(binary.LittleEndian.AppendUint32(append(w.out, footer...), uint32(len(footer))), magic...)
}

func (w *fileWriter) declare(n *node, rep, def byte) {
	rep, def = rep+byte(oneIf(n.RepetitionType.V == pq.Repeated)), def+byte(oneIf(n.RepetitionType.V != pq.Required))
	if w.footer.Schema = append(w.footer.Schema, n.SchemaElement); n.children == nil {
		w.of[n] = &storedColumn{node: n, maxRep: rep, maxDef: def}
		w.columns = append(w.columns, w.of[n])
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, pq.ColumnOrder{Value: &pq.TypeDefinedOrder{}})
	}
	for _, child := range n.children {
		w.declare(child, rep, def)
	}
}

// shred is the algorithm of the Dremel paper. depth counts the repeated nodes above n.
func (w *fileWriter) shred(n *node, value any, rep, def, depth byte) {
	items := []any{value}
	if n.RepetitionType.V == pq.Repeated {
		items, _ = value.([]any)
		depth++
	}
	if value == nil || len(items) == 0 {
		w.absent(n, rep, def)
		return
	}
	def += byte(oneIf(n.RepetitionType.V != pq.Required))
	for _, item := range items {
		if c := w.of[n]; c != nil {
			c.entries = append(c.entries, entry{rep, def, item.([]byte)})
		}
		for i, child := range n.children {
			w.shred(child, item.([]any)[i], rep, def, depth)
		}
		rep = depth
	}
}

func (w *fileWriter) absent(n *node, rep, def byte) {
	if c := w.of[n]; c != nil {
		c.entries = append(c.entries, entry{rep: rep, def: def})
	}
	for _, child := range n.children {
		w.absent(child, rep, def)
	}
}

func (w *fileWriter) chunk(c *storedColumn) pq.ColumnChunk {
	start := int64(len(w.out))
	m := pq.ColumnMetaData{Type: c.Type.V, Codec: w.codec, NumValues: int64(len(c.entries)), DataPageOffset: start}
	dictionary := map[string]int32{}
	if m.Statistics.NullCount = -1; w.stats != nil {
		m.Statistics = w.stats(c.entries)
	}
	if w.encoding != nil {
		w.dictionaryPage(c, dictionary)
		m.DictionaryPageOffset, m.DataPageOffset = start, int64(len(w.out))
	}
	var offsets pq.OffsetIndex
	var bounds pq.ColumnIndex
	for rest, row := c.entries, 0; len(rest) > 0; {
		n := len(rest)
		if w.pageEntries != nil {
			n = min(n, w.pageEntries())
		}
		for (w.index || w.v2) && n < len(rest) && rest[n].rep > 0 {
			n++
		}
		at, rows := len(w.out), w.dataPage(c, rest[:n], dictionary)
		offsets.PageLocations = append(offsets.PageLocations,
			pq.PageLocation{Offset: int64(at), CompressedPageSize: int32(len(w.out) - at), FirstRowIndex: int64(row)})
		if w.stats != nil {
			s := w.stats(rest[:n])
			bounds.MinValues, bounds.MaxValues = append(bounds.MinValues, s.MinValue), append(bounds.MaxValues, s.MaxValue)
			bounds.NullPages, bounds.NullCounts = append(bounds.NullPages, s.MinValue == nil), append(bounds.NullCounts, s.NullCount)
		}
		rest, row = rest[n:], row+rows
	}
	m.TotalCompressedSize = int64(len(w.out)) - start
	chunk := pq.ColumnChunk{MetaData: m}
	if w.index {
		chunk.OffsetIndexOffset, chunk.OffsetIndexLength = w.put(marshal(&offsets))
	}
	if w.index && w.stats != nil {
		chunk.ColumnIndexOffset, chunk.ColumnIndexLength = w.put(marshal(&bounds))
	}
	return chunk
}

func (w *fileWriter) put(data []byte) (offset int64, length int32) {
	w.out = append(w.out, data...)
	return int64(len(w.out) - len(data)), int32(len(data))
}

func (w *fileWriter) dictionaryPage(c *storedColumn, dictionary map[string]int32) {
	var values [][]byte
	for _, e := range c.entries {
		if _, found := dictionary[string(e.value)]; !found && e.def == c.maxDef {
			dictionary[string(e.value)], values = int32(len(values)), append(values, e.value)
		}
	}
	header := pq.DictionaryPageHeader{NumValues: int32(len(values))}
	w.page(pq.PageHeader{Type: pq.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, nil, encode(c.node, pq.Plain, values, nil))
}

func (w *fileWriter) dataPage(c *storedColumn, entries []entry, dictionary map[string]int32) (rows int) {
	var reps, defs []byte
	var values [][]byte
	for _, e := range entries {
		if reps, defs = append(reps, e.rep), append(defs, e.def); e.def == c.maxDef {
			values = append(values, e.value)
		}
	}
	e := pq.Plain
	if w.encoding != nil {
		e = w.encoding(c.Type.V)
	}
	rep, def, data := w.levels(reps, c.maxRep), w.levels(defs, c.maxDef), encode(c.node, e, values, dictionary)
	rows = bytes.Count(reps, []byte{0})
	if w.v2 {
		w.page(pq.PageHeader{Type: pq.DataPageV2, DataPageHeaderV2: thrift.New(pq.DataPageHeaderV2{
			NumValues: int32(len(entries)), NumRows: int32(rows), Encoding: e, IsCompressed: thrift.New(len(data)%3 > 0),
			RepetitionLevelsByteLength: int32(len(rep)), DefinitionLevelsByteLength: int32(len(def)),
		})}, slices.Concat(rep, def), data)
	} else {
		w.page(pq.PageHeader{Type: pq.DataPage, DataPageHeader: thrift.New(pq.DataPageHeader{
			NumValues: int32(len(entries)), Encoding: e, RepetitionLevelEncoding: pq.RLE, DefinitionLevelEncoding: pq.RLE,
		})}, nil, slices.Concat(rep, def, data))
	}
	return rows
}

func (w *fileWriter) levels(levels []byte, highest byte) []byte {
	if highest == 0 {
		return nil
	}
	data := must((&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(nil, levels))
	if w.v2 {
		return data
	}
	return append(le32(int32(len(data))), data...)
}

func (w *fileWriter) page(h pq.PageHeader, levels, data []byte) {
	h.UncompressedPageSize = int32(len(levels) + len(data))
	if h.Type != pq.DataPageV2 || h.DataPageHeaderV2.V.IsCompressed.V {
		data = must(parquet.LookupCompressionCodec(w.codec).Encode(nil, data))
	}
	data = append(levels, data...)
	h.CompressedPageSize, h.CRC = int32(len(data)), int32(crc32.ChecksumIEEE(data))
	if w.editPage != nil {
		w.editPage(&h)
	}
	w.put(append(marshal(&h), data...))
}

func encode(n *node, e pq.Encoding, values [][]byte, dictionary map[string]int32) []byte {
	encoder, data := parquet.LookupEncoding(e), slices.Concat(values...)
	if e == pq.RLEDictionary {
		indices := make([]int32, len(values))
		for i, v := range values {
			indices[i] = dictionary[string(v)]
		}
		return must(encoder.EncodeInt32(nil, indices))
	}
	switch n.Type.V {
	case pq.Boolean:
		packed := make([]byte, (len(data)+7)/8)
		for i, b := range data {
			packed[i/8] |= b << (i % 8)
		}
		return must(encoder.EncodeBoolean(nil, packed))
	case pq.Int32:
		return must(encoder.EncodeInt32(nil, encoding.Cast[int32](data)))
	case pq.Int64:
		return must(encoder.EncodeInt64(nil, encoding.Cast[int64](data)))
	case pq.Float:
		return must(encoder.EncodeFloat(nil, encoding.Cast[float32](data)))
	case pq.Double:
		return must(encoder.EncodeDouble(nil, encoding.Cast[float64](data)))
	case pq.FixedLenByteArray:
		return must(encoder.EncodeFixedLenByteArray(nil, data, int(n.TypeLength.V)))
	case pq.ByteArray:
		offsets := []uint32{0}
		for i, v := range values {
			offsets = append(offsets, offsets[i]+uint32(len(v)))
		}
		return must(encoder.EncodeByteArray(nil, data, offsets))
	default:
		return data
	}
}

func le32(v int32) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(v)) }
func le64(v int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(v)) }
