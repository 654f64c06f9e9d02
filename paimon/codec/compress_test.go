package codec

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestCompressorsRoundTrip(t *testing.T) {
	sizes := rapid.SampledFrom([]int{1, 2, 3, 4, 9, 10, 18, 19, 33, 34, 238, 239, 273, 274, 288, 289, 16383, 16384, 16385, 32767, 32768})
	for _, kind := range []Kind{Zstd, LZ4Block, LZO} {
		compress, err := NewCompressor(kind, 1)
		if err != nil {
			t.Fatal(err)
		}
		rapid.Check(t, func(t *rapid.T) {
			noise := rand.NewChaCha8([32]byte{})
			var want []byte
			for range rapid.IntRange(1, 5).Draw(t, "parts") {
				fresh := make([]byte, sizes.Draw(t, "literals"))
				_, _ = noise.Read(fresh)
				want = append(want, fresh...)
				distance := min(sizes.Draw(t, "distance"), len(want))
				for range sizes.Draw(t, "length") - 1 {
					want = append(want, want[len(want)-distance])
				}
			}
			packed, err := compress([]byte{7}, want)
			got := make([]byte, len(want))
			if err != nil || packed[0] != 7 || Decompress(kind, got, packed[1:]) != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s does not give back %d bytes: %v", kinds[kind].name, len(want), err)
			}
		})
		if packed, _ := compress(nil, bytes.Repeat([]byte("paimon"), 1000)); len(packed) > 100 {
			t.Errorf("%s leaves %d bytes", kinds[kind].name, len(packed))
		}
	}
}
