package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

// warehouse is a temporary one that a test changes while it is attached as lake.
type warehouse struct {
	client
	dir string
}

func attachWarehouse(t *testing.T) warehouse {
	t.Helper()
	w := warehouse{connect(t), t.TempDir()}
	w.rows("ATTACH %s AS lake (TYPE paimon)", quote(w.dir))
	return w
}

func (w warehouse) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w warehouse) copyCase(name, table string) {
	w.t.Helper()
	w.check(os.CopyFS(filepath.Join(w.dir, table), os.DirFS(paimontest.Table(name))))
}

func (w warehouse) write(file, content string) {
	w.t.Helper()
	path := filepath.Join(w.dir, file)
	w.check(os.MkdirAll(filepath.Dir(path), 0o750))
	w.check(os.WriteFile(path, []byte(content), 0o600))
}

func (w warehouse) read(file string) string {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.dir, file))
	w.check(err)
	return string(content)
}

// withhold takes a file away, and returns what puts it back.
func (w warehouse) withhold(file string) func() {
	content := w.read(file)
	w.check(os.Remove(filepath.Join(w.dir, file)))
	return func() { w.write(file, content) }
}

func (w warehouse) expect(query, want string) {
	w.t.Helper()
	if got := w.text("%s", query); got != want {
		w.t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
	}
}

func (w warehouse) expectError(query, want string) {
	w.t.Helper()
	if _, err := w.try("%s", query); err == nil || !strings.Contains(err.Error(), want) {
		w.t.Errorf("%s\ngot  %v\nwant %s", query, err, want)
	}
}

func schemaWith(fields, rest string) string {
	return `{"version": 3, "id": 0, "partitionKeys": [], "primaryKeys": [], "options": {}, "fields": [` + fields + `]` + rest + `}`
}

const idField = `{"id": 0, "name": "id", "type": "INT"}`

func TestTransactionSeesOneSnapshot(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("pk-upsert", "db.db/t")
	w.write("db.db/t/snapshot/LATEST", "1")
	commit := w.withhold("db.db/t/snapshot/snapshot-2")
	w.rows("PREPARE value AS SELECT v FROM lake.db.t WHERE id = 1")
	w.expect("EXECUTE value", "old")

	w.rows("BEGIN; FROM lake.db.t")
	commit()
	w.write("db.db/t/snapshot/LATEST", "2")
	altered := strings.NewReplacer("3,\n  \"id\" : 0", "3,\n  \"id\" : 1", `"id"`+",", `"key",`, `[ "id" ]`, `[ "key" ]`)
	w.write("db.db/t/schema/schema-1", altered.Replace(w.read("db.db/t/schema/schema-0")))
	for query, want := range map[string]string{
		"EXECUTE value":  "old",
		"FROM lake.DB.T": "1 old 2 two",
		"FROM lake.db.t AT (TIMESTAMP => '2999-01-01')":             "1 old 2 two",
		"FROM paimon_scan('lake.db.t', local_time_zone := 'Japan')": "1 old 2 two",
		"SELECT count(*) FROM paimon_changes('lake.db.t', 0)":       "2",
		"SELECT snapshot_id FROM lake.db.t$snapshots":               "1",
		"SELECT count(*) FROM lake.db.t$files":                      "1",
		"SELECT column_name FROM (DESCRIBE lake.db.t$audit_log)":    "rowkind id v",
		"SELECT v FROM lake.db.t AT (VERSION => 2) WHERE id = 1":    "new",
	} {
		w.expect(query, want)
	}
	w.rows("COMMIT")
	w.expect("SELECT v FROM lake.db.t WHERE key = 1", "new")
}

func TestPreparedStatementSeesNewCommitsOfAnAttachedTable(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("pk-upsert", "db.db/t")
	first, second := w.withhold("db.db/t/snapshot/snapshot-1"), w.withhold("db.db/t/snapshot/snapshot-2")
	w.rows("PREPARE value AS SELECT v FROM lake.db.t WHERE id = 1; BEGIN")
	w.expect("EXECUTE value", "")
	first()
	w.expect("EXECUTE value", "")
	w.rows("ROLLBACK")
	w.expect("EXECUTE value", "old")
	second()
	w.expect("EXECUTE value", "new")
	w.check(os.RemoveAll(filepath.Join(w.dir, "db.db", "t")))
	w.expectError("EXECUTE value", "does not exist")
}

func TestBrokenTableHidesNoOther(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("pk-upsert", "db.db/good")
	w.write("db.db/garbled/schema/schema-0", "{")
	w.write("db.db/refused/schema/schema-0", schemaWith(idField, `, "options": {"scan.creation-time-millis": "1"}`))
	w.write("db.db/no_table/notes.txt", "")
	w.expect("SELECT name, column_names FROM (SHOW ALL TABLES)", "garbled [__unreadable] good [id, v] refused [__unreadable]")
	w.expect("SELECT comment LIKE '%schema-0 is corrupt%' FROM duckdb_tables() WHERE table_name = 'garbled'", "true")
	w.expect("SELECT DISTINCT table_name FROM duckdb_constraints()", "good")
	w.expect("SELECT count(*) FROM lake.db.good", "2")
	w.expectError("FROM lake.db.garbled", "schema-0 is corrupt")
	w.expectError("FROM lake.db.refused", "scan.creation-time-millis")
	w.expectError("FROM lake.db.no_table", "does not exist")
	w.expect("FROM lake.db.refused$options", "scan.creation-time-millis 1")
	w.expect("FROM paimon_scan('lake.db.refused', options := MAP {'scan.creation-time-millis': ''})", "")
}

