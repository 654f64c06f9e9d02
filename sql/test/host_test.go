package test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/paimontest"
)

func TestPreparedStatementSeesNewCommits(t *testing.T) {
	table := paimontest.CopyTable(t, "pk-upsert")
	second, hidden := filepath.Join(table, "snapshot", "snapshot-2"), filepath.Join(table, "hidden")
	if err := os.Rename(second, hidden); err != nil {
		t.Fatal(err)
	}
	statement, err := connect(t).PrepareContext(t.Context(), "SELECT v FROM paimon_scan("+quote(table)+") WHERE id = 1")
	if err != nil {
		t.Fatal(err)
	}
	var before, after string
	err = errors.Join(statement.QueryRowContext(t.Context()).Scan(&before), os.Rename(hidden, second),
		statement.QueryRowContext(t.Context()).Scan(&after), statement.Close())
	if err != nil || before != "old" || after != "new" {
		t.Errorf("got %q, then %q: %v", before, after, err)
	}
}

func TestWaysToNameATable(t *testing.T) {
	warehouse := t.TempDir()
	table := filepath.Join(warehouse, "shop.db", "orders")
	if err := os.CopyFS(table, os.DirFS(paimontest.Table("pk-upsert"))); err != nil {
		t.Fatal(err)
	}
	c := connect(t)
	c.rows("SET home_directory = %s", quote(warehouse))
	for _, arguments := range []string{
		quote(warehouse) + ", 'shop', 'orders'", quote("file:" + table), quote("file://" + table), "'~/shop.db/orders'",
	} {
		if got := c.text("SELECT v FROM paimon_scan(%s) ORDER BY id", arguments); got != "new two" {
			t.Errorf("%s gives %s", arguments, got)
		}
	}
	for _, parent := range []string{warehouse, filepath.Dir(table)} {
		if _, err := c.try("FROM paimon_scan(%s)", quote(parent)); err == nil || !strings.Contains(err.Error(), "orders") {
			t.Errorf("the error for %s does not list its table: %v", parent, err)
		}
	}
}

func TestBuffersCountAgainstTheMemoryLimit(t *testing.T) {
	c := connect(t)
	const query = "SELECT max(status) FROM paimon_scan('testdata/demo-orders/table')"
	c.rows("SET memory_limit = '900KB'")
	if _, err := c.try(query); err == nil || !strings.Contains(err.Error(), "Out of Memory Error: failed to reserve") {
		t.Errorf("got %v", err)
	}
	c.rows("SET memory_limit = '100MB'")
	if got := c.text(query); got != "shipped" {
		t.Errorf("got %s", got)
	}
	if got := c.text("SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'EXTENSION'"); got != "0" {
		t.Errorf("%s bytes are still counted", got)
	}
}

func TestInterruptionLeavesTheConnectionUsable(t *testing.T) {
	c := connect(t)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := c.ExecContext(ctx, `SELECT sum(_distance) FROM range(100000000) t(i),
		paimon_vector_search('testdata/demo-products/table', 'embedding', [i, 0, 0, 0, 0, 0, 0, 0], use_index := false)`)
	// On a slow machine the deadline passes before execution, and then the driver gives DuckDB's error alone.
	if err == nil || !errors.Is(err, context.DeadlineExceeded) && !strings.Contains(err.Error(), "Interrupted") {
		t.Errorf("got %v", err)
	}
	if got := c.text("SELECT count(v) FROM paimon_scan('testdata/pk-upsert/table')"); got != "2" {
		t.Errorf("got %s", got)
	}
}

func TestDemoRunsInTheCLI(t *testing.T) {
	root := paimontest.Root()
	loaded, err := filepath.Abs(extension)
	if err != nil {
		t.Fatal(err)
	}
	demo := exec.CommandContext(t.Context(), root+"/build/duckdb", "-unsigned", "-cmd", "LOAD "+quote(loaded), "-bail", "-f", root+"/docs/demo.sql")
	demo.Dir = besideTestdata(t)
	out, err := demo.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "btree(customer_id)") || !strings.Contains(string(out), "ivf-flat(embedding)") {
		t.Errorf("%v\n%s", err, out)
	}
}
