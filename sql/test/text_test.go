package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

// These tests are of text that is not UTF-8. DuckDB's own table of the same rows says what is right.
func TestMalformedTextIsFoundAsItIsRead(t *testing.T) {
	constants := []string{"b", "caf", "café", "caf\uFFFD", "é", "中", "中\uFFFD", "中文", "\uFFFD", "\uFFFD100", "😀"}
	for name, indexes := range map[string]map[string]string{
		"text-indexes":      {"a": "btree(a)", "b": "bitmap(b)"},
		"text-file-indexes": {"a": "file:bitmap(a)", "b": "file:range-bitmap(b)", "c": ""},
	} {
		dir := paimontest.CopyTable(t, name)
		redeclare(t, dir, 0, "BYTES", "STRING") // or the change of type would put the indexes out of use
		c, table := connect(t), "paimon_scan("+quote(dir)+")"
		c.rows("CREATE TABLE copy AS FROM %s", table)
		c.expectText("\uFFFD100 caf\uFFFD \uFFFD 中\uFFFD", "SELECT string_agg(a, ' ' ORDER BY id) FROM (SELECT DISTINCT id, a FROM copy WHERE id IN (3, 4, 6, 9))")
		same := func(query string) {
			t.Helper()
			query = "SELECT list(id ORDER BY id)::VARCHAR FROM (" + query + ")"
			want := c.text("%s", strings.ReplaceAll(query, "{t}", "copy"))
			if got := c.text("%s", strings.ReplaceAll(query, "{t}", table)); got != want {
				t.Errorf("%s, %s: got %s, want %s", name, query, got, want)
			}
		}
		for column, index := range indexes {
			for i, constant := range constants {
				for _, op := range []string{"=", "<>", "<", "<=", ">", ">=", "^@"} {
					same(fmt.Sprintf("FROM {t} WHERE %s %s '%s'", column, op, constant))
				}
				next := constants[min(i+2, len(constants)-1)]
				same(fmt.Sprintf("FROM {t} WHERE %s BETWEEN '%s' AND '%s'", column, constant, next))
				same(fmt.Sprintf("FROM {t} WHERE %s LIKE '%%%s%%'", column, constant))
				same(fmt.Sprintf("FROM {t} JOIN (VALUES ('%s'), ('%s')) v(s) ON %s = s", constant, next, column))
				for _, order := range []string{"ASC", "DESC"} {
					same(fmt.Sprintf("FROM {t} ORDER BY %s %s, id LIMIT %d", column, order, i+1))
					same(fmt.Sprintf("FROM {t} WHERE %[1]s > '%s' ORDER BY %[1]s %[3]s, id LIMIT 2", column, constant, order))
				}
			}
			if index != "" {
				same(fmt.Sprintf("FROM {t} WHERE %s > '中文'", column))
				c.expectText("["+quote(index)+"]", "SELECT indexes::VARCHAR FROM paimon_scan_stats()")
			}
		}
	}
}

func TestMalformedTextIsIndexedAsJavaDoes(t *testing.T) {
	c, table := connect(t), quote(paimontest.CopyTable(t, "text-indexes"))
	for column, kind := range map[string]string{"a": "btree", "b": "bitmap"} {
		c.rows("CALL paimon_drop_index(%s, '%s', type := '%s')", table, column, kind)
		c.rows("CALL paimon_create_index(%s, '%s', type := '%s')", table, column, kind)
	}
	c.expectText("4 2", "SELECT count(*), count(DISTINCT content) FROM read_blob(%s || '/index/*')", table)
}

// redeclare changes the type of columns in a table's schemas, from the given one on.
func redeclare(t *testing.T, dir string, first int, from, to string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "schema", "schema-*"))
	for _, path := range paths[first:] {
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.ReplaceAll(string(text), from, to)), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestMalformedTextIsMergedAsItIsStored(t *testing.T) {
	c, dir := connect(t), paimontest.CopyTable(t, "text-keys")
	redeclare(t, dir, 0, "BYTES", "STRING")
	table, javas := quote(dir), quote(filepath.Join("testdata", "text-keys", "expected", "latest.parquet"))
	const numbers = "SELECT list(n ORDER BY n)::VARCHAR FROM "
	c.expectText(c.text(numbers+"read_parquet(%s)", javas), numbers+"paimon_scan(%s)", table)
	c.expectText("\uFFFD [a, \uFFFD]", "SELECT k, tags::VARCHAR FROM paimon_scan(%s) WHERE n = 4", table)
	c.expectText("[2, 5]", numbers+"paimon_scan(%s) WHERE k = 'caf\uFFFD'", table)
	c.expectText("[4, 7]", numbers+"paimon_scan(%s) WHERE k > '中'", table)
	c.expectText("[4, 5, 7, 9]", numbers+"paimon_changes(%s, 1, 3, mode := 'diff')", table)
}

func TestMalformedTextIsCastAsItIsStored(t *testing.T) {
	c, dir := connect(t), paimontest.CopyTable(t, "text-keys")
	const stored = "SELECT hex(seq) FROM paimon_scan(%s, merge := false) WHERE n = 2"
	redeclare(t, dir, 0, "BYTES", "STRING")
	redeclare(t, dir, 1, "\"seq\",\n    \"type\" : \"STRING\"", `"seq", "type": "BYTES"`)
	c.expectText("E9", stored, quote(dir))
	c.expectText("caf\uFFFD", "SELECT k FROM paimon_scan(%s, merge := false) WHERE n = 2 AND seq IS NOT NULL", quote(dir))
}
