package test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/paimontest"
)

const everyType = `SELECT i AS id, i % 2 = 0 AS b, (i % 100)::TINYINT AS t, i::SMALLINT AS sm, i / 3 AS dbl, (i / 7)::FLOAT AS f,
	(i % 2 / 4)::DECIMAL(4, 2) AS dec, (i * 1e20)::DECIMAL(38, 3) AS wide, ['a/b=c %', 'é', NULL][i % 3 + 1] AS s, encode('x' || i) AS bytes,
	DATE '1969-12-31' + (i % 2)::INT AS d, TIME '10:00:00.123' AS tm, TIMESTAMP '2026-01-01 10:00:00.123456' + INTERVAL (i) SECOND AS ts,
	TIMESTAMPTZ '2026-01-01 10:00:00+08' AS tz, '2026-01-01 10:00:00.123456789'::TIMESTAMP_NS AS ns, CASE WHEN i % 3 > 0 THEN [i, NULL] END AS l,
	MAP {'k' || i: [1.5]} AS m, CASE WHEN i % 4 > 0 THEN {'a b': i, 'c': {'d': TIME '01:00:00'}} END AS r, [i, 1]::FLOAT[2] AS v FROM range(3000) t(i)`

func (c client) listing(dir string) string {
	return c.text("SELECT file FROM glob(%s || '/**') ORDER BY ALL", quote(dir))
}

func TestEveryTypeComesBack(t *testing.T) {
	c, _ := lake(t)
	c.rows("CREATE TEMP TABLE want AS %s; SET memory_limit = '64MB'", everyType)
	for _, definition := range []string{"", "PARTITIONED BY (d, s)", "WITH ('primary-key' = 'id,ts')"} {
		c.rows("CREATE OR REPLACE TABLE lake.db.t %s AS FROM want", definition)
		c.expectSameRows("FROM lake.db.t", "FROM want")
		c.expectSameRows("SELECT column_name, column_type FROM (DESCRIBE lake.db.t)", "SELECT column_name, column_type FROM (DESCRIBE want)")
	}
}

func TestASortSpills(t *testing.T) {
	c, _ := lake(t)
	c.rows("SET memory_limit = '48MB'; SET threads = 2; SET temp_directory = %s", quote(t.TempDir()))
	const rows = "SELECT hash(i) %% 200000 AS id, i, repeat('x', 100) || i AS s FROM range(900000) t(i)"
	c.rows("CREATE TABLE lake.db.t WITH ('primary-key' = 'id', 'bucket' = '1') AS SELECT id::BIGINT AS id, i, s FROM (" + rows + ")")
	c.rows("CREATE TABLE lake.db.p PARTITIONED BY (k) AS SELECT (id %% 300)::INT AS k, i, s FROM (" + rows + ")")
	c.rows("RESET memory_limit")
	c.expectText(c.text("SELECT count(*), sum(i) FROM (SELECT max(i) AS i FROM ("+rows+") GROUP BY id)"), "SELECT count(*), sum(i) FROM lake.db.t WHERE s LIKE '%%x' || i")
	c.expectText("900000 300", "SELECT count(DISTINCT i), count(DISTINCT filename) FROM lake.db.p")
}

