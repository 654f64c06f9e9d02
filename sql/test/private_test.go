package test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

const indexesUsed = "SELECT indexes FROM paimon_scan_stats()"

func (c client) indexPrivately(table, arguments string) {
	c.t.Helper()
	c.rows("CALL paimon_create_index(%s, %s, scope := 'private')", table, arguments)
}

// privateFiles returns those in paimon_index_directory.
func (c client) privateFiles() []string {
	files, err := filepath.Glob(c.text("SELECT current_setting('paimon_index_directory')") + "/v1/*/*")
	if err != nil {
		c.t.Fatal(err)
	}
	return files
}

// checkPrivately indexes some of a case's columns, and compares look-ups of their values with Java's rows.
func (tc testCase) checkPrivately(c client) {
	at := slices.IndexFunc(tc.Reads, func(r caseRead) bool { return r.Label == "latest" })
	if at < 0 {
		return
	}
	read, zone := tc.Reads[at], ""
	if read.Zone != "" {
		zone = ", local_time_zone := " + quote(read.Zone)
	}
	tc.Where, tc.Indexed = nil, nil
	columns := c.rows("DESCRIBE FROM %s", tc.expected(read.Label))
	for i, column := range columns {
		name, kind := quoteName(column[0]), []string{"btree", "bitmap"}[i%2]
		if i%(len(columns)/3+1) != len(tc.dir)%(len(columns)/3+1) {
			continue
		}
		values, conditions := name, []string{"%s = %s", "%s > %s"}
		if strings.HasSuffix(column[1], "[]") {
			kind, values, conditions = "multivalue", "unnest("+name+")", []string{"list_contains(%s, %s)"}
		}
		_, err := c.try("FROM paimon_create_index(%s, [%s], type := '%s', scope := 'private'%s)", tc.table(), quote(column[0]), kind, zone)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "Not implemented") {
				c.t.Error(err)
			}
			continue
		}
		tc.Where = append(tc.Where, name+" IS NULL")
		for _, v := range c.rows("SELECT v, typeof(v) FROM (SELECT %s AS v FROM %s) WHERE v IS NOT NULL AND chr(0) NOT IN v::VARCHAR ORDER BY hash(v) LIMIT 1",
			values, tc.expected(read.Label)) {
			for _, condition := range conditions {
				tc.Where = append(tc.Where, fmt.Sprintf(condition, name, quote(strings.TrimPrefix(v[0], "(empty)"))+"::"+v[1]))
			}
		}
	}
	tc.checkRead(c, read)
}

// compareIndexed checks some look-ups and first rows against the twin. It returns how many an index served.
func (w *twins) compareIndexed(table string) (served int) {
	w.t.Helper()
	n := w.random.IntN(300)
	for _, rest := range []string{
		fmt.Sprint("WHERE amount = ", n%101), fmt.Sprintf("WHERE name = 'n%d' AND amount < %d", n%7, n%30), "WHERE amount IS NULL",
		fmt.Sprintf("WHERE list_contains(tags, %d)", n), fmt.Sprintf("WHERE amount = %d OR name = 'n1x'", n%50), fmt.Sprint("WHERE day = 1 AND id < ", n),
		"ORDER BY amount DESC, id, name, tags LIMIT 5",
	} {
		got := w.text("SELECT id, day, name, amount, tags FROM (FROM %s %s) ORDER BY ALL", table, rest)
		if w.text(indexesUsed) != "[]" {
			served++
		}
		if want := w.text("FROM (FROM twin %s) ORDER BY ALL", rest); got != want {
			w.t.Fatalf("%s gives\n%s\nand not\n%s\nafter\n%s", rest, got, want, strings.Join(w.history, ";\n"))
		}
	}
	return served
}

var twinIndexes = []string{"'amount'", "'name', type := 'bitmap'", "'tags', type := 'multivalue'", "'day,id'"}

