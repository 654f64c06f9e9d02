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
	if err != nil && overstatesSize(src) {
		return 0, zstd.ErrFrameSizeMismatch
	}
	// The decoder reports a block that runs out of room as it reports a damaged one.
	if err != nil && (errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(dst)-n < Slack) {
		return 0, ErrTooLarge
	}
	return n, err
}

// decodeZstdPrefix gives the decoder a frame that is cut short after the blocks that should hold want bytes.
// It reports false where that saves nothing or does not work.
func decodeZstdPrefix(dst, src []byte, want int) (int, bool) {
	var header zstd.Header
	if header.Decode(src) != nil || header.Skippable || header.HasCheckSum {
		return 0, false
	}
	end := header.HeaderSize
	for most := 0; most < want && end < len(src); {
		var size int
		end, size = skipZstdBlock(src, end)
		most += size
	}
	for tries := 0; tries < 2 && end < len(src); tries++ {
		// The error is that of the cut, or else it leaves n short.
		n, _ := runZstd(dst, src[:end])
		if n >= want {
			return n, true
		}
		// The encoder ended its blocks early, so go by the ratio so far.
		for goal := end * want / max(n, 1) * 9 / 8; end <= goal && end < len(src); {
			end, _ = skipZstdBlock(src, end)
		}
	}
	return 0, false
}

// skipZstdBlock returns the end of the block at start, or of src if it is the last, and the most that it can hold.
//
//	u24le (size<<3 | type<<1 | last) | size bytes, or one byte to be repeated
func skipZstdBlock(src []byte, start int) (end, size int) {
	const raw, repeated = 0, 1
	if len(src)-start < 3 || src[start]&1 != 0 {
		return len(src), 0
	}
	size = (int(src[start]) | int(src[start+1])<<8 | int(src[start+2])<<16) >> 3
	switch src[start] >> 1 & 3 {
	case raw:
		return start + 3 + size, size
	case repeated:
		return start + 4, size
	}
	return start + 3 + size, zstdBlockSize
}

// overstatesSize reports whether the first frame declares more than its blocks can hold. No room would help then.
func overstatesSize(src []byte) bool {
	var header zstd.Header
	if header.Decode(src) != nil || !header.HasFCS {
		return false
	}
	most := zstdBlockSize // for the last block
	for end := header.HeaderSize; end < len(src); {
		var size int
		end, size = skipZstdBlock(src, end)
		most += size
	}
	return header.FrameContentSize > uint64(most)
}

// zstdContentSize returns the size that the first frame declares, if that is plausible.
func zstdContentSize(src []byte) (int, bool) {
	var header zstd.Header
	if header.Decode(src) != nil || !header.HasFCS || header.FrameContentSize > uint64(min(1024*len(src), MaxSize)) {
		return 0, false
	}
	return int(header.FrameContentSize), true
}