func TestARefusedStatementLeavesNothing(t *testing.T) {
	c, dir := lake(t)
	c.rows(`USE lake.db; CREATE TABLE a (id INT NOT NULL, t TIME, d DATE); INSERT INTO a VALUES (1, NULL, NULL);
		CREATE TABLE k (id INT PRIMARY KEY, v INT) WITH ('sequence.field' = 'v'); INSERT INTO k VALUES (1, 5);
		CREATE TABLE sums (id INT PRIMARY KEY, v INT) WITH ('merge-engine' = 'partial-update', 'changelog-producer' = 'lookup'); INSERT INTO sums VALUES (1, 5)`)
	before := c.listing(filepath.Dir(dir))
	for statement, want := range map[string]string{
		"CREATE TABLE a (i INT)": "already exists",
		"CREATE TABLE x AS SELECT sum(i) AS total FROM range(3) t(i)":               "HUGEINT of column total; cast it to BIGINT",
		"CREATE TABLE x (g GEOMETRY)":                                               "does not write the type GEOMETRY of column g",
		"CREATE TABLE x (v VARIANT)":                                                "does not write the type VARIANT of column v",
		"CREATE TABLE x AS SELECT {'a': uuid()} AS r":                               "UUID of column r.a; cast it to VARCHAR",
		"CREATE TABLE x AS SELECT 1::VARIANT AS v":                                  "VARIANT",
		"CREATE TABLE x (i INT UNIQUE)":                                             "only PRIMARY KEY and NOT NULL",
		"CREATE TABLE x (i TIMESTAMP DEFAULT now())":                                "must be a constant",
		"CREATE TABLE x (i INT PRIMARY KEY) WITH ('bucket' = '-2')":                 "bucket",
		"CREATE TABLE x (i INT PRIMARY KEY, d INT) PARTITIONED BY (d)":              "partition",
		"CREATE TABLE x (i INT) WITH ('buckett' = '2')":                             "buckett",
		"CREATE TABLE x (i INT, d DATE) PARTITIONED BY (year(d))":                   "partitioned by columns",
		`CREATE TABLE "../x" (i INT)`:                                               "cannot name",
		`CREATE SCHEMA "a/../../x"`:                                                 "cannot name",
		`ALTER TABLE a RENAME TO "../x"`:                                            "cannot name",
		"CREATE VIEW v AS FROM a":                                                   "Keep views",
		"CREATE INDEX i ON a (id)":                                                  "paimon_create_index",
		"CREATE OR REPLACE TABLE a AS SELECT error('late') FROM range(9999)":        "late",
		"CREATE OR REPLACE TABLE a AS SELECT 'infinity'::DATE AS d":                 "infinity",
		"INSERT INTO a SELECT nullif(i, 99999), NULL, NULL FROM range(100000) t(i)": "NULL",
		"INSERT INTO a VALUES (1, '10:00:00.000001', NULL)":                         "only milliseconds",
		"INSERT INTO a VALUES (1, NULL, NULL) RETURNING id":                         "RETURNING",
		`INSERT INTO "a$options" VALUES ('a', 'b')`:                                 "system table",
		"UPDATE k SET id = 2":                                                       "cannot change the primary key",
		"UPDATE k SET v = 4":                                                        "sequence.field",
		"DELETE FROM sums WHERE id = 1":                                             "merge-engine",
		"CALL paimon_compact('sums')":                                               "changelog",
		"ALTER TABLE a ADD n INT DEFAULT 3":                                         "NULL in the rows that are there",
		"ALTER TABLE a ALTER id TYPE BIGINT USING id + 1":                           "USING",
		"ALTER TABLE k DROP id":                                                     "id",
		"ALTER TABLE k SET ('merge-engine' = 'first-row')":                          "merge-engine",
		"DROP SCHEMA db":                                                            "CASCADE",
		"BEGIN; INSERT INTO a VALUES (2, NULL, NULL); INSERT INTO k VALUES (2, 2)":  "second table",
		"BEGIN; INSERT INTO a VALUES (2, NULL, NULL); CALL paimon_compact('a')":     "COMMIT first",
	} {
		if _, err := c.ExecContext(t.Context(), statement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", statement, err, want)
		}
		if strings.HasPrefix(statement, "BEGIN") {
			c.rows("ROLLBACK")
		}
		if c.listing(filepath.Dir(dir)) != before {
			t.Fatalf("%s left\n%s", statement, c.listing(filepath.Dir(dir)))
		}
	}
	c.rows("USE memory; DETACH lake; ATTACH %s AS lake (TYPE paimon, READ_ONLY)", quote(filepath.Dir(dir)))
	for _, statement := range []string{
		"DELETE FROM lake.db.a", "DROP TABLE lake.db.a", "CREATE SCHEMA lake.x", "ALTER TABLE lake.db.a ADD x INT",
		"CALL paimon_compact('lake.db.a')", "CALL paimon_create_tag('lake.db.a', 'v')",
	} {
		c.expectFailure("read-only", "%s", statement)
	}
}

