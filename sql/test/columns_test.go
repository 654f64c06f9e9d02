package test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

// attachCopy makes a copy of a case's table the table t of the current database, and returns its directory.
func attachCopy(t *testing.T, name string) (c client, dir string) {
	t.Helper()
	warehouse := t.TempDir()
	dir = filepath.Join(warehouse, "db.db", "t")
	if err := os.CopyFS(dir, os.DirFS(paimontest.Table(name))); err != nil {
		t.Fatal(err)
	}
	c = connect(t)
	c.rows("ATTACH %s AS lake (TYPE paimon); USE lake.db", quote(warehouse))
	return c, dir
}

func replaceIn(t *testing.T, pattern, old, changed string) {
	t.Helper()
	files, _ := filepath.Glob(pattern)
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(file, bytes.ReplaceAll(data, []byte(old), []byte(changed)), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func (c client) expectRefusals(reason string, statements ...string) {
	c.t.Helper()
	for _, statement := range statements {
		if _, err := c.try("%s", statement); err == nil || !strings.Contains(err.Error(), reason) {
			c.t.Errorf("%s: got %v, want an error with %q", statement, err, reason)
		}
	}
}

func TestAnUnknownTypeFailsOnlyTheQueriesThatNeedIt(t *testing.T) {
	for _, spelling := range []string{`"TENSOR(2, 3)"`, `{"type": "TENSOR", "of": "INT"}`} {
		c, dir := attachCopy(t, "geometry")
		replaceIn(t, filepath.Join(dir, "schema", "*"), `"GEOMETRY(OGC:CRS84)"`, spelling)
		if got := c.text("SELECT count(*), sum(r.n), count(web), (SELECT count(*) FROM (DESCRIBE t)) FROM t"); got != c.text("SELECT 4, 5, 1, 6") {
			t.Errorf("%s: got %s", spelling, got)
		}
		c.expectRefusals("TENSOR", "FROM t", "SELECT r FROM t", "SELECT id FROM t WHERE g IS NULL", "DELETE FROM t", "ALTER TABLE t ADD n INT")
	}
}

func TestShapesAreNotWritten(t *testing.T) {
	c, _ := attachCopy(t, "geometry")
	c.expectRefusals("GEOMETRY", "INSERT INTO t (id) VALUES (9)", "ALTER TABLE t SET ('changelog-file.format' = 'avro')")
	c.rows("ALTER TABLE t ADD n INT")
	if got := c.text("SELECT typeof(parts[1]) FROM t WHERE id = 3"); got != "GEOMETRY('a system, of (our) own')" {
		t.Errorf("the new schema has %s", got)
	}
}

func TestADamagedShapeNamesItsFile(t *testing.T) {
	c, dir := lake(t)
	c.rows(`CREATE TABLE lake.db.t AS SELECT 1 AS id, ['\x01\x07\x00\x00\x00\xFF\x00\x00\x00'::BLOB] AS g`)
	replaceIn(t, filepath.Join(dir, "*", "schema", "*"), `"BYTES"`, `"GEOMETRY"`)
	c = connect(t)
	c.expectRefusals(`.parquet is corrupt: column "g": a GEOMETRY`, "FROM paimon_scan("+quote(filepath.Join(dir, "t"))+")")
}

// A look-up must not take keys from any other use of the map.
func TestLookUpsInShreddedMaps(t *testing.T) {
	c := connect(t)
	c.rows("CREATE VIEW ours AS FROM paimon_scan('testdata/map-shredding/table')")
	c.rows("CREATE VIEW javas AS FROM 'testdata/map-shredding/expected/latest.parquet'")
	for _, query := range []string{
		"SELECT id, metrics FROM $t WHERE metrics['k1'] > 100",
		"SELECT id, metrics['k1'], metrics['k6'], r[''].b, metrics['none'] FROM $t",
		"SELECT id, metrics IS NULL, map_contains(metrics, 'k1'), element_at(r, 'é\"') FROM $t",
		"SELECT metrics['k1'], cardinality(metrics) FROM $t",
		"SELECT metrics['k1'], metrics['k' || id % 7] FROM $t",
		"SELECT metrics['k1'], [metrics[k] FOR k IN ['k2', 'k3']] FROM $t",
		"SELECT metrics['k1'] FROM $t WHERE metrics['k2'] > 500 ORDER BY id DESC LIMIT 5",
		"SELECT m['k1'] FROM (SELECT DISTINCT metrics AS m FROM $t)",
		"SELECT m['k1'] FROM (SELECT metrics AS m FROM $t UNION SELECT metrics FROM $t)",
		"SELECT m['k1'], n['k2'] FROM (SELECT id, metrics AS m, metrics AS n FROM $t ORDER BY id LIMIT 2000)",
		"SELECT a.metrics['k1'], b.metrics['k2'] FROM $t a JOIN $t b ON a.id = b.id + 1",
		"WITH x AS MATERIALIZED (FROM $t) SELECT a.metrics['k1'], b.metrics['k2'] FROM x a JOIN x b ON a.id = b.id + 1",
		"WITH x AS MATERIALIZED (FROM $t) SELECT a.metrics['k1'], b.metrics FROM x a JOIN x b ON a.id = b.id + 1",
		"SELECT metrics['k1'], (SELECT count(*) FROM unnest(map_keys(metrics))) FROM $t",
		"SELECT metrics['k1'], lag(metrics) OVER (ORDER BY id) FROM $t",
	} {
		digest := func(table string) string {
			return c.text("SELECT count(*), sum(hash(q::VARCHAR)) FROM (%s) q", strings.ReplaceAll(query, "$t", table))
		}
		if got, want := digest("ours"), digest("javas"); got != want {
			t.Errorf("%s: the count and digest are %s, Java's are %s", query, got, want)
		}
	}
}

func TestALookUpReadsLessOfAShreddedMap(t *testing.T) {
	bytesRead := func(value string) (n int) {
		c := connect(t)
		c.rows("SELECT max(id + 1) FROM paimon_scan('testdata/map-shredding/table')") // for the footers
		c.rows("SELECT sum(%s) FROM paimon_scan('testdata/map-shredding/table') WHERE id BETWEEN 20 AND 2999", value)
		if _, err := fmt.Sscan(c.text("SELECT bytes_read FROM paimon_scan_stats()"), &n); err != nil {
			t.Fatal(err)
		}
		return n
	}
	if key, whole := bytesRead("metrics['none']"), bytesRead("cardinality(metrics)"); 2*key > whole {
		t.Errorf("a key takes %d bytes, and the whole map %d", key, whole)
	}
}

func TestWritesOverSpreadRows(t *testing.T) {
	c, _ := attachCopy(t, "evolution-nested-fields")
	c.rows("CREATE TABLE memory.twin AS FROM 'testdata/evolution-nested-fields/expected/latest.parquet'")
	for _, statement := range []string{
		"UPDATE $t SET p = NULL WHERE id % 17 = 0",
		"UPDATE $t SET p = struct_update(p, age := -p.age), n = -n WHERE id % 19 = 0 AND p IS NOT NULL",
		"DELETE FROM $t WHERE p.town = 'c1'",
		"INSERT INTO $t SELECT id + 10000, p, n FROM $t WHERE id < 30",
	} {
		c.rows("%s", strings.ReplaceAll(statement, "$t", "t"))
		c.rows("%s", strings.ReplaceAll(statement, "$t", "memory.twin"))
	}
	for _, call := range []string{"paimon_create_index('lake.db.t', 'n')", "paimon_compact('lake.db.t')"} {
		c.rows("CALL %s", call)
		for _, condition := range []string{"true", "n IN (-19, 19, 5007)", "p IS NULL"} {
			const digest = "SELECT count(*), sum(hash(q::VARCHAR)) FROM %s q WHERE %s"
			if got, want := c.text(digest, "t", condition), c.text(digest, "memory.twin", condition); got != want {
				t.Errorf("after %s, WHERE %s: got %s, want %s", call, condition, got, want)
			}
		}
	}
	c.expectRefusals("cannot change", "ALTER TABLE t RESET ('data-evolution.nested-field.enabled')")
	c.expectRefusals("needs 'data-evolution.enabled'", "CREATE TABLE u (a INT) WITH ('data-evolution.nested-field.enabled' = 'true')")
}

func TestADroppedMemberCannotKeepARowFromBecomingNull(t *testing.T) {
	c, _ := attachCopy(t, "evolution-nested-dropped")
	c.expectRefusals("compact the table first", "UPDATE t SET a = NULL")
	c.rows("CALL paimon_compact('lake.db.t')")
	c.rows("UPDATE t SET a = NULL")
	if got := c.text("SELECT count(a) FROM t"); got != "0" {
		t.Errorf("%s rows are left", got)
	}
}

func TestASearchComparesFarTimestamps(t *testing.T) {
	c, dir := lake(t)
	c.rows("CREATE TABLE lake.db.t AS SELECT i AS id, [i, 1]::FLOAT[2] AS v, make_timestamp(2020 + i %% 2 * 7979, 1, 1, 0, 0, 0) AS ts FROM range(9) t(i)")
	first, err := os.ReadFile(filepath.Join(dir, "t", "schema", "schema-0"))
	if err != nil {
		t.Fatal(err)
	}
	// Java would make this change of type, which we refuse to.
	next := strings.Replace(strings.Replace(string(first), "TIMESTAMP(6)", "TIMESTAMP(9)", 1), "0", "1", 1)
	if err := os.WriteFile(filepath.Join(dir, "t", "schema", "schema-1"), []byte(next), 0o600); err != nil {
		t.Fatal(err)
	}
	const search = " FROM paimon_vector_search('lake.db.t', 'v', [3, 1], 1) "
	if got := c.text("SELECT id" + search + "WHERE ts > '2100-01-01' AND id > 3"); got != "5" {
		t.Errorf("the nearest far row is %s", got)
	}
	if got := c.text("SELECT year(ts)" + search + "WHERE ts < '2100-01-01'"); got != "2020" {
		t.Errorf("the nearest other row is of %s", got)
	}
	c.expectRefusals("nanoseconds := false", "SELECT ts"+search, "SELECT id"+search+"WHERE epoch(ts) > 0")
}