func TestPrivateIndexesFollowRandomStatements(t *testing.T) {
	for _, kind := range kindsOfTable {
		t.Run(kind.name, func(t *testing.T) {
			c, _ := lake(t)
			w, served := newTwins(c, kind, "lake.db.t"), 0
			for _, index := range twinIndexes {
				c.indexPrivately("'lake.db.t'", index)
			}
			for i := range 9 {
				if w.change(); i%3 == 0 {
					w.insert()
					w.do("CALL paimon_refresh_indexes('lake.db.t')")
					c.expectText("4 0", "SELECT count(*), sum(rows_total - rows_covered) FROM paimon_indexes('lake.db.t')")
				}
				served += w.compareIndexed("lake.db.t")
			}
			if served == 0 {
				t.Error("no index was used")
			}
		})
	}
}

func TestAMergeReadsOnlyTheKeysThatSomeVersionMatches(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db")
	for engine, want := range map[string]string{"deduplicate": "8", "partial-update": "8", "first-row": "7"} {
		c.rows(`CREATE OR REPLACE TABLE t WITH ('primary-key' = 'id', 'bucket' = '1', 'merge-engine' = '%s') AS SELECT i AS id, i AS v FROM range(200000) t(i);
			INSERT INTO t SELECT i, -i FROM range(1, 200000, 2) t(i)`, engine)
		c.indexPrivately("'t'", "'v'")
		c.indexPrivately("'t'", "'id', type := 'bitmap'") // it comes first by name, and must not stand in the way
		c.rows("INSERT INTO t VALUES (8, 7)")
		c.expectText(want, "SELECT id FROM t WHERE v = 7 AND id > 5")
		c.expectText("true", "SELECT rows_read < 100000 FROM paimon_scan_stats()")
		c.expectText(want, "SELECT id FROM t WHERE v = 7")
		c.expectText("[btree(v)] true", "SELECT replace(indexes::VARCHAR, '''', ''), rows_read < 100000 FROM paimon_scan_stats()")
	}
	c.rows("CREATE OR REPLACE TABLE t (id INT PRIMARY KEY, amount INT) WITH (%s); INSERT INTO t VALUES (1, 3); INSERT INTO t VALUES (1, 4)", addsUp)
	c.indexPrivately("'t'", "'amount'")
	c.expectText("1", "SELECT id FROM t WHERE amount = 7")
	c.expectText("true", "SELECT notes[1] LIKE '%%merge-engine=aggregation%%' FROM paimon_scan_stats()")
}

func TestPrivateVectorIndexes(t *testing.T) {
	const rows = "SELECT i AS id, i %% 3 AS day, CASE WHEN i %% 50 > 0 THEN [i + %d, i %% 7, 1, 2]::FLOAT[4] END AS v FROM range(0, 3000, %d) t(i)"
	const search = "SELECT id FROM paimon_vector_search('t', 'v', [1000.2, 3, 1, 2], 5, nprobe := 1000, refine_factor := 200%s) WHERE day < 2"
	c, _ := lake(t)
	c.rows("USE lake.db")
	for i, definition := range []string{
		"PARTITIONED BY (day)", "WITH ('primary-key' = 'id', 'bucket' = '2')", "WITH ('primary-key' = 'id', " + vectors + ")", "WITH (" + evolves + ", " + vectors + ")",
	} {
		kind := []string{"ivf-flat", "ivf-sq", "ivf-rq", "ivf-pq"}[i]
		c.rows("CREATE TABLE t %s AS "+rows+"; INSERT INTO t "+rows, definition, 0, 1, 5000, 2)
		c.indexPrivately("'t'", "'v', type := '"+kind+"'")
		c.rows("DELETE FROM t WHERE id = 1003; INSERT INTO t VALUES (9000, 0, [1000, 3, 1, 2])")
		want := c.text(search, ", use_index := false")
		c.expectText(want, search, "")
		c.expectText("['"+kind+"(v)']", indexesUsed)
		c.expectFailure("drop that first", "CALL paimon_create_index('t', 'v', type := '%s', metric := 'cosine', scope := 'private')", kind)
		c.rows("CALL paimon_drop_index('t', 'v', type := '%s', scope := 'private')", kind)
		c.indexPrivately("'t'", "'v', metric := 'cosine', type := '"+kind+"'")
		c.expectText("cosine private", "SELECT metric, scope FROM paimon_indexes('t')")
		c.expectText(c.text(search, ", use_index := false, metric := 'cosine'"), search, "")
		if c.rows("DROP TABLE t"); len(c.privateFiles()) > 0 {
			t.Errorf("DROP TABLE left %v", c.privateFiles())
		}
	}
}

