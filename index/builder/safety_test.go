package builder

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
)

var errDiskFull = fault.Mark(fault.ErrIO, errors.New("no space left on device"))

// TestEachWriteFails has each operation of a build go wrong in turn. Failing from then on is what a kill does.
func TestEachWriteFails(t *testing.T) {
	const index = "btree k sorted-index.records-per-file=1500"
	for _, mishap := range []string{"failure", "kill", "interruption", "remote failure"} {
		t.Run(mishap, func(t *testing.T) {
			t.Parallel()
			f := copyOf(t, "btree-file-versions")
			f.rewind(1)
			files, rows, outcomes := f.files(), f.rows(), map[bool]int{}
			for n, reached := 1, true; reached; n++ {
				ctx, cancel := context.WithCancel(t.Context())
				done := 0
				d := &disk{before: func(string, string) error {
					switch done++; {
					case done == n && mishap == "interruption":
						cancel()
					case done == n, done > n && mishap == "kill":
						return errDiskFull
					}
					return nil
				}}
				host, r := f.host(d), f.request(index)
				if host.Memory = 20 << 10; mishap == "remote failure" {
					r.Table, r.Exclusive = catalog.At(remote+r.Table.Path()), true
				}
				_, err := Create(ctx, paimontest.EnvOver(t, d), host, r)
				cancel()
				reached = done >= n
				outcomes[err == nil]++

				id, covered := int64(1), int64(0)
				if err == nil {
					id, covered = 2, 3000
				} else if !errors.Is(err, errDiskFull) && !errors.Is(err, context.Canceled) {
					t.Errorf("operation %d: %v", n, err)
				}
				if f.open().Snapshot.ID != id || f.covered(index) != covered || f.rows() != rows {
					t.Fatalf("operation %d gave %v, and left snapshot %d", n, err, f.open().Snapshot.ID)
				}
				// Where it is not known whether the snapshot will appear, its files must stay.
				mayLeaveFiles := err == nil || mishap == "kill" || strings.Contains(err.Error(), "not known")
				for _, path := range f.files() {
					if !slices.Contains(files, path) {
						if must(0, os.Remove(path)); !mayLeaveFiles && !strings.HasSuffix(path, "/schema/schema-1") {
							t.Errorf("operation %d left %s", n, path)
						}
					}
				}
			}
			if outcomes[false] < 15 || outcomes[true] < 3 {
				t.Errorf("the outcomes were %v", outcomes)
			}
		})
	}
}

// overtake builds an index while a rival acts, just before the first attempt to publish. It returns how many index
// files were written.
func (f fixture) overtake(index string, rival func()) (result Result, written int) {
	f.Helper()
	var once sync.Once
	d := &disk{before: func(operation, path string) error {
		if operation == "create" && strings.Contains(path, "/index/") {
			written++
		}
		if operation == "resolve" && strings.Contains(path, "/snapshot/") {
			once.Do(rival)
		}
		return nil
	}}
	result, err := Create(f.Context(), paimontest.Env(f), f.host(d), f.request(index))
	if err != nil {
		f.Fatal(err)
	}
	return result, written
}

func TestLosingARace(t *testing.T) {
	for _, c := range []struct {
		rival, table     string
		from             int64
		index            string
		want             Result
		written, covered int
	}{
		{"appends rows", "btree-stale-after-update", 2, "bitmap k", Result{4, 1, 2200}, 1, 2200},
		{"builds another index", "btree-stale-after-update", 3, "bitmap k", Result{5, 1, 4400}, 1, 4400},
		{"builds the same index", "btree-stale-after-update", 3, "btree k", Result{4, 0, 0}, 1, 4400},
		{"updates another column", "btree-stale-after-update", 6, "bitmap k", Result{8, 1, 5000}, 1, 5000},
		{"updates a key column", "btree-stale-after-update", 7, "btree id,k", Result{9, 1, 5000}, 2, 5000},
	} {
		t.Run(c.rival, func(t *testing.T) {
			f := copyOf(t, c.table)
			f.setOption(`"scalar-index.search-mode": "full"`)
			f.rewind(c.from + 1)
			rows, entries, files := f.rows(), len(f.entries()), len(f.files())
			result, written := f.overtake(c.index, f.rewind(c.from))
			if result != c.want || written != c.written || f.covered(c.index) != int64(c.covered) {
				t.Errorf("got %+v after writing %d files, with %d rows covered", result, written, f.covered(c.index))
			}
			const perCommit = 5 // an index file, three manifests and a snapshot
			if f.rows() != rows || len(f.entries()) != entries+int(result.Files) || len(f.files()) != files+perCommit*int(result.Files) {
				t.Errorf("the rival's commit was lost, or files were left: %v", f.files())
			}
		})
	}
}

