package encoding

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
)

func roomy(n int) []byte { return make([]byte, n, n+Slack) }

// runsOf returns values up to highest, some in runs.
func runsOf[T byte | int32](r *rand.Rand, highest T) (values []T) {
	for range 1 + r.IntN(40) {
		values = append(values, slices.Repeat([]T{T(r.Int64N(int64(highest) + 1))}, 1+r.IntN(2)*r.IntN(2)*r.IntN(200))...)
	}
	return values
}

func TestLevelsOfEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for highest := byte(1); highest < 128; highest++ {
		want := append(runsOf(r, highest), highest)
		src, _ := (&rle.Encoding{BitWidth: int(Width(highest))}).EncodeLevels(nil, want)
		got := roomy(len(want))
		if err := Levels(got, slices.Clip(src), highest); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("up to %d: got %v, %v; want %v", highest, got, err, want)
		}
		if Levels(got, src[:len(src)/2], highest) == nil {
			t.Errorf("up to %d: half of the input passed", highest)
		}
		if Width(highest-1) == Width(highest) && Levels(got, src, highest-1) == nil {
			t.Errorf("%d passed for a level up to %d", highest, highest-1)
		}
	}
}

func readIndices(dst []uint32, src []byte, entries int) error {
	indices, err := NewIndices(src, entries)
	if err != nil {
		return err
	}
	half := len(dst) / 2
	return errors.Join(indices.Read(dst[:half], 0), indices.Read(dst[half:], half))
}

func TestIndicesOfEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for width := range 31 {
		highest := int32(1<<width - 1 - r.IntN(1+width))
		want := slices.Insert(runsOf(r, highest), 0, highest)
		src, _ := (&rle.DictionaryEncoding{}).EncodeInt32(nil, want)
		got := make([]uint32, len(want))
		if err := readIndices(got, slices.Clip(src), int(highest)+1); err != nil || !slices.Equal(Cast[int32](got), want) {
			t.Fatalf("width %d: got %v, %v; want %v", width, got, err, want)
		}
		if readIndices(got, src, int(highest)) == nil {
			t.Errorf("%d passed for an index into as many entries", highest)
		}
		for _, step := range []int{3, 20, 200} {
			indices, _ := NewIndices(src, int(highest)+1)
			for from := r.IntN(step); from < len(want); from += r.IntN(2) * r.IntN(step) {
				piece := got[:min(1+r.IntN(step), len(want)-from)]
				if err := indices.Read(piece, from); err != nil || !slices.Equal(Cast[int32](piece), want[from:][:len(piece)]) {
					t.Fatalf("width %d, from %d: got %v, %v", width, from, piece, err)
				}
				from += len(piece)
			}
		}
	}
}

func TestDeltasOfEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for unused := range 65 {
		want := make([]int64, r.IntN(300))
		for i := range want {
			want[i] = int64(r.Uint64()) >> unused
		}
		src, _ := (&delta.BinaryPackedEncoding{}).EncodeInt64(nil, want)
		got := make([]int64, len(want))
		if rest, err := Deltas(got, append(src, "rest"...)); err != nil || string(rest) != "rest" || !slices.Equal(got, want) {
			t.Fatalf("got %v, %q, %v; want %v", got, rest, err, want)
		}
	}
}

// The bytes are the example in Parquet's description of its encodings.
func TestOldLevels(t *testing.T) {
	got := roomy(8)
	if err := OldLevels(got, []byte{0b00000101, 0b00111001, 0b01110111}, 7); err != nil || !bytes.Equal(got, []byte{0, 1, 2, 3, 4, 5, 6, 7}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzDecoders(f *testing.F) {
	levels, _ := (&rle.Encoding{BitWidth: 2}).EncodeLevels(nil, []byte{0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1})
	indices, _ := (&rle.DictionaryEncoding{}).EncodeInt32(nil, []int32{5, 4, 3, 2, 1, 0, 1, 2, 3})
	prefixed, _ := (&delta.ByteArrayEncoding{}).EncodeByteArray(nil, []byte("axisaxlebabble"), []uint32{0, 4, 8, 14})
	f.Add(levels, uint16(17))
	f.Add(indices, uint16(9))
	f.Add(prefixed, uint16(3))
	f.Add([]byte("\x01\x00\x00\x00a\x00\x00\x00\x00"), uint16(2))
	f.Fuzz(func(t *testing.T, src []byte, count uint16) {
		n := 1 + int(count-1)%1000
		if got := roomy(n); Levels(got, src, 2) == nil && slices.Max(got) > 2 || OldLevels(got, src, 2) == nil && slices.Max(got) > 2 {
			t.Errorf("levels %v", got)
		}
		if got := make([]uint32, n); readIndices(got, src, 6) == nil && slices.Max(got) >= 6 {
			t.Errorf("indices %v", got)
		}
		if rest, _ := Deltas(make([]int64, n), src); !bytes.HasSuffix(src, rest) {
			t.Errorf("rest %v", rest)
		}
		offsets := make([]int32, n+1)
		if p, err := ParsePrefixed(make([]int32, n), offsets, src); err == nil {
			if p.Expand(make([]byte, p.Size)); !slices.IsSorted(offsets) || int(offsets[n]) != p.Size {
				t.Errorf("offsets %v of %d bytes", offsets, p.Size)
			}
		}
		_, appended, size := AppendStrings(roomy(len(src))[:0], offsets[1:], src)
		if skipped, skippedSize := SkipStrings(src, n); appended != skipped || size != skippedSize {
			t.Errorf("appended %d strings of %d bytes, but skipped %d of %d", appended, size, skipped, skippedSize)
		}
	})
}
