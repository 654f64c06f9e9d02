package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/catalog/rest/resttest"
)

// formatTable defines db.NAME by its columns, as in "id INT, p STRING", of which any called p is the partition key.
func (w warehouse) formatTable(name, columns string, options ...string) {
	w.t.Helper()
	fields, keys, all := []resttest.Object{}, []string{}, map[string]string{"type": "format-table"}
	for id, column := range strings.Split(columns, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		if fields = append(fields, resttest.Object{"id": id, "name": name, "type": kind}); name == "p" {
			keys = append(keys, name)
		}
	}
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		all[key] = value
	}
	text, err := json.Marshal(resttest.Object{"version": 3, "id": 0, "fields": fields, "partitionKeys": keys, "primaryKeys": []string{}, "options": all})
	w.check(err)
	w.write("db.db/"+name+"/schema/schema-0", string(text))
}

func TestFormatTablesGiveJavasRows(t *testing.T) {
	w := attachWarehouse(t)
	w.rows("ATTACH OR REPLACE %s AS lake (TYPE paimon, LOCAL_TIME_ZONE 'Europe/Berlin')", quote(w.dir))
	for _, name := range []string{"parquet", "csv", "csv-options", "json"} {
		w.copyCase("format-tables/"+name, "db.db/"+name)
		ours, java := "lake.db."+quoteName(name), quote("testdata/format-tables/"+name+"/expected/latest.parquet")
		for _, zone := range []string{"UTC", "America/New_York"} {
			w.rows("SET TimeZone = '%s'", zone)
			for _, query := range []string{
				"SELECT column_name, column_type FROM (DESCRIBE FROM %s)", "SELECT COLUMNS(*)::VARCHAR FROM %s ORDER BY ALL", "SELECT count(*) FROM %s",
			} {
				w.expect(fmt.Sprintf(query, ours), w.text(query, java))
			}
		}
	}
	w.expect("SELECT table_name, column_count FROM duckdb_tables() ORDER BY ALL", "csv 15 csv-options 5 json 18 parquet 19")
}

func TestAFilterSparesTheOtherPartitionsOfAFormatTable(t *testing.T) {
	w := attachWarehouse(t)
	for _, format := range []string{"csv", "json", "parquet"} {
		w.formatTable(format, "id INT, p DATE", "file.format="+format, "csv.include-header=true", "csv.mode=failfast")
		w.write("db.db/"+format+"/p=2026-01-02/bad", "id\nnot a row\n")
		w.write("db.db/"+format+"/p=2026-01-01/_SUCCESS", "")
		w.rows("COPY (SELECT 7 AS id) TO %s (FORMAT %s)", quote(filepath.Join(w.dir, "db.db", format, "p=2026-01-01", "good")), format)
		w.expect("SELECT id FROM lake.db."+format+" WHERE p < '2026-01-02' AND id > 0", "7")
		w.expectError("SELECT id FROM lake.db."+format, "p=2026-01-02/bad")
	}
}

func TestAFormatTableHasTheFilesOfTheMoment(t *testing.T) {
	w := attachWarehouse(t)
	w.formatTable("t", "it's\"-- STRING", "file.format=text")
	w.rows("PREPARE lines AS FROM lake.db.t ORDER BY ALL DESC")
	w.expect("EXECUTE lines", "")
	w.write("db.db/t/a'*[?", "x,\"y\r\n")
	w.write("db.db/t/a'bc", "z")
	w.expect("EXECUTE lines", `z x,"y`)
}

func TestParquetFilesOfAFormatTableMayDiffer(t *testing.T) {
	w := attachWarehouse(t)
	w.formatTable("t", "id BIGINT, at TIMESTAMP(6), instant TIMESTAMP(6) WITH LOCAL TIME ZONE, v VARIANT")
	for name, row := range map[string]string{
		"a": `1 AS id, TIMESTAMPTZ '1970-01-01 00:00:01+00' AS "at", TIMESTAMP '1970-01-01 00:00:02' AS instant`, "b": "'x' AS other, 2::BIGINT AS id",
	} {
		w.rows("COPY (SELECT %s) TO %s (FORMAT parquet)", row, quote(filepath.Join(w.dir, "db.db/t", name)))
	}
	w.rows("SET TimeZone = 'Asia/Tokyo'")
	w.expect(`SELECT id, coalesce(epoch_ms("at"), 0), coalesce(epoch_ms(instant), 0) FROM lake.db.t ORDER BY id`, "1 1000 2000 2 0 0")
	w.expectError("SELECT v::VARCHAR FROM lake.db.t", `column "v" of a format table cannot be read`)
}

