package blob

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Files that Paimon 2.1.1 wrote. Arrow prints bytes in base 64.
var collections = []struct{ typ, file, rows string }{
	{"ARRAY<BLOB>", "cf114e584243424101030000006f6e65060702030000002300000000000000342e4879cf114e58424342410100000000000000001d000000000000" +
		"009bd49157cf114e5842434241010100000074776f06010000002100000000000000806cdfe9460b3b440400000001",
		`[[["b25l",null,""]] [[]] [(null)] [["dHdv"]]]`}, // one, two
	{"MAP<STRING, BLOB>", "cf114e584243424d0102000000617802010203020000000200000027000000000000001c1cc4decf114e584243424d01000000000000000000" +
		"00000021000000000000008360591ecf114e584243424d010100000062797a0204010000000100000026000000000000007b7d4dbe4e4f440a0400000001",
		`[[[{"key":"a","value":"eA=="},{"key":"","value":null}]] [(null)] [[]] [[{"key":"b","value":"eXo="}]]]`}, // x, yz
	{"MAP<DECIMAL(20, 1), BLOB>", "cf114e584243424d0102000000800f70710200020002000000020000002900000000000000cd827d58525300000400000001",
		`[[[{"key":"-12.8","value":"cA=="},{"key":"1.5","value":"cQ=="}]] [(null)] [(null)] [(null)]]`}, // p, q
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func encode(payloads ...[]byte) []byte {
	var file, index []byte
	var last int64
	for _, payload := range payloads {
		length := int64(nullLength)
		if payload != nil {
			length = int64(len(payload)) + recordHead + recordTail
			record := le.AppendUint64(append(le.AppendUint32(nil, recordMagic), payload...), uint64(length))
			file = le.AppendUint32(append(file, record...), crc32.ChecksumIEEE(record))
		}
		index, last = binary.AppendVarint(index, length-last), length
	}
	return append(le.AppendUint32(append(file, index...), uint32(len(index))), fileVersion)
}

func openStream(t testing.TB, opener format.Opener, data []byte, typ string, rows rowset.Set) (column.Stream, error) {
	f, err := opener(t.Context(), paimontest.Env(t), fileio.InMemory("a.blob", data), format.Options{Rows: format.UnknownRows})
	if err != nil {
		return nil, err
	}
	return f.Read(t.Context(), []types.Field{{Name: "b", Type: must(types.Parse(typ))}}, rows)
}

func read(t testing.TB, opener format.Opener, data []byte, typ string, rows rowset.Set) ([][]string, error) {
	stream, err := openStream(t, opener, data, typ, rows)
	if err != nil {
		return nil, err
	}
	return paimontest.Rows(t, stream)
}

func TestCollections(t *testing.T) {
	for _, c := range collections {
		rows, err := read(t, Open, must(hex.DecodeString(c.file)), c.typ, rowset.Everything())
		if got := strings.ReplaceAll(fmt.Sprint(rows), "\n", ""); err != nil || got != c.rows {
			t.Errorf("%s: got %s, %v", c.typ, got, err)
		}
	}
}

func TestOnlyWantedRowsAreRead(t *testing.T) {
	data := encode([]byte("first"), []byte("damaged"), nil, []byte{}, []byte("last"))
	data[bytes.Index(data, []byte("damaged"))]++
	rows, err := read(t, Open, data, "BLOB", rowset.Of(0, 2, 3, 4))
	if got := fmt.Sprint(rows); err != nil || got != "[[Zmlyc3Q=] [(null)] [] [bGFzdA==]]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDescriptorsPointAtThePayloads(t *testing.T) {
	for typ, data := range map[string][]byte{"BLOB": encode(nil, []byte("a"), nil, []byte("two")), "ARRAY<BLOB>": must(hex.DecodeString(collections[0].file))} {
		text := must(read(t, OpenDescriptors, data, typ, rowset.Of(3)))[0][0]
		d := must(ParseDescriptor(must(base64.StdEncoding.DecodeString(strings.Trim(text, "[\"]\n")))))
		if d.URI != "a.blob" || string(data[d.Offset:][:d.Length]) != "two" {
			t.Errorf("%s: got %+v", typ, d)
		}
	}
}

func TestPlaceholdersDifferFromNulls(t *testing.T) {
	// The lengths are -2, -2, -1 and -2.
	data := []byte{3, 0, 2, 1, 4, 0, 0, 0, fileVersion}
	f := must(Open(t.Context(), paimontest.Env(t), fileio.InMemory("a.blob", data), format.Options{Rows: 4}))
	if got := f.(*File).Placeholders(); !slices.Equal(got, rowset.Of(0, 1, 3)) {
		t.Errorf("got %v", got)
	}
	if rows, err := read(t, Open, data, "BLOB", rowset.Of(1, 2)); fmt.Sprint(rows) != "[[(null)] [(null)]]" {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestLargeValuesMakeSmallBatches(t *testing.T) {
	large := make([]byte, column.BatchBytes*2/5)
	stream := must(openStream(t, Open, encode(large, large, large, make([]byte, column.BatchBytes+1), nil), "BLOB", rowset.Everything()))
	defer stream.Close()
	var sizes []int
	for batch, err := stream.Next(t.Context()); !errors.Is(err, io.EOF); batch, err = stream.Next(t.Context()) {
		sizes = append(sizes, must(batch, err).Rows)
		batch.Release()
	}
	if !slices.Equal(sizes, []int{2, 1, 1, 1}) {
		t.Errorf("batches of %v rows", sizes)
	}
}

func TestEveryChangeIsNoticed(t *testing.T) {
	data := encode([]byte("first"), []byte("second"))
	for i := range data {
		changed := slices.Clone(data)
		changed[i] ^= 4
		for _, damaged := range [][]byte{changed, data[:i]} {
			if rows, err := read(t, Open, damaged, "BLOB", rowset.Everything()); err == nil || !strings.Contains(err.Error(), "a.blob") {
				t.Errorf("byte %d: got %v, %v", i, rows, err)
			}
		}
	}
	if _, err := Open(t.Context(), paimontest.Env(t), fileio.InMemory("a.blob", data), format.Options{Rows: 3}); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("with another row count: %v", err)
	}
}

// FuzzBlob takes its input both as a file and as a payload, which it frames with the right checksum.
func FuzzBlob(f *testing.F) {
	for _, c := range collections {
		data := must(hex.DecodeString(c.file))
		f.Add(data)
		f.Add(data[recordHead : must(readIndex(fileio.InMemory("", data))).offsets[1]-recordTail])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range collections {
			for _, file := range [][]byte{data, encode(data)} {
				if _, err := read(t, Open, file, c.typ, rowset.Everything()); err != nil && !strings.Contains(err.Error(), "a.blob") {
					t.Fatal(err)
				}
			}
		}
	})
}