func TestNobodyElseSeesATransactionBeforeItCommits(t *testing.T) {
	c, dir := lake(t)
	other := connect(t)
	other.rows("ATTACH %s AS lake (TYPE paimon)", quote(filepath.Dir(dir)))
	c.rows("USE lake.db; CREATE TABLE t AS SELECT 'old' AS a")
	const names = "SELECT name FROM (SHOW ALL TABLES) ORDER BY ALL"
	for statements, want := range map[string]string{
		"CREATE OR REPLACE TABLE t AS SELECT 'new' AS a": "new",
		"CREATE OR REPLACE TABLE t AS SELECT 1 AS b":     "1",
		"DROP TABLE t; CREATE TABLE t AS SELECT 2 AS c":  "2",
		"CREATE TABLE u AS SELECT 3 AS d; COMMENT ON TABLE u IS 'x'; ALTER TABLE t RENAME TO v; ALTER TABLE u RENAME TO t; DROP TABLE v": "3",
		"ALTER TABLE t RENAME TO v; CREATE TABLE t AS SELECT 4 AS e; DROP TABLE v":                                                       "4",
		"ALTER TABLE t ADD b INT; ALTER TABLE t RENAME a TO z; UPDATE t SET b = 5; INSERT INTO t (b) VALUES (6)":                         "old 5 NULL 6",
	} {
		for _, end := range []string{"ROLLBACK", "COMMIT"} {
			c.rows("DROP TABLE t; CREATE TABLE t AS SELECT 'old' AS a")
			before := c.listing(dir)
			c.rows("BEGIN; %s", statements)
			c.expectText(want+" t", "%s", "SELECT (SELECT string_agg(concat_ws(' ', *COLUMNS(*)), ' ') FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM (FROM t ORDER BY ALL))), ("+names+")")
			other.expectText("old", "FROM lake.db.t")
			other.expectText("t", names)
			if c.rows("%s", end); end == "COMMIT" {
				other.expectText(want, "FROM lake.db.t ORDER BY ALL")
			} else if c.listing(dir) != before {
				t.Errorf("%s left\n%s", statements, c.listing(dir))
			}
			if entries, _ := os.ReadDir(dir); len(entries) != 1 {
				t.Errorf("%s; %s left %v", statements, end, entries)
			}
		}
	}
	c.rows("USE memory; DROP SCHEMA lake.db CASCADE")
	other.expectText("", names)
}

func TestConflicts(t *testing.T) {
	for _, kind := range kindsOfTable {
		if kind.merged != "" && kind.merged != lastRow {
			continue
		}
		c, dir := lake(t)
		other := connect(t)
		other.rows("ATTACH %s AS lake (TYPE paimon)", quote(filepath.Dir(dir)))
		c.rows("CREATE TABLE lake.db.t %s; INSERT INTO lake.db.t (id, day, amount) SELECT i, 0, 0 FROM range(20) t(i)", kind.definition)
		for _, theirs := range []string{"UPDATE lake.db.t SET amount = amount + 1", "DELETE FROM lake.db.t WHERE id = 1", "INSERT INTO lake.db.t (id, day, amount) VALUES (50, 0, 1)"} {
			c.rows("BEGIN; UPDATE lake.db.t SET amount = amount + 100 WHERE id < 3")
			other.rows("%s", theirs)
			c.expectFailure("conflict with another writer", "COMMIT")
		}
		// Inserts go on top of whatever came first.
		c.rows("BEGIN; INSERT INTO lake.db.t (id, day, amount) VALUES (60, 0, 1); INSERT INTO lake.db.t (id, day, amount) VALUES (61, 0, 1)")
		other.rows("INSERT INTO lake.db.t (id, day, amount) SELECT i, 0, 1000 FROM range(55, 62) t(i); CALL paimon_compact('lake.db.t')")
		c.rows("COMMIT")
		want := map[bool]string{true: "27 5022", false: "29 7022"}[kind.merged != ""]
		c.expectText(want, "SELECT count(*), sum(amount) FROM lake.db.t")

		c.rows("BEGIN; INSERT INTO lake.db.t (id, day) VALUES (70, 0)")
		other.rows("DROP TABLE lake.db.t; CREATE TABLE lake.db.t %s", kind.definition)
		c.expectFailure("dropped or replaced", "COMMIT")
		c.expectText("0", "SELECT count(*) FROM lake.db.t")
	}
}

