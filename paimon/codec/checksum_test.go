package codec

import (
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/gzip"

	"duckdb-paimon-go/paimon/fault"
)

// Only the stored sum is changed, so nothing but comparing it can notice.
func TestChecksumsAreVerifiedHoweverLittleIsWanted(t *testing.T) {
	data := text(4 * zstdBlockSize)
	bzipped := samples(30)[slices.IndexFunc(samples(30), func(s sample) bool { return s.kind == Bzip2 })]
	for _, c := range []struct {
		sample
		fromEnd int // of a byte of the sum
	}{
		{sample{Zstd, data, zstdStream(data, zstdBlockSize, true)}, 1},
		{sample{Zstd, data[:100], zstdStream(data[:100], 100, true)}, 4},
		{sample{Gzip, data, written(data, gzip.NewWriter)}, 5},
		{bzipped, 2},
	} {
		for _, mask := range []byte{0, 0x10} {
			stored, dst := slices.Clone(c.stored), make([]byte, len(c.plain)+Slack)
			stored[len(stored)-c.fromEnd] ^= mask
			buffer := Buffer{Mem: memory.NewGoAllocator()}
			_, whole := DecompressUpTo(c.kind, dst, stored)
			_, prefix := DecompressPrefix(c.kind, dst, stored, 10)
			_, appended := Append(c.kind, nil, stored, len(dst))
			_, buffered := buffer.Decompress(c.kind, stored, len(dst))
			for way, err := range []error{Decompress(c.kind, dst[:len(c.plain)], stored), whole, prefix, appended, buffered} {
				if errors.Is(err, fault.ErrCorrupt) != (mask != 0) {
					t.Errorf("%v of %d bytes, way %d, with the sum changed by %#x: got %v", c.kind, len(c.plain), way, mask, err)
				}
			}
		}
	}
}
