package test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/paimon/paimontest"
)

const (
	buildText = "SELECT files, rows FROM paimon_create_index('lake.db.t', 'body', type := 'full-text'%s)"
	dropText  = "SELECT files, rows FROM paimon_drop_index('lake.db.t', 'body', type := 'full-text'%s)"
	unstemmed = ", options := MAP {'full-text.stem': 'false'}"
	privately = ", scope := 'private'"
	coverage  = "SELECT files, rows_covered, rows_total FROM paimon_indexes('lake.db.t')"
)

// textLake has the table t, of which every third row says "running", the next "runs", and the next nothing.
type textLake struct{ vectorLake }

func newTextLake(t *testing.T, options string, rows int) textLake {
	l := textLake{newVectorLake(t)}
	l.rows("CREATE TABLE lake.db.t (id INT, body VARCHAR) WITH (%s)", options)
	l.append(0, rows)
	return l
}

func (l textLake) append(from, to int) {
	l.rows("INSERT INTO lake.db.t SELECT i, ['running', 'runs', NULL][1 + i %% 3] || ' w' || i FROM range(%d, %d) t(i)", from, to)
}

// expectMatches checks that indexes alone find for "running" the rows whose text is like a pattern.
func (l textLake) expectMatches(pattern string) {
	l.t.Helper()
	const summary = "SELECT count(*), sum(id) FROM "
	l.expectText(l.text(summary+"lake.db.t WHERE body LIKE '%s'", pattern), summary+"paimon_full_text_search('lake.db.t', 'body', 'running', 1000000)")
	l.expectText("1 []", "SELECT len(indexes), notes FROM paimon_scan_stats()")
}

func TestTextShardsFollowTheTableAndKeepTheirAnalyzer(t *testing.T) {
	l := newTextLake(t, withRowIDs+", 'global-index.row-count-per-shard' = '1000'", 2500)
	l.expectText("3 2500", buildText, unstemmed)
	l.expectText("0 0", buildText, unstemmed)
	if got := l.option("t", "full-text-index.search-mode") + " " + l.option("t", "full-text.stem"); got != "full false" {
		t.Errorf("the table's mode and analyzer are %s", got)
	}
	l.expectText("1", "SELECT id FROM lake.db.t WHERE body = 'runs w1'")
	l.expectText("[] []", "SELECT indexes, notes FROM paimon_scan_stats()")

	l.rows("ALTER TABLE lake.db.t SET ('full-text.stem' = 'true'); DELETE FROM lake.db.t WHERE id < 10")
	l.append(2500, 2800)
	l.expectText("3 2490 2790", coverage)
	l.expectFailure("drop the index first", buildText, ", options := MAP {'full-text.stem': 'true'}")
	l.expectText("1 300", buildText, "")
	l.expectMatches("running%")

	l.append(2800, 2900)
	l.rows("UPDATE lake.db.t SET body = 'running late' WHERE id = 2801; CALL paimon_refresh_indexes('lake.db.t')")
	l.expectText("5 2890 2890", coverage)
	l.rows("UPDATE lake.db.t SET body = 'walking' WHERE id = 2601")
	l.expectText("1 400", "SELECT files, rows FROM paimon_refresh_indexes('lake.db.t')")
	l.expectMatches("running%")

	l.expectText("4 2900", dropText, "")
	l.expectText("3 2900", buildText, "")
	l.expectMatches("run%")
}

func TestRefreshMergesSmallTextFiles(t *testing.T) {
	l := newTextLake(t, withRowIDs, 0)
	for i := range 3 {
		l.append(10*i, 10*i+10)
		l.expectText("1 10", buildText, "")
	}
	l.expectText("full-text 1 30", "SELECT type, files, rows FROM paimon_refresh_indexes('lake.db.t')")
	l.expectText("1 30 30", coverage)
	l.expectMatches("run%")
}

func TestABuildLeavesTheSearchOfOtherColumnsAlone(t *testing.T) {
	l := newTextLake(t, withRowIDs, 10)
	l.rows("ALTER TABLE lake.db.t ADD COLUMN title VARCHAR")
	l.expectText("1 10", buildText, unstemmed)
	if got := l.option("t", "full-text.stem"); got != "" {
		t.Errorf("every column now has stem = %s", got)
	}
}

func TestTextIndexOfAPrimaryKeyTable(t *testing.T) {
	l := newTextLake(t, "'primary-key' = 'id', 'bucket' = '2', 'deletion-vectors.enabled' = 'true'", 900)
	l.expectFailure("set the table option 'pk-full-text.index.columns' = 'body'", buildText, "")
	l.rows("ALTER TABLE lake.db.t SET ('pk-full-text.index.columns' = 'body'); CALL paimon_compact('lake.db.t')")
	l.expectFailure(`set the table option 'fields.body.pk-full-text.index.options' = '{"stem":"false"}'`, buildText, unstemmed)
	const define = "ALTER TABLE lake.db.t SET ('fields.body.pk-full-text.index.options' = '%s'%s)"
	l.expectFailure("must be a JSON object", define, "stem=false", "")
	l.expectFailure("contradict each other", define, `{"stem": false}`, ", 'full-text.stem' = 'true'")
	l.rows(define, `{"stem": false}`, "")
	l.expectText("2 900", buildText, "")
	l.expectMatches("running%")

	l.append(800, 1000)
	l.rows("DELETE FROM lake.db.t WHERE id < 10; CALL paimon_refresh_indexes('lake.db.t')")
	l.expectText("990 990", "SELECT rows_covered, rows_total FROM paimon_indexes('lake.db.t')")
	l.expectMatches("running%")
	l.rows("CALL paimon_compact('lake.db.t')")
	l.expectText("2 990", buildText, "")
	l.rows(dropText, "")
	l.expectText("0 0 990", coverage)
}

