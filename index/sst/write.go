package sst

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
)

// Compressions are the names that Paimon's options have for the codecs, by the id that a block's trailer has for them.
var Compressions = [...]string{"none", "zstd", "lz4", "lzo"}

// Options say how blocks are written.
type Options struct {
	BlockSize   int
	Compression byte // a position in Compressions
	Level       int
}

// Writer appends blocks and bare bytes to a file. It remembers its first failure, after which it does nothing.
type Writer struct {
	out         *bufio.Writer
	offset      int64
	compression byte
	compress    codec.Compressor
	packed      []byte
	err         error
}

// NewWriter returns a writer at the start of a file.
func NewWriter(out io.Writer, options Options) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 256<<10), compression: options.Compression}
	if kind := compressionKinds[options.Compression]; kind != codec.None {
		w.compress, w.err = codec.NewCompressor(kind, options.Level)
	}
	return w
}

// Err returns the first failure.
func (w *Writer) Err() error { return w.err }

// Bytes writes data as it is.
func (w *Writer) Bytes(data []byte) Handle {
	h := Handle{w.offset, int64(len(data))}
	if w.checkSize(data); w.err == nil {
		_, w.err = w.out.Write(data)
	}
	w.offset = h.End()
	return h
}

func (w *Writer) checkSize(data []byte) {
	if len(data) > MaxBlock {
		w.err = cmp.Or(w.err, fault.Unsupported("a block of the index would have %d bytes; the limit is %d", len(data), MaxBlock))
	}
}

// Block writes a block and its trailer. It is compressed only if that saves more than an eighth.
func (w *Writer) Block(body []byte) Handle {
	trailer := make([]byte, 1, TrailerSize)
	if w.checkSize(body); w.err == nil && w.compress != nil {
		if w.pack(body); len(w.packed) < len(body)-len(body)/8 {
			body, trailer[0] = w.packed, w.compression
		}
	}
	h := w.Bytes(body)
	w.Bytes(binary.LittleEndian.AppendUint32(trailer, crc32.Update(crc32.ChecksumIEEE(body), crc32.IEEETable, trailer)))
	return h
}

func (w *Writer) pack(body []byte) {
	head := binary.AppendUvarint(w.packed[:0], uint64(len(body)))
	if compressionKinds[w.compression] == codec.Zstd {
		w.packed, w.err = w.compress(head, body)
		return
	}
	framed := binary.LittleEndian.AppendUint32(append(head, 0, 0, 0, 0), uint32(len(body)))
	if w.packed, w.err = w.compress(framed, body); w.err == nil {
		binary.LittleEndian.PutUint32(w.packed[len(head):], uint32(len(w.packed)-len(framed)))
	}
}

// Flush writes what is buffered, and returns the first failure.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.err = w.out.Flush()
	}
	return w.err
}

// Append undoes DecodeHandle.
func (h Handle) Append(dst []byte) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(h.Offset)), uint64(h.Size))
}

// AppendSized appends a varint length and the bytes.
func AppendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

// Builder gathers the entries of a BTree block. The zero Builder is empty.
type Builder struct {
	entries, starts []byte
	width           int // of the first entry
	uneven          bool
}

// Add appends an entry whose value is head and then tail.
func (b *Builder) Add(key, head, tail []byte) {
	start := len(b.entries)
	b.entries = binary.AppendUvarint(AppendSized(b.entries, key), uint64(len(head)+len(tail)))
	b.entries = append(append(b.entries, head...), tail...)
	b.starts = binary.LittleEndian.AppendUint32(b.starts, uint32(start))
	if start == 0 {
		b.width = len(b.entries)
	}
	b.uneven = b.uneven || len(b.entries)-start != b.width
}

// IsEmpty reports whether there is no entry.
func (b *Builder) IsEmpty() bool { return len(b.entries) == 0 }

// Size returns the size of the body so far.
func (b *Builder) Size() int {
	const tail = 5
	if b.uneven {
		return len(b.entries) + len(b.starts) + tail
	}
	return len(b.entries) + tail
}

// Finish returns the body, which is valid until the next Add, and empties the builder.
func (b *Builder) Finish() []byte {
	body := slices.Grow(b.entries, b.Size()-len(b.entries))
	if b.uneven || b.IsEmpty() {
		body = append(binary.LittleEndian.AppendUint32(append(body, b.starts...), uint32(len(b.starts)/4)), 1)
	} else {
		body = append(binary.LittleEndian.AppendUint32(body, uint32(b.width)), 0)
	}
	*b = Builder{entries: body[:0], starts: b.starts[:0]}
	return body
}