func TestAPrivateIndexDoesNotChooseAmongTies(t *testing.T) {
	const search = "SELECT id FROM paimon_vector_search('t', 'v', [1, 1], 3)"
	c, _ := lake(t)
	c.rows(`USE lake.db; CREATE TABLE t WITH ('primary-key' = 'id', 'bucket' = '1') AS SELECT i AS id, [1, 1]::FLOAT[2] AS v FROM range(10) t(i);
		INSERT INTO t VALUES (0, [1, 1]), (1, [1, 1])`)
	want := c.text(search)
	c.indexPrivately("'t'", "'v', type := 'ivf-flat'")
	c.expectText(want, search)
}

func TestAPrivateIndexWritesNothingToTheTable(t *testing.T) {
	c := connect(t)
	before := c.listing("testdata/demo-orders")
	c.rows("ATTACH 'testdata/warehouse' AS lake (TYPE paimon, READ_ONLY)")
	_, err := c.try("FROM paimon_create_index('lake.shop.orders', 'total')")
	_, advice, _ := strings.Cut(fmt.Sprint(err), "\n  ")
	advice, _, _ = strings.Cut(advice, "\n")
	c.rows("%s", advice)
	c.expectSameRows("FROM paimon_scan('./testdata/demo-orders/table') WHERE total < 6", "FROM 'testdata/demo-orders/expected/latest.parquet' WHERE total < 6")
	c.rows("FROM paimon_scan(%s) WHERE total < 6", quote(paimontest.Table("demo-orders")))
	c.expectText("['btree(total)']", indexesUsed)
	c.expectFailure("scope := 'private' refreshes", "CALL paimon_refresh_indexes('lake.shop.orders')")
	c.expectText("btree [total] private 0 0 NULL", "FROM paimon_refresh_indexes('lake.shop.orders', scope := 'private')")
	if c.listing("testdata/demo-orders") != before {
		t.Error("the table has changed")
	}
	root := c.text("SELECT current_setting('paimon_index_directory')") + "/v1"
	err = filepath.WalkDir(root, func(path string, e fs.DirEntry, _ error) error {
		if info, err := e.Info(); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("others may read %s: %v", path, err)
		}
		return nil
	})
	if err != nil || os.Chmod(root, 0o777) != nil {
		t.Fatal(err)
	}
	c.expectFailure("others may write", "%s", advice)
	c.rows("FROM lake.shop.orders WHERE total < 6")
	c.expectText("[]", indexesUsed)
}

func TestAPrivateIndexFollowsItsColumns(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db; CREATE TABLE t AS SELECT i AS a, i / 10 AS b FROM range(100) t(i); ALTER TABLE t ADD c INT")
	c.indexPrivately("'t'", "'a'")
	c.indexPrivately("'t'", "'c'")
	c.rows("INSERT INTO t VALUES (7, 0, 1); CALL paimon_refresh_indexes('t'); ALTER TABLE t ALTER c TYPE BIGINT; ALTER TABLE t RENAME a TO z")
	c.expectText("[c] 0 [z] 101", "SELECT columns, rows_covered FROM paimon_indexes('t')")
	c.expectText("7", "SELECT z FROM t WHERE c = 1")
	c.expectText("1", "SELECT count(*) FROM t AT (VERSION => 1) WHERE a = 7")
	c.expectText("['btree(a)']", indexesUsed)

	// A table that is made anew has its indexes by the names of their columns, once they are refreshed.
	c.rows("CREATE OR REPLACE TABLE t AS SELECT 99 - i AS other, i AS c FROM range(100) t(i)")
	c.expectText("92", "SELECT other FROM t WHERE c = 7")
	c.expectText("[a] 0 [c] 100", "SELECT columns, rows FROM paimon_refresh_indexes('t') ORDER BY ALL")
	c.expectText("92", "SELECT other FROM t WHERE c = 7")
	c.expectText("['btree(c)']", indexesUsed)
}