func TestPrivateTextIndexes(t *testing.T) {
	for _, options := range []string{"'owner' = 'me'", "'primary-key' = 'id', 'bucket' = '2'", withRowIDs} {
		l := newTextLake(t, options, 0)
		l.expectText("0 0", buildText, privately+unstemmed)
		l.append(0, 300)
		l.expectFailure("drop the index first", buildText, privately+", options := MAP {'full-text.tokenizer': 'raw'}")
		l.expectText("1 300", buildText, privately+", options := MAP {'full-text.language': 'English'}")
		l.append(300, 600)
		l.expectText("full-text private 600", "SELECT type, scope, rows FROM paimon_refresh_indexes('lake.db.t')")
		l.expectText("1 600 600", coverage)
		l.expectMatches("running%")
		if options == withRowIDs {
			l.expectText("1 600", buildText, "")
		}
		l.expectText("1 600", dropText, privately)
		if options == withRowIDs {
			l.expectMatches("running%")
		}
	}
}

func TestTextIndexesThatPaimonBuiltAreContinued(t *testing.T) {
	c, table := connect(t), quote(paimontest.CopyTable(t, "full-text-appended"))
	c.rows("CALL paimon_refresh_indexes(%s)", table)
	c.expectText("1 []", "SELECT DISTINCT (rows_covered = rows_total)::INT, notes FROM paimon_indexes(%s)", table)
}

func TestADamagedTextFileCoversNoRows(t *testing.T) {
	l := newTextLake(t, withRowIDs, 30)
	l.expectText("1 30", buildText, unstemmed)
	path := l.text("FROM glob(%s)", quote(filepath.Join(l.dir, "db.db/t/index/*")))
	info, err := os.Stat(path)
	if err == nil {
		err = os.WriteFile(path, make([]byte, info.Size()), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	connect(t).expectText("0 1", "SELECT rows_covered, len(notes) FROM paimon_indexes(%s)", quote(filepath.Join(l.dir, "db.db/t")))
}

func TestTextIndexRefusals(t *testing.T) {
	l := newTextLake(t, withRowIDs, 3)
	const of = "'body', type := 'full-text', "
	for arguments, want := range map[string]string{
		"'id', type := 'full-text'":      "needs a STRING column, but id is INT",
		"'body,id', type := 'full-text'": "has one column",
		"'body', type := 'fm'":           "for text full-text",
		of + "metric := 'l2'":            "a full-text index has no metric",

		of + "options := MAP {'tokenizer': 'jieba'}":           "option 'tokenizer' is not supported",
		of + "options := MAP {'full-text.tokeniser': 'jieba'}": "option 'full-text.tokeniser' is not supported",
		of + "options := MAP {'full-text.tokenizer': 'icu'}":   `tokenizer "icu" is not supported`,
		of + "options := MAP {'full-text.stem': 'maybe'}":      "must be true or false",
		of + "options := MAP {'full-text.language': 'elvish'}": "elvish",
	} {
		l.expectFailure(want, "CALL paimon_create_index('lake.db.t', %s)", arguments)
	}
	for _, name := range analyzer.OptionNames() {
		l.expectFailure(fmt.Sprintf("did you mean 'full-text.%s'", name), "ALTER TABLE lake.db.t SET ('fulltext.%s' = '1')", name)
	}
	l.rows("ALTER TABLE lake.db.t SET ('full-text.text-field' = 'body')")
	l.expectFailure("option 'full-text.text-field' = 'body' is not supported", buildText, "")
}

func TestTextBuildsAreAlikeOnAnyThreadsAndSpill(t *testing.T) {
	l := newTextLake(t, withRowIDs+", 'global-index.row-count-per-shard' = '1000000'", 0)
	l.rows("INSERT INTO lake.db.t SELECT i, if(i %% 1000 = 0, 'running', md5(i::VARCHAR)) FROM range(210000) t(i)")
	for _, threads := range []int{1, 3} {
		l.rows("SET threads = %d; "+buildText+"; "+dropText, threads, "", "")
	}
	l.expectText("2 1", "SELECT count(*), count(DISTINCT md5(content)) FROM read_blob(%s)", quote(filepath.Join(l.dir, "db.db/t/index/*")))
	l.rows("SET memory_limit = '50MB'; SET temp_directory = ''")
	l.expectFailure("the words do not fit in memory", buildText, "")
	l.rows("SET temp_directory = %s", quote(t.TempDir()))
	l.expectText("1 210000", buildText, "")
	l.rows("RESET memory_limit")
	l.expectMatches("running")
}
