package manifest_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro/ocf"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// oneFile has the same content at every path.
type oneFile struct {
	fileio.FS
	data []byte
}

func (f oneFile) Open(path string, _ int64) (fileio.File, error) {
	return fileio.InMemory(path, f.data), nil
}

func envWith(t testing.TB, data []byte) *query.Env { return paimontest.EnvOver(t, oneFile{data: data}) }

func readEntries(t testing.TB, data []byte, count int) ([]manifest.Entry, error) {
	f, err := manifest.Read(t.Context(), envWith(t, data), "root", &manifest.Meta{Name: "the-file", Size: int64(len(data)), Added: int64(count)})
	return f.Records, err
}

func entry(name string) manifest.Entry {
	stats := manifest.Stats{Min: "low", Max: "high", NullCounts: []int64{0, 2}}
	return manifest.Entry{Partition: "p", Bucket: 1, TotalBuckets: 2, File: manifest.DataFile{
		Name: name, Size: 3, Rows: 4, MinKey: "a", MaxKey: "z", KeyStats: stats, ValueStats: stats, MinSequence: 5, MaxSequence: 6,
		SchemaID: 7, Level: 8, ExtraFiles: []string{}, CreationMillis: manifest.Unknown, DeleteRows: manifest.Unknown, FirstRowID: manifest.Unknown,
	}}
}

