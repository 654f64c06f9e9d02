package test

import (
	"os"
	"path/filepath"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

// lakeWith is lake with a copy of a case's table as lake.db.t.
func lakeWith(t *testing.T, name string) client {
	c, dir := lake(t)
	if err := os.CopyFS(filepath.Join(dir, "t"), os.DirFS(paimontest.Table(name))); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTablesOfTextAndRowFilesAreNotWritten(t *testing.T) {
	for _, name := range []string{"csv-types", "json-types", "row-types", "pk-row-json-csv"} {
		c := lakeWith(t, name)
		for _, statement := range []string{"INSERT INTO lake.db.t FROM lake.db.t", "DELETE FROM lake.db.t WHERE id = 1", "CALL paimon_compact('lake.db.t')"} {
			c.expectFailure("file.format", "%s", statement)
		}
	}
}

func TestWritesAndCompactionsUniteSketchesAsJavaDoes(t *testing.T) {
	const java = "FROM 'testdata/aggregation-sketches/expected/latest.parquet'"
	c := lakeWith(t, "aggregation-sketches")
	c.rows(`CREATE TABLE lake.db.u WITH ('primary-key' = 'id', 'bucket' = '1', 'merge-engine' = 'aggregation', 'fields.h.aggregate-function' = 'hll_sketch',
			'fields.t.aggregate-function' = 'theta_sketch', 'fields.b.aggregate-function' = 'rbm64')
		AS SELECT id, h, t, b FROM paimon_scan('lake.db.t', merge := false) ORDER BY _SEQUENCE_NUMBER`)
	c.rows("CALL paimon_compact('lake.db.t')")
	for _, table := range []string{"'lake.db.t'", "'lake.db.u'"} {
		c.expectSameRows("SELECT id, h, t, b FROM paimon_scan("+table+", merge := false)", java)
	}
}

func TestOnlyAPrivateIndexServesRowFiles(t *testing.T) {
	c, table := connect(t), quote(paimontest.CopyTable(t, "row-misbuilt-index"))
	c.expectText("2", "SELECT count(*) FROM paimon_scan(%s) WHERE v = 1", table)
	c.expectText("1", "SELECT (notes::VARCHAR LIKE '%%misreads the row ids%%')::INT FROM paimon_scan_stats()")
	c.expectFailure("scope := 'private'", "CALL paimon_create_index(%s, 'id')", table)
}
