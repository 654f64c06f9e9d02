package stream_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/klauspost/compress/snappy"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/orc/stream"
	"duckdb-paimon-go/paimon/paimontest"
)

// open returns a reader of data, stored in chunks of so many bytes, every other one compressed; with 0, stored plain.
func open(t testing.TB, data []byte, chunkSize int) *stream.Reader {
	stored, compression := data, stream.Compression{}
	if chunkSize > 0 {
		stored, compression = nil, stream.Compression{Codec: codec.Snappy, ChunkSize: chunkSize}
		asIs := 0
		for chunk := range slices.Chunk(data, chunkSize) {
			if asIs ^= 1; asIs == 0 {
				chunk = snappy.Encode(nil, chunk)
			}
			header := len(chunk)<<1 | asIs
			stored = append(append(stored, byte(header), byte(header>>8), byte(header>>16)), chunk...)
		}
	}
	source := stream.NewSource(t.Context(), paimontest.Env(t), fileio.InMemory("data.orc", stored), compression)
	in := source.Open(stream.Extent{End: int64(len(stored))})
	t.Cleanup(source.Close)
	t.Cleanup(in.Close)
	return in
}

func unhex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func take(n int) []stream.Span { return []stream.Span{{Take: int64(n)}} }

// The unsigned runs are the examples of the ORC specification.
var runs = []struct {
	name, bytes      string
	signed, version2 bool
	want             []int64
}{
	{"v1 run", "61 00 07", false, false, slices.Repeat([]int64{7}, 100)},
	{"v1 falling run", "01 ff 01", true, false, []int64{-1, -2, -3, -4}},
	{"v1 literals", "fb 02 03 06 07 0b", false, false, []int64{2, 3, 6, 7, 11}},
	{"v1 extreme", "ff ffffffffffffffffff01", true, false, []int64{math.MinInt64}},
	{"repeat", "0a 2710", false, true, slices.Repeat([]int64{10000}, 5)},
	{"signed repeat", "38 fffffffffffffffe", true, true, slices.Repeat([]int64{math.MaxInt64}, 3)},
	{"direct", "5e03 5ca1 ab1e dead beef", false, true, []int64{23713, 43806, 57005, 48879}},
	{"patched", "8e13 2b21 07d0 1e00 1470 2832 3c46 505a 646e 7882 8c96 a0aa b4be fce8", false, true, []int64{
		2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090, 2100, 2110, 2120, 2130, 2140, 2150, 2160, 2170, 2180, 2190,
	}},
	{"patched below zero", "8e01 0001 85 0203 c0", true, true, []int64{-3, 254}},
	{"delta", "c609 02 02 2242 4246", false, true, []int64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}},
	{"falling delta", "c603 02 03 24", true, true, []int64{1, -1, -3, -7}},
	{"fixed delta", "c002 01 06", true, true, []int64{-1, 2, 5}},
}

func TestRunsAcrossChunks(t *testing.T) {
	for _, run := range runs {
		data, n := unhex(t, run.bytes), len(run.want)
		for _, chunkSize := range []int{0, 1, 3, 100} {
			got := make([]int64, n+1)
			ints := stream.NewInts[int64](open(t, bytes.Repeat(data, 3), chunkSize), run.signed, run.version2)
			err := ints.Read(got, []stream.Span{{Take: 1}, {Skip: int64(2*n - 1), Take: int64(n)}})
			if err != nil || got[0] != run.want[0] || !slices.Equal(got[1:], run.want) {
				t.Errorf("%s in chunks of %d: got %v, %v", run.name, chunkSize, got, err)
			}
		}
		for size := range data {
			err := stream.NewInts[int64](open(t, data[:size], 0), run.signed, run.version2).Read(make([]int64, n), take(n))
			if !errors.Is(err, fault.ErrCorrupt) {
				t.Errorf("%s cut to %d bytes: got %v", run.name, size, err)
			}
		}
	}
}