func TestDamageToPrivateIndexesCostsOnlyTime(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db; SET paimon_cache_size = '0'; CREATE TABLE t AS SELECT i AS id, [i, 1000]::FLOAT[2] AS v FROM range(2000) t(i)")
	c.indexPrivately("'t'", "'id'")
	c.indexPrivately("'t'", "'v', type := 'ivf-flat', metric := 'inner_product'")
	check := func() {
		t.Helper()
		c.expectText("1500", "SELECT id FROM t WHERE id = 1500")
		c.expectText("1999 1998", "SELECT id FROM paimon_vector_search('t', 'v', [1, 0], 2, nprobe := 1000)")
		c.expectText("2", "SELECT count(*) FROM paimon_indexes('t')")
	}
	for n := range len(c.privateFiles()) {
		for _, damage := range []func([]byte) []byte{
			func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
			func(data []byte) []byte { data[len(data)-9] ^= 0x40; return data },
			func(data []byte) []byte { return data[:len(data)/4100*4100] },
			func(data []byte) []byte { return append(data, 0) },
		} {
			file := c.privateFiles()[n]
			data, err := os.ReadFile(file)
			if err != nil || os.WriteFile(file, damage(data), 0o600) != nil {
				t.Fatal(err)
			}
			check()
			c.expectText("2000", "SELECT sum(rows) FROM paimon_refresh_indexes('t')")
			c.expectText("4000 0", "SELECT sum(rows_covered), sum(len(notes)) FROM paimon_indexes('t')")
			if check(); len(c.privateFiles()) != 4 {
				t.Fatalf("there are %v", c.privateFiles())
			}
		}
	}
	if err := os.RemoveAll(c.text("SELECT current_setting('paimon_index_directory')")); err != nil {
		t.Fatal(err)
	}
	c.expectText("1500", "SELECT id FROM t WHERE id = 1500")
}

func TestPrivateIndexesAreBuiltAndReadAtOnce(t *testing.T) {
	c, dir := lake(t)
	c.rows("CREATE TABLE lake.db.t AS FROM range(1000) t(id)")
	c.indexPrivately("'lake.db.t'", "'id'")
	var all sync.WaitGroup
	for n := range 3 {
		other := connect(t)
		other.rows("SET paimon_index_directory = %s; ATTACH %s AS lake (TYPE paimon)",
			quote(c.text("SELECT current_setting('paimon_index_directory')")), quote(filepath.Dir(dir)))
		all.Go(func() {
			for i := range 15 {
				id := 1000*(n+1) + i
				got, err := other.try("FROM lake.db.t WHERE id IN (7, %d)", id)
				if _, failure := other.ExecContext(t.Context(), fmt.Sprintf("INSERT INTO lake.db.t VALUES (%d); CALL paimon_refresh_indexes('lake.db.t')", id+1)); failure != nil {
					t.Error(failure)
				}
				if err != nil || len(got) != 1+min(i, 1) {
					t.Errorf("%d: got %v, %v", id, got, err)
				}
			}
		})
	}
	all.Wait()
	c.rows("CALL paimon_refresh_indexes('lake.db.t')")
	c.expectText("1045", "SELECT rows_covered FROM paimon_indexes('lake.db.t')")
}

