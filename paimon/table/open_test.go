package table_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// options reads "key=value; key=value".
func options(text string) map[string]string {
	parsed := map[string]string{}
	for pair := range strings.SplitSeq(text, "; ") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			parsed[key] = value
		}
	}
	return parsed
}

// threeCommits has a column more from snapshot 3 on, and another that was added after it along with the stored options.
func threeCommits(t *testing.T, stored string) *manifesttest.Table {
	w := manifesttest.New(t, manifesttest.Definition{Columns: "a INT"})
	w.Commit(snapshot.Append)
	w.Commit(snapshot.Append)
	w.Alter(manifesttest.Definition{Columns: "a INT, b INT"})
	w.Commit(snapshot.Append)
	w.Alter(manifesttest.Definition{Columns: "a INT, b INT, c INT", Options: options(stored)})
	return w
}

func describe(t *table.Table, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case t.Snapshot == nil:
		return "empty"
	}
	return fmt.Sprintf("snapshot %d with %d columns", t.Snapshot.ID, len(t.Schema.Fields))
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestOptions(t *testing.T) {
	for _, c := range []struct{ stored, given, want string }{
		{"", "", "snapshot 3 with 3 columns"},
		{"", "scan.snapshot-id=3", "snapshot 3 with 2 columns"},
		{"", "scan.version=2; scan.mode=from-snapshot", "snapshot 2 with 1 columns"},
		{"", "scan.timestamp-millis=2999", "snapshot 2"},
		{"", "scan.timestamp=1970-01-01 01:00:01.5", "snapshot 1"},
		{"", "scan.timestamp=1970-01-01T00:00:02Z", "snapshot 2"},
		{"scan.snapshot-id=1", "", "snapshot 1"},
		{"scan.snapshot-id=1", "scan.snapshot-id=", "snapshot 3 with 3 columns"},
		{"scan.snapshot-id=1; scan.mode=from-snapshot", "scan.timestamp-millis=2000", "snapshot 2"},
		{"scan.mode=latest; write-only=true; scalar-index.search-mode=fast", "write-only=true", "snapshot 3"},
		{"scan.ignore-lost-files=true", "scan.ignore-lost-files=false", "snapshot 3"},
		{"fields.a.default-value=1", "fields.a.default-value=", "snapshot 3"},
		{"scan.fallback-branch=gone", "", "snapshot 3"},
		{"scan.ignore-lost-files=true; scan.ignore-corrupt-files=true; fields.a.default-value=1", "", "snapshot 3"},
		{"log.scan=from-timestamp; log.scan.timestamp-millis=2500", "", "snapshot 2"},
		{"log.scan.timestamp-millis=2500; scan.timestamp-millis=1500", "", "snapshot 1"},
		{"log.scan.timestamp-millis=2500", "scan.timestamp-millis=", "snapshot 3"},
		{"", "log.scan.timestamp-millis=1500", "snapshot 1"},

		{"", "scan.snapshot-id=4", "its snapshots are 1 to 3"},
		{"", "scan.snapshot-id=x", "must be a whole number"},
		{"", "scan.tag-name=", "is empty"},
		{"", "scan.version=nightly", "it has no tags"},
		{"", "scan.version=watermark-5", "has a watermark"},
		{"", "scan.timestamp=noon", "needs a time such as"},
		{"", "scan.snapshot-id=1; scan.tag-name=x", "only one of scan.snapshot-id and scan.tag-name"},
		{"", "branch=dev", "its branches are main"},
		{"", "branch=x/../..", "its branches are main"},
		{"", "scan.snapshot=1", "option 'scan.snapshot' is not supported in a read; these are: "},
		{"bucket=2", "bucket=3", "a read cannot change it"},
		{"", "ignore-delete=yes", "it may be true, false"},
		{"", "scalar-index.search-mode=fast", "search_mode := 'fast'"},
		{"", "incremental-between=1,2", "paimon_changes"},
		{"query-auth.enabled=true", "query-auth.enabled=false", "only the table's catalog can say"},
	} {
		got := describe(table.Open(t.Context(), paimontest.Env(t), catalog.At(threeCommits(t, c.stored).Dir), options(c.given), time.FixedZone("", 3600)))
		expect(t, c.stored+" | "+c.given, got, c.want)
	}
}