func TestWhatDuckDBWouldReadOtherwiseIsRefused(t *testing.T) {
	w := attachWarehouse(t)
	for i, c := range []struct{ columns, options, file, content, want string }{
		{"a INT", "file.format=orc", "f", "", "'file.format' = 'orc' is not supported"},
		{"a INT", "file.format=csv csv.mode=dropmalformed", "f", "", "'csv.mode' = 'dropmalformed'"},
		{"a INT", "file.format=csv csv.line-delimiter=;", "f", "", "'csv.line-delimiter'"},
		{"a INT", "file.format=csv csv.field-delimiter=||", "f", "", "three different characters"},
		{"a INT", "file.format=csv", "f.bz2", "", "the compression .bz2"},
		{"a STRING", "file.format=csv", "f", "\"two\nlines\"\n", "/f: a stray quote"},
		{"a INT", "file.format=csv csv.mode=failfast", "f", "1.5\n", `/f: column "a": '1.5' is not a value of INT`},
		{"a TIMESTAMP(3)", "file.format=csv", "f", "2026-02-30 00:00:00\n", "a spelling that is not supported"},
		{"a TIMESTAMP(3) WITH LOCAL TIME ZONE", "file.format=csv", "f", "2026-01-01 00:00:00\n", "LOCAL_TIME_ZONE"},
		{"a STRING", "file.format=json", "f", `{"a": 1.50}`, "is not supported for STRING"},
		{"a STRING", "file.format=json", "f", `[1]`, "not a JSON object"},
		{"a INT, p INT", "file.format=csv", "p=1.5/f", "1\n", "p=1.5: the directory's name is no value"},
		{"a INT, p STRING", "file.format=csv", "p=%C3%A9/f", "1\n", "the directory's name is no value"},
		{"a INT, p STRING", "file.format=csv format-table.partition-path-only-value=true", "f", "1\n", "/f is a file"},
	} {
		name := fmt.Sprint("t", i)
		w.formatTable(name, c.columns, strings.Fields(c.options)...)
		w.write("db.db/"+name+"/"+c.file, c.content)
		w.expectError("FROM lake.db."+name, c.want)
	}
	w.expect("SELECT column_names FROM (SHOW ALL TABLES) WHERE name = 't0'", "[__unreadable]")
	for _, query := range []string{"FROM lake.db.t5 AT (VERSION => 1)", "FROM lake.db.t5$files", "FROM lake.db.t5$branch_b"} {
		w.expectError(query, "has the type 'format-table'")
	}
	w.expectError("FROM paimon_scan('lake.db.t5')", "a format table is read with FROM alone")
	for _, statement := range []string{
		"INSERT INTO %s VALUES ('')", "UPDATE %s SET a = ''", "DELETE FROM %s", "TRUNCATE %s", "COPY %s FROM 'none.csv'",
		"MERGE INTO %s USING (SELECT '' AS a) USING (a) WHEN MATCHED THEN DELETE", "ALTER TABLE %s ADD b INT",
	} {
		w.expectError(fmt.Sprintf(statement, "lake.db.t5"), "'format-table', which this extension reads, but does not write")
	}
	w.expectError(fmt.Sprintf("COPY (SELECT 'x' AS a) TO %s (FORMAT paimon, APPEND)", quote(filepath.Join(w.dir, "db.db/t5"))), "format-table")
}

func TestFormatTablesOfAService(t *testing.T) {
	s := serve(t, "pk-upsert")
	w := warehouse{s.client, s.server.Warehouse}
	w.formatTable("t", "id INT, p STRING", "file.format=csv")
	w.write("db.db/t/p=a%2Fb/f", "1\n")
	w.write("db.db/t/p=c/f", "2\n")
	s.attach()
	w.expect("FROM lake.db.t ORDER BY id", "1 a/b 2 c")
	w.expect("SELECT column_names FROM (SHOW ALL TABLES) WHERE name = 't'", "[id, p]")

	s.server.Options["db.t"] = resttest.Object{"metastore.partitioned-table": "true"}
	partition := resttest.Object{"spec": resttest.Object{"p": "a/b"}}
	s.on("/partitions", func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		resttest.Send(w, resttest.Object{"partitions": []any{partition, resttest.Object{"spec": resttest.Object{"p": "gone"}}}})
	})
	w.expect("FROM lake.db.t", "1 a/b")
	partition["options"] = resttest.Object{"path": "/elsewhere"}
	w.expectError("FROM lake.db.t", "a location of its own")
}

func TestAFolderThatIsNoTableSaysSo(t *testing.T) {
	w := attachWarehouse(t)
	w.check(os.MkdirAll(filepath.Join(w.dir, "db.db", "notes"), 0o750))
	w.copyCase("pk-upsert", "db.db/good")
	for _, query := range []string{"FROM lake.db.notes", "FROM lake.db.NOTES", "FROM paimon_scan('lake.db.notes')"} {
		w.expectError(query, "it is no Paimon table")
	}
	w.expectError("FROM good", `Did you mean "lake.db.good"`)
	w.rows("DROP TABLE IF EXISTS lake.db.notes")
}
