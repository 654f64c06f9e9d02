package faults

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/snapshot"
)

// These tests are of damage that no checksum covers, and that leaves a well-formed file.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// readBy returns the first file with such a name that a call reads, and its content.
func readBy(t *testing.T, dir string, c call, pattern string) (path string, data []byte) {
	newDatabase(t).query(&store{before: func(r request) error {
		if r.action == "read" && regexp.MustCompile(pattern).MatchString(r.path) && (path == "" || r.path < path) {
			path = r.path
		}
		return nil
	}}, dir, c)
	return path, must(os.ReadFile(path))
}

func queryWith(t *testing.T, dir string, c call, path string, data []byte) outcome {
	return newDatabase(t).query(&store{replaced: map[string][]byte{path: data}}, dir, c)
}

func expectCorrupt(t *testing.T, got outcome, path string) {
	t.Helper()
	if !errors.Is(got.err, fault.ErrCorrupt) || !strings.Contains(got.err.Error(), path) {
		t.Errorf("with damage to %s: got %v", path, got)
	}
}

func TestADamagedNameIsNotTakenForAnAbsentField(t *testing.T) {
	for _, c := range []struct {
		fixture, file, name string
		masks               []byte
	}{
		{"dv-append-32", "/snapshot-", "indexManifest", []byte{0x80}},
		{"dv-append-32", "/schema-", "deletion-vectors", []byte{0x80}},
		{"types-nested-avro", "/schema-", "price", []byte{0x80}},
		{"dv-append-32", "/index-manifest-", "_DELETIONS_VECTORS_RANGES", []byte{2, 0x80}},
		{"evolution-column-updates", "/manifest-[0-9a-f]", "_WRITE_COLS", []byte{0x80}},
		{"types-nested-avro", `\.avro$`, "price", []byte{0x80}},
		{"demo-products", `\.parquet$`, "category", []byte{2}},
	} {
		for _, mask := range c.masks {
			dir := paimontest.Table(c.fixture)
			path, data := readBy(t, dir, scan(), c.file)
			data[bytes.Index(data, []byte(c.name))+1] ^= mask
			expectCorrupt(t, queryWith(t, dir, scan(), path, data), path)
		}
	}
}

func TestAParquetColumnWithNullsIsNotTakenForARequiredOne(t *testing.T) {
	dir := paimontest.Table("types-scalar-parquet")
	path, data := readBy(t, dir, scan(), `\.parquet$`)
	data[bytes.Index(data, []byte("\x25\x02\x18\x03raw"))+1] = 0 // the repetition comes before the name
	got := queryWith(t, dir, scan(), path, data)
	if expectCorrupt(t, got, path); !strings.Contains(fmt.Sprint(got.err), "is required") {
		t.Errorf("got %v", got)
	}
}

func TestAChangelogThatLostItsListIsNotTakenForNone(t *testing.T) {
	dir, c := paimontest.Table("changes-producer-input"), changes(int64(2), int64(3))
	path, data := readBy(t, dir, c, "/snapshot-3")
	data[bytes.Index(data, []byte("changelogManifestList"))+1] ^= 2
	expectCorrupt(t, queryWith(t, dir, c, path, data), "snapshot-3")
}

func TestADamagedSwitchIsNotTakenForFalse(t *testing.T) {
	dir := paimontest.Table("dv-append-32")
	path, data := readBy(t, dir, scan(), "/schema-")
	got := queryWith(t, dir, scan(), path, bytes.ReplaceAll(data, []byte(`"true"`), []byte(`"trte"`)))
	if got.err == nil || !strings.Contains(got.err.Error(), "'deletion-vectors.enabled' = 'trte'") {
		t.Errorf("got %v", got)
	}
}