func TestStoredOptionsAreRefusedByName(t *testing.T) {
	for _, stored := range []string{
		"query-auth.enabled=true", "type=format-table", "merge-engine=magic", "batch-scan-mode=compact",
		"scan.mode=latest-delta", "scan.file-creation-time-millis=1", "scan.creation-time-millis=1", "incremental-to-auto-tag=x",
		"data-file.path-directory=a/../..",
	} {
		w := manifesttest.New(t, manifesttest.Definition{Columns: "a INT", Options: options(stored)})
		key, _, _ := strings.Cut(stored, "=")
		if _, err := table.Open(t.Context(), paimontest.Env(t), catalog.At(w.Dir), nil, nil); !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", stored, err)
		} else if strings.Contains(err.Error(), "set it to") {
			t.Errorf("%s: reading without it gives other rows, but we advise it: %v", stored, err)
		}
	}
}

func TestCompactedFull(t *testing.T) {
	const mode = "scan.mode=compacted-full"
	for _, c := range []struct{ stored, commits, given, want string }{
		{mode, "AACACAAAAAAAAA", "", "snapshot 5 with 2 columns"},
		{"log.scan=compacted-full", "ACA", "", "snapshot 2"},
		{"", "ACA", mode, "snapshot 2"},
		{mode, "ACA", "scan.mode=latest", "snapshot 3"},
		{mode, "ACA", "scan.snapshot-id=1", "snapshot 1"},
		{mode, "AAA", "", "snapshot 3"},
		{mode, "", "", "empty"},
		{mode + "; full-compaction.delta-commits=4", "ACACACA", "", "snapshot 4"},
		{mode + "; full-compaction.delta-commits=0", "AC", "", "must be at least 1"},
	} {
		w := manifesttest.New(t, manifesttest.Definition{Columns: "a INT"})
		for _, kind := range c.commits {
			w.Snapshot.CommitIdentifier++
			w.Commit(map[rune]string{'A': snapshot.Append, 'C': "COMPACT"}[kind])
		}
		w.Alter(manifesttest.Definition{Columns: "a INT, b INT", Options: options(c.stored)})
		expect(t, fmt.Sprint(c), describe(table.Open(t.Context(), paimontest.Env(t), catalog.At(w.Dir), options(c.given), nil)), c.want)
	}
}

func TestWrongPaths(t *testing.T) {
	warehouse := t.TempDir()
	for _, name := range []string{"shop.db/orders", "shop.db/items", "hr.db/staff"} {
		if err := os.CopyFS(filepath.Join(warehouse, name), os.DirFS(paimontest.Table("empty-no-snapshot"))); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"/shop.db/orders//":               "empty",
		"":                                "It is a warehouse, with the tables hr.db/staff, shop.db/items, shop.db/orders",
		"/shop.db":                        "It is a database, with the tables items, orders",
		"/shop.db/order":                  "Its database has the tables items, orders",
		"/shop.db/orders/schema":          "It lies inside the table",
		"/shop.db/orders/schema/schema-0": "is a file",
		"/no/where":                       "expected a file such as schema/schema-0",
	} {
		expect(t, path, describe(table.Open(t.Context(), paimontest.Env(t), catalog.At("file:"+warehouse+path), nil, nil)), want)
	}
}

func TestOtherBranch(t *testing.T) {
	for given, want := range map[string]string{
		"":                      "main 1 stream 2 ",
		"branch=stream":         "stream 2 ",
		"scan.fallback-branch=": "main 1 ",
		"scan.snapshot-id=1":    "main 1 stream 1 ",
		"scan.fallback-branch=; scan.primary-branch=stream": "stream 2 main 1 ",
	} {
		opened, err := table.Open(t.Context(), paimontest.Env(t), catalog.At(paimontest.Table("travel-fallback-branch")), options(given), nil)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, source := range opened.Sources() {
			got += fmt.Sprint(source.Branch, " ", source.Snapshot.ID, " ")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", given, got, want)
		}
	}
	w := threeCommits(t, "scan.fallback-branch=b")
	w.Write("branch/branch-b/schema/schema-0", []byte(`{"id": 0, "fields": [{"id": 0, "name": "a", "type": "INT"}],
		"partitionKeys": [], "primaryKeys": [], "options": {}}`))
	expect(t, "other columns", describe(table.Open(t.Context(), paimontest.Env(t), catalog.At(w.Dir), nil, nil)), "branch 'b', named by scan.fallback-branch")
}