func TestEveryCodec(t *testing.T) {
	env, root := paimontest.Env(t), paimontest.Table("manifest-codecs")
	s, err := snapshot.History{Env: env, Dir: root}.Latest(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	manifests, err := manifest.OfSnapshot(t.Context(), env, root, s)
	if err != nil {
		t.Fatal(err)
	}
	entries, _, err := manifest.ReadAll(t.Context(), env, root, manifests)
	if err != nil || len(entries) != 6 {
		t.Fatalf("got %d entries, %v", len(entries), err)
	}
	for i, e := range entries {
		f := e.File
		info, err := os.Stat(filepath.Join(root, "bucket-0", f.Name))
		if err != nil || info.Size() != f.Size || f.Rows != 1 || f.SchemaID != int64(i) || f.Source != manifest.SourceAppend || f.CreationMillis <= 0 {
			t.Errorf("entry %d: got %+v, %v", i, f, err)
		}
	}
}

func TestOneEntryLeavesNothingInTheNext(t *testing.T) {
	full := entry("full")
	full.File.ExtraFiles, full.File.ValueStatsCols, full.File.WriteCols = []string{"x.index"}, []string{}, []string{"a", "b"}
	full.File.ExternalPath, full.File.FirstRowID, full.File.DeleteRows = "s3://b/full", 9, 0
	want := []manifest.Entry{full, entry("bare"), manifesttest.Deleting(full)}
	if got, err := readEntries(t, manifesttest.Manifest(want), 3); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestColumnarList(t *testing.T) {
	type stats struct {
		Min   []byte  `parquet:"_MIN_VALUES"`
		Max   []byte  `parquet:"_MAX_VALUES"`
		Nulls []int64 `parquet:"_NULL_COUNTS,list"`
	}
	type record struct {
		Version  int32  `parquet:"_VERSION"`
		Name     string `parquet:"_FILE_NAME"`
		Size     int64  `parquet:"_FILE_SIZE"`
		Added    int64  `parquet:"_NUM_ADDED_FILES"`
		Deleted  int64  `parquet:"_NUM_DELETED_FILES"`
		Stats    stats  `parquet:"_PARTITION_STATS"`
		SchemaID int64  `parquet:"_SCHEMA_ID"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []record{{2, "m", 10, 3, 1, stats{[]byte("lo"), []byte("hi"), []int64{0, 4}}, 5}}); err != nil {
		t.Fatal(err)
	}
	const unknown = manifest.Unknown
	want := []manifest.Meta{{
		Name: "m", Size: 10, Added: 3, Deleted: 1, PartitionStats: manifest.Stats{Min: "lo", Max: "hi", NullCounts: []int64{0, 4}}, SchemaID: 5,
		MinBucket: unknown, MaxBucket: unknown, MinLevel: unknown, MaxLevel: unknown, MinRowID: unknown, MaxRowID: unknown, TotalBuckets: unknown,
	}}
	for _, data := range [][]byte{file.Bytes(), manifesttest.List(want)} {
		if got, err := manifest.ReadList(t.Context(), envWith(t, data), "root", "list", nil); err != nil || !reflect.DeepEqual(got.Records, want) {
			t.Errorf("%q: got %+v, %v", data[:3], got.Records, err)
		}
	}
}

func TestDamage(t *testing.T) {
	good := manifesttest.Manifest([]manifest.Entry{entry("a"), entry("b")})
	changed := func(change func(f *manifest.DataFile)) []byte {
		e := entry("a")
		change(&e.File)
		return manifesttest.Manifest([]manifest.Entry{e, entry("b")})
	}
	cases := map[string][]byte{
		"more entries":       manifesttest.Manifest([]manifest.Entry{entry("a"), entry("b"), entry("c")}),
		"it has 1 entries":   manifesttest.Manifest([]manifest.Entry{entry("a")}),
		`"../a"`:             changed(func(f *manifest.DataFile) { f.Name = "../a" }),
		`"../x"`:             changed(func(f *manifest.DataFile) { f.ExtraFiles = []string{"../x"} }),
		`"/t/../a"`:          changed(func(f *manifest.DataFile) { f.ExternalPath = "/t/../a" }),
		"negative":           changed(func(f *manifest.DataFile) { f.Rows = -1 }),
		"first row id":       changed(func(f *manifest.DataFile) { f.FirstRowID = 1<<63 - 2 }),
		"has no _KIND":       manifesttest.Avro(`[{"name": "_VERSION", "type": "int"}]`, []manifesttest.Record{{"_VERSION": 2}}),
		"_FILE is an Avro":   manifesttest.Avro(`[{"name": "_FILE", "type": "int"}]`, nil),
		"not Avro, ORC or P": []byte("{}"),
	}
	for want, data := range cases {
		if _, err := readEntries(t, data, 2); !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for n := range len(good) {
		if _, err := readEntries(t, good[:n], 2); !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), "the-file") {
			t.Fatalf("cut to %d bytes: got %v", n, err)
		}
	}
}

func TestLive(t *testing.T) {
	promoted, indexed, moved := entry("promoted"), entry("indexed"), entry("moved")
	higher, reindexed, elsewhere := promoted, indexed, moved
	higher.File.Level++
	reindexed.File.EmbeddedIndex = []byte("bloom")
	elsewhere.Bucket++
	all := manifest.File[manifest.Entry]{Records: []manifest.Entry{
		promoted, indexed, moved, manifesttest.Deleting(promoted), higher, reindexed, manifesttest.Deleting(indexed),
		manifesttest.Deleting(elsewhere),
	}}
	if got := manifest.Live(all.Pointers()); !reflect.DeepEqual(got, []*manifest.Entry{&moved, &higher, &reindexed}) {
		t.Errorf("got %+v", got)
	}
}

func TestExcessiveCompressionIsRefused(t *testing.T) {
	m := manifest.Meta{Name: "m", PartitionStats: manifest.Stats{NullCounts: make([]int64, 1<<19)}}
	one := recompressed(t, manifesttest.List([]manifest.Meta{m}), ocf.WithCodec(ocf.MustZstdCodec(nil, nil)))
	header, err := container.ParseHeader("list", one)
	if err != nil {
		t.Fatal(err)
	}
	many := slices.Concat(one, bytes.Repeat(one[header.Size:], 30))
	if _, err := manifest.ReadList(t.Context(), envWith(t, many), "root", "list", nil); !errors.Is(err, fault.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

// recompressed rewrites an Avro file. Without a codec, a fuzzer's changes reach the records.
func recompressed(t testing.TB, data []byte, options ...ocf.WriterOpt) []byte {
	r, err := ocf.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, r.Schema(), options...)
	for err == nil {
		var record any
		if err = r.Decode(&record); err == nil {
			err = w.Encode(record)
		}
	}
	if !errors.Is(err, io.EOF) || errors.Join(r.Close(), w.Close()) != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"dv-append-64", "demo-products", "evolution-column-updates"} {
		paths, _ := filepath.Glob(paimontest.Table(name) + "/manifest/*")
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				f.Fatal(err)
			}
			f.Add(recompressed(f, data))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, entriesErr := readEntries(t, data, 1)
		_, listErr := manifest.ReadList(t.Context(), envWith(t, data), "root", "the-file", nil)
		_, indexErr := manifest.ReadIndexes(t.Context(), envWith(t, data), "root", "the-file")
		for _, err := range []error{entriesErr, listErr, indexErr} {
			if err != nil && (errors.Is(err, fault.ErrInternal) || !strings.Contains(err.Error(), "the-file")) {
				t.Error(err)
			}
		}
	})
}

func BenchmarkRead5000(b *testing.B) {
	entries := make([]manifest.Entry, 5000)
	for i := range entries {
		entries[i] = entry(fmt.Sprintf("data-%036d-0.parquet", i))
	}
	data := manifesttest.Manifest(entries)
	env := envWith(b, data)
	env.Cache = cache.New(0)
	for b.Loop() {
		if _, err := manifest.Read(b.Context(), env, "root", &manifest.Meta{Name: "m", Size: int64(len(data)), Added: 5000}); err != nil {
			b.Fatal(err)
		}
	}
}
