package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// expectSameRows compares two queries as multisets.
func (c client) expectSameRows(got, want string) {
	c.t.Helper()
	c.expectText("0", "SELECT count(*) FROM (((%[1]s) EXCEPT ALL (%[2]s)) UNION ALL ((%[2]s) EXCEPT ALL (%[1]s)))", got, want)
}

// The digests of either side would take more than the whole limit.
func TestDiffOfRewrittenFilesKeepsToTheMemoryLimit(t *testing.T) {
	c, w := connect(t), manifesttest.New(t, manifesttest.Definition{Columns: "id BIGINT, v STRING"})
	file := func(name, query string) manifest.Entry {
		path := filepath.Join(w.Dir, name)
		rows := number(c, c.text("COPY (%s) TO %s (FORMAT parquet)", query, quote(path)))
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		e := w.File(name, make([]types.Value, 2))
		e.File.Rows, e.File.Size, e.File.ExternalPath = int64(rows), info.Size(), "file:"+path
		return e
	}
	const rows = "SELECT i // 2 AS id, 'v' || (i // 2) %% 7 AS v FROM range(%d, %d, %d) t(i)"
	old := file("old.parquet", fmt.Sprintf(rows, 0, 1_000_000, 1))
	w.Commit(snapshot.Append, old)
	w.Commit(snapshot.Overwrite, manifesttest.Deleting(old),
		file("high.parquet", fmt.Sprintf(rows, 1_000_010, 400_000, -1)), file("low.parquet", fmt.Sprintf(rows, 3, 400_001, 1)))
	c.rows("SET threads = 2; SET memory_limit = '32MB'")
	const diff = "SELECT rowkind, id FROM paimon_changes(%s, 1, mode := 'diff') ORDER BY id"
	c.expectText("-D 0 -D 0 -D 1 +I 500000 +I 500000 +I 500001 +I 500001 +I 500002 +I 500002 +I 500003 +I 500003 +I 500004 +I 500004 +I 500005",
		diff, quote(w.Dir))
	c.expectText("0", "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'EXTENSION'")
}

func TestDiffOfAnAppendTableIsTheDifferenceOfItsScans(t *testing.T) {
	c := connect(t)
	for _, name := range []string{"changes-rewrites", "dv-append-64", "evolution-column-updates", "row-tracking", "blob-sidecars"} {
		table := quote(paimontest.Table(name))
		last, schema := int(number(c, c.text("SELECT max(snapshot_id) FROM paimon_snapshots(%s)", table))), c.text("SELECT max(schema_id) FROM paimon_schemas(%s)", table)
		scan := func(id int) string {
			return fmt.Sprintf("FROM paimon_scan(%s, snapshot_from_id := %d, schema_id := %s)", table, id, schema)
		}
		for start := 1; start < last; start++ {
			const changes = "SELECT * EXCLUDE (rowkind) FROM paimon_changes(%s, %d, mode := 'diff') WHERE rowkind = '%s'"
			c.expectSameRows(fmt.Sprintf(changes, table, start, "+I"), scan(last)+" EXCEPT ALL "+scan(start))
			c.expectSameRows(fmt.Sprintf(changes, table, start, "-D"), scan(start)+" EXCEPT ALL "+scan(last))
		}
	}
}

func TestChangesAfterAnExpiredStart(t *testing.T) {
	c := connect(t)
	for _, tc := range []struct {
		name  string
		start int
		want  string // the ids that the next commit changed; none if that cannot be known
	}{{"changes-columns", 1, ""}, {"changes-columns", 3, "3"}, {"changes-rewrites", 1, "4 5"}, {"changes-rewrites", 2, ""}} {
		dir := paimontest.CopyTable(t, tc.name)
		for id := 1; id <= tc.start; id++ {
			if err := os.Remove(fmt.Sprint(dir, "/snapshot/snapshot-", id)); err != nil {
				t.Fatal(err)
			}
		}
		const query = "SELECT id FROM paimon_changes(%s, %d, %d) ORDER BY id"
		if tc.want == "" {
			c.expectFailure("which has expired; mode := 'diff'", query, quote(dir), tc.start, tc.start+1)
		} else {
			c.expectText(tc.want, query, quote(dir), tc.start, tc.start+1)
		}
	}
}

// The recipe runs after each commit, as if that were the latest.
func TestIncrementalLoadOfTheDocs(t *testing.T) {
	page, err := os.ReadFile("docs/changes.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Incremental loads")
	examples := sqlExample.FindAllStringSubmatch(section, 3)
	const shown = "changes-pk-delta-and-diff"
	for name, commits := range map[string]int{shown: 4, "changes-keys-overwritten": 3, "changes-columns": 5, "changes-rewrites": 6} {
		c, load := connect(t), examples[1][1]
		if name == "changes-rewrites" { // it has equal rows
			load = regexp.MustCompile("DELETE .*").ReplaceAllLiteralString(load, examples[2][1])
		}
		c.rows("%s", strings.ReplaceAll(examples[0][1], shown, name))
		for id := 1; id <= commits; id++ {
			c.rows("%s", strings.Replace(load, "max(snapshot_id)", "max("+strconv.Itoa(id)+")", 1))
			c.expectSameRows("FROM replica", fmt.Sprintf("FROM paimon_scan(getvariable('source'), snapshot_from_id := %d)", id))
		}
	}
}
