// Package codec decompresses the pages and blocks of every file format, never into more bytes than the caller allows.
//
// Goroutines may call its functions at the same time. No function writes beyond len(dst), but for Append. Errors are
// fault.ErrCorrupt and name the codec; the caller adds the file, as fault.Corrupt(path, "%w", err) does.
package codec

import (
	"errors"
	"fmt"

	"duckdb-paimon-go/paimon/fault"
)

// Kind is a compression format together with its framing.
type Kind uint8

// The kinds.
const (
	None      Kind = iota
	Zstd           // one or more standard frames
	Snappy         // one raw block
	Gzip           // one or more members
	Deflate        // without a zlib header; ORC calls it ZLIB
	LZ4Block       // one raw block; Parquet calls it LZ4_RAW
	LZ4Hadoop      // Parquet's LZ4
	LZO            // one raw LZO1X stream
	LZOHadoop      // Parquet's LZO
	Bzip2
	XZ
	Brotli
)

// MaxSize is the most that one page or block may decompress to.
const MaxSize = 1 << 30

// Slack is how much room beyond the output lets zstd use its faster, overshooting copies up to the last byte.
// Give that much more to DecompressUpTo and DecompressPrefix where it is free.
const Slack = zstdBlockSize + 64

// ErrTooLarge says that the output does not fit. Some codecs cannot tell that from damage.
var ErrTooLarge = errors.New("it is damaged or decompresses to more bytes than allowed")

var kinds = [...]struct {
	name   string
	ratio  int64 // no input decompresses to more than so many times its size
	decode func(dst, src []byte) (int, error)
}{
	None:      {"uncompressed", 1, decodeNone},
	Zstd:      {"zstd", zstdBlockSize / 4, decodeZstd},
	Snappy:    {"snappy", 32, decodeSnappy},
	Gzip:      {"gzip", 1032, decodeGzip},
	Deflate:   {"deflate", 1032, decodeDeflate},
	LZ4Block:  {"lz4", lzRatio, decodeLZ4},
	LZ4Hadoop: {"lz4", lzRatio, decodeLZ4Hadoop},
	LZO:       {"lzo", lzRatio, decodeLZO},
	LZOHadoop: {"lzo", lzRatio, decodeLZOHadoop},
	Bzip2:     {"bzip2", 1 << 21, decodeBzip2},
	XZ:        {"xz", 1 << 18, decodeXZ},
	Brotli:    {"brotli", 1 << 22, decodeBrotli},
}

func (k Kind) String() string { return kinds[k].name }

// CheckSize fails unless so many stored bytes can decompress to size, and size is within MaxSize.
// Call it before allocating for a size read from a file.
func CheckSize(kind Kind, stored, size int64) error {
	switch {
	case size > MaxSize:
		return kind.damaged(fmt.Errorf("it claims %d bytes, and the limit is %d", size, MaxSize))
	case size < 0 || stored < 0 || size > min(stored, MaxSize)*kinds[kind].ratio:
		return kind.damaged(fmt.Errorf("%d bytes cannot decompress to %d", stored, size))
	}
	return nil
}

// Decompress fills dst exactly.
func Decompress(kind Kind, dst, src []byte) error {
	n, err := DecompressUpTo(kind, dst, src)
	if err == nil && n != len(dst) {
		return kind.damaged(fmt.Errorf("it decompresses to %d bytes instead of %d", n, len(dst)))
	}
	return err
}

// DecompressUpTo decompresses all of src to the start of dst, and returns the size. It may scribble on the rest of dst.
func DecompressUpTo(kind Kind, dst, src []byte) (int, error) {
	if len(src) == 0 {
		return 0, nil
	}
	n, err := kinds[kind].decode(dst[:len(dst):len(dst)], src)
	if err != nil {
		return 0, kind.damaged(err)
	}
	return n, nil
}

// DecompressPrefix is DecompressUpTo, except that it may stop once want bytes are out. It returns fewer only if src
// holds fewer. Only zstd stops early, at the end of a block of up to 128 KiB, and not if a checksum awaits it.
func DecompressPrefix(kind Kind, dst, src []byte, want int) (int, error) {
	if kind == Zstd {
		if n, ok := decodeZstdPrefix(dst[:len(dst):len(dst)], src, want); ok {
			return n, nil
		}
	}
	return DecompressUpTo(kind, dst, src)
}

func (k Kind) damaged(cause error) error {
	return fault.Mark(fault.ErrCorrupt, fmt.Errorf("bad %v data: %w", k, cause))
}

func decodeNone(dst, src []byte) (int, error) {
	if len(src) > len(dst) {
		return 0, ErrTooLarge
	}
	return copy(dst, src), nil
}
