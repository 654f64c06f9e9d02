package codec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Append decompresses src, whose size is not known, to the end of dst. It adds at most limit bytes, and never more
// than MaxSize. It may scribble on all of dst's spare capacity.
func Append(kind Kind, dst, src []byte, limit int) ([]byte, error) {
	n, err := decodeGrowing(kind, src, limit, func(size int) []byte {
		dst = slices.Grow(dst, size)
		return dst[len(dst):cap(dst)]
	})
	return dst[:len(dst)+n], err
}

// Buffer is scratch space, counted by an allocator, for blocks whose size is not known. It serves one goroutine.
type Buffer struct {
	Mem   memory.Allocator
	space []byte
}

// Decompress returns at most limit bytes, which are valid until the next call.
func (b *Buffer) Decompress(kind Kind, src []byte, limit int) ([]byte, error) {
	n, err := decodeGrowing(kind, src, limit, func(size int) []byte {
		if size > len(b.space) {
			b.Release()
			b.space = b.Mem.Allocate(size + size/4)
		}
		return b.space
	})
	return b.space[:n], err
}

// Release frees the space. The buffer may be used again.
func (b *Buffer) Release() {
	if b.space != nil {
		b.Mem.Free(b.space)
		b.space = nil
	}
}

// decodeGrowing starts over in more room until the output fits. room returns at least size bytes.
func decodeGrowing(kind Kind, src []byte, limit int, room func(size int) []byte) (int, error) {
	most := int(min(int64(limit), MaxSize, int64(len(src))*kinds[kind].ratio))
	for size := guessSize(kind, src); ; {
		dst := room(min(size, most))
		dst = dst[:min(len(dst), most)]
		n, err := DecompressUpTo(kind, dst, src)
		switch {
		case !errors.Is(err, ErrTooLarge):
			return n, err
		case len(dst) == most:
			return 0, fmt.Errorf("%w; the limit is %d", err, most)
		}
		size = max(4*len(dst), 1<<16)
	}
}

func guessSize(kind Kind, src []byte) int {
	const usualRatio = 6
	switch kind {
	case None:
		return len(src)
	case Zstd:
		if size, known := zstdContentSize(src); known {
			return size + 64
		}
		return usualRatio*len(src) + Slack
	default:
		return max(usualRatio*len(src), 1<<16)
	}
}
