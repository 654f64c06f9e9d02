package codec

import (
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// zstdBlockSize is the most that a block of a frame decompresses to.
const zstdBlockSize = 128 << 10

// One decoder per busy goroutine keeps its tables in that core's cache, and starts no goroutines.
var zstdDecoders sync.Pool

// runZstd returns how many bytes came out of whole blocks, also after an error.
func runZstd(dst, src []byte) (int, error) {
	decoder, _ := zstdDecoders.Get().(*zstd.Decoder)
	if decoder == nil {
		// The window costs nothing here, since the output itself is the history.
		var err error
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
			zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(1<<31), zstd.WithDecoderMaxMemory(1<<31))
		if err != nil {
			return 0, err
		}
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	zstdDecoders.Put(decoder)
	if len(out) > len(dst) {
		return 0, zstd.ErrDecoderSizeExceeded
	}
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), err
}

func decodeZstd(dst, src []byte) (int, error) {
	n, err := runZstd(dst, src)
	// The decoder reports a block that runs out of room as it reports a damaged one.
	if err != nil && (errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(dst)-n < Slack) {
		return 0, ErrTooLarge
	}
	return n, err
}

// decodeZstdPrefix gives the decoder a frame that is cut short after the blocks that should hold want bytes.
// It reports false where that saves nothing or does not work.
//
//	frame header | block ... | checksum, if the header says so
//	block: u24le (size<<3 | type<<1 | last) | size bytes, or one byte for type 1
func decodeZstdPrefix(dst, src []byte, want int) (int, bool) {
	const runBlock, compressedBlock = 1, 2
	var header zstd.Header
	if header.Decode(src) != nil || header.Skippable || header.HasCheckSum {
		return 0, false
	}
	end := header.HeaderSize
	// An encoder may end a compressed block early, so the first try can fall short.
	for n, tries := 0, 0; tries < 2; tries++ {
		for expected := n; expected < want; {
			if len(src)-end < 3 || src[end]&1 != 0 {
				return 0, false
			}
			block := int(src[end]) | int(src[end+1])<<8 | int(src[end+2])<<16
			stored, size := block>>3, block>>3
			switch block >> 1 & 3 {
			case runBlock:
				stored = 1
			case compressedBlock:
				size = zstdBlockSize >> tries
			}
			end, expected = end+3+stored, expected+size
		}
		if end >= len(src) {
			return 0, false
		}
		// The error is that of the cut, or else it leaves n short.
		if n, _ = runZstd(dst, src[:end]); n >= want {
			return n, true
		}
	}
	return 0, false
}

// zstdContentSize returns the size that the first frame declares, if that is plausible.
func zstdContentSize(src []byte) (int, bool) {
	var header zstd.Header
	if header.Decode(src) != nil || !header.HasFCS || header.FrameContentSize > uint64(min(1024*len(src), MaxSize)) {
		return 0, false
	}
	return int(header.FrameContentSize), true
}
