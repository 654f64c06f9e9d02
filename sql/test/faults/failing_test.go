package faults

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
)

var errUnreachable = errors.New("the store is unreachable")

// mishap is one way for a request to fail: for the nth time that it is made, counted from 0.
type mishap struct {
	request
	nth  int
	kind string
}

const (
	once      = "fails once"
	forGood   = "fails, as does every later request"
	thatFile  = "fails, as does every later request for that file"
	shortRead = "is short"
)

func (m mishap) String() string {
	return fmt.Sprintf("%s %d of %s %s", m.action, m.nth, m.path, m.kind)
}

// strike returns a store on which the mishap happens. rename maps a path to its name in the mishap.
func (m mishap) strike(rename func(string) string) *store {
	seen := 0
	return &store{before: func(r request) error {
		if r.path = rename(r.path); r == m.request {
			seen++
		}
		now, later := r == m.request && seen == m.nth+1, seen > m.nth
		switch {
		case now && m.kind == shortRead:
			return errShort
		case now, later && m.kind == forGood, later && m.kind == thatFile && r.path == m.path:
			return errUnreachable
		}
		return nil
	}}
}

// mishapsOf returns the mishaps that can befall run. Without -long each request fails once, and some also in another way.
func mishapsOf(rename func(string) string, run func(*store)) (all []mishap) {
	seen := map[request]int{}
	run(&store{before: func(r request) error {
		r.path = rename(r.path)
		kinds := []string{once, forGood, thatFile, shortRead}
		if other := crc32.ChecksumIEEE(fmt.Append(nil, r.action, filepath.Base(r.path), seen[r])) % 8; !*long && other < 3 {
			kinds = []string{once, kinds[1+other]}
		} else if !*long {
			kinds = kinds[:1]
		}
		for _, kind := range kinds {
			if (kind != shortRead || r.action == "read") && (kind != thatFile || seen[r] == 0) {
				all = append(all, mishap{r, seen[r], kind})
			}
		}
		seen[r]++
		return nil
	}})
	return all
}

func itself(path string) string { return path }

// tally counts the runs of a test's parallel subtests, and logs them at its end.
type tally struct{ failed, answered atomic.Int64 }

func newTally(t *testing.T) *tally {
	n := &tally{}
	t.Cleanup(func() {
		t.Logf("%d faults: %d gave an error, and %d the answer", n.failed.Load()+n.answered.Load(), n.failed.Load(), n.answered.Load())
	})
	return n
}

func (n *tally) add(o outcome) {
	if o.err != nil {
		n.failed.Add(1)
	} else {
		n.answered.Add(1)
	}
}

// failEach fails each request of a call in turn: in a new database, and in one that has answered it before.
func failEach(t *testing.T, n *tally, path string, c call) {
	want, warm := healthy(t, path, c), newDatabase(t)
	warm.query(&store{}, path, c)
	databases := []func() *database{func() *database { return newDatabase(t) }}
	if *long || fileio.IsRemote(path) { // a remote table is opened in another way the second time
		databases = append(databases, func() *database { return warm })
	}
	for _, open := range databases {
		for _, m := range mishapsOf(itself, func(s *store) { open().query(s, path, c) }) {
			d := open()
			got := d.query(m.strike(itself), path, c)
			if n.add(got); got.err == nil && got.answer != want.answer && !c.reportsFailures(got, want) {
				t.Errorf("%v of %s, when %v: got %v, not %v", c, path, m, got, want)
			} else if got.err != nil && !errors.Is(got.err, fault.ErrIO) {
				t.Errorf("%v of %s, when %v: the error hides its cause: %v", c, path, m, got.err)
			}
			if again := d.query(&store{}, path, c); !again.equals(want) {
				t.Errorf("%v of %s, after %v: got %v, not %v", c, path, m, again, want)
			}
		}
	}
}

// reportsFailures reports whether it is the call's job to describe what it cannot read, and it has left nothing out.
func (c call) reportsFailures(got, want outcome) bool {
	return c.function == "paimon_indexes" && got.rows == want.rows
}

func TestEachRequestOfAQueryFails(t *testing.T) {
	n := newTally(t)
	for i, w := range workloads(t) {
		t.Run(w.fixture, func(t *testing.T) {
			t.Parallel()
			for j, c := range w.calls {
				for k, place := range places {
					if *long || (i+j+k)%2 == 0 {
						failEach(t, n, place+paimontest.Table(w.fixture), c)
					}
				}
			}
		})
	}
}

