package codec

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"duckdb-paimon-go/paimon/fault"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func text(size int) []byte {
	random, out := rand.New(rand.NewPCG(1, 2)), []byte(nil)
	for len(out) < size {
		out = fmt.Appendf(out, "row %d of %d, ", random.IntN(1000), len(out)/5000)
	}
	return out[:size]
}

func written[W io.WriteCloser](data []byte, open func(io.Writer) W) []byte {
	var out bytes.Buffer
	w := open(&out)
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

// zstdStream gives a frame without a content size, as Java's Parquet and Avro writers do.
func zstdStream(data []byte, flushEvery int, checksum bool) []byte {
	var out bytes.Buffer
	w := must(zstd.NewWriter(&out, zstd.WithEncoderCRC(checksum), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<19)))
	for part := range slices.Chunk(data, flushEvery) {
		must(w.Write(part))
		must(0, w.Flush())
	}
	must(0, w.Close())
	return out.Bytes()
}

func lz4Block(data []byte) []byte {
	out := make([]byte, lz4.CompressBlockBound(len(data)))
	return out[:must(lz4.CompressBlock(data, out, nil))]
}

func hadoopBlock(size int, chunks ...[]byte) []byte {
	out := binary.BigEndian.AppendUint32(nil, uint32(size))
	for _, chunk := range chunks {
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(chunk))), chunk...)
	}
	return out
}

type sample struct {
	kind          Kind
	plain, stored []byte
}

func samples(size int) []sample {
	data, third := text(size), size/3
	xzWith := func(config xz.WriterConfig) []byte {
		return written(data, func(w io.Writer) *xz.Writer { return must(config.NewWriter(w)) })
	}
	// Three literals, a copy of eight bytes from three back, and the end.
	lzo := []byte("\x14abc\xe8\x00\x11\x00\x00")
	return []sample{
		{None, data, data},
		{Zstd, data, must(zstd.NewWriter(nil)).EncodeAll(data, nil)},
		{Zstd, data, zstdStream(data, zstdBlockSize, false)},
		{Zstd, data, slices.Concat(zstdStream(data[:third], 500, true), zstdStream(data[third:], size, false))},
		{Snappy, data, s2.EncodeSnappy(nil, data)},
		{Gzip, data, slices.Concat(written(data[:third], gzip.NewWriter), written(data[third:], gzip.NewWriter))},
		{Deflate, data, written(data, func(w io.Writer) *flate.Writer { return must(flate.NewWriter(w, 1)) })},
		{LZ4Block, data, lz4Block(data)},
		{LZ4Hadoop, data, lz4Block(data)},
		{LZ4Hadoop, data, slices.Concat(hadoopBlock(2*third, lz4Block(data[:third]), lz4Block(data[third:2*third])),
			hadoopBlock(size-2*third, lz4Block(data[2*third:])))},
		{LZO, []byte("abcabcabcab"), lzo},
		{LZOHadoop, []byte("abcabcabcab"), hadoopBlock(11, lzo)},
		{Bzip2, bytes.Repeat([]byte("abc"), 50000), must(hex.DecodeString("425a6839314159265359108f4e350061a781003800200030cc0529a609282e09282c12505e2ee48a70a120211e9c6a"))},
		{XZ, data, xzWith(xz.WriterConfig{DictCap: 1 << 16})},
		{XZ, data, xzWith(xz.WriterConfig{DictCap: 1 << 16, BlockSize: int64(third), CheckSum: xz.SHA256})},
		{Brotli, data, written(data, func(w io.Writer) *brotli.Writer { return brotli.NewWriterLevel(w, 1) })},
	}
}

func TestEveryWayGivesTheData(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	for _, s := range samples(150_000) {
		size := len(s.plain)
		dst := bytes.Repeat([]byte{7}, size+Slack)
		if err := Decompress(s.kind, dst[:size], s.stored); err != nil || !bytes.Equal(dst[:size], s.plain) {
			t.Errorf("%v: Decompress: %v", s.kind, err)
		}
		if bytes.Count(dst[size:], []byte{7}) != Slack {
			t.Errorf("%v wrote beyond its destination", s.kind)
		}
		if n, err := DecompressUpTo(s.kind, dst, s.stored); err != nil || !bytes.Equal(dst[:n], s.plain) {
			t.Errorf("%v: DecompressUpTo: %d, %v", s.kind, n, err)
		}
		if got, err := Append(s.kind, []byte("x"), s.stored, size); err != nil || string(got) != "x"+string(s.plain) {
			t.Errorf("%v: Append: %v", s.kind, err)
		}
		buffer := Buffer{Mem: mem}
		if got, err := buffer.Decompress(s.kind, s.stored, MaxSize); err != nil || !bytes.Equal(got, s.plain) {
			t.Errorf("%v: Buffer: %v", s.kind, err)
		}
		buffer.Release()
		if err := CheckSize(s.kind, int64(len(s.stored)), int64(size)); err != nil {
			t.Error(err)
		}
	}
}

