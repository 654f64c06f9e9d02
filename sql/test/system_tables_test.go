package test

import (
	"path/filepath"
	"strings"
	"testing"
)

// comparableAs has the columns that Java spells otherwise, or that tell where the table lay, with what is compared of each.
var comparableAs = map[string]string{
	"file_path": "parse_filename(file_path)", "index_file_path": "parse_filename(index_file_path)", "colstat": "json(colstat)",
}

// TestSystemTables compares them with Java's, where a case has those.
func TestSystemTables(t *testing.T) {
	stored, err := filepath.Glob("testdata/*/expected/system-*.parquet")
	if err != nil || len(stored) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	w := attachWarehouse(t)
	copied := map[string]bool{}
	for _, path := range stored {
		name := filepath.Base(filepath.Dir(filepath.Dir(path)))
		if !copied[name] {
			w.copyCase(name, "db.db/"+name)
			copied[name] = true
		}
		ours := "lake.db." + quoteName(name+"$"+strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "system-"), ".parquet"))
		const names = "SELECT column_name FROM (DESCRIBE FROM %s)"
		if got, want := w.text(names, ours), w.text(names, quote(path)); got != want {
			t.Errorf("%s has the columns %s, and Java's %s", ours, got, want)
			continue
		}
		var values []string
		for _, column := range w.rows(names, ours) {
			value, isOdd := comparableAs[column[0]]
			if !isOdd {
				value = quoteName(column[0])
			}
			values = append(values, value+"::VARCHAR")
		}
		const rows = "SELECT %s FROM %s ORDER BY ALL"
		if got, want := w.text(rows, strings.Join(values, ", "), ours), w.text(rows, strings.Join(values, ", "), quote(path)); got != want {
			t.Errorf("%s\ngot  %.2000s\nwant %.2000s", ours, got, want)
		}
	}
}

func TestConditionsOnSystemTablesOfRows(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("system-tables-keyed", "db.db/keyed")
	w.copyCase("system-tables-tracked", "db.db/tracked")
	w.expect("SELECT rowkind FROM lake.db.keyed$binlog WHERE list_contains(id, 2) AND place IS NOT NULL ORDER BY day", "-D +I")
	w.expect("SELECT count(*) FROM lake.db.keyed$binlog", "102")
	w.expect("SELECT id, _ROW_ID FROM lake.db.tracked$row_tracking WHERE a = 'k1' AND b = 1", "-1 1")
	w.expect("SELECT count(*) FROM lake.db.keyed$statistics AT (VERSION => 2)", "0")
	w.expectError("FROM lake.db.keyed$row_tracking", "'row-tracking.enabled' is not set")
}

func TestSystemTablesOfRowsGiveTimesAsAScanDoes(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("far-timestamps", "db.db/far")
	w.rows("CREATE TABLE lake.db.near WITH ('row-tracking.enabled' = 'true') AS SELECT TIMESTAMP_NS '2026-01-01 00:00:00.123456789' AS ts")
	w.expect("SELECT ts[1]::VARCHAR FROM lake.db.far$binlog WHERE id = [1]", "2026-01-01 00:00:00.123456789")
	w.expectError("SELECT ts FROM lake.db.far$binlog WHERE id = [2]", "nanoseconds := false")
	w.rows("ATTACH OR REPLACE %s AS lake (TYPE paimon, NANOSECONDS false)", quote(w.dir))
	w.expect("SELECT ts[1]::VARCHAR FROM lake.db.far$binlog WHERE id = [2]", "9999-12-31 23:59:59.999999")
	w.expect("SELECT ts[1]::VARCHAR FROM lake.db.near$binlog", "2026-01-01 00:00:00.123456")
	w.expect("SELECT ts::VARCHAR FROM lake.db.near$row_tracking", "2026-01-01 00:00:00.123456")
}

func TestColumnsShowTheirDefaults(t *testing.T) {
	w := attachWarehouse(t)
	w.write("db.db/t/schema/schema-0", schemaWith(idField+`, {"id": 1, "name": "n", "type": "INT", "defaultValue": "7"},
		{"id": 2, "name": "s", "type": "STRING", "defaultValue": "'a b'"}`, ""))
	w.expect("SELECT column_name, column_default FROM duckdb_columns() WHERE table_name = 't' AND column_default IS NOT NULL", "n 7 s 'a b'")
}
