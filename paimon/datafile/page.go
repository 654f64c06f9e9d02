package datafile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
)

// A page ends with the row that brings it to Settings.PageBytes of PLAIN values, or to pageEntries values and NULLs.
const pageEntries = 16 << 10

// openPage collects whole rows. Their encoding is chosen when it is full.
type openPage struct {
	plain           []byte
	def, rep        []uint8 // def is empty as long as every entry has a value
	entries, values int
}

// add appends entries, which are whole rows, to the chunk.
func (c *chunk) add(s *scratch, values arrow.Array, e entries) error {
	for p := &c.open; len(e.at) > 0; {
		n := c.fitting(values, e)
		rows := c.addLevels(s, e.at[:n])
		if len(rows) > 0 {
			p.plain = c.appendPlain(p.plain, values, rows)
		}
		p.entries, p.values, e.at = p.entries+n, p.values+len(rows), e.at[n:]
		if e.rep != nil {
			p.rep, e.rep = append(p.rep, e.rep[:n]...), e.rep[n:]
		}
		if len(p.plain) >= c.store.pageBytes || p.entries >= pageEntries {
			if err := c.finishPage(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// fitting says how many of the entries go into the open page.
func (c *chunk) fitting(values arrow.Array, e entries) int {
	n, room := min(len(e.at), pageEntries-c.open.entries), c.store.pageBytes-len(c.open.plain)
	if c.width > 0 {
		n = min(n, (room+c.width-1)/c.width)
	} else {
		offsets, _ := byteArrays(values)
		for i, row := range e.at[:n] {
			if row < 0 {
				continue
			}
			if room -= lengthSize + int(offsets[row+1]-offsets[row]); room <= 0 {
				n = i + 1
				break
			}
		}
	}
	for n < len(e.rep) && e.rep[n] != 0 {
		n++
	}
	return n
}

// addLevels appends the definition levels of some entries, and returns the positions of those that have values.
func (c *chunk) addLevels(s *scratch, at []int32) []int32 {
	var signs int32
	for _, row := range at {
		signs |= row
	}
	p, defined := &c.open, c.node.def
	if signs >= 0 && len(p.def) == 0 {
		return at
	}
	for range p.entries - len(p.def) {
		p.def = append(p.def, defined)
	}
	def, rows := extend(&p.def, len(at)), resize(&s.present, len(at))[:0]
	for i, row := range at {
		if row < 0 {
			def[i] = uint8(^row)
		} else {
			def[i], rows = defined, append(rows, row)
		}
	}
	return rows
}

// finishPage encodes and stores the open page, if it has entries.
func (c *chunk) finishPage(s *scratch) error {
	p := &c.open
	if p.entries == 0 {
		return nil
	}
	s.body = s.body[:0]
	if err := s.appendLevels(p.rep, c.node.rep, p.entries); err != nil {
		return err
	}
	if err := s.appendLevels(p.def, c.node.def, p.entries); err != nil {
		return err
	}
	encoding, bounds, err := c.appendValues(s)
	if err != nil {
		return err
	}
	nulls := int64(p.entries - p.values)
	page, err := c.storePage(s, s.body, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(p.entries), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: nulls},
	})})
	if err != nil {
		return err
	}
	c.pages = append(c.pages, page)
	rows := p.entries
	if c.node.rep > 0 {
		rows = bytes.Count(p.rep, []byte{0})
	}
	c.index.add(c.storage, len(page), rows, nulls, bounds)
	c.widen(&c.bounds, bounds)
	c.entries, c.nulls = c.entries+int64(p.entries), c.nulls+nulls
	c.plainSeen, c.storedSeen = c.plainSeen+int64(len(p.plain)), c.storedSeen+int64(len(page))
	if encoding == format.RLEDictionary {
		c.codedPages++
	}
	*p = openPage{plain: p.plain[:0], def: p.def[:0], rep: p.rep[:0]}
	return nil
}

// appendLevels adds n levels to the body, after their size. No levels stand for n times the highest.
func (s *scratch) appendLevels(levels []uint8, highest uint8, n int) (err error) {
	if highest == 0 {
		return nil
	}
	if len(levels) == 0 {
		s.encoded = append(binary.AppendUvarint(s.encoded[:0], uint64(n)<<1), highest)
	} else {
		s.encoded, err = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(s.encoded, levels)
	}
	s.body = append(binary.LittleEndian.AppendUint32(s.body, uint32(len(s.encoded))), s.encoded...)
	return err
}

// appendValues adds the open page's values to the body. Their extremes are valid until the next page.
func (c *chunk) appendValues(s *scratch) (_ format.Encoding, _ extremes, err error) {
	p := &c.open
	indices := resize(&s.indices, p.values)
	if c.plainOnly = c.plainOnly || !c.encodeByDictionary(indices); c.plainOnly {
		if c.physical == format.Boolean {
			s.body = appendBits(s.body, p.plain)
		} else {
			s.body = append(s.body, p.plain...)
		}
		return format.Plain, c.extremesOf(p.plain), nil
	}
	width := c.dictionary.indexBits()
	s.encoded, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(s.encoded, indices)
	s.body = append(append(s.body, byte(width)), s.encoded...)
	if c.physical == format.ByteArray {
		s.encoded = c.dictionary.distinct(s.encoded[:0], indices)
		return format.RLEDictionary, c.extremesOf(s.encoded), err
	}
	return format.RLEDictionary, c.extremesOf(p.plain), err
}

// encodeByDictionary reports whether the open page is to be stored as indices, and finds them if so.
func (c *chunk) encodeByDictionary(indices []int32) bool {
	switch {
	case c.width != 0 && c.width != 4 && c.width != 8, len(c.pages) == 0 && len(indices) < fewValues:
		return false
	case len(indices) == 0:
		return true
	}
	return c.dictionary.encode(indices, c.open.plain, c.width)
}

// pageStore holds the finished pages of a row group.
type pageStore struct {
	pageBytes   int
	mem         memory.Allocator
	compression compression
	held        int64
}

// storePage completes the header, and returns it and the compressed body in the store's memory.
func (c *chunk) storePage(s *scratch, body []byte, header *format.PageHeader) ([]byte, error) {
	if len(body) > codec.MaxSize {
		return nil, fault.Invalid("column %q has a value of about %d bytes, and the most is %d", c.node.path[0], len(body), codec.MaxSize)
	}
	compressed, err := s.compress(c.store.compression, body)
	if err != nil {
		return nil, err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(compressed))
	header.CRC = int32(crc32.ChecksumIEEE(compressed))
	head, err := s.marshal(header)
	if err != nil {
		return nil, err
	}
	page := c.store.mem.Allocate(len(head) + len(compressed))
	copy(page[copy(page, head):], compressed)
	c.store.held += int64(len(page))
	c.uncompressed += int64(len(head) + len(body))
	return page, nil
}

func (ps *pageStore) free(page []byte) {
	ps.held -= int64(len(page))
	ps.mem.Free(page)
}
