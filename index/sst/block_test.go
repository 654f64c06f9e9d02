package sst

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"duckdb-paimon-go/index/indextest"
)

func wrap(compression byte, stored ...[]byte) []byte {
	block := append(slices.Concat(stored...), compression)
	return binary.LittleEndian.AppendUint32(block, crc32.ChecksumIEEE(block))
}

func TestUnwrap(t *testing.T) {
	body := []byte("hello")
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	frame := encoder.EncodeAll(body, nil)
	// Both LZ streams are a single run of literals.
	lz4, lzo := []byte("\x06\x00\x00\x00\x05\x00\x00\x00\x50hello"), []byte("\x09\x00\x00\x00\x05\x00\x00\x00\x16hello\x11\x00\x00")
	for i, block := range [][]byte{wrap(0, body), wrap(1, []byte{5}, frame), wrap(2, []byte{5}, lz4), wrap(3, []byte{5}, lzo)} {
		if got, _, err := unwrap(block); err != nil || !bytes.Equal(got, body) {
			t.Errorf("compression %d gave %q, %v", i, got, err)
		}
	}
	for name, block := range map[string][]byte{
		"checksum":    append([]byte("j"), wrap(0, body)[1:]...),
		"compression": wrap(4, body),
		"size":        wrap(1, []byte{6}, frame),
		"huge size":   wrap(2, binary.AppendUvarint(nil, MaxBlock), lz4),
		"framing":     wrap(2, []byte{5}, lz4[:7]),
	} {
		if _, _, err := unwrap(block); err == nil {
			t.Errorf("a wrong %s was accepted", name)
		}
	}
}

// FuzzBlocks gives its input a valid checksum, so that the parsers behind that are reached.
func FuzzBlocks(f *testing.F) {
	for _, file := range indextest.JavaFiles(f, "btree-float-keys", "btree") {
		footer := file.Data[len(file.Data)-32:]
		offset, size := binary.LittleEndian.Uint64(footer), binary.LittleEndian.Uint32(footer[8:])
		f.Add(byte(0), file.Data[offset:][:size])
	}
	f.Add(byte(0), []byte("\x02\x01a\x00\x10\x01b\x20\x10"))
	f.Add(byte(2), []byte("\x05\x06\x00\x00\x00\x05\x00\x00\x00\x50hello"))
	f.Fuzz(func(t *testing.T, compression byte, stored []byte) {
		for _, layout := range []Layout{BTree, Bitmap} {
			d, err := parseDirectory(wrap(compression%4, stored), 1<<20, layout)
			if err == nil && slices.ContainsFunc(d.blocks, func(h Handle) bool { return !h.Within(1 << 20) }) {
				t.Fatalf("%v lie outside the file", d.blocks)
			}
		}
	})
}