func TestAStreamingJobIsNoticed(t *testing.T) {
	c, dir := lake(t)
	c.rows(`USE lake.db; CREATE TABLE a AS SELECT 1 AS id, 1 AS v; CREATE TABLE k WITH ('primary-key' = 'id') AS FROM a;
		CREATE TABLE s WITH ('primary-key' = 'id', 'bucket' = '1', 'sequence.field' = 'v') AS FROM a`)
	commitAsJob := func(ago time.Duration) {
		for _, table := range []string{"a", "k", "s"} {
			file := filepath.Join(dir, table, "snapshot", "snapshot-1")
			data, err := os.ReadFile(file)
			data = regexp.MustCompile(`"commitIdentifier": \d+`).ReplaceAll(data, []byte(`"commitIdentifier": 7`))
			data = regexp.MustCompile(`"timeMillis": \d+`).ReplaceAll(data, fmt.Append(nil, `"timeMillis": `, time.Now().Add(-ago).UnixMilli()))
			if err != nil || os.WriteFile(file, data, 0o666) != nil {
				t.Fatal(err)
			}
		}
		c.rows("SET paimon_cache_size = '0'")
	}
	commitAsJob(time.Minute)
	c.rows("INSERT INTO a VALUES (2, 2); INSERT INTO s VALUES (2, 2)")
	for _, statement := range []string{"DELETE FROM a WHERE id = 1", "TRUNCATE s", "INSERT INTO k VALUES (2, 2)", "CALL paimon_compact('a')"} {
		c.expectFailure("a streaming job committed", "%s", statement)
	}
	c.rows("ATTACH %s AS mine (TYPE paimon, ASSUME_EXCLUSIVE); DELETE FROM mine.db.a WHERE id = 1", quote(filepath.Dir(dir)))
	commitAsJob(2 * time.Hour)
	c.rows("INSERT INTO k VALUES (2, 2)")
}

func TestCopy(t *testing.T) {
	c, dir := lake(t)
	to := func(rows, options string) string {
		return fmt.Sprintf("COPY (FROM (VALUES %s) t(day, n)) TO %s (FORMAT paimon%s)", rows, quote(filepath.Join(dir, "daily")), options)
	}
	c.rows("%s", to("(1, 1), (2, 2)", ", PARTITION_BY (DAY), OPTIONS MAP {'owner': 'me'}"))
	c.expectFailure("give APPEND", "%s", to("(1, 1)", ""))
	c.expectFailure("other keys", "%s", to("(1, 1)", ", APPEND, PARTITION_BY n"))
	c.expectFailure("no such option", "%s", to("(1, 1)", ", OVERWRITE_OR_IGNORE"))
	c.expectFailure("by name", "COPY (SELECT 1 AS day) TO %s (FORMAT paimon, APPEND)", quote(filepath.Join(dir, "daily")))
	c.expectFailure("not empty", "COPY (SELECT 1 AS a) TO %s (FORMAT paimon, OVERWRITE)", quote(dir))
	c.rows("COPY (SELECT 3::BIGINT AS n, '1' AS day) TO %s (FORMAT paimon, APPEND)", quote(filepath.Join(dir, "daily")))
	c.rows("%s", to("(2, 4), (3, 5)", ", OVERWRITE"))
	c.expectText("1 1 1 3 2 4 3 5", "FROM lake.db.daily ORDER BY ALL")
	c.rows("ALTER TABLE lake.db.daily SET ('dynamic-partition-overwrite' = 'false'); %s", to("(9, 9)", ", OVERWRITE"))
	c.expectText("9 9", "FROM lake.db.daily")
	c.expectText("APPEND APPEND OVERWRITE OVERWRITE", "SELECT commit_kind FROM paimon_snapshots('lake.db.daily')")
}

