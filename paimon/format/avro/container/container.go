// Package container reads Avro's object container files as far as manifests and data files agree: the header, the
// writer's schema, the blocks and their codecs, and the encoding of single values.
//
//	file:   "Obj" 1 | metadata, a map of bytes | 16 bytes of sync marker | blocks
//	block:  long records | long stored size | the records, compressed | the sync marker
//	snappy: a raw block | u32be CRC-32 of the records
//
// A Header and its Schema are immutable, and goroutines may share them.
package container

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

const (
	magic = "Obj\x01"
	// SyncSize is the length of the marker that ends the header and every block.
	SyncSize = 16
	// MaxBlockHead is the most that a block's two counts take.
	MaxBlockHead = 2 * binary.MaxVarintLen64
	// MaxHeaderSize bounds the header, which is mostly the schema.
	MaxHeaderSize = 16 << 20
)

var codecs = map[string]codec.Kind{
	"null": codec.None, "deflate": codec.Deflate, "snappy": codec.Snappy, "zstandard": codec.Zstd,
	"bzip2": codec.Bzip2, "xz": codec.XZ,
}

// Header is the start of a file. It shares no memory with the bytes that it was parsed from.
type Header struct {
	Path       string
	SchemaJSON string // for ParseSchema
	Codec      codec.Kind
	Size       int64 // where the first block starts
	sync       [SyncSize]byte
}

// ParseHeader reads the header at the start of data.
func ParseHeader(path string, data []byte) (*Header, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, fault.Corrupt(path, "it does not start as an Avro file does")
	}
	h, codecName := &Header{Path: path}, "null"
	data = data[:min(len(data), MaxHeaderSize)]
	c := NewCursor(data)
	c.Fixed(len(magic))
	for n := c.Count(); n > 0; n = c.Count() {
		for range n {
			switch key, value := c.Bytes(), c.Bytes(); string(key) {
			case "avro.schema":
				h.SchemaJSON = string(value)
			case "avro.codec":
				codecName = string(value)
			}
		}
	}
	copy(h.sync[:], c.Fixed(SyncSize))
	if errors.Is(c.Err(), errShort) && len(data) == MaxHeaderSize {
		return nil, fault.Unsupported("the Avro header of %s does not end within the limit of %d bytes", path, MaxHeaderSize)
	} else if c.Err() != nil {
		return nil, fault.Corrupt(path, "its Avro header: %w", c.Err())
	}
	if !utf8.ValidString(h.SchemaJSON) {
		return nil, fault.Corrupt(path, "its Avro schema is not UTF-8")
	}
	h.Size = int64(len(data) - c.Len())
	var known bool
	if h.Codec, known = codecs[codecName]; !known {
		return nil, fault.Unsupported("%s uses the Avro codec %.40q, which is not supported", path, codecName)
	}
	return h, nil
}

// ReadHeader reads the header of a file, and little more.
func ReadHeader(f fileio.File) (*Header, error) {
	most := min(f.Size(), MaxHeaderSize)
	for size := int64(8 << 10); ; size *= 16 {
		data, err := fileio.ReadRange(f, 0, min(size, most))
		if err != nil {
			return nil, err
		}
		if h, err := ParseHeader(f.Path(), data); size >= most || !errors.Is(err, errShort) {
			return h, err
		}
	}
}

// Block locates a block's stored bytes, which the sync marker follows.
type Block struct {
	Offset, Size int64
	Records      int64
}

// End returns where the next block starts.
func (b Block) End() int64 { return b.Offset + b.Size + SyncSize }

// ParseBlock reads the counts of the block at offset. head is the file from there: MaxBlockHead bytes, or all the rest.
func (h *Header) ParseBlock(head []byte, offset, fileSize int64) (Block, error) {
	c := NewCursor(head)
	records, size := c.Long(), c.Long()
	start := offset + int64(len(head)-c.Len())
	if c.Err() != nil || records < 0 || size < 0 || size > fileSize-start-SyncSize {
		return Block{}, fault.Corrupt(h.Path, "the Avro block at offset %d is cut short or has impossible counts", offset)
	}
	if size > codec.MaxSize || records > codec.MaxSize {
		return Block{}, fault.Unsupported("%s has an Avro block of %d bytes and %d records; the limit for both is %d",
			h.Path, size, records, codec.MaxSize)
	}
	return Block{Offset: start, Size: size, Records: records}, nil
}

