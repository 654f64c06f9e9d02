package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

func (c client) expectText(want, format string, args ...any) {
	c.t.Helper()
	if got := c.text(format, args...); got != want {
		c.t.Errorf("%s: got %q, want %q", format, got, want)
	}
}

func (c client) expectFailure(want, format string, args ...any) {
	c.t.Helper()
	if _, err := c.try(format, args...); err == nil || !strings.Contains(err.Error(), want) {
		c.t.Errorf("%s %v: got %v, want %s", format, args, err, want)
	}
}

func TestCreateAndDropIndex(t *testing.T) {
	c, table := connect(t), quote(paimontest.CopyTable(t, "btree-single-and-composite"))
	const lookup = "SELECT count(*), sum(serial) FROM paimon_scan(%s) WHERE note = 'note 3' AND id < 100"
	const used = "SELECT list_contains(indexes, 'btree(note, id)')::INT FROM paimon_scan_stats()"
	want := c.text(lookup, table)

	c.expectText("5 1 6000", "CALL paimon_create_index(%s, ['NOTE', 'id'], options := MAP {'btree-index.compression': 'zstd'})", table)
	c.expectText(want, lookup, table)
	c.expectText("1", used)
	c.expectText("5 0 0", "CALL paimon_create_index(%s, 'note, id', type := 'BTREE')", table)

	c.expectText("6 1 6000", "CALL paimon_drop_index(%s, 'note,id', type := 'btree')", table)
	c.expectText(want, lookup, table)
	c.expectText("0", used)
	c.expectText("6 0 0", "CALL paimon_drop_index(%s, ['note', 'id'])", table)
	c.expectText("6000", "SELECT rows_covered FROM paimon_indexes(%s, snapshot_from_id := 5) WHERE columns = ['note', 'id']", table)
	c.expectText("0", "SELECT count(*) FROM paimon_changes(%s, 4, 6)", table)
	c.expectText("0", "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'EXTENSION'")
}

func TestOnlyExecutionBuildsAnIndex(t *testing.T) {
	dir := paimontest.CopyTable(t, "btree-file-versions")
	c, call := connect(t), "FROM paimon_create_index("+quote(dir)+", 'id', type := 'bitmap')"
	for _, statement := range []string{"EXPLAIN ", "DESCRIBE ", "PREPARE build AS ", "CREATE VIEW v AS "} {
		c.rows("%s", statement+call)
	}
	if _, err := os.Stat(filepath.Join(dir, "snapshot", "snapshot-5")); err == nil {
		t.Error("a snapshot was committed")
	}
	c.expectText("5 1 9000", "EXECUTE build")
	c.expectText("5 0 0", "EXECUTE build")
	c.expectText("1", "SELECT count(*) FROM paimon_drop_index(%s, 'id', type := 'bitmap')", quote(dir))
	c.expectText("6", "SELECT max(snapshot_id) FROM paimon_snapshots(%s)", quote(dir))
}

func TestIndexRefusals(t *testing.T) {
	c := connect(t)
	for table, refusals := range map[string]map[string]string{
		"multivalue-global": {
			"'nope'":                                 "has no column 'nope'; its columns are id, tags, numbers",
			"NULL":                                   "columns must be a list of column names",
			"['id', NULL]":                           "columns must be a list of column names",
			"'id,ID'":                                "the column id is named twice",
			"'tags'":                                 "type := 'multivalue' indexes its elements",
			"'id', type := 'multivalue'":             "needs an ARRAY column",
			"'id,tags', type := 'bitmap'":            "only a btree may have several",
			"'id', type := 'diskann'":                "for vectors ivf-flat, ivf-sq, ivf-rq and ivf-pq",
			"'id', snapshot_from_id := 1":            "a past snapshot or a tag cannot be changed",
			"'id', options := MAP {'colour': 'red'}": "option 'colour' is not supported",

			"'id', options := MAP {'scan.tag-name': 'v1'}":           "a past snapshot or a tag cannot be changed",
			"'id', options := MAP {'btree-index.file-version': '3'}": "must be one of 1, 2",
			"'id', options := MAP {'btree-index.block-size': '0'}":   "must be a size",
		},
		"append-partitioned":              {"'region'": "'row-tracking.enabled' = 'true' and 'data-evolution.enabled' = 'true'"},
		"evolution-blob-and-vector-files": {"'doc'": "cannot be a key"},
		"demo-orders": {
			"'country'":                   "set the table option 'pk-btree.index.columns' = 'customer_id,country'",
			"'country', type := 'bitmap'": "set the table option 'pk-bitmap.index.columns' = 'country'",
			"'customer_id,country'":       "each of its indexes has one column",
		},
	} {
		dir := quote(paimontest.CopyTable(t, table))
		for arguments, want := range refusals {
			c.expectFailure(want, "CALL paimon_create_index(%s, %s)", dir, arguments)
		}
	}
	c.expectFailure("no index of type 'b-tree'", "CALL paimon_drop_index(%s, 'country', type := 'b-tree')", quote(paimontest.CopyTable(t, "demo-orders")))
}

func TestIndexesOfAttachedTables(t *testing.T) {
	c, warehouse := connect(t), t.TempDir()
	if err := os.CopyFS(filepath.Join(warehouse, "shop.db", "t"), os.DirFS(paimontest.Table("btree-file-versions"))); err != nil {
		t.Fatal(err)
	}
	c.rows("ATTACH %s AS lake (TYPE paimon, READ_ONLY)", quote(warehouse))
	c.expectFailure("read-only", "CALL paimon_create_index('lake.shop.t', 'id')")
	c.expectFailure("read-only", "CALL paimon_drop_index('lake.shop.t', 'k')")
	c.rows("DETACH lake; ATTACH %s AS lake (TYPE paimon)", quote(warehouse))
	c.expectText("5 1 9000", "CALL paimon_create_index('lake.shop.t', 'id')")
}

func TestBuildsKeepToTheAllowedDirectories(t *testing.T) {
	c, dir, elsewhere := connect(t), paimontest.CopyTable(t, "btree-file-versions"), t.TempDir()
	c.rows("SET allowed_directories = [%s]; SET enable_external_access = false", quote(dir))
	c.expectFailure("Permission Error", "CALL paimon_create_index(%s, 'id', options := MAP {'global-index.external-path': %s})", quote(dir), quote(elsewhere))
	if written, err := os.ReadDir(elsewhere); err != nil || len(written) > 0 {
		t.Errorf("got %v, %v", written, err)
	}
	c.expectText("5 1 9000", "CALL paimon_create_index(%s, 'id')", quote(dir))
}