func TestOneDamagedBoundOfAParquetFooterHidesNoRow(t *testing.T) {
	dir, lookUp := paimontest.Table("dv-append-32"), scan(is("id", 99))
	want := healthy(t, dir, lookUp)
	path, data := readBy(t, dir, lookUp, `\.parquet$`)
	footer, bounds := len(data)-8-int(binary.LittleEndian.Uint32(data[len(data)-8:])), 0
	for at := footer; at < len(data)-5; at++ {
		if data[at] == 4 && binary.LittleEndian.Uint32(data[at+1:]) >= 99 && binary.LittleEndian.Uint32(data[at+1:]) <= 100 {
			damaged := slices.Clone(data)
			damaged[at+1], bounds = 3, bounds+1
			if got := queryWith(t, dir, lookUp, path, damaged); got.answer != want.answer {
				t.Errorf("with byte %d changed: got %v", at+1, got)
			}
		}
	}
	if bounds != 2 {
		t.Errorf("the maximum was found %d times", bounds)
	}
}

func TestOneClearedByteOfASparseBloomFilterHidesNoRow(t *testing.T) {
	dir, lookUp := paimontest.Table("file-bloom-filter"), scan(is("serial", -7))
	want := healthy(t, dir, lookUp)
	var holder string
	newDatabase(t).query(&store{before: func(r request) error {
		if strings.HasSuffix(r.path, ".parquet") {
			holder = r.path + ".index"
		}
		return nil
	}}, dir, lookUp)
	data := must(os.ReadFile(holder))
	// The list of contents has the column's name, the number of its indexes, the type's name, and the start and size.
	entry := data[bytes.Index(data, []byte("serial"))+len("serial")+4+2+len("bloom-filter"):]
	start, size := int(binary.BigEndian.Uint32(entry)), int(binary.BigEndian.Uint32(entry[4:]))
	for at := start + 4; at < start+size; at++ {
		damaged := slices.Clone(data)
		damaged[at] = 0
		if got := queryWith(t, dir, lookUp, holder, damaged); got.answer != want.answer {
			t.Errorf("with byte %d cleared: got %v", at, got)
		}
	}
}

// blockEnds returns where the header and each block but the last of an Avro file end.
func blockEnds(data []byte) (ends []int64) {
	h := must(container.ParseHeader("file", data))
	for at := h.Size; at < int64(len(data)); at = must(h.ParseBlock(data[at:], at, int64(len(data)))).End() {
		ends = append(ends, at)
	}
	return ends
}

// oldTable has three commits of one row, and like Paimon before 1.1 does not record the sizes of its manifest lists.
func oldTable(t *testing.T) *manifesttest.Table {
	w := manifesttest.New(t, manifesttest.Definition{Columns: "id INT", Options: map[string]string{"deletion-vectors.enabled": "true"}})
	for i := range int64(3) {
		w.Snapshot.TotalRecordCount, w.Snapshot.DeltaRecordCount = new(i+1), new(int64(1))
		w.Commit(snapshot.Append, w.File(fmt.Sprint("f", i, ".parquet"), manifesttest.Ints(1)))
	}
	return w
}

// padded joins Avro files of one record and one schema. Each record is a block, as if it filled one.
func padded(t *testing.T, files ...[]byte) []byte {
	whole := files[0]
	sync := whole[len(whole)-container.SyncSize:]
	for _, f := range files[1:] {
		if ends := blockEnds(f); len(ends) != 1 {
			t.Fatalf("%d blocks", len(ends))
		}
		whole = slices.Concat(whole, f[blockEnds(f)[0]:len(f)-container.SyncSize], sync)
	}
	return whole
}

var filler = strings.Repeat("x", 64000)

func TestAnOldManifestListCutAtABlockIsNoticed(t *testing.T) {
	w := oldTable(t)
	base, delta := layout.Manifest(w.Dir, w.Snapshot.BaseManifestList), layout.Manifest(w.Dir, w.Snapshot.DeltaManifestList)
	var blocks [][]byte
	for _, m := range must(manifest.ReadList(t.Context(), paimontest.Env(t), w.Dir, w.Snapshot.BaseManifestList, nil)).Records {
		m.PartitionStats.Max = filler
		blocks = append(blocks, manifesttest.List([]manifest.Meta{m}))
	}
	w.Write("manifest/"+w.Snapshot.BaseManifestList, padded(t, blocks...))
	if got := newDatabase(t).query(&store{}, w.Dir, count); got.rows != 3 {
		t.Fatalf("got %v", got)
	}
	for path, calls := range map[string][]call{base: {count}, delta: {count, {function: "paimon_changes", args: args{"start": int64(2)}, counts: true}}} {
		data := must(os.ReadFile(path))
		for _, end := range blockEnds(data) {
			for _, c := range calls {
				expectCorrupt(t, queryWith(t, w.Dir, c, path, data[:end]), path)
			}
		}
	}
}

