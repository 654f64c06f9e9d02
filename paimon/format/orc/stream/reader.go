package stream

import (
	"encoding/binary"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

const (
	// longestRun is more than any run takes: 512 values of 64 bits, with a header and patches.
	longestRun = 4608
	// overread is how far past the end of Reader.data a decoder may load, so that it can load whole words.
	overread = 16
	// plainChunk is how much of an uncompressed stream is buffered.
	plainChunk  = 64 << 10
	chunkHeader = 3
)

// Seeker is a decoder that can go to a position from the row index.
type Seeker interface {
	// Input returns the stream that is decoded.
	Input() *Reader
	// PositionWidth returns how many numbers make a position. The first is an offset into the stored stream.
	PositionWidth() int
	// Seek goes to a position. All zeros are the start.
	Seek(position []uint64) error
}

// Reader gives the decompressed bytes of one stream. A compressed stream is a sequence of chunks:
//
//	u24le (length<<1 | 1 if stored as is) | length bytes
//
// A position is the offset of a chunk and an offset within its decompressed bytes; without compression, just an offset.
type Reader struct {
	source  *Source
	extent  Extent
	next    int64 // the file offset of the next chunk
	horizon int64 // reading ahead stops here

	data    []byte // decompressed and not yet consumed
	chunk   window // the last chunk, decompressed, under its file offset
	decoded Scratch

	ahead  window
	stored Scratch
}

// Open returns a reader, which must be closed, at the start of a stream that lies within the file.
func (s *Source) Open(extent Extent) *Reader {
	return &Reader{source: s, extent: extent, next: extent.Start, horizon: extent.End}
}

// Close frees the reader's memory.
func (r *Reader) Close() {
	r.decoded.Release(r.source.env.Mem)
	r.stored.Release(r.source.env.Mem)
	r.data, r.chunk, r.ahead = nil, window{}, window{}
}

// Input implements Seeker.
func (r *Reader) Input() *Reader { return r }

// PositionWidth implements Seeker.
func (r *Reader) PositionWidth() int {
	if r.compressed() {
		return 2
	}
	return 1
}

func (r *Reader) compressed() bool { return r.source.compression.Codec != codec.None }

// Seek implements Seeker.
func (r *Reader) Seek(position []uint64) error {
	var within uint64
	if r.compressed() {
		within = position[1]
	}
	if position[0] > uint64(r.extent.Len()) || within > uint64(r.source.compression.ChunkSize) {
		return r.corrupt("is shorter than its row index says")
	}
	offset := r.extent.Start + int64(position[0])
	if r.chunk.bytes != nil && (offset == r.chunk.start || !r.compressed() && r.chunk.from(offset) != nil) {
		r.data = r.chunk.from(offset)
	} else {
		r.data, r.chunk, r.next = nil, window{}, offset
	}
	return r.Skip(int64(within))
}

// Expect tells the reader that it will read from one position's offset to about another's, or to the end if that is
// math.MaxUint64. It returns the bytes that this should take. A wrong guess costs only time.
func (r *Reader) Expect(from, to uint64) Extent {
	size, beyond := uint64(r.extent.Len()), int64(longestRun)
	if r.compressed() {
		beyond = int64(r.source.compression.ChunkSize) + chunkHeader
	}
	r.horizon = min(r.extent.Start+int64(min(to, size))+beyond, r.extent.End)
	return Extent{r.extent.Start + int64(min(from, size)), r.horizon}
}

func (r *Reader) corrupt(problem string) error {
	return r.source.corrupt("the ORC stream at offset %d %s", r.extent.Start, problem)
}

// raw returns the next n stored bytes, or more, without consuming them.
func (r *Reader) raw(n int) ([]byte, error) {
	if int64(n) > r.extent.End-r.next {
		return nil, r.corrupt("ends early")
	}
	if held := r.source.prefetched(r.next); len(held) >= n {
		return held, nil
	}
	held := r.ahead.from(r.next)
	if len(held) >= n {
		return held, nil
	}
	// Taking the next chunk's header along saves a request.
	size := max(int64(n)+chunkHeader, min(r.source.policy.piece, r.horizon-r.next))
	size = min(size, r.extent.End-r.next)
	if len(r.stored.block) < int(size) {
		held = nil
	}
	r.ahead = window{}
	block := r.stored.Bytes(r.source.env.Mem, int(size))[:size]
	kept := copy(block, held)
	if err := fileio.ReadInto(r.source.file, block[kept:], r.next+int64(kept)); err != nil {
		return nil, err
	}
	r.ahead = window{r.next, block}
	return block, nil
}

// fill adds the next chunk to r.data, which must be shorter than longestRun.
func (r *Reader) fill() error {
	if err := query.Checkpoint(r.source.ctx); err != nil {
		return err
	}
	header, size, asIs := 0, max(int(min(plainChunk, r.extent.End-r.next)), 1), true
	if r.compressed() {
		b, err := r.raw(chunkHeader)
		if err != nil {
			return err
		}
		header, size, asIs = chunkHeader, int(b[0])>>1|int(b[1])<<7|int(b[2])<<15, b[0]&1 != 0
	} else if r.horizon > r.next {
		size = min(size, int(min(plainChunk, r.horizon-r.next)))
	}
	stored, err := r.raw(header + size)
	if err != nil {
		return err
	}
	kept := len(r.data)
	if asIs {
		r.append(stored[header : header+size])
	} else if err := r.decompress(stored[header : header+size]); err != nil {
		return r.source.corrupt("the ORC chunk at offset %d: %w", r.next, err)
	}
	r.chunk = window{r.next, r.data[kept:]}
	r.next += int64(header + size)
	return nil
}

// decompress gives a stream a buffer for whole chunks only if it has one: a wide table has thousands of short streams.
func (r *Reader) decompress(stored []byte) error {
	compression := r.source.compression
	room := compression.ChunkSize + codec.Slack
	if len(r.decoded.block) < len(r.data)+room+overread {
		spare := r.source.spare.Bytes(r.source.env.Mem, room)
		n, err := codec.DecompressUpTo(compression.Codec, spare, stored)
		if err != nil {
			return err
		}
		if n >= compression.ChunkSize {
			r.reserve(room)
		}
		r.append(spare[:n])
		return nil
	}
	kept := copy(r.decoded.block, r.data)
	n, err := codec.DecompressUpTo(compression.Codec, r.decoded.block[kept:kept+room], stored)
	r.data = r.decoded.block[:kept+n]
	return err
}

// reserve moves r.data to the start of a buffer with room for n more bytes.
func (r *Reader) reserve(n int) {
	if len(r.decoded.block) >= len(r.data)+n+overread {
		r.data = r.decoded.block[:copy(r.decoded.block, r.data)]
		return
	}
	mem := r.source.env.Mem
	block := mem.Allocate(max(len(r.data), min(n, longestRun)) + n + overread)
	r.data = block[:copy(block, r.data)]
	r.decoded.Release(mem)
	r.decoded.block = block
}

func (r *Reader) append(bytes []byte) {
	r.reserve(len(bytes))
	r.data = append(r.data, bytes...)
}

// need makes r.data hold at least n bytes, n being at most longestRun.
func (r *Reader) need(n int) error {
	for len(r.data) < n {
		if err := r.fill(); err != nil {
			return err
		}
	}
	return nil
}

// Skip skips n bytes.
func (r *Reader) Skip(n int64) error {
	if beyond := n - int64(len(r.data)); beyond > 0 && !r.compressed() && beyond <= r.extent.End-r.next {
		r.data, r.chunk, r.next = nil, window{}, r.next+beyond
		return nil
	}
	for n > int64(len(r.data)) {
		n, r.data = n-int64(len(r.data)), nil
		if err := r.fill(); err != nil {
			return err
		}
	}
	r.data = r.data[n:]
	return nil
}

// Read fills dst with the values, of width bytes each, that spans take.
func (r *Reader) Read(dst []byte, spans []Span, width int64) error {
	for _, span := range spans {
		if err := r.Skip(span.Skip * width); err != nil {
			return err
		}
		for left := int(span.Take * width); left > 0; {
			if err := r.need(1); err != nil {
				return err
			}
			n := copy(dst[:left], r.data)
			dst, r.data, left = dst[n:], r.data[n:], left-n
		}
	}
	return nil
}

func (r *Reader) byte() (byte, error) {
	if err := r.need(1); err != nil {
		return 0, err
	}
	b := r.data[0]
	r.data = r.data[1:]
	return b, nil
}

func (r *Reader) uvarint() (uint64, error) {
	for {
		switch v, n := binary.Uvarint(r.data); {
		case n > 0:
			r.data = r.data[n:]
			return v, nil
		case n < 0:
			return 0, r.corrupt("has an integer of more than 64 bits")
		}
		if err := r.fill(); err != nil {
			return 0, err
		}
	}
}

// runOffset returns the last number of a position: how many values to skip in and after the run that it names.
func (r *Reader) runOffset(position []uint64) (int64, error) {
	const most = 1 << 20 // writers hold back at most 512 values
	if err := r.Seek(position); err != nil {
		return 0, err
	}
	if n := position[r.PositionWidth()]; n <= most {
		return int64(n), nil
	}
	return 0, r.corrupt("is shorter than its row index says")
}