func TestTagsBranchesAndChangelogs(t *testing.T) {
	c, dir := lake(t)
	c.rows(`USE lake.db; CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH ('changelog-producer' = 'input'); INSERT INTO t VALUES (1, 1), (1, 2), (2, 2);
		CALL paimon_create_tag('t', 'v1'); UPDATE t SET v = 3 WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT OR REPLACE INTO t VALUES (1, 4);
		INSERT INTO t VALUES (1, 9), (5, 5) ON CONFLICT DO NOTHING`)
	c.expectText("+I 1 1 +I 1 2 +I 2 2 -U 1 2 +U 1 3 -D 2 2 -U 1 3 +U 1 4 +I 5 5",
		"SELECT rowkind, id, v FROM paimon_changes('t', 0, mode := 'changelog') ORDER BY snapshot_id, _SEQUENCE_NUMBER")
	c.expectText("1 2 2 2", "FROM t AT (VERSION => 'v1') ORDER BY ALL")
	c.expectFailure("exists already", "CALL paimon_create_tag('t', 'v1')")
	c.expectFailure("cannot name a tag", "CALL paimon_create_tag('t', '../x')")
	c.expectText("v1 1", "FROM paimon_delete_tag('t', 'v1')")
	c.expectFailure("does not exist", "CALL paimon_delete_tag('t', 'v1')")

	if err := os.CopyFS(filepath.Join(dir, "daily"), os.DirFS(paimontest.Table("travel-fallback-branch"))); err != nil {
		t.Fatal(err)
	}
	c.expectFailure("only INSERT can change it", "TRUNCATE daily")
	const counts = "SELECT count(*) FROM paimon_snapshots('daily') UNION ALL SELECT count(*) - %d FROM paimon_snapshots('daily', branch := 'stream')"
	before := c.text(counts, 0)
	c.rows(`INSERT INTO "daily$branch_stream" FROM daily LIMIT 1`)
	c.expectText(before, counts, 1)
}

func TestAnUpdateDropsOnlyTheIndexFilesThatItSpoils(t *testing.T) {
	c, _ := lake(t)
	c.rows(`USE lake.db; CREATE TABLE t WITH (%s) AS SELECT i AS id, i AS a, i AS b FROM range(5000) t(i);
		CALL paimon_create_index('t', 'a'); CALL paimon_create_index('t', 'b'); UPDATE t SET a = -1 WHERE id = 7`, evolves)
	c.expectText("[b]", "SELECT columns FROM paimon_indexes('t')")
	c.expectText("7", "SELECT id FROM t WHERE a = -1")
	c.expectText("[a]", "SELECT write_cols FROM paimon_files('t') WHERE write_cols IS NOT NULL")
}

func TestAnInterruptedWriteLeavesNothing(t *testing.T) {
	c, dir := lake(t)
	for _, definition := range []string{"", "WITH ('primary-key' = 'i')"} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, err := c.ExecContext(ctx, "CREATE TABLE lake.db.t "+definition+" AS FROM range(100000000000) t(i)")
		if cancel(); err == nil || c.listing(dir) != "" {
			t.Errorf("got %v, and %s", err, c.listing(dir))
		}
	}
}

func TestAnInsertTakesTheRowsOfItsSearch(t *testing.T) {
	c := connect(t)
	const search = `SELECT product_id FROM paimon_vector_search('testdata/demo-products/table', 'embedding', [1, 0, 0, 0, 0, 0, 0, 0], 3)
		WHERE product_id IN (FROM allowed)`
	c.rows("CREATE TABLE allowed AS FROM range(1, 500, 50); CREATE TABLE found (id INT); INSERT INTO found %s", search)
	c.expectText("3", "SELECT count(*) FROM found")
	c.expectSameRows("FROM found", search)
}