func TestLosingARaceForALevel(t *testing.T) {
	f := copyOf(t, "pk-mixed-and-or")
	want := f.entries()
	f.drop("btree b")
	if result, _ := f.overtake("btree b", func() { f.create("btree b") }); result.Files != 0 {
		t.Errorf("got %+v", result)
	}
	f.expectEntries(want, false)
}

func TestPartOfTheIndexIsDroppedMeanwhile(t *testing.T) {
	f := copyOf(t, "btree-stale-after-update")
	f.rewind(3) // 4,400 rows, of which the first half is indexed
	if result, _ := f.overtake("btree k", func() { f.drop("btree k") }); f.covered("btree k") != 4400 {
		t.Errorf("%+v leaves %d rows covered", result, f.covered("btree k"))
	}
}

func TestAReplacedSnapshotKeepsItsFiles(t *testing.T) {
	f := copyOf(t, "btree-stale-after-update")
	f.rewind(3)
	rival, seen := f.rewind(2), ""
	d := &disk{before: func(string, string) error {
		if latest := f.open().Snapshot; seen == "" && latest.ID == 3 {
			seen = latest.IndexManifest
			rival()
		}
		return nil
	}}
	if result, err := Create(t.Context(), paimontest.Env(t), f.host(d), f.request("bitmap k")); err != nil || result != (Result{4, 1, 2200}) {
		t.Fatalf("got %+v, %v", result, err)
	}
	if seen == "" || !slices.ContainsFunc(f.files(), func(path string) bool { return strings.HasSuffix(path, seen) }) {
		t.Errorf("the index manifest %q, which another writer may have carried on, is gone", seen)
	}
}

func TestRollbackDuringABuild(t *testing.T) {
	f := copyOf(t, "btree-file-versions")
	var once sync.Once
	d := &disk{before: func(string, string) error {
		once.Do(func() { f.rewind(1) })
		return nil
	}}
	if result, err := Create(t.Context(), paimontest.Env(t), f.host(d), f.request("bitmap k")); err != nil || result != (Result{2, 1, 3000}) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestBuildsAtTheSameTimeAllCommit(t *testing.T) {
	f := copyOf(t, "btree-single-and-composite")
	indexes := []string{"btree id", "bitmap note", "bitmap category", "btree note,id", "btree id"}
	var group sync.WaitGroup
	for _, index := range indexes {
		group.Go(func() {
			if _, err := Create(t.Context(), paimontest.Env(t), f.host(&disk{}), f.request(index)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if slices.ContainsFunc(indexes, func(index string) bool { return f.covered(index) != 6000 }) || len(f.entries()) != 6 || f.open().Snapshot.ID != 8 {
		t.Errorf("snapshot %d has %d index files", f.open().Snapshot.ID, len(f.entries()))
	}
}

func TestRemoteTableNeedsAPromise(t *testing.T) {
	f, d := copyOf(t, "btree-file-versions"), &disk{}
	r := f.request("btree k")
	r.Table = catalog.At(remote + r.Table.Path())
	_, createErr := Create(t.Context(), paimontest.EnvOver(t, d), f.host(d), r)
	_, dropErr := Drop(t.Context(), paimontest.EnvOver(t, d), d, r)
	for _, err := range []error{createErr, dropErr} {
		if err == nil || !strings.Contains(err.Error(), "assume_exclusive := true") {
			t.Errorf("got %v", err)
		}
	}
}