// directRun packs values bit by bit.
func directRun(widthCode, width int, values []uint64) []byte {
	last := len(values) - 1
	run := append([]byte{byte(0x40 | widthCode<<1 | last>>8), byte(last)}, make([]byte, (len(values)*width+7)/8)...)
	for bit := range len(values) * width {
		run[2+bit/8] |= byte(values[bit/width]>>(width-1-bit%width)&1) << (7 - bit%8)
	}
	return run
}

func testWidths[T stream.Integer](t *testing.T, bits int) {
	widths := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}
	random := rand.New(rand.NewPCG(1, 2))
	for code, width := range widths[:slices.Index(widths, bits)+1] {
		var (
			data []byte
			want []T
		)
		for _, count := range []int{1, 511, 7, 512, 13} {
			stored := make([]uint64, count)
			for i := range stored {
				v := int64(random.Uint64()) >> (64 - width)
				stored[i], want = uint64(v<<1^v>>63), append(want, T(v))
			}
			data = append(data, directRun(code, width, stored)...)
		}
		got := make([]T, len(want))
		if err := stream.NewInts[T](open(t, data, 1000), true, true).Read(got, take(len(got))); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d bits into %d: other values, or %v", width, bits, err)
		}
	}
}

func TestEveryWidth(t *testing.T) {
	testWidths[int16](t, 16)
	testWidths[int32](t, 32)
	testWidths[int64](t, 64)
}

func TestBitsCountTheOnes(t *testing.T) {
	// Twenty bytes of ones, then 10000000 00000101.
	bits := stream.NewBits(open(t, unhex(t, "11 ff fe 80 05"), 2))
	bitmap := make([]byte, stream.BitmapSize(8))
	ones, err := bits.Read(bitmap, []stream.Span{{Skip: 157, Take: 5}, {Skip: 11, Take: 3}}, nil)
	if want := []stream.Span{{Skip: 157, Take: 6}}; err != nil || bitmap[0] != 0b101_01111 || !slices.Equal(ones, want) {
		t.Errorf("got %08b, %v, %v", bitmap[0], ones, err)
	}
}

func TestDecimalDigits(t *testing.T) {
	want := []int64{0, -1, 63, -64, 64, 1 << 55, -1 << 55, math.MaxInt64, math.MinInt64, 12345}
	var data []byte
	for _, v := range slices.Repeat(want, 2) {
		data = binary.AppendVarint(data, v)
	}
	data = append(data, unhex(t, "ffffffffffffffffffffffffffffffffffff03")...)
	for _, chunkSize := range []int{0, 5} {
		got, wide := make([]int64, len(want)+1), map[int]decimal128.Num{}
		spans := []stream.Span{{Skip: int64(len(want)), Take: int64(len(got))}}
		err := open(t, data, chunkSize).ReadDecimals(got, spans, func(i int, v decimal128.Num) { wide[i] = v })
		if err != nil || !slices.Equal(got[:len(want)], want) || len(wide) != 1 || wide[len(want)] != decimal128.New(math.MinInt64, 0) {
			t.Errorf("chunks of %d: got %v, %v, %v", chunkSize, got, wide, err)
		}
	}
}

// FuzzInts checks that skipping values agrees with reading them.
func FuzzInts(f *testing.F) {
	for _, run := range runs {
		f.Add(unhex(f, run.bytes), run.version2, uint16(len(run.want)-1))
	}
	f.Fuzz(func(t *testing.T, data []byte, version2 bool, skip uint16) {
		all, last := make([]int64, int(skip)+1), make([]int64, 1)
		readErr := stream.NewInts[int64](open(t, data, 0), true, version2).Read(all, take(len(all)))
		skipErr := stream.NewInts[int64](open(t, data, 7), true, version2).Read(last, []stream.Span{{Skip: int64(skip), Take: 1}})
		if (readErr == nil) != (skipErr == nil) || readErr == nil && all[skip] != last[0] {
			t.Errorf("reading gives %d, %v; skipping gives %d, %v", all[skip], readErr, last[0], skipErr)
		}
	})
}