func TestRefreshMergesSmallFilesAndDropsDeadOnes(t *testing.T) {
	c, _ := lake(t)
	const rows = "SELECT i AS id, [i, 1]::FLOAT[2] AS v FROM range(%d, %d) t(i)"
	const files = "SELECT list(files), min(rows_covered) FROM paimon_indexes('t')"
	c.rows("USE lake.db; CREATE TABLE t WITH (%s) AS "+rows, evolves, 0, 5000)
	for i := range 5 {
		for _, scope := range []string{"table", "private"} {
			c.rows("CALL paimon_create_index('t', 'id', scope := '%[1]s'); CALL paimon_create_index('t', 'v', type := 'ivf-flat', scope := '%[1]s')", scope)
		}
		c.rows("INSERT INTO t "+rows, 5000+10*i, 5010+10*i)
	}
	c.expectText("[5, 5, 5, 5] 5040", files)
	c.expectText("50 50 50 50", "SELECT rows FROM paimon_refresh_indexes('t')")
	c.expectText("[2, 2, 2, 2] 5050", files)
	c.expectText("0", "SELECT sum(rows) FROM paimon_refresh_indexes('t')")
	c.rows("CALL paimon_compact('t'); ALTER TABLE t RENAME TO u; ALTER TABLE u DROP v")
	c.expectText("[id] 5050 NULL [v] 0 it was dropped, since its column v was dropped",
		"SELECT columns, rows, note FROM paimon_refresh_indexes('u', scope := 'private') ORDER BY ALL")
	if len(c.privateFiles()) != 2 {
		t.Errorf("there are %v", c.privateFiles())
	}
}

func TestRefreshGoesOnPastAnIndexThatCannotBeBuilt(t *testing.T) {
	c, dir := lake(t)
	c.rows("USE lake.db; CREATE TABLE t AS SELECT i AS id, [i, 1]::FLOAT[2] AS v FROM range(500) t(i)")
	c.indexPrivately("'t'", "'v', type := 'ivf-flat', options := MAP {'fields.v.nlist': '4'}")
	c.indexPrivately("'t'", "'id'")
	const refresh = "SELECT DISTINCT type, rows, regexp_extract(note, 'NaN|dropped') FROM paimon_refresh_indexes('t') ORDER BY ALL"
	c.rows("ALTER TABLE t RENAME v TO w; INSERT INTO t VALUES (500, [1, 1])")
	c.expectText("btree 1 NULL ivf-flat 1 NULL", refresh)
	c.rows("INSERT INTO t VALUES (501, ['nan'::FLOAT, 1])")
	c.expectText("btree 2 NULL ivf-flat 0 NaN", refresh)
	c.rows("CREATE OR REPLACE TABLE t AS SELECT 1 AS id, 'text' AS v")
	c.expectText("btree 1 NULL ivf-flat 0 dropped", refresh)

	// Nothing stays of a branch that is gone, or of a build that was killed.
	branch := dir + "/t/branch/branch-dev"
	for _, folder := range []string{"/schema", "/snapshot"} {
		if err := os.CopyFS(branch+folder, os.DirFS(dir+"/t"+folder)); err != nil {
			t.Fatal(err)
		}
	}
	c.indexPrivately("'t'", "'v', branch := 'dev'")
	c.rows("TRUNCATE t; CALL paimon_drop_index('t', 'id', scope := 'private'); CALL paimon_refresh_indexes('t')")
	if files := c.privateFiles(); len(files) != 2 || os.RemoveAll(branch) != nil {
		t.Fatalf("the branch has %v", files)
	}
	c.rows("CALL paimon_refresh_indexes('t')")
	files := c.privateFiles()
	if len(files) != 1 || os.WriteFile(strings.TrimSuffix(files[0], ".segment")+"x.0.index", nil, 0o600) != nil {
		t.Fatalf("there are %v", files)
	}
	if c.rows("CALL paimon_drop_index('t', 'v', scope := 'private')"); len(c.privateFiles()) > 0 {
		t.Errorf("there are %v", c.privateFiles())
	}
}
