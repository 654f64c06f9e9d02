package datafile

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"duckdb-paimon-go/paimon/fault"
)

type compression struct {
	codec format.CompressionCodec
	level zstd.EncoderLevel
}

// compressor returns the compressed form of src, in the space of dst if that is enough.
type compressor func(dst, src []byte) ([]byte, error)

func parseCompression(name string, level int) (compression, error) {
	switch strings.ToLower(name) {
	case "", "zstd":
		return compression{format.Zstd, zstd.EncoderLevelFromZstd(cmp.Or(level, 1))}, nil
	case "snappy":
		return compression{codec: format.Snappy}, nil
	case "gzip":
		return compression{codec: format.Gzip}, nil
	case "lz4", "lz4_raw":
		// Java writes lz4 in Hadoop's framing, which Parquet has deprecated and DuckDB cannot read. Java reads both.
		return compression{codec: format.Lz4Raw}, nil
	case "none", "uncompressed":
		return compression{codec: format.Uncompressed}, nil
	}
	return compression{}, fault.Unsupported("cannot write Parquet with compression %q: use zstd, snappy, gzip, lz4 or none", name)
}

// compress returns the compressed form of src, which is valid until the next call.
func (s *scratch) compress(c compression, src []byte) (_ []byte, err error) {
	if c.codec == format.Uncompressed {
		return src, nil
	}
	compress := s.compressors[c]
	if compress == nil {
		if compress, err = newCompressor(c); err != nil {
			return nil, err
		}
		s.compressors[c] = compress
	}
	s.page, err = compress(s.page[:0], src)
	return s.page, err
}

func newCompressor(c compression) (compressor, error) {
	switch c.codec {
	case format.Snappy:
		return func(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst[:cap(dst)], src), nil }, nil
	case format.Gzip:
		w := gzip.NewWriter(nil)
		return func(dst, src []byte) ([]byte, error) {
			out := bytes.NewBuffer(dst)
			w.Reset(out)
			_, err := w.Write(src)
			err = cmp.Or(err, w.Close())
			return out.Bytes(), err
		}, nil
	case format.Lz4Raw:
		var w lz4.Compressor
		return func(dst, src []byte) ([]byte, error) {
			n, err := w.CompressBlock(src, resize(&dst, lz4.CompressBlockBound(len(src))))
			return dst[:n], err
		}, nil
	}
	// The page has a checksum of its own.
	w, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(c.level), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	return func(dst, src []byte) ([]byte, error) { return w.EncodeAll(src, dst), nil }, err
}