func TestEachRequestOfACatalogFails(t *testing.T) {
	n, warehouse := newTally(t), t.TempDir()
	table := filepath.Join(warehouse, "shop.db", "Orders")
	if err := os.CopyFS(table, os.DirFS(paimontest.Table("pk-upsert"))); err != nil {
		t.Fatal(err)
	}
	for _, place := range places {
		for _, name := range []string{"Orders", "Orders$ro", "Orders$audit_log"} {
			failEach(t, n, place+warehouse, call{attached: name})
		}
	}
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func filesUnder(t *testing.T, dir string) (files []string) {
	err := filepath.WalkDir(dir, func(path string, e os.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestEachRequestOfACommitFails(t *testing.T) {
	n := newTally(t)
	for i, c := range []struct {
		fixture, function, column, kind string
		lookUp                          call
	}{
		{"evolution-blob-and-vector-files", "paimon_create_index", "id", "btree", scan(is("id", 7))},
		{"btree-float-keys", "paimon_create_index", "id", "bitmap", scan(is("id", 7))},
		{"btree-file-versions", "paimon_drop_index", "k", "btree", scan(is("k", 500))},
		{"ivf-sq-inner-product-partitions", "paimon_create_index", "embedding", "ivf-sq", search(9)},
		{"full-text-appended", "paimon_create_index", "body", "full-text", scan(is("id", 7))},
	} {
		for j, place := range places {
			if !*long && (i+j)%2 == 0 {
				continue
			}
			t.Run(c.fixture, func(t *testing.T) {
				t.Parallel()
				change := call{function: c.function, args: args{"columns": c.column, "type": c.kind, "assume_exclusive": true}}
				failEachOfACommit(t, n, place, paimontest.CopyTable(t, c.fixture), change, c.lookUp)
			})
		}
	}
}

// failEachOfACommit checks that the table is always as it was or has the whole change, and that a second try makes it.
func failEachOfACommit(t *testing.T, n *tally, place, dir string, change, lookUp call) {
	path, files, hint := place+dir, filesUnder(t, dir), filepath.Join(dir, "snapshot", "LATEST")
	latest, err := os.ReadFile(hint)
	undo := func() {
		for _, file := range filesUnder(t, dir) {
			if !slices.Contains(files, file) {
				err = errors.Join(err, os.Remove(file))
			}
		}
		if err = errors.Join(err, os.WriteFile(hint, latest, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	rename := func(path string) string {
		if slices.Contains(files, path) {
			return path
		}
		return uuid.ReplaceAllString(path, "*")
	}
	type state struct {
		rows, indexes answer
		snapshots     int
		used          string
	}
	stateIn := func(d *database) state {
		found := d.query(&store{}, path, lookUp)
		indexes, snapshots := d.query(&store{}, path, listing("indexes")), d.query(&store{}, path, listing("snapshots"))
		return state{found.answer, indexes.answer, snapshots.rows, fmt.Sprint(found.indexes, found.notes, found.err, indexes.err, snapshots.err)}
	}
	before := stateIn(newDatabase(t))
	var want outcome
	mishaps := mishapsOf(rename, func(s *store) { want = newDatabase(t).query(s, path, change) })
	after := stateIn(newDatabase(t))
	if want.err != nil || after.rows != before.rows || after.indexes == before.indexes || after.snapshots != before.snapshots+1 {
		t.Fatalf("%v gave %v, and changed %+v to %+v", change, want, before, after)
	}
	for _, m := range mishaps {
		undo()
		d := newDatabase(t)
		got := d.query(m.strike(rename), path, change)
		n.add(got)
		switch now := stateIn(d); {
		case got.err == nil && (got.answer != want.answer || now != after), now != before && now != after:
			t.Errorf("%v of %s, when %v: got %v, and the table is %+v", change, path, m, got, now)
		case got.err != nil && !errors.Is(got.err, fault.ErrIO):
			t.Errorf("%v of %s, when %v: the error hides its cause: %v", change, path, m, got.err)
		case now == after && got.err != nil && !strings.Contains(got.err.Error(), "not known whether"):
			t.Errorf("%v of %s, when %v: it was committed, but says: %v", change, path, m, got.err)
		case now == before && *long:
			if again := d.query(&store{}, path, change); again.answer != want.answer || stateIn(d) != after {
				t.Errorf("%v of %s, after %v: got %v", change, path, m, again)
			}
		}
	}
}

func TestAMetricThatOnlyTheIndexKnowsIsNeverGuessed(t *testing.T) {
	dir := paimontest.CopyTable(t, "diskann-cosine")
	edit(t, filepath.Join(dir, "schema", "schema-0"), "diskann.metric", "comment")
	want := healthy(t, dir, search(13))
	if !slices.Equal(want.indexes, []string{`["diskann(embedding)"]`}) {
		t.Fatalf("got %v", want)
	}
	for _, cause := range []error{errUnreachable, os.ErrNotExist} {
		got := newDatabase(t).query(&store{before: func(r request) error {
			if strings.Contains(r.path, "index-manifest") {
				return cause
			}
			return nil
		}}, dir, search(13))
		if !errors.Is(got.err, cause) {
			t.Errorf("without the index manifest: got %v, and with it %v", got, want)
		}
	}
}

// edit replaces some text of a file.
func edit(t *testing.T, path, old, replacement string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(data), old, replacement, 1)), 0o600)
	}
	if err != nil || !strings.Contains(string(data), old) {
		t.Fatalf("%s lacks %q: %v", path, old, err)
	}
}