func TestWhichOfAStatementsRowsForAKeyWins(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db; CREATE TABLE t (id INT PRIMARY KEY, v INT)")
	for _, threads := range []int{1, 2} {
		c.rows("SET threads = %d; INSERT INTO t SELECT i, 1 FROM range(5000) t(i) UNION ALL SELECT i, 2 FROM range(4999, -1, -1) t(i)", threads)
		c.expectText("2 2", "SELECT min(v), max(v) FROM t")
		c.rows(`MERGE INTO t USING (SELECT 4999 - i AS id, 3 AS v FROM range(4000) t(i)) s ON t.id = s.id AND t.v = s.v
			WHEN NOT MATCHED THEN INSERT WHEN NOT MATCHED BY SOURCE THEN DELETE`)
		c.expectText("4000 1000 3", "SELECT count(*), min(id), min(v) FROM t")
	}
}

func TestKeysNeedLittleMemory(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db; SET memory_limit = '48MB'; SET threads = 2; SET temp_directory = %s", quote(t.TempDir()))
	c.rows(`CREATE TABLE sums (id INT PRIMARY KEY, v BIGINT) WITH ('merge-engine' = 'aggregation', 'fields.v.aggregate-function' = 'sum');
		INSERT INTO sums SELECT i %% 2, i FROM range(2000000) t(i)`)
	c.expectText("0 999999000000 1 1000000000000", "FROM sums ORDER BY id")
	c.rows("CREATE TABLE t WITH ('primary-key' = 'i') AS FROM range(3200000) t(i); INSERT INTO t FROM range(0, 3200000, 999)")
	c.expectText("3200000", "SELECT count(*) FROM t")
}

func TestRewrittenFilesKeepTheirNumberOfBuckets(t *testing.T) {
	c, _ := lake(t)
	for _, key := range []string{"primary-key", "bucket-key"} {
		c.rows(`CREATE OR REPLACE TABLE lake.db.t WITH ('%s' = 'i', 'bucket' = '2') AS FROM range(20) t(i); INSERT INTO lake.db.t VALUES (20);
			ALTER TABLE lake.db.t SET ('bucket' = '5'); CALL paimon_compact('lake.db.t')`, key)
		for i := range 20 {
			c.expectText(fmt.Sprint(i), "FROM lake.db.t WHERE i = %d", i)
		}
		c.expectFailure("has 2 buckets", "INSERT INTO lake.db.t FROM range(20)")
	}
}

func TestWhatATransactionSawMustStillHold(t *testing.T) {
	c, dir := lake(t)
	other := connect(t)
	other.rows("ATTACH %s AS lake (TYPE paimon); USE lake.db", quote(filepath.Dir(dir)))
	c.rows("USE lake.db")
	for _, race := range []struct{ ours, theirs, failure string }{
		{"INSERT INTO t VALUES (2, 0) ON CONFLICT DO NOTHING", "INSERT INTO t VALUES (2, 2)", "conflict"},
		{"ALTER TABLE t DROP v; DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (2, 2)", "conflict"},
		{"DROP TABLE t", "CREATE OR REPLACE TABLE t AS VALUES (1, 1), (2, 2)", "left alone"},
		{"ALTER TABLE t RENAME TO u", "CREATE OR REPLACE TABLE t AS VALUES (1, 1), (2, 2)", "left alone"},
	} {
		c.rows("CREATE OR REPLACE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1); BEGIN; %s", race.ours)
		other.rows("%s", race.theirs)
		c.expectFailure(race.failure, "COMMIT")
		c.expectText("1 1 2 2", "FROM t ORDER BY ALL")
	}
}

