// Package stream reads the byte streams of an ORC file, in bounded pieces, and decodes their run-length encodings.
//
// Decoders take a list of Spans, so that a whole batch costs one call however scattered its rows are. Everything that
// shares a Source is for one goroutine at a time. Errors name the file.
package stream

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// Extent is the bytes of a file from Start up to End.
type Extent struct{ Start, End int64 }

// Len returns the number of bytes in e.
func (e Extent) Len() int64 { return e.End - e.Start }

// Span says to skip Skip values and then to deliver Take values.
type Span struct{ Skip, Take int64 }

// AppendSpan adds a span to spans, joining it to the last one where it can.
func AppendSpan(spans []Span, skip, take int64) []Span {
	if last := len(spans) - 1; last >= 0 && (skip == 0 || spans[last].Take == 0) {
		spans[last].Skip += skip
		spans[last].Take += take
		return spans
	}
	return append(spans, Span{skip, take})
}

// Compression is how all streams of a file are compressed.
type Compression struct {
	Codec     codec.Kind
	ChunkSize int // the most that one chunk decompresses to
}

// ioPolicy trades requests against bytes.
type ioPolicy struct {
	piece  int64 // the most that one stream reads ahead
	gap    int64 // unwanted bytes that are cheaper than another request
	small  int64 // the longest extent that Prefetch takes
	budget int64 // the most that Prefetch holds
}

// Source is what the streams of one scan share.
type Source struct {
	ctx         context.Context
	env         *query.Env
	file        fileio.File
	compression Compression
	policy      ioPolicy
	fetched     []window // ascending
	spare       Scratch  // for chunks that may be much smaller than ChunkSize
}

// window is a part of the file in memory.
type window struct {
	start int64
	bytes []byte
}

func (w window) from(offset int64) []byte {
	if offset < w.start || offset > w.start+int64(len(w.bytes)) {
		return nil
	}
	return w.bytes[offset-w.start:]
}

// NewSource returns a source that must be closed.
func NewSource(ctx context.Context, env *query.Env, f fileio.File, compression Compression) *Source {
	cost := f.Cost()
	policy := ioPolicy{piece: max(256<<10, cost.ReadAhead), gap: cost.Gap, small: 16 * cost.Gap, budget: max(4<<20, 8*cost.ReadAhead)}
	return &Source{ctx: ctx, env: env, file: f, compression: compression, policy: policy}
}

// ShareAmong keeps what so many streams read ahead within the scan's share of memory.
func (s *Source) ShareAmong(streams int) {
	share, least := s.env.Share()/4, s.file.Cost().Page
	s.policy.piece = min(s.policy.piece, max(share/int64(max(streams, 1)), least))
	s.policy.budget = min(s.policy.budget, max(share, least))
}

// SetContext replaces the context whose end interrupts reading.
func (s *Source) SetContext(ctx context.Context) { s.ctx = ctx }

// Close frees the source's memory, but not that of its Readers.
func (s *Source) Close() {
	s.dropFetched()
	s.spare.Release(s.env.Mem)
}

func (s *Source) dropFetched() {
	for _, w := range s.fetched {
		if w.bytes != nil {
			s.env.Mem.Free(w.bytes)
		}
	}
	s.fetched = nil
}

func (s *Source) corrupt(format string, args ...any) error {
	return fault.Corrupt(s.file.Path(), format, args...)
}

// Prefetch reads the smaller of some extents, which Readers will soon want, in few requests. It rearranges extents,
// which must lie within the file. Unless it already holds them, it forgets those of the call before.
func (s *Source) Prefetch(extents []Extent) error {
	extents = slices.DeleteFunc(extents, func(e Extent) bool { return e.Len() <= 0 || e.Len() > s.policy.small })
	if !slices.ContainsFunc(extents, func(e Extent) bool { return int64(len(s.prefetched(e.Start))) < e.Len() }) {
		return nil
	}
	s.dropFetched()
	slices.SortFunc(extents, func(a, b Extent) int { return cmp.Compare(a.Start, b.Start) })
	left := s.policy.budget
	requests := slices.DeleteFunc(query.Coalesce(len(extents), func(i int) (start, end int64) {
		return extents[i].Start, extents[i].End
	}, s.policy.gap, s.policy.budget/2), func(r query.Request) bool {
		left -= r.End - r.Start
		return left < 0
	})
	fetched := make([]window, len(requests))
	s.fetched = fetched
	for i, r := range requests {
		fetched[i] = window{r.Start, s.env.Mem.Allocate(int(r.End - r.Start))}
	}
	err := s.env.Each(s.ctx, s.file.Path(), len(fetched), func(_ context.Context, i int) error {
		return fileio.ReadInto(s.file, fetched[i].bytes, fetched[i].start)
	})
	if err != nil {
		s.dropFetched()
	}
	return err
}

// prefetched returns what Prefetch holds from offset on.
func (s *Source) prefetched(offset int64) []byte {
	i, _ := slices.BinarySearchFunc(s.fetched, offset+1, func(w window, at int64) int { return cmp.Compare(w.start, at) })
	if i == 0 {
		return nil
	}
	return s.fetched[i-1].from(offset)
}

// ReadAll returns the decompressed bytes of a piece of metadata, on Go's heap.
func (s *Source) ReadAll(extent Extent) ([]byte, error) {
	const limit = 64 << 20
	r := s.Open(extent)
	defer r.Close()
	var all []byte
	for r.next < extent.End {
		if err := r.fill(); err != nil {
			return nil, err
		}
		if len(all)+len(r.data) > limit {
			return nil, fault.Unsupported("%s: the ORC metadata at offset %d exceeds the limit of %d bytes",
				s.file.Path(), extent.Start, limit)
		}
		all, r.data = append(all, r.data...), nil
	}
	return all, nil
}

// Scratch is reusable space from an allocator.
type Scratch struct{ block []byte }

// Bytes returns at least n bytes. They are the same as the last time, unless those were too few.
func (s *Scratch) Bytes(mem memory.Allocator, n int) []byte {
	if len(s.block) < n {
		s.Release(mem)
		s.block = mem.Allocate(n)
	}
	return s.block
}

// Release frees the space.
func (s *Scratch) Release(mem memory.Allocator) {
	if s.block != nil {
		mem.Free(s.block)
		s.block = nil
	}
}
