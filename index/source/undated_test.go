package source_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"duckdb-paimon-go/index/source"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// undated is a copy of the case index-history, whose indexes are judged as if they did not say when they were built.
// Its snapshots are: 1 write, 2 btree(k), 3 btree(a), 4 update of k, 5 bitmap(k), 6 write, 7 update of note, 8 compaction.
type undated struct {
	*testing.T
	dir string
}

func newUndated(t *testing.T) undated { return undated{t, paimontest.CopyTable(t, "index-history")} }

func (u undated) snapshot(id int) string { return fmt.Sprintf("%s/snapshot/snapshot-%d", u.dir, id) }

func (u undated) remove(first, last int) {
	for id := first; id <= last; id++ {
		must(0, os.Remove(u.snapshot(id)))
	}
}

// copySnapshot commits an earlier state again, or another, with some replacements.
func (u undated) copySnapshot(from, to int, replacements ...string) {
	text := strings.Replace(string(must(os.ReadFile(u.snapshot(from)))), fmt.Sprintf(`"id" : %d,`, from), fmt.Sprintf(`"id" : %d,`, to), 1)
	must(0, os.WriteFile(u.snapshot(to), []byte(strings.NewReplacer(replacements...).Replace(text)), 0o600))
}

func (u undated) open(options ...string) *table.Table {
	given := map[string]string{}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		given[name] = value
	}
	return must(table.Open(u.Context(), paimontest.Env(u), catalog.At(u.dir), given, nil))
}

// judge returns the verdicts on bitmap(k), btree(a) and btree(k), as far as they exist.
func (u undated) judge(env *query.Env, t *table.Table) string {
	var verdicts []string
	b := must(plan.Buckets(u.Context(), env, t))[0]
	for _, ix := range b.Indexes {
		entry, global := *ix.IndexFile, *ix.Global
		entry.Global, global.SourceMeta = &global, nil
		reason := must(source.Stale(u.Context(), env, t, b.Files, &plan.Index{IndexFile: &entry, Path: ix.Path}))
		verdict := regexp.MustCompile(`^it is (stale)|^it (may) be|^the (type)|$`).FindStringSubmatch(reason)
		verdicts = append(verdicts, fmt.Sprintf("%s(%s):%s", ix.Type, t.Schema.Fields[types.IndexOf(t.Schema.Fields, global.Fields[0])].Name, strings.Join(verdict[1:], "")))
	}
	slices.Sort(verdicts)
	return strings.Join(verdicts, " ")
}

func (u undated) expect(want string, t *table.Table) {
	u.Helper()
	if got := u.judge(paimontest.Env(u), t); got != want {
		u.Errorf("snapshot %d: got %q, want %q", t.Snapshot.ID, got, want)
	}
}

const onlyTheFirstIsStale = "bitmap(k): btree(a): btree(k):stale"

func TestUndatedAtEachSnapshot(t *testing.T) {
	u := newUndated(t)
	u.expect("btree(a): btree(k):", u.open("scan.snapshot-id=3"))
	u.expect("btree(a): btree(k):stale", u.open("scan.snapshot-id=4"))
	for id := 5; id <= 8; id++ {
		u.expect(onlyTheFirstIsStale, u.open(fmt.Sprint("scan.snapshot-id=", id)))
	}
}

func TestUndatedAsHistoryExpires(t *testing.T) {
	u := newUndated(t)
	u.remove(1, 3)
	u.expect(onlyTheFirstIsStale, u.open())
	u.remove(4, 4)
	u.expect("bitmap(k):may btree(a): btree(k):may", u.open("scan.snapshot-id=7"))
	u.remove(5, 7)
	u.expect("bitmap(k):may btree(a):may btree(k):may", u.open())
}

func TestUndatedOnABranchAndAtATag(t *testing.T) {
	u := newUndated(t)
	must(0, os.CopyFS(u.dir+"/branch/branch-dev/schema", os.DirFS(u.dir+"/schema")))
	for _, path := range [][2]string{{"/branch/branch-dev/snapshot", "/snapshot-7"}, {"/tag", "/tag-seven"}} {
		must(0, os.MkdirAll(u.dir+path[0], 0o750))
		must(0, os.WriteFile(u.dir+path[0]+path[1], must(os.ReadFile(u.snapshot(7))), 0o600))
	}
	for _, option := range []string{"branch=dev", "scan.tag-name=seven"} {
		u.expect(onlyTheFirstIsStale, u.open(option))
	}
	// The main branch is rolled back, and its new snapshots list no index.
	u.remove(2, 8)
	for id := 2; id <= 8; id++ {
		u.copySnapshot(1, id)
	}
	for _, option := range []string{"branch=dev", "scan.tag-name=seven"} {
		u.expect("bitmap(k):may btree(a): btree(k):may", u.open(option))
	}
}

func TestUndatedAndRestoredByAnOverwrite(t *testing.T) {
	u := newUndated(t)
	for id := 5; id <= 19; id++ {
		u.copySnapshot(1, id)
	}
	u.copySnapshot(4, 20, `"APPEND"`, `"OVERWRITE"`)
	u.expect("btree(a): btree(k):may", u.open())
}

func TestUndatedAndRetyped(t *testing.T) {
	u := newUndated(t)
	// Column a becomes what it is with schema 1, which snapshot 2 is the first to have.
	path := u.dir + "/schema/schema-0"
	must(0, os.WriteFile(path, regexp.MustCompile(`"a",\s*"type" : "INT"`).ReplaceAll(must(os.ReadFile(path)), []byte(`"a", "type": "SMALLINT"`)), 0o600))
	u.expect("btree(a): btree(k):", u.open("scan.snapshot-id=3"))
	u.copySnapshot(2, 2, `"schemaId" : 1`, `"schemaId" : 0`)
	u.expect("btree(a):type btree(k):", u.open("scan.snapshot-id=3"))
}

// countingFS counts the snapshots that are asked for.
type countingFS struct {
	fileio.Local
	snapshots *atomic.Int64
}

func (c countingFS) Open(path string, size int64) (fileio.File, error) {
	if strings.Contains(path, "/snapshot/") {
		c.snapshots.Add(1)
	}
	return c.Local.Open(path, size)
}

func TestUndatedReadsLittleHistory(t *testing.T) {
	u, reads := newUndated(t), &atomic.Int64{}
	env := paimontest.EnvOver(t, countingFS{snapshots: reads})
	if u.judge(env, u.open("scan.snapshot-id=3")); reads.Load() != 0 {
		t.Errorf("%d snapshots were read, though nothing was updated", reads.Load())
	}
	for id := 9; id <= 1000; id++ {
		u.copySnapshot(8, id)
	}
	if got := u.judge(env, u.open()); got != onlyTheFirstIsStale || reads.Load() > 40 {
		t.Errorf("got %q after %d reads", got, reads.Swap(0))
	}
	reads.Store(0)
	if u.judge(env, u.open()); reads.Load() != 0 {
		t.Errorf("%d snapshots were read again", reads.Load())
	}
}