func TestStreamingReadersSeeATransactionOfInserts(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db; CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH ('deletion-vectors.enabled' = 'true'); INSERT INTO t VALUES (0, 0); BEGIN")
	for i := range 7 {
		c.rows("INSERT INTO t VALUES (%d, %d)", i%3+1, i)
	}
	c.rows("COMMIT")
	c.expectText("1 6 2 4 3 5", "SELECT id, v FROM paimon_changes('t', 1, mode := 'delta') ORDER BY id")
	c.expectText("0 0 1 6 2 4 3 5", "FROM t ORDER BY id")
}

func TestStreamingReadersSeeDeletesUnderDeletionVectors(t *testing.T) {
	for _, more := range []string{"", ", 'sequence.field' = 'v'"} {
		c, _ := lake(t)
		c.rows("USE lake.db; CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH ('deletion-vectors.enabled' = 'true'%s)", more)
		c.rows("INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0); DELETE FROM t WHERE id = 1")
		c.rows(`MERGE INTO t USING (VALUES (2), (3), (5)) s(id) USING (id) WHEN MATCHED AND s.id = 3 THEN DELETE
			WHEN MATCHED THEN UPDATE SET v = 1 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1)`)
		c.expectText("-D1 +U2 -D3 +I5", "SELECT rowkind || id FROM paimon_changes('t', 1, mode := 'delta') ORDER BY id")
		c.expectText("2 4 5", "SELECT id FROM t ORDER BY id")
		c.expectText("3 2", "SELECT count(*), min(id) FROM t")
		c.rows("INSERT INTO t VALUES (1, -1); CALL paimon_compact('t')")
		c.expectText("1 2 4 5", "SELECT id FROM paimon_scan('t', merge := false) ORDER BY id")
	}
}

// More statements than levels, so that one compacts: with the table's old file if that is small, and else without.
func TestStreamingReadersSeeALongTransactionOfDeletes(t *testing.T) {
	for _, rows := range []int{10, 50_000} {
		c, _ := lake(t)
		c.rows("USE lake.db; CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH ('deletion-vectors.enabled' = 'true')")
		c.rows("INSERT INTO t SELECT i, hash(i) %% 1000000 FROM range(%d) t(i); BEGIN; UPDATE t SET v = -1 WHERE id = 9", rows)
		for id := range 6 {
			c.rows("DELETE FROM t WHERE id = %d", id)
		}
		c.rows("INSERT INTO t VALUES (2, -1); COMMIT")
		c.expectText("-D0 -D1 +I2 -D3 -D4 -D5 +U9", "SELECT rowkind || id FROM paimon_changes('t', 1, mode := 'delta') ORDER BY id")
		c.expectText("2 true 6 false 7 false 8 false 9 true", "SELECT id, v = -1 FROM t WHERE id < 10 ORDER BY id")
	}
}

func TestALongTransactionStillConflicts(t *testing.T) {
	c, dir := lake(t)
	other := connect(t)
	other.rows("ATTACH %s AS lake (TYPE paimon); USE lake.db", quote(filepath.Dir(dir)))
	c.rows("USE lake.db; CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH ('deletion-vectors.enabled' = 'true'); INSERT INTO t VALUES (1, 0); BEGIN")
	for range 6 {
		c.rows("UPDATE t SET v = v + 1")
	}
	other.rows("INSERT INTO t VALUES (1, 100)")
	c.expectFailure("conflict", "COMMIT")
	c.expectText("1 100", "FROM t")
}

func TestALongTransactionKeepsItsChangelogInSight(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db; CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH ('deletion-vectors.enabled' = 'true', 'changelog-producer' = 'input')")
	c.rows("INSERT INTO t VALUES (1, 0), (2, 0); BEGIN; DELETE FROM t WHERE id = 2")
	for range 5 {
		c.rows("UPDATE t SET v = v + 1")
	}
	c.rows("COMMIT")
	c.expectText("-U0 +U1 -U1 +U2 -U2 +U3 -U3 +U4 -U4 +U5 -D0",
		"SELECT rowkind || v FROM paimon_changes('t', 1, mode := 'changelog') ORDER BY id, _SEQUENCE_NUMBER")
	c.expectText("1 5", "FROM t")
}

