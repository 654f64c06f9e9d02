package builder

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a copy of a Java-written table.
type fixture struct {
	*testing.T
	dir string
}

func copyOf(t *testing.T, name string) fixture { return fixture{t, paimontest.CopyTable(t, name)} }

func (f fixture) snapshotPath(id int64) string {
	return fmt.Sprintf("%s/snapshot/snapshot-%d", f.dir, id)
}

// rewind takes away the snapshots after one, and returns a function that commits the next of them again.
func (f fixture) rewind(to int64) (replay func()) {
	var later [][]byte
	for id := f.open().Snapshot.ID; id > to; id-- {
		later = append(later, must(os.ReadFile(f.snapshotPath(id))))
		must(0, os.Remove(f.snapshotPath(id)))
	}
	return func() {
		to++
		must(0, os.WriteFile(f.snapshotPath(to), later[len(later)-1], 0o600))
		later = later[:len(later)-1]
	}
}

func (f fixture) edit(file, old, replacement string) {
	f.Helper()
	path := filepath.Join(f.dir, file)
	text := string(must(os.ReadFile(path)))
	if !strings.Contains(text, old) {
		f.Fatalf("%s lacks %q", file, old)
	}
	must(0, os.WriteFile(path, []byte(strings.Replace(text, old, replacement, 1)), 0o600))
}

func (f fixture) open() *table.Table {
	return must(table.Open(f.Context(), paimontest.Env(f), catalog.At(f.dir), nil, nil))
}

// request takes the type, the columns and the options, as in "btree a,b btree-index.file-version=2".
func (f fixture) request(text string) Request {
	words := strings.Fields(text)
	r := Request{Table: catalog.At(f.dir), Type: words[0], Columns: strings.Split(words[1], ","), Options: config.Options{}}
	for _, word := range words[2:] {
		name, value, _ := strings.Cut(word, "=")
		r.Options[name] = value
	}
	return r
}

func (f fixture) host(w fileio.Writer) Host {
	return Host{Writer: w, Memory: 64 << 20, Disk: 1 << 30, TempDirectory: filepath.Join(filepath.Dir(f.dir), "spill")}
}

func (f fixture) create(text string) Result {
	f.Helper()
	result, err := Create(f.Context(), paimontest.Env(f), f.host(&disk{}), f.request(text))
	if err != nil {
		f.Fatal(err)
	}
	return result
}

func (f fixture) drop(text string) Result {
	return must(Drop(f.Context(), paimontest.Env(f), &disk{}, f.request(text)))
}

func (f fixture) entries() []manifest.IndexFile {
	return must(manifest.ReadIndexes(f.Context(), paimontest.Env(f), f.dir, f.open().Snapshot.IndexManifest)).Records
}

// rows returns the table's rows, read without indexes.
func (f fixture) rows() string {
	env, t := paimontest.Env(f), f.open()
	reader := read.New(env, t.Schema.Fields, nil)
	var all strings.Builder
	for _, u := range reader.Units(must(plan.Scan(f.Context(), env, t, plan.Options{})).Splits) {
		for _, row := range must(paimontest.Rows(f, must(reader.Open(f.Context(), u)))) {
			all.WriteString(strings.Join(row, " ") + "\n")
		}
	}
	return all.String()
}

// covered returns the rows for which an index can be used, having opened its files.
func (f fixture) covered(text string) int64 {
	r := f.request(text)
	for _, info := range must(scan.Coverage(f.Context(), paimontest.Env(f), f.open())) {
		if info.Type == r.Type && slices.Equal(info.Columns, r.Columns) {
			return info.RowsCovered
		}
	}
	return 0
}

// files lists all files in and beside the table.
func (f fixture) files() (paths []string) {
	must(0, filepath.WalkDir(filepath.Dir(f.dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// disk is the local disk without its slow syncs of files. It asks before, if set, ahead of each operation.
type disk struct {
	mu     sync.Mutex
	before func(operation, path string) error
}

func (d *disk) ask(operation, path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.before == nil {
		return nil
	}
	return d.before(operation, path)
}

// remote makes a local path look like that of an object store.
const remote = "store://"

func (d *disk) Create(path string) (fileio.Output, error) {
	if err := d.ask("create", path); err != nil {
		return nil, err
	}
	out, err := fileio.Local{}.Create(strings.TrimPrefix(path, remote))
	return output{out, d, path}, err
}

func (d *disk) Remove(path string) error {
	if err := d.ask("remove", path); err != nil {
		return err
	}
	return fileio.Local{}.Remove(strings.TrimPrefix(path, remote))
}

func (d *disk) Resolve(path string) (string, error) { return path, d.ask("resolve", path) }

func (*disk) Open(path string, size int64) (fileio.File, error) {
	return fileio.Local{}.Open(strings.TrimPrefix(path, remote), size)
}

func (*disk) Exists(path string) (bool, error) {
	return fileio.Local{}.Exists(strings.TrimPrefix(path, remote))
}

func (*disk) List(dir string) ([]fileio.Entry, error) {
	return fileio.Local{}.List(strings.TrimPrefix(dir, remote))
}

type output struct {
	fileio.Output
	disk *disk
	path string
}

// Write fails halfway, as on a full disk.
func (o output) Write(data []byte) (int, error) {
	if err := o.disk.ask("write", o.path); err != nil {
		return must(o.Output.Write(data[:len(data)/2])), err
	}
	return o.Output.Write(data)
}

func (o output) Finish() error {
	o.Abandon()
	return o.disk.ask("finish", o.path)
}
