package source_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"duckdb-paimon-go/index/indextest"
	"duckdb-paimon-go/index/source"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/table"
)

func TestDecode(t *testing.T) {
	// Java writes NUL in two bytes, and an emoji as two surrogates of three each.
	good := indextest.SourceMeta(3, []string{"a\xc0\x80", "é\xed\xa0\xbd\xed\xb8\x80"}, []int64{0, 7})
	got, err := source.Decode(good)
	if want := (source.Meta{Level: 3, Files: []source.File{{Name: "a\x00"}, {Name: "é😀", Rows: 7}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	bad := map[string][]byte{
		"version":  append([]byte{0, 0, 0, 2}, good[4:]...),
		"level":    indextest.SourceMeta(0, []string{"a"}, []int64{1}),
		"no files": indextest.SourceMeta(1, nil, nil),
		"count":    append([]byte("\x00\x00\x00\x01\x00\x00\x00\x01\x7f\xff\xff\xff"), good[12:]...),
		"rows":     indextest.SourceMeta(1, []string{"a"}, []int64{-1}),
		"sum":      indextest.SourceMeta(1, []string{"a", "b"}, []int64{math.MaxInt64, 1}),
		"name":     indextest.SourceMeta(1, []string{"😀"}, []int64{1}),
		"trailing": append(good[:len(good):len(good)], 0),
	}
	for n := range good {
		bad[fmt.Sprint("cut to ", n)] = good[:n]
	}
	for name, data := range bad {
		if got, err := source.Decode(data); err == nil {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, file := range indextest.JavaFiles(f, "pk-btree-inactive-sources", "btree") {
		f.Add(file.Global.SourceMeta)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := source.Decode(data); err == nil && (m.Level <= 0 || m.Rows() < 0) {
			t.Fatalf("accepted %v", m)
		}
	})
}

// history returns a table whose column k had each of the types in turn. Snapshot 9 was made under the last schema.
func history(t *testing.T, kTypes ...string) *table.Table {
	t.Helper()
	tbl := &table.Table{Path: t.TempDir()}
	write := func(kind string, id int, text string) {
		dir := filepath.Join(tbl.Path, kind)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(kind, "-", id)), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for id, kType := range kTypes {
		write("schema", id, fmt.Sprintf(`{"version": 3, "id": %d, "highestFieldId": 1, "partitionKeys": [], "primaryKeys": [], "options": {},
			"fields": [{"id": 0, "name": "other", "type": "INT"}, {"id": 1, "name": "k", "type": %q}]}`, id, kType))
	}
	write("snapshot", 9, fmt.Sprintf(`{"version": 3, "id": 9, "schemaId": %d, "baseManifestList": "b", "deltaManifestList": "d",
		"commitUser": "u", "commitIdentifier": 1, "commitKind": "APPEND", "timeMillis": 1}`, len(kTypes)-1))
	var err error
	if tbl.Schema, err = tbl.FileSchema(t.Context(), paimontest.Env(t), int64(len(kTypes)-1)); err != nil {
		t.Fatal(err)
	}
	return tbl
}

func TestStale(t *testing.T) {
	type file = manifest.DataFile
	first := file{MinSequence: 1, MaxSequence: 1, Source: manifest.SourceAppend}
	update := func(column string) file { return file{MinSequence: 6, MaxSequence: 6, WriteCols: []string{column}} }
	compacted := func(perColumn ...int64) file {
		return file{MinSequence: 1, MaxSequence: 6, WriteColSequence: perColumn}
	}
	at5, withSchema := indextest.BuiltAt(5), []byte("DEIX\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00\x01")
	for _, test := range []struct {
		name, types string
		meta        []byte
		files       []file
		want        string
	}{
		{name: "another column updated", meta: at5, files: []file{first, update("other")}},
		{name: "updated", meta: at5, files: []file{first, update("k")}, want: "k was updated after"},
		{name: "updated, then built", meta: indextest.BuiltAt(6), files: []file{first, update("k")}},
		{name: "written outside the range", meta: at5, files: []file{first, {FirstRowID: 100, MaxSequence: 6}}},
		{name: "compacted with another's update", meta: at5, files: []file{compacted(6, 1)}},
		{name: "compacted with its update", meta: at5, files: []file{compacted(1, 6)}, want: "k was updated after"},
		{name: "compacted with some update", meta: at5, files: []file{compacted()}, want: "k was updated after"},
		{name: "undated", files: []file{first, update("other")}},
		{name: "undated and compacted with another's update", files: []file{compacted(6, 1)}},
		{name: "unknown metadata", meta: []byte("DEIX\x00\x00\x00\x03........"), want: "version 3"},
		{name: "retyped", types: "INT BIGINT", meta: at5, files: []file{first}, want: "from INT to BIGINT"},
		{name: "retyped and back", types: "INT TINYINT INT", meta: at5, files: []file{first}, want: "from TINYINT to INT"},
		{name: "lengthened", types: "VARCHAR(3) STRING", meta: at5, files: []file{first}},
		{name: "shortened", types: "STRING VARCHAR(3)", meta: at5, files: []file{first}, want: "from STRING to VARCHAR(3)"},
		{name: "retyped, written, built", types: "INT BIGINT", meta: at5, files: []file{{MaxSequence: 2, SchemaID: 1, Source: manifest.SourceAppend}}},
		{name: "retyped, then built", types: "INT BIGINT", meta: indextest.BuiltAt(9), files: []file{first}},
		{name: "retyped, then built with a schema id", types: "INT BIGINT", meta: withSchema, files: []file{first}},
	} {
		if test.types == "" {
			test.types = "INT"
		}
		tbl, b := history(t, strings.Fields(test.types)...), &plan.Bucket{}
		for _, f := range test.files {
			f.Rows = 100
			b.Files = append(b.Files, &plan.File{DataFile: &f})
		}
		ix := &plan.Index{IndexFile: &manifest.IndexFile{Global: &manifest.GlobalIndex{LastRow: 99, Fields: []int{1}, SourceMeta: test.meta}}}
		got, err := source.Stale(t.Context(), paimontest.Env(t), tbl, b.Files, ix)
		if err != nil || (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}
