//go:build java

package test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// javaAgrees has Java read all of a table, and some of it under filters, with and without indexes.
func (w *twins) javaAgrees(j javaTable) {
	w.t.Helper()
	file := filepath.Join(w.t.TempDir(), "rows.parquet")
	j.java("sql COPY (FROM this) TO " + quote(file))
	w.expectSameRows("SELECT id, day, name, amount, tags FROM "+quote(file), "FROM twin")
	for _, condition := range []string{"id = 17", "id BETWEEN 100 AND 140", "day = 1", "amount < 9", "name = 'n3'", "name IS NULL"} {
		want := w.text("SELECT coalesce(string_agg(id::VARCHAR, ',' ORDER BY id::VARCHAR), '') FROM twin WHERE %s", condition)
		if _, got, _ := strings.Cut(j.java("query "+condition), " "); got != want && (want != "(empty)" || got != "") {
			w.t.Errorf("%s: Java finds\n%s\nand not\n%s", condition, got, want)
		}
	}
	w.compare()
}

// javaInserts has Java write one row for each of some keys.
func (w *twins) javaInserts(j javaTable) {
	rows := "SELECT DISTINCT ON (id) * FROM (" + w.newRows() + ") ORDER BY id, n"
	file := filepath.Join(w.t.TempDir(), "new.parquet")
	w.do("COPY (SELECT * EXCLUDE (n) FROM (%s)) TO %s", rows, quote(file))
	j.java("write FROM " + quote(file))
	w.insertIntoTwin(rows)
}

// takeTurns has us change a table, Java write, compact and expire it, and us go on.
func (w *twins) takeTurns(j javaTable, rounds, steps int) {
	for range rounds {
		for range steps {
			w.step()
		}
		w.insert()
		w.javaAgrees(j)
		w.javaInserts(j)
		w.javaAgrees(j)
		w.step()
		j.java("compact", "expire keep 1")
		w.javaAgrees(j)
	}
}

func (o oracle) testOurTables(t *testing.T) {
	for _, kind := range kindsOfTable {
		t.Run(kind.name, func(t *testing.T) {
			c, dir := lake(t)
			newTwins(c, kind, `lake.db."table"`).takeTurns(javaTable{c, o, dir, ""}, 2, 8)
		})
	}
}

func (o oracle) testRESTWrites(t *testing.T) {
	s := o.serve(t)
	for _, kind := range []kindOfTable{kindsOfTable[0], kindsOfTable[12]} {
		j := s.in(kind.name)
		s.rows("CREATE SCHEMA lake.%s", kind.name)
		w := newTwins(s.client, kind, j.name)
		w.takeTurns(j, 1, 1) // this server takes some 40 ms for each request
		s.rows("CALL paimon_create_tag(%s, 'v1'); ALTER TABLE %s ADD COLUMN extra STRUCT(a INT); COMMENT ON TABLE %[2]s IS 'ours'", j.path(), j.name)
		j.java("alter add extra.b INT")
		w.expectSameRows("FROM "+j.name+" AT (VERSION => 'v1')", "FROM twin")
		s.rows("CALL paimon_delete_tag(%s, 'v1')", j.path())
	}
	j := s.in("plain")
	s.rows("BEGIN; CREATE OR REPLACE TABLE %s AS SELECT 'gone' AS word; ROLLBACK", j.name)
	s.expectText("ours", "SELECT comment FROM duckdb_tables() WHERE schema_name = 'plain'")
	s.rows("CREATE OR REPLACE TABLE %s AS SELECT 'new' AS word", j.name)
	if got := j.java("scan word IS NOT NULL"); got != "1 new" {
		t.Errorf("Java finds %s", got)
	}
	s.rows("BEGIN; CREATE TABLE lake.plain.other AS SELECT 1 AS n; ROLLBACK; DROP TABLE %s; DROP SCHEMA lake.plain", j.name)
	s.expectText("1", "SELECT count(*) FROM duckdb_schemas() WHERE database_name = 'lake'")
}