func TestALongTransactionThatStreamsWouldMissIsRefused(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db; CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH ('deletion-vectors.enabled' = 'true', 'sequence.field' = 'v')")
	c.rows("INSERT INTO t SELECT i, 5 FROM range(7) t(i); BEGIN")
	for id := range 6 {
		c.rows("DELETE FROM t WHERE id = %d", id)
	}
	c.rows("INSERT INTO t VALUES (2, 1)")
	c.expectFailure("commit the deletes first", "COMMIT")
	c.expectText("7 35", "SELECT count(*), sum(v)::INT FROM t")
	c.rows("DELETE FROM t WHERE id < 6; INSERT INTO t VALUES (2, 1)")
	c.expectText("2 1 6 5", "FROM t ORDER BY id")
}

func TestTruncateNeedsNoTimestamp(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("far-timestamps-keys", "db.db/far")
	w.rows("CREATE TABLE lake.db.near (id INT PRIMARY KEY, ts TIMESTAMP_NS) WITH ('merge-engine' = 'partial-update')")
	w.rows("INSERT INTO lake.db.near VALUES (1, '2026-01-01'); TRUNCATE lake.db.near; TRUNCATE lake.db.far")
	w.expect("SELECT count(*) FROM lake.db.near UNION ALL SELECT count(*) FROM lake.db.far", "0 0")
}

func TestAKeyThatMayHaveBeenRepairedIsNotChanged(t *testing.T) {
	c, _ := lake(t)
	c.rows("CREATE TABLE lake.db.t WITH ('primary-key' = 'k') AS SELECT unnest(['a', 'caf' || chr(65533)]) AS k, 0 AS n")
	c.expectFailure("U+FFFD", "UPDATE lake.db.t SET n = 1")
	c.rows("DELETE FROM lake.db.t WHERE k = 'a'")
	c.expectText("1", "SELECT count(*) FROM lake.db.t")
}

func TestAKeyOfAFixedWidthMustFillIt(t *testing.T) {
	w := attachWarehouse(t)
	create := func(name, key, keys, options string) {
		w.write("db.db/"+name+"/schema/schema-0", fmt.Sprintf(`{"version": 3, "id": 0, "highestFieldId": 1, "timeMillis": 1, %s,
			"fields": [{"id": 0, "name": "k", "type": "%s NOT NULL"}, {"id": 1, "name": "v", "type": "CHAR(3)"}], "options": {%s}}`, keys, key, options))
	}
	const primary = `"primaryKeys": ["k"], "partitionKeys": []`
	create("keyed", "CHAR(2)", primary, "")
	create("parted", "CHAR(2)", `"primaryKeys": [], "partitionKeys": ["k"]`, "")
	create("hashed", "CHAR(2)", `"primaryKeys": [], "partitionKeys": []`, `"bucket": "2", "bucket-key": "k"`)
	create("bytes", "BINARY(2)", primary, "")
	create("orc", "CHAR(2)", primary, `"file.format": "orc"`)
	for _, table := range []string{"keyed", "parted", "hashed"} {
		w.expectFailure("rpad(x, 2, ' ')", "INSERT INTO lake.db.%s VALUES ('é', 'v')", table)
		w.rows("INSERT INTO lake.db.%[1]s VALUES ('é ', 'v'); UPDATE lake.db.%[1]s SET v = 'w'", table)
		w.expectText("é w", "SELECT k || v FROM lake.db.%s", table)
	}
	w.expectFailure("append zero bytes", "INSERT INTO lake.db.bytes VALUES ('a', 'v')")
	w.expectFailure("ORC files lose the padding", "INSERT INTO lake.db.orc VALUES ('a ', 'v')")
	w.rows("INSERT INTO lake.db.orc VALUES ('ab', 'v'); DELETE FROM lake.db.orc WHERE v = 'v'")
}
