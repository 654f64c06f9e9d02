package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
)

func javaFiles(t testing.TB) (files [][]byte) {
	paths, _ := filepath.Glob(paimontest.Table("codecs-avro") + "/bucket-0/*.avro")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data)
	}
	return files
}

func countRecords(t testing.TB, data []byte) (n int, err error) {
	h, err := ParseHeader("a.avro", data)
	if err != nil {
		return 0, err
	}
	s, err := ParseSchema(h.Path, h.SchemaJSON)
	if err != nil {
		return 0, err
	}
	scratch := codec.Buffer{Mem: paimontest.Env(t).Mem}
	defer scratch.Release()
	err = h.EachRecord(t.Context(), data, 64<<20, &scratch, func(c *Cursor) error {
		n++
		c.Skip(s)
		return nil
	})
	return n, err
}

func TestRecordsAndTheirGuards(t *testing.T) {
	for _, data := range javaFiles(t) {
		if n, err := countRecords(t, data); n != 300 || err != nil {
			t.Errorf("%d records, %v", n, err)
		}
		guarded := map[string]int{"sync marker": len(data) - 1}
		if h, _ := ParseHeader("", data); h.Codec == codec.Snappy {
			guarded["checksum"] = len(data) - SyncSize - 1
		}
		for want, at := range guarded {
			changed := slices.Clone(data)
			changed[at]++
			if _, err := countRecords(t, changed); !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), want) {
				t.Errorf("want an error about the %s, got %v", want, err)
			}
		}
	}
}

func TestLongHeadersAndUnknownCodecs(t *testing.T) {
	sized := func(s string) []byte { return append(binary.AppendVarint(nil, int64(len(s))), s...) }
	schema := strings.Repeat(" ", 200_000) + `"int"`
	data := slices.Concat([]byte(magic+"\x04"), sized("avro.schema"), sized(schema), sized("avro.codec"), sized("null"), make([]byte, 1+SyncSize))
	if h, err := ReadHeader(fileio.InMemory("a.avro", data)); err != nil || h.SchemaJSON != schema || h.Size != int64(len(data)) {
		t.Errorf("a long header: %v", err)
	}
	_, err := ParseHeader("a.avro", bytes.Replace(data, []byte("null"), []byte("lzma"), 1))
	if !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), "lzma") {
		t.Errorf("an unknown codec: %v", err)
	}
}

func TestLongsOfEveryLength(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want, after := rapid.Int64().Draw(r, "value"), rapid.SliceOfN(rapid.Byte(), 0, 10).Draw(r, "after")
		c := NewCursor(append(binary.AppendVarint(nil, want), after...))
		if got := c.Long(); got != want || c.Len() != len(after) || c.Err() != nil {
			r.Fatalf("got %d with %d bytes left, %v", got, c.Len(), c.Err())
		}
	})
}

func TestNamedTypesAreShared(t *testing.T) {
	s, err := ParseSchema("", `{"type": "record", "name": "r", "namespace": "n", "fields": [
		{"name": "a", "type": {"type": "fixed", "name": "f", "size": 3}}, {"name": "b", "type": "f"}, {"name": "c", "type": "n.f"}]}`)
	if err != nil || s.Fields[1].Schema.Size != 3 || s.Fields[2].Schema.Size != 3 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestSchemasThatCouldRunAwayAreRefused(t *testing.T) {
	doubling := `{"type": "record", "name": "r0", "fields": [{"name": "a", "type": "int"}]}`
	for i := range 40 {
		doubling = fmt.Sprintf(`{"type": "record", "name": "r%d", "fields": [{"name": "a", "type": %s}, {"name": "b", "type": "r%d"}]}`, i+1, doubling, i)
	}
	for want, text := range map[string]string{
		"types":        doubling,
		"levels":       strings.Repeat(`{"type": "array", "items": `, 300) + `"int"` + strings.Repeat("}", 300),
		"recursive":    `{"type": "record", "name": "r", "fields": [{"name": "next", "type": ["null", "r"]}]}`,
		"empty values": `{"type": "array", "items": {"type": "record", "name": "r", "fields": [{"name": "a", "type": "null"}]}}`,
		"lacks a type": `[]`,
	} {
		if _, err := ParseSchema("a.avro", text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "a.avro") {
			t.Errorf("want an error about %s, got %v", want, err)
		}
	}
}

func FuzzContainer(f *testing.F) {
	for _, data := range javaFiles(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := countRecords(t, data); err != nil && !strings.Contains(err.Error(), "a.avro") {
			t.Fatal(err)
		}
	})
}