func TestAWrongRecordCountAloneIsHarmless(t *testing.T) {
	w := oldTable(t)
	w.Snapshot.TotalRecordCount, w.Snapshot.DeltaRecordCount = new(int64(77)), new(int64(5))
	w.Commit(snapshot.Append, w.File("g.parquet", manifesttest.Ints(1)))
	if got := newDatabase(t).query(&store{}, w.Dir, count); got.rows != 4 {
		t.Errorf("got %v", got)
	}
}

// indexManifest lists one file with a deletion vector of one row.
func indexManifest(w *manifesttest.Table, name, dataFile string, externalPath any) []byte {
	return manifesttest.Avro(`[{"name": "_VERSION", "type": "int"}, {"name": "_KIND", "type": "int"}, {"name": "_PARTITION", "type": "bytes"},
		{"name": "_BUCKET", "type": "int"}, {"name": "_INDEX_TYPE", "type": "string"}, {"name": "_FILE_NAME", "type": "string"},
		{"name": "_FILE_SIZE", "type": "long"}, {"name": "_ROW_COUNT", "type": "long"},
		{"name": "_DELETIONS_VECTORS_RANGES", "type": {"type": "array", "items": {"type": "record", "name": "range", "fields": [
			{"name": "f0", "type": "string"}, {"name": "f1", "type": "int"}, {"name": "f2", "type": "int"}, {"name": "_CARDINALITY", "type": "long"}]}}},
		{"name": "_EXTERNAL_PATH", "type": ["null", "string"]}, {"name": "filler", "type": "string"}]`, []manifesttest.Record{{
		"_VERSION": 1, "_KIND": 0, "_PARTITION": []byte(w.File("", manifesttest.Ints(1)).Partition), "_BUCKET": 0,
		"_INDEX_TYPE": manifest.DeletionVectors, "_FILE_NAME": name, "_FILE_SIZE": 40, "_ROW_COUNT": 1, "_EXTERNAL_PATH": externalPath,
		"_DELETIONS_VECTORS_RANGES": []manifesttest.Record{{"f0": dataFile, "f1": 1, "f2": 30, "_CARDINALITY": 1}}, "filler": filler,
	}})
}

// Writers that miscounted carry their total on, also when manifests are merged into none.
func TestAnEmptiedTableWithAWrongRecordCountIsWhole(t *testing.T) {
	w := oldTable(t)
	var all []manifest.Entry
	for i := range 3 {
		all = append(all, manifesttest.Deleting(w.File(fmt.Sprint("f", i, ".parquet"), manifesttest.Ints(1))))
	}
	w.Snapshot.TotalRecordCount, w.Snapshot.DeltaRecordCount = new(int64(6)), new(int64(3))
	w.Commit(snapshot.Overwrite, all...)
	w.Snapshot.TotalRecordCount, w.Snapshot.DeltaRecordCount = new(int64(7)), new(int64(1))
	w.Commit(snapshot.Append, w.File("g.parquet", manifesttest.Ints(1)))
	w.Write("manifest/"+w.Snapshot.BaseManifestList, manifesttest.List(nil))
	if got := newDatabase(t).query(&store{}, w.Dir, count); got.rows != 1 {
		t.Errorf("got %v", got)
	}
}

func TestALostNewestSnapshotLeavesANote(t *testing.T) {
	dir := paimontest.Table("pk-upsert")
	got := queryWith(t, dir, scan(), filepath.Join(dir, "snapshot", "snapshot-2"), nil)
	if got.err != nil || !strings.Contains(fmt.Sprint(got.notes), "snapshot-2, which is missing") {
		t.Errorf("got %v", got)
	}
}