// CheckSync fails unless data, which is what follows the stored bytes of b, starts with the file's marker.
func (h *Header) CheckSync(b Block, data []byte) error {
	if !bytes.HasPrefix(data, h.sync[:]) {
		return fault.Corrupt(h.Path, "the Avro block at offset %d does not end in the file's sync marker", b.Offset)
	}
	return nil
}

// Decompress returns the records of b. data is the file from b.Offset to b.End(). The result lies in data or in scratch.
func (h *Header) Decompress(b Block, data []byte, scratch *codec.Buffer) ([]byte, error) {
	return h.decompress(b, data, scratch, codec.MaxSize)
}

func (h *Header) decompress(b Block, data []byte, scratch *codec.Buffer, limit int64) ([]byte, error) {
	if err := h.CheckSync(b, data[b.Size:]); err != nil {
		return nil, err
	}
	stored := data[:b.Size]
	var checksum []byte
	switch h.Codec {
	case codec.None:
		return stored, nil
	case codec.Snappy:
		n := max(len(stored)-crc32.Size, 0)
		stored, checksum = stored[:n], stored[n:]
	}
	records, err := scratch.Decompress(h.Codec, stored, int(limit))
	if err != nil {
		return nil, fault.Corrupt(h.Path, "the Avro block at offset %d: %w", b.Offset, err)
	}
	if h.Codec == codec.Snappy && (len(checksum) < crc32.Size || binary.BigEndian.Uint32(checksum) != crc32.ChecksumIEEE(records)) {
		return nil, fault.Corrupt(h.Path, "the Avro block at offset %d fails its checksum", b.Offset)
	}
	return records, nil
}

// EachRecord calls read for each record of a file that is wholly in data, with a cursor at the record's start.
// read must consume the record, and copy the bytes that it keeps. It may leave errors in the cursor.
// All blocks together may decompress to limit bytes.
func (h *Header) EachRecord(ctx context.Context, data []byte, limit int64, scratch *codec.Buffer, read func(c *Cursor) error) error {
	left := limit
	for offset := h.Size; offset < int64(len(data)); {
		if err := query.Checkpoint(ctx); err != nil {
			return err
		}
		b, err := h.ParseBlock(data[offset:], offset, int64(len(data)))
		if err != nil {
			return err
		}
		records, err := h.decompress(b, data[b.Offset:b.End()], scratch, left)
		if errors.Is(err, codec.ErrTooLarge) && left < limit {
			return fmt.Errorf("%w, which is what earlier blocks leave of %d", err, limit)
		} else if err != nil {
			return err
		}
		left -= int64(len(records))
		if b.Records > int64(len(records)) {
			return fault.Corrupt(h.Path, "the Avro block at offset %d claims %d records in %d bytes", b.Offset, b.Records, len(records))
		}
		c := NewCursor(records)
		for i := int64(0); i < b.Records && c.Err() == nil; i++ {
			if err := read(&c); err != nil && c.Err() == nil {
				return err
			}
		}
		if err := h.CheckConsumed(b, &c); err != nil {
			return err
		}
		offset = b.End()
	}
	return nil
}

// CheckCursor turns the failure of a cursor over the records of b into an error that names the file.
func (h *Header) CheckCursor(b Block, c *Cursor) error {
	if c.Err() != nil {
		return fault.Corrupt(h.Path, "the Avro block at offset %d: %w", b.Offset, c.Err())
	}
	return nil
}

// CheckConsumed is CheckCursor after the last record of b, where no bytes may be left.
func (h *Header) CheckConsumed(b Block, c *Cursor) error {
	if c.Len() > 0 {
		c.Fail(errors.New("bytes are left after its last record"))
	}
	return h.CheckCursor(b, c)
}
