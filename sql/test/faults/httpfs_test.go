package faults

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/snapshot"
)

// httpfs serves a store as DuckDB's extension of that name does. As in the store, a file whose size we claim is found
// missing only by a read.
type httpfs struct {
	*store
	// start and query surround the local path in each URL. Without its query a request goes to the wrong region.
	start, query string
	// listsNothing is how it treats a name that it takes for a pattern.
	listsNothing bool
}

var httpfsModes = map[string]httpfs{
	"s3":            {start: "s3://bucket"},
	"empty listing": {start: "s3://bucket", listsNothing: true},
	"parameters":    {start: "s3://bucket", query: "?s3_region=eu-west-1"},
	"web":           {start: "http://host"},
	"signed web":    {start: "https://host", query: "?token=a/b"},
}

func (h httpfs) urlOf(dir string) string { return h.start + dir + h.query }

func (h httpfs) stored(address string) (string, error) {
	path, query, _ := strings.Cut(strings.TrimPrefix(address, h.start), "?")
	if query != strings.TrimPrefix(h.query, "?") {
		return "", failure("request", address, errors.New("HTTP 400"))
	}
	if fileio.IsWeb(address) {
		path = must(url.PathUnescape(path))
	}
	return remote + path, nil
}

type renamed struct {
	fileio.File
	path string
}

func (r renamed) Path() string { return r.path }

func (h httpfs) Open(address string, size int64) (fileio.File, error) {
	path, err := h.stored(address)
	if err != nil {
		return nil, err
	}
	f, err := h.store.Open(path, size)
	if err != nil {
		return nil, err
	}
	return renamed{f, address}, nil
}

func (h httpfs) Exists(address string) (bool, error) {
	path, err := h.stored(address)
	if err != nil {
		return false, err
	}
	return h.store.Exists(path)
}

// List finds every file at any depth, and no directory.
func (h httpfs) List(address string) ([]fileio.Entry, error) {
	if fileio.IsWeb(address) {
		return nil, fileio.NoListing(address, "its file system lists no directories")
	}
	dir, err := h.stored(address)
	if err != nil || h.listsNothing {
		return nil, err
	}
	var names []string
	err = fs.WalkDir(os.DirFS(local(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !h.isLost(fileio.Join(dir, name)) {
			names = append(names, name)
		}
		return nil
	})
	return fileio.Entries(address, names), err
}

func (h httpfs) ask(t *testing.T, s *store, dir string, c call) outcome {
	d := newDatabase(t)
	h.store, d.files = s, &h
	return d.query(s, h.urlOf(dir), c)
}

func (h httpfs) lists() bool { return !h.listsNothing && !fileio.IsWeb(h.start) }

func TestHTTPFSGivesTheLocalRowsOrSaysThatItCannotList(t *testing.T) {
	needsListing := map[string]bool{"paimon_tags": true, "paimon_branches": true, "paimon_consumers": true}
	namesPaths := map[string]bool{"paimon_files": true, "paimon_file_key_ranges": true, "paimon_file_indexes": true, "paimon_manifests": true}
	for _, w := range workloads(t) {
		dir := paimontest.Table(w.fixture)
		for _, c := range w.calls {
			want := newDatabase(t).query(&store{}, dir, c)
			for mode, h := range httpfsModes {
				switch got := h.ask(t, &store{}, dir, c); {
				case needsListing[c.function] && !h.lists():
					if !errors.Is(got.err, fileio.ErrNoListing) {
						t.Errorf("%s, %s, %v: got %v", mode, w.fixture, c, got)
					}
				case got.err != nil || got.rows != want.rows || got.digest != want.digest && !namesPaths[c.function]:
					t.Errorf("%s, %s, %v: got %v, want %v", mode, w.fixture, c, got, want)
				}
			}
		}
	}
}

func TestHTTPFSNeverTakesATableWithoutHintsForEmpty(t *testing.T) {
	dir := paimontest.Table("travel-tags") // its first snapshots have expired
	want := healthy(t, dir, scan())
	latest := map[string][]byte{dir + "/snapshot/LATEST": nil}
	both := map[string][]byte{dir + "/snapshot/EARLIEST": nil}
	maps.Copy(both, latest)
	for mode, h := range httpfsModes {
		if got := h.ask(t, &store{replaced: latest}, dir, scan()); !got.equals(want) {
			t.Errorf("%s, without LATEST: got %v, want %v", mode, got, want)
		}
		got := h.ask(t, &store{replaced: both}, dir, scan())
		if h.lists() && !got.equals(want) || !h.lists() && !errors.Is(got.err, fileio.ErrNoListing) {
			t.Errorf("%s, without hints: got %v", mode, got)
		}
	}
}

func TestHTTPFSFindsFilesMissing(t *testing.T) {
	lost := func(dir, pattern string) *store {
		s := &store{replaced: map[string][]byte{}}
		for _, path := range must(filepath.Glob(dir + pattern)) {
			s.replaced[path] = nil
		}
		return s
	}
	data, vectors := paimontest.Table("pk-upsert"), paimontest.Table("pk-ivf-flat-deletions")
	exact := healthy(t, vectors, search(8))
	for mode, h := range httpfsModes {
		if got := h.ask(t, lost(data, "/bucket-*/*"), data, scan()); !strings.Contains(got.String(), "expired") {
			t.Errorf("%s, without data files: got %v", mode, got)
		}
		s := &store{replaced: map[string][]byte{}}
		for _, path := range must(filepath.Glob(vectors + "/index/*")) {
			if must(os.ReadFile(path))[0] != 1 { // as a file of deletion vectors begins
				s.replaced[path] = nil
			}
		}
		if got := h.ask(t, s, vectors, search(8)); got.err != nil || got.answer != exact.answer || len(got.indexes) > 0 {
			t.Errorf("%s, without the index: got %v, want the rows of %v", mode, got, exact)
		}
	}
}

func TestHTTPFSTriesTheOtherSpellingOfAPartition(t *testing.T) {
	file := min(must(filepath.Glob(paimontest.Table("codecs-parquet") + "/bucket-0/*.parquet"))[0])
	data := must(os.ReadFile(file))
	rows := must(parquet.OpenFile(bytes.NewReader(data), int64(len(data)))).NumRows()
	w := manifesttest.New(t, manifesttest.Definition{Columns: "id INT, day DATE", Partition: []string{"day"}})
	entry := w.File("data.parquet", manifesttest.Ints(1, 1))
	entry.File.Rows, entry.File.Size = rows, int64(len(data))
	w.Write("day=1970-01-02/bucket-0/data.parquet", data) // Java's default is day=1
	w.Commit(snapshot.Append, entry)
	for mode, h := range httpfsModes {
		if got := h.ask(t, &store{}, w.Dir, scan()); got.err != nil || int64(got.rows) != rows {
			t.Errorf("%s: got %v", mode, got)
		}
	}
}