// remoteFS serves the local disk under a scheme. While it has a barrier, each request waits for the others.
type remoteFS struct {
	fileio.Local
	barrier *sync.WaitGroup
	lists   int
}

const scheme = "remote://"

func (r *remoteFS) arrive(path string) string {
	if r.barrier != nil {
		r.barrier.Done()
		r.barrier.Wait()
	}
	return strings.TrimPrefix(path, scheme)
}

func (r *remoteFS) Exists(path string) (bool, error) { return r.Local.Exists(r.arrive(path)) }

func (r *remoteFS) Open(path string, size int64) (fileio.File, error) {
	return r.Local.Open(r.arrive(path), size)
}

func (r *remoteFS) List(dir string) ([]fileio.Entry, error) {
	r.lists++
	return r.Local.List(r.arrive(dir))
}

func TestReopeningTakesOneRoundTripAndSeesChanges(t *testing.T) {
	w := threeCommits(t, "")
	w.Commit(snapshot.Append)
	fsys := &remoteFS{}
	env := paimontest.EnvOver(t, fsys)
	open := func() string { return describe(table.Open(t.Context(), env, catalog.At(scheme+w.Dir), nil, nil)) }
	expect(t, "cold", open(), "snapshot 4 with 3 columns")

	fsys.barrier, fsys.lists = &sync.WaitGroup{}, 0
	fsys.barrier.Add(5)
	expect(t, "warm", open(), "snapshot 4 with 3 columns")
	if fsys.barrier = nil; fsys.lists > 0 {
		t.Errorf("%d directories were listed", fsys.lists)
	}

	w.Commit(snapshot.Append)
	expect(t, "after a commit", open(), "snapshot 5 with 3 columns")
	w.Alter(manifesttest.Definition{Columns: "a INT"})
	expect(t, "after an alter", open(), "snapshot 5 with 1 columns")
	if err := os.Remove(w.Dir + "/snapshot/snapshot-5"); err != nil {
		t.Fatal(err)
	}
	expect(t, "after a rollback", open(), "snapshot 4")
}

func TestOpenChanges(t *testing.T) {
	const between, times = "incremental-between=", "incremental-between-timestamp="
	const mode = "; incremental-between-scan-mode="
	plain, tagged := threeCommits(t, "").Dir, paimontest.Table("travel-tags")
	for _, c := range []struct{ path, given, want string }{
		{plain, between + "0,2", "delta (0, 2]"},
		{plain, between + "1,", "delta (1, 3]"},
		{plain, between + "3,", "nothing"},
		{plain, between + " 1, 2" + mode + "DIFF", "diff (1, 2]"},
		{plain, times + "1500,", "delta (1, 3]"},
		{plain, times + "1970-01-01,1970-01-01 00:00:02", "delta (0, 2]"},
		{plain, times + "0,999", "nothing"},
		{threeCommits(t, "changelog-producer=input").Dir, between + "1,2", "changelog (1, 2]"},
		{tagged, between + "v1.0,5" + mode + "delta", "diff (1, 2]"},
		{tagged, between + "v1.0,5; incremental-between-tag-to-snapshot=true", "delta (1, 2]"},
		{tagged, between + "v1.0,", "diff (1, 5]"},
		{tagged, between + "4,5", "delta (4, 5]"},
		{tagged, times + "0,", "delta (3, 5]"},

		{plain, "", "changes need a range"},
		{plain, between + "1", "must be 'start,end'"},
		{plain, between + "2,1", "end at the earlier snapshot 1"},
		{plain, between + "1,9", "its snapshots are 1 to 3"},
		{plain, between + "1,2" + mode + "all", "it may be auto, delta, changelog, diff"},
		{plain, between + "1,2; scan.snapshot-id=1", "cannot be combined"},
		{plain, times + "2,1", "earlier time"},
		{tagged, between + "v1.0,v2", "its tags are"},
		{paimontest.Table("travel-fallback-branch"), between + "0,1", "scan.fallback-branch"},
	} {
		got := "nothing"
		if changes, err := table.OpenChanges(t.Context(), paimontest.Env(t), catalog.At(c.path), options(c.given), nil); err != nil {
			got = err.Error()
		} else if !changes.IsEmpty() {
			got = fmt.Sprintf("%s (%d, %d]", changes.Mode, changes.After, changes.Table.Snapshot.ID)
		}
		expect(t, c.given, got, c.want)
	}
}
