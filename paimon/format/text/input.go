package text

import (
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"path"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/query"
)

// maxZstdWindow is what zstd's own library accepts by default.
const maxZstdWindow = 128 << 20

// input reads a file through the codec that its suffix names.
type input struct {
	stored  stored
	scratch codec.Buffer
	decoded io.Reader // nil until the first read
}

func newInput(env *query.Env, f fileio.File) *input {
	return &input{
		stored:  stored{window: format.Window{File: f, Mem: env.Mem}, request: format.RequestSize(env, f)},
		scratch: codec.Buffer{Mem: env.Mem},
	}
}

func (in *input) path() string { return in.stored.window.File.Path() }

func (in *input) Read(p []byte) (n int, err error) {
	if in.decoded == nil {
		in.decoded, err = in.open()
	}
	if err == nil {
		n, err = in.decoded.Read(p)
	}
	switch {
	case in.stored.err != nil:
		return 0, in.stored.err
	case err != nil && !errors.Is(err, io.EOF):
		return 0, fault.Corrupt(in.path(), "it cannot be decompressed: %w", err)
	}
	return n, err
}

func (in *input) open() (io.Reader, error) {
	name, _ := fileio.CutQuery(in.path())
	switch path.Ext(name) {
	case ".gz":
		return opened(gzip.NewReader(&in.stored))
	case ".deflate":
		return opened(zlib.NewReader(&in.stored))
	case ".bz2":
		return bzip2.NewReader(&in.stored), nil
	case ".zst":
		return opened(zstd.NewReader(&in.stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)))
	case ".snappy":
		return &hadoopBlocks{input: in, kind: codec.Snappy}, nil
	case ".lz4":
		return &hadoopBlocks{input: in, kind: codec.LZ4Block}, nil
	}
	return &in.stored, nil
}

// opened keeps a nil pointer out of the interface.
func opened[R io.Reader](r R, err error) (io.Reader, error) {
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (in *input) close() {
	if decoder, ok := in.decoded.(*zstd.Decoder); ok {
		decoder.Close()
	}
	in.stored.window.Release()
	in.scratch.Release()
}

// stored reads a file in order. It remembers a failure, which a codec may pass on as damage.
type stored struct {
	window  format.Window
	request int64 // bytes
	offset  int64
	err     error
}

func (s *stored) left() int64 { return s.window.File.Size() - s.offset }

func (s *stored) Read(p []byte) (int, error) {
	if s.left() == 0 {
		return 0, io.EOF
	}
	data, err := s.take(min(int64(len(p)), s.left(), s.request-s.offset%s.request))
	return copy(p, data), err
}

// take returns the next n bytes, which are valid until the next call.
func (s *stored) take(n int64) (data []byte, _ error) {
	if n > s.left() {
		return nil, io.ErrUnexpectedEOF
	}
	data, s.err = s.window.Read(s.offset, s.offset+n, s.offset+s.request)
	s.offset += int64(len(data))
	return data, s.err
}

// hadoopBlocks undoes Hadoop's BlockCompressorStream.
//
//	block: u32be decompressed size | chunks, until that many bytes are out
//	chunk: u32be stored size | a raw block of the codec
type hadoopBlocks struct {
	*input
	kind  codec.Kind
	chunk []byte
	due   int // bytes of the block after the chunk
}

func (h *hadoopBlocks) Read(p []byte) (int, error) {
	for len(h.chunk) == 0 {
		if h.due == 0 && h.stored.left() == 0 {
			return 0, io.EOF
		}
		data, err := h.stored.take(4)
		if err != nil {
			return 0, err
		}
		size := int64(binary.BigEndian.Uint32(data))
		if h.due == 0 {
			h.due = int(size)
			continue
		}
		if data, err = h.stored.take(size); err != nil {
			return 0, err
		}
		if h.chunk, err = h.scratch.Decompress(h.kind, data, min(h.due, maxLine)); err != nil {
			return 0, err
		}
		h.due -= len(h.chunk)
	}
	n := copy(p, h.chunk)
	h.chunk = h.chunk[n:]
	return n, nil
}