func TestTablesAreOpenedOnlyWhenNamed(t *testing.T) {
	w := attachWarehouse(t)
	for i := range 1000 {
		w.write(fmt.Sprintf("db.db/t%d/schema/schema-0", i), schemaWith(idField, ""))
	}
	w.rows("CALL enable_logging('FileSystem', storage = 'memory'); SET logging_level = 'trace'")
	w.rows("ATTACH %s AS again (TYPE paimon); FROM again.db.t7; FROM duckdb_tables() WHERE table_name = 't8'", quote(w.dir))
	w.expectError("FROM again.db.t7_", "Did you mean")
	w.expect(`SELECT DISTINCT regexp_extract(path, 'db.db/(\w+)', 1) FROM duckdb_logs_parsed('FileSystem') WHERE path LIKE '%schema-0' ORDER BY 1`, "t7 t8")
	w.expect("SELECT count(*) FROM information_schema.tables WHERE table_catalog = 'lake'", "1000")
}

func TestCommentsAndAwkwardNames(t *testing.T) {
	w := attachWarehouse(t)
	w.write("My.Shop.db/Order Lines/schema/schema-0", schemaWith(
		`{"id": 0, "name": "a", "type": "INT", "description": "first\nline"}, {"id": 1, "name": "A", "type": "INT NOT NULL"}`,
		`, "comment": "it's 注文", "primaryKeys": ["A", "a"]`))
	w.expect("SELECT schema_name, table_name, comment FROM duckdb_tables()", "My.Shop Order Lines it's 注文")
	w.expect("SELECT column_name, comment, is_nullable FROM duckdb_columns() WHERE NOT internal", "a first\nline true A_1 NULL false")
	w.expect("SELECT constraint_text FROM duckdb_constraints()", "NOT NULL UNIQUE(A_1, a)")
	w.expect(`SELECT comment FROM paimon_schemas('lake."my.shop"."order lines"')`, "it's 注文")

	w.write("db.db/t/schema/schema-0", schemaWith(idField, ""))
	w.copyCase("pk-upsert", "db.db/T")
	w.expect("SELECT (SELECT count(*) FROM lake.db.t), (SELECT count(*) FROM lake.db.T)", "0 2")
}

func TestConsumersAndTagRetention(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("pk-upsert", "db.db/t")
	w.write("db.db/t/consumer/consumer-job", `{"nextSnapshot": 2}`)
	w.write("db.db/t/tag/tag-kept", strings.Replace(w.read("db.db/t/snapshot/snapshot-1"), "{",
		`{"tagCreateTime": [2026, 1, 31, 9, 0, 0, 5000], "tagTimeRetained": 129690.5,`, 1))
	w.expect("FROM lake.db.t$consumers", "job 2")
	w.rows("ATTACH %s AS tokyo (TYPE paimon, LOCAL_TIME_ZONE 'Asia/Tokyo')", quote(w.dir))
	w.expect("SELECT create_time::VARCHAR, time_retained FROM tokyo.db.t$tags", "2026-01-31 00:00:00.000005+00 PT36H1M30.5S")
	w.write("db.db/t/consumer/consumer-job", `{}`)
	w.expectError("FROM lake.db.t$consumers", "consumer-job is corrupt")
}

func TestIndexingAnAttachedTable(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("demo-products", "db.db/t")
	w.rows("CALL paimon_create_index('lake.db.t', 'product_id')")
	w.expect("SELECT product_id FROM lake.db.t WHERE product_id = 7", "7")
	w.expect("SELECT indexes FROM paimon_scan_stats()", "['btree(product_id)']")
}

func TestOptionsThatShapeSystemTables(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("pk-upsert", "db.db/t")
	const file = "db.db/t/schema/schema-0"
	w.write(file, strings.Replace(w.read(file), `"bucket"`, `"table-read.sequence-number.enabled": "true", "num-levels": "1", "bucket"`, 1))
	w.expect("FROM lake.db.t$audit_log", "+I 2 1 new +I 1 2 two")
	w.expect("FROM lake.db.t$ro", "1 new 2 two")
}

func TestAttachOptionsHoldForEveryTable(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("pk-upsert", "db.db/t")
	w.rows("ATTACH %s AS past (TYPE paimon, OPTIONS MAP {'scan.snapshot-id': '1'})", quote(w.dir))
	for source, want := range map[string]string{
		"past.db.t": "old", "paimon_scan('past.db.t')": "old", "lake.db.t": "new",
		"past.db.t AT (VERSION => 2)": "new", "paimon_scan('past.db.t', snapshot_from_id := 2)": "new",
	} {
		w.expect("SELECT v FROM "+source+" WHERE id = 1", want)
	}
	w.expectFailure("'bucket' is not supported in a read", "ATTACH %s AS odd (TYPE paimon, OPTIONS MAP {'bucket': '1'})", quote(w.dir))
	w.expectFailure("OPTIONS must be a MAP", "ATTACH %s AS odd (TYPE paimon, OPTIONS 7)", quote(w.dir))
}

func TestAFunctionFindsANameAsFromDoes(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("pk-upsert", "shop.db/t")
	w.copyCase("demo-orders", "default.db/t")
	for _, use := range []string{"memory", "lake", "lake.shop"} {
		w.rows("USE %s", use)
		for _, name := range []string{"lake.t", "lake.shop.t", "LAKE.default.T", "shop.t", "t"} {
			want, fromErr := w.try("SELECT count(*) FROM %s", name)
			if got, err := w.try("SELECT count(*) FROM paimon_scan('%s')", name); (err == nil) != (fromErr == nil) || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s after USE %s: got %v, %v; FROM gives %v, %v", name, use, got, err, want, fromErr)
			}
		}
		w.expect("SELECT o.total.round() FROM (SELECT 1.6::DOUBLE AS total) o", "2.0")
	}
}
