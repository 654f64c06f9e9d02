package parquet

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"slices"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/query"
)

// ioPlan says how bytes are traded against requests.
type ioPlan struct {
	tail      int64 // read from the end of the file, in the hope that it holds the footer
	small     int64 // a chunk of this size is read whole, together with its neighbours
	gap       int64 // unwanted bytes that are worth reading to save a request
	readAhead int64 // of each column
	waits     bool  // see fileio.Cost

	lookup     bool
	dictionary int64 // the largest that a look-up copies for the cache
}

func ioPlanFor(cost fileio.Cost) ioPlan {
	return ioPlan{tail: 2 * cost.Page, small: cost.ReadAhead / 8, gap: cost.Gap, readAhead: cost.ReadAhead, waits: cost.Waits}
}

// narrowed keeps what a stream of so many columns buffers within its share, and a look-up from reading much for nothing.
func (p ioPlan) narrowed(columns int, share int64, lookup bool) ioPlan {
	const streamBytes, lookupChunk = 64 << 20, 64 << 10
	p.readAhead = min(p.readAhead, streamBytes/int64(max(columns, 1)), max(share/2/int64(max(columns, 1)), p.tail/2))
	p.dictionary = 4 * streamBytes / int64(max(columns, 1))
	p.small, p.gap = min(p.small, p.readAhead), min(p.gap, p.readAhead)
	if p.lookup = lookup; lookup {
		p.small = min(p.small, lookupChunk)
	}
	return p
}

// input is a window on the bytes of a file.
type input struct {
	file   *file
	held   []byte // from buffer, or borrowed
	offset int64
	buffer vec[byte]
}

func (in *input) holds(e meta.Extent) bool {
	return meta.Extent{Offset: in.offset, Length: int64(len(in.held))}.Holds(e)
}

// get returns the bytes of e, which last until the next call. If it must read, it goes on up to the offset ahead.
func (in *input) get(e meta.Extent, ahead int64) ([]byte, error) {
	if !in.holds(e) {
		var kept []byte
		if in.holds(meta.Extent{Offset: e.Offset}) {
			kept = in.held[e.Offset-in.offset:]
		}
		mem, size := in.file.env.Mem, int(max(e.End(), ahead)-e.Offset)
		in.held = nil
		in.buffer.s = in.buffer.s[:0]
		in.buffer.append(mem, kept...) // fits without growing if it came from there
		if err := in.file.readInto(in.buffer.extend(mem, size-len(kept)), e.Offset+int64(len(kept))); err != nil {
			return nil, err
		}
		in.held, in.offset = in.buffer.s, e.Offset
	}
	return in.held[e.Offset-in.offset:][:e.Length], nil
}

func (in *input) close() {
	in.buffer.free(in.file.env.Mem)
	in.held = nil
}

// preload reads the small chunks of leaves whole, neighbours in one request, and lends the bytes to the leaves.
// The caller closes spans, also after an error.
func (f *file) preload(ctx context.Context, io *ioPlan, leaves []*leaf, spans *[]input) error {
	leaves = slices.DeleteFunc(leaves, func(l *leaf) bool { return l.chunk.Length > io.small || l.hasKeptPages() })
	slices.SortFunc(leaves, func(a, b *leaf) int { return cmp.Compare(a.chunk.Offset, b.chunk.Offset) })
	requests := query.Coalesce(len(leaves), func(i int) (start, end int64) {
		return leaves[i].chunk.Offset, leaves[i].chunk.End()
	}, io.gap, io.readAhead+io.small)
	*spans = slices.Repeat([]input{{file: f}}, len(requests))
	return f.env.Each(ctx, f.source.Path(), len(requests), func(_ context.Context, i int) error {
		r, span := requests[i], &(*spans)[i]
		_, err := span.get(meta.Extent{Offset: r.Start, Length: r.End - r.Start}, 0)
		for _, l := range leaves[r.First:r.Last] {
			l.in.held, l.in.offset = span.held, r.Start
		}
		return err
	})
}

var codecs = [...]codec.Kind{
	meta.Uncompressed: codec.None, meta.Snappy: codec.Snappy, meta.Gzip: codec.Gzip, meta.LZO: codec.LZOHadoop,
	meta.Brotli: codec.Brotli, meta.LZ4: codec.LZ4Hadoop, meta.Zstd: codec.Zstd, meta.LZ4Raw: codec.LZ4Block,
}

func checkCRC(h *meta.PageHeader, stored []byte) error {
	if h.HasCRC && crc32.ChecksumIEEE(stored) != h.CRC {
		return errors.New("its checksum is wrong")
	}
	return nil
}

// body is the compressed part of a page, decompressed as far as is needed.
type body struct {
	kind   codec.Kind
	stored []byte
	size   int
	ready  []byte // a prefix of the size bytes; it does not move as it grows
	buffer vec[byte]
}

// open decompresses at least the first want bytes.
func (b *body) open(f *file, kind codec.Kind, stored []byte, size, want int) error {
	if size == 0 {
		kind, stored = codec.None, stored[:0] // writers differ on whether nothing is compressed into something
	}
	b.kind, b.stored, b.size, b.ready = kind, stored, size, nil
	if err := codec.CheckSize(kind, int64(len(stored)), int64(size)); err != nil {
		return err
	}
	if kind == codec.None {
		if b.ready = stored; len(stored) != size {
			return encoding.ErrShort
		}
		return nil
	}
	room := size
	if kind == codec.Zstd && size > codec.Slack/8 {
		room += codec.Slack
	}
	b.buffer.reset(f.env.Mem, room)
	return b.decompress(want)
}

// need makes sure of the first n bytes. A guess that fell short is not repeated: it then takes them all.
func (b *body) need(n int) error {
	switch {
	case n <= len(b.ready):
		return nil
	case n > b.size:
		return encoding.ErrShort
	}
	return b.decompress(b.size)
}

func (b *body) decompress(want int) (err error) {
	var n int
	if want >= b.size {
		n, err = codec.DecompressUpTo(b.kind, b.buffer.s, b.stored)
	} else {
		n, err = codec.DecompressPrefix(b.kind, b.buffer.s, b.stored, want)
	}
	if err != nil {
		return err
	} else if n < min(want, b.size) || n > b.size {
		return errors.New("it decompresses to another size than its header gives")
	}
	b.ready = b.buffer.s[:n]
	return nil
}