func (o oracle) testTypesAndAlters(t *testing.T) {
	c, dir := lake(t)
	j, file := javaTable{c, o, dir, ""}, filepath.Join(t.TempDir(), "rows.parquet")
	c.rows(`CREATE TEMP TABLE want AS %s; CREATE TABLE lake.db."table" PARTITIONED BY (d, s, dec) AS FROM want`, everyType)
	j.java("sql COPY (FROM this) TO " + quote(file))
	c.expectSameRows("FROM "+quote(file), "FROM want")

	c.rows(`CREATE OR REPLACE TABLE lake.db."table" (id INT PRIMARY KEY, a INT, b VARCHAR DEFAULT 'none'); INSERT INTO lake.db."table" VALUES (1, 2, 'x')`)
	for _, change := range []string{"ALTER a TYPE BIGINT", "RENAME b TO c", "ADD d DATE", "SET ('snapshot.num-retained.min' = '20')"} {
		c.rows(`ALTER TABLE lake.db."table" %s`, change)
	}
	j.java("write SELECT 2 AS id, 5000000000 AS a", "compact")
	c.expectText("1 2 x NULL 2 5000000000 none NULL", `FROM lake.db."table" ORDER BY id`)
}

func (o oracle) testHiddenRows(t *testing.T) {
	c, dir := lake(t)
	c.rows(`USE lake.db; CREATE TABLE "table" WITH ('primary-key' = 'id', 'bucket' = '1', 'deletion-vectors.enabled' = 'true', 'write-only' = 'true')
		AS SELECT 1 AS id, 'old' AS a, 0 AS b`)
	javaTable{c, o, dir, ""}.java("write VALUES (1, 'new', 0)")
	c.expectFailure("call paimon_compact first", `UPDATE "table" SET b = 1`)
	c.rows(`CALL paimon_compact('table'); UPDATE "table" SET b = 1`)
	c.expectText("1 new 1", `FROM "table"`)
}

// testManyWriters has four of our processes and Java insert at once.
func (o oracle) testManyWriters(t *testing.T) {
	const processes, commits = 4, 12
	for _, definition := range []string{
		"(id INT, v INT) WITH (" + evolves + ")", "(id INT PRIMARY KEY, v INT) WITH ('bucket' = '2')", "(id INT PRIMARY KEY, v INT)",
	} {
		c, dir := lake(t)
		c.rows(`CREATE TABLE lake.db."table" %s`, definition)
		j, writers := javaTable{c, o, dir, ""}, processes+1
		if !strings.Contains(definition, "WITH") {
			writers = processes // Java's dynamic buckets take no second writer, of any kind
		}
		var all sync.WaitGroup
		for p := range writers {
			all.Go(func() {
				script := fmt.Sprintf("LOAD %s; ATTACH %s AS lake (TYPE paimon);", quote(extension), quote(filepath.Dir(dir)))
				for i := range commits {
					rows := fmt.Sprintf("SELECT %d + i, %d FROM range(10) t(i)", (p*commits+i)*10, p)
					if script += `INSERT INTO lake.db."table" ` + rows + ";"; p == processes {
						if _, err := j.tryJava("write " + rows); err != nil {
							t.Error(err)
						}
					}
				}
				if p < processes {
					if out, err := exec.Command("build/duckdb", "-no-init", "-unsigned", "-bail", "-c", script).CombinedOutput(); err != nil {
						t.Errorf("%v: %s", err, out)
					}
				}
			})
		}
		all.Wait()
		rows := fmt.Sprint(writers * commits * 10)
		c.expectText(rows+" "+rows, `SELECT count(*), count(DISTINCT id) FROM lake.db."table"`)
		// A key in two buckets, or a lost hash, would show now.
		if j.java("compact"); strings.Contains(definition, "KEY") {
			j.java("write SELECT i, -1 FROM range(" + rows + ") t(i)")
			c.expectText(rows+" -1", `SELECT count(*), max(v) FROM lake.db."table"`)
		}
	}
}
