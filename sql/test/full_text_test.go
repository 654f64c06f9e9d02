package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

// A name is one token, so BM25 is its idf. The twin works that out, whatever indexes hold some of the rows.
func TestTextSearchFollowsRandomStatements(t *testing.T) {
	const search = "FROM paimon_full_text_search('lake.db.t', 'name', 'n%d n1x', %d%s) WHERE %s"
	const model = `WITH scored AS (
		SELECT *, ln(1 + (count(name) OVER () - count(*) OVER (PARTITION BY name) + 0.5) / (count(*) OVER (PARTITION BY name) + 0.5)) AS _score FROM twin)
		SELECT id, day, name, amount, _score FROM scored WHERE name IN ('n%d', 'n1x') AND %s`
	for _, kind := range kindsOfTable {
		t.Run(kind.name, func(t *testing.T) {
			c, _ := lake(t)
			w, scope := newTwins(c, kind, "lake.db.t"), "private"
			if strings.Contains(kind.definition, evolves) {
				scope = "table"
			}
			for i := range 6 {
				if w.change(); i%3 == 0 {
					w.insert()
					w.do("CALL paimon_create_index('lake.db.t', 'name', type := 'full-text', scope := '%s')", scope)
				}
				for _, where := range []string{"true", w.condition()} {
					word := 1 + w.random.IntN(6)
					const digest = "SELECT count(*), sum(hash(id, day, name, amount)), sum(_score) FROM (%s)"
					got, want := w.rows(digest, fmt.Sprintf(search, word, 100000, "", where))[0], w.rows(digest, fmt.Sprintf(model, word, where))[0]
					if got[0] != want[0] || got[1] != want[1] || got[0] != "0" && !near(number(c, got[2]), number(c, want[2])) {
						t.Fatalf("n%d WHERE %s gives %v, not %v, after\n%s", word, where, got, want, strings.Join(w.history, ";\n"))
					}
					// Most rows tie, and an index must not choose others among them.
					w.expectText(w.text(search, word, 3, ", use_index := false", where), search, word, 3, "", where)
				}
			}
		})
	}
}

func TestADamagedTextIndexChangesNothing(t *testing.T) {
	// This index does not stem, which only it and its manifest entry say.
	const search = "SELECT id, _score FROM paimon_full_text_search(%s, 'body', 'running lakes river', 50)"
	c, table := connect(t), paimontest.CopyTable(t, "full-text-appended")
	c.rows("SET paimon_cache_size = '0'")
	want := c.text(search, quote(table))
	files, err := filepath.Glob(table + "/index/full-text-*")
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	whole, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	for at := 0; at < len(whole); at += len(whole)/150 + 1 {
		damaged := []byte(string(whole))
		damaged[at] ^= 1 << (at % 8)
		if err := os.WriteFile(files[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := c.text(search, quote(table)); got != want {
			t.Errorf("with byte %d changed: %s, not %s", at, got, want)
		}
	}
	if err := os.Remove(files[0]); err != nil {
		t.Fatal(err)
	}
	c.expectText(want, search, quote(table))
	c.expectText("[] true", "SELECT indexes, notes::VARCHAR LIKE '%%full-text(body) was passed over%%' FROM paimon_scan_stats()")
}

func TestFastTextSearchLeavesOutAppendedRows(t *testing.T) {
	const search = "SELECT max(id) >= 400 FROM paimon_full_text_search('testdata/full-text-appended/table', 'body', 'lake', 1000, search_mode := '%s')"
	c := connect(t)
	c.expectText("true", search, "full")
	c.expectText("false", search, "fast")
}

// Stretches are cut by rows and by bytes, and streamed where the cache has no room for them.
func TestTextSearchOfManyRowsWithoutAnIndex(t *testing.T) {
	c, _ := lake(t)
	c.rows("CREATE TABLE lake.db.t AS SELECT i AS id, 'w' || i %% 30000 || repeat(' ', 140) AS body FROM range(70000) t(i)")
	for _, size := range []string{"0", "100MB", "100MB"} {
		c.rows("SET paimon_cache_size = '%s'", size)
		c.expectText("9999 39999 69999", "SELECT id FROM paimon_full_text_search('lake.db.t', 'body', 'w9999')")
	}
}

func TestADamagedPrivateTextIndexKeepsItsAnalyzer(t *testing.T) {
	c, _ := lake(t)
	c.rows("USE lake.db; SET paimon_cache_size = '0'; CREATE TABLE t AS SELECT 'lakehouse' AS body")
	c.indexPrivately("'t'", "'body', type := 'full-text', options := MAP {'full-text.tokenizer': 'ngram'}")
	for n := range c.privateFiles() {
		if err := os.Truncate(c.privateFiles()[n], 10); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			c.expectText("lakehouse", "SELECT body FROM paimon_full_text_search('t', 'body', 'keh')")
			c.rows("CALL paimon_refresh_indexes('t')")
		}
	}
}

func TestTextSearchWithoutAnIndexKeepsToTheMemoryLimit(t *testing.T) {
	c, _ := lake(t)
	c.rows("CREATE TABLE lake.db.t AS SELECT i AS id, concat_ws(' ', md5(i::VARCHAR), hash(i), 'w' || i, hash(i, 1)) AS body FROM range(130000) t(i)")
	c.rows("SET threads = 2; SET memory_limit = '40MB'")
	c.expectText("99999", "SELECT id FROM paimon_full_text_search('lake.db.t', 'body', 'w99999')")
}

func TestAColumnKeepsItsAnalyzerWhenItsIndexGoes(t *testing.T) {
	const search = "SELECT id FROM paimon_full_text_search('t', 'body', '数据'%s)"
	c, dir := lake(t)
	c.rows(`USE lake.db; CREATE TABLE t (id INT, body VARCHAR, title VARCHAR) WITH (%s);
		CALL paimon_create_index('t', 'body', type := 'full-text', options := MAP {'full-text.tokenizer': 'jieba'})`, evolves)
	for _, change := range []string{
		"INSERT INTO t VALUES (1, '我们的数据湖', ''), (2, '北京 大学', '')", "CALL paimon_create_index('t', 'body', type := 'full-text')", "UPDATE t SET body = body",
	} {
		c.rows("%s", change)
		c.expectText("1", search, "")
		c.expectText("1", search, ", options := MAP {'full-text.stem': 'false'}")
	}
	c.rows("INSERT INTO t VALUES (3, '北京的大学', '')")
	c.expectText("2", "SELECT id FROM paimon_full_text_search('t', 'body', {'phrase': {'query': '北京 大学'}})")

	// Only its files know that this index of Java's does not stem.
	if err := os.CopyFS(dir+"/java", os.DirFS(paimontest.Table("full-text-appended"))); err != nil {
		t.Fatal(err)
	}
	c.rows("UPDATE java SET body = body WHERE id = 1")
	c.expectText("0 0", "SELECT count(*), (SELECT count(*) FROM paimon_indexes('java')) FROM paimon_full_text_search('java', 'body', 'run')")
}