func TestWrongSizesAndCutsFail(t *testing.T) {
	for _, s := range samples(3000) {
		size := len(s.plain)
		if _, err := Append(s.kind, nil, s.stored, size-1); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%v over the limit: %v", s.kind, err)
		}
		for what, err := range map[string]error{
			"too little room": Decompress(s.kind, make([]byte, size-1), s.stored),
			"too much room":   Decompress(s.kind, make([]byte, size+1), s.stored),
			"half":            Decompress(s.kind, make([]byte, size), s.stored[:len(s.stored)/2]),
			"nothing":         Decompress(s.kind, make([]byte, size), nil),
			"over the limit":  CheckSize(s.kind, MaxSize, MaxSize+1),
			"implausible":     CheckSize(s.kind, 10, MaxSize),
		} {
			if !errors.Is(err, fault.ErrCorrupt) {
				t.Errorf("%v, %s: %v", s.kind, what, err)
			}
		}
	}
}

func TestAnOverstatedSizeIsNotAllocated(t *testing.T) {
	// A frame that declares 512 MiB, and has one raw block of 20,000 bytes.
	src := append([]byte("\x28\xb5\x2f\xfd\x80\x58\x00\x00\x00\x20\x01\x71\x02"), make([]byte, 20_000)...)
	if got, err := Append(Zstd, nil, src, MaxSize); !errors.Is(err, zstd.ErrFrameSizeMismatch) || cap(got) > 1<<20 {
		t.Errorf("%d bytes of room, %v", cap(got), err)
	}
}

func TestXZNoticesEveryChangeToItsData(t *testing.T) {
	data := text(300)
	stored := written(data, func(w io.Writer) *xz.Writer { return must(xz.NewWriter(w)) })
	for i := range stored {
		stored[i] ^= 0x10
		dst := make([]byte, 400)
		if n, err := DecompressUpTo(XZ, dst, stored); err == nil && !bytes.Equal(dst[:n], data) {
			t.Errorf("a change to byte %d went unnoticed", i)
		}
		stored[i] ^= 0x10
	}
}

func TestPrefixStopsAfterTheWantedBlock(t *testing.T) {
	data := slices.Concat(text(300_000), make([]byte, 300_000), text(100_000))
	for _, c := range []struct {
		block, want, most int
		checksum          bool
	}{
		{zstdBlockSize, 1, zstdBlockSize, false},
		{zstdBlockSize, zstdBlockSize, zstdBlockSize, false},
		{zstdBlockSize, zstdBlockSize + 1, 2 * zstdBlockSize, false},
		{zstdBlockSize, 550_000, 5 * zstdBlockSize, false},
		{zstdBlockSize, len(data), len(data), false},
		{70_000, 200_000, 280_000, false},
		{1000, 200_000, 300_000, false},
		{zstdBlockSize, 1, len(data), true},
	} {
		dst := make([]byte, len(data))
		n, err := DecompressPrefix(Zstd, dst, zstdStream(data, c.block, c.checksum), c.want)
		if err != nil || n < c.want || n > c.most || c.checksum && n < len(data) || !bytes.Equal(dst[:n], data[:n]) {
			t.Errorf("%+v: %d bytes, %v", c, n, err)
		}
	}
}

// FuzzDecompress also checks that a prefix is the start of the whole.
func FuzzDecompress(f *testing.F) {
	for _, s := range samples(600) {
		f.Add(uint8(s.kind), s.stored)
	}
	f.Add(uint8(Zstd), zstdStream(text(900), 300, false))
	f.Fuzz(func(t *testing.T, kind uint8, src []byte) {
		k, prefix := Kind(int(kind)%len(kinds)), make([]byte, 1<<12)
		n, prefixErr := DecompressPrefix(k, prefix, src, 100)
		if whole, err := Append(k, nil, src, len(prefix)); err == nil && (prefixErr != nil || !bytes.HasPrefix(whole, prefix[:n])) {
			t.Fatalf("the prefix differs: %v", prefixErr)
		}
	})
}

func BenchmarkZstdPage(b *testing.B) {
	data := text(160_000)
	stored := zstdStream(data, zstdBlockSize, false)
	for _, slack := range []int{0, Slack} {
		b.Run(fmt.Sprint("slack=", slack), func(b *testing.B) {
			dst := make([]byte, len(data)+slack)
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				must(DecompressUpTo(Zstd, dst, stored))
			}
		})
	}
}
