//go:build java

// These tests run Apache Paimon itself, through testdata/oracle, on the indexes that we build: `make test-java`.

package test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// oracle is one JVM, which takes a step at a time.
type oracle struct {
	steps   io.Writer
	answers *bufio.Reader
}

func startOracle(t *testing.T, environment ...string) oracle {
	command := exec.Command("testdata/oracle/oracle", "steps")
	command.Env, command.Stderr = append(os.Environ(), "JAVA_OPTS=-XX:TieredStopAtLevel=1"), os.Stderr
	command.Env = append(command.Env, environment...)
	steps, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	answers, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		steps.Close()
		if err := command.Wait(); err != nil {
			t.Error(err)
		}
	})
	return oracle{steps, bufio.NewReader(answers)}
}

// javaTable is a table on which both sides work. Its first column is id.
type javaTable struct {
	client
	oracle
	dir string
	// name, unless empty, is how we reach it in an attached catalog.
	name string
}

func (o oracle) create(t *testing.T, definition string) javaTable {
	j := javaTable{connect(t), o, t.TempDir(), ""}
	j.java("create " + definition)
	return j
}

func (j javaTable) path() string { return quote(cmp.Or(j.name, filepath.Join(j.dir, "table"))) }

func (j javaTable) tryJava(step string) (string, error) {
	if _, err := fmt.Fprintf(j.steps, "%s\t%s\n", j.dir, strings.ReplaceAll(step, "\n", " ")); err != nil {
		return "", err
	}
	line, err := j.answers.ReadString('\n')
	answer, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "ok ")
	if err == nil && !ok {
		err = fmt.Errorf("%s: %s", step, line)
	}
	return answer, err
}

func (j javaTable) java(steps ...string) (answer string) {
	j.t.Helper()
	for _, step := range steps {
		var err error
		if answer, err = j.tryJava(step); err != nil {
			j.t.Fatal(err)
		}
	}
	return answer
}

// javaIndex is an index, and a condition that it serves.
type javaIndex struct{ kind, columns, options, condition string }

func (j javaTable) build(indexes ...javaIndex) (files int) {
	j.t.Helper()
	for _, x := range indexes {
		var options []string
		for option := range strings.FieldsSeq(x.options) {
			options = append(options, strings.Replace(quote(option), "=", "': '", 1))
		}
		n, _ := strconv.Atoi(j.text("SELECT files FROM paimon_create_index(%s, %s, type := %s, options := MAP {%s})",
			j.path(), quote(x.columns), quote(x.kind), strings.Join(options, ", ")))
		files += n
	}
	return files
}

// agree checks that Java finds the same rows with indexes as without, and we too. With prunes, it must plan under half
// as many.
func (j javaTable) agree(prunes bool, indexes ...javaIndex) {
	j.t.Helper()
	for _, x := range indexes {
		var planned, scanned int
		var got, want string
		_, _ = fmt.Sscan(j.java("query "+x.condition), &planned, &got)
		_, _ = fmt.Sscan(j.java("scan "+x.condition), &scanned, &want)
		condition := x.condition
		if column, element, found := strings.Cut(condition, " CONTAINS "); found {
			condition = "list_contains(" + column + ", " + element + ")"
		}
		ours := j.text("SELECT string_agg(id::VARCHAR, ',' ORDER BY id::VARCHAR) FROM paimon_scan(%s) WHERE %s", j.path(), condition)
		if want == "" || got != want || ours != want || prunes && 2*planned >= scanned {
			j.t.Errorf("%s: Java plans %d of %d rows and finds\n%s\nwithout indexes\n%s\nand we\n%s", x.condition, planned, scanned, got, want, ours)
		}
	}
}

// noOrphans checks that the index directory holds just the files of the latest snapshot.
func (j javaTable) noOrphans() {
	j.t.Helper()
	j.expectText(j.text("SELECT sum(files) FROM paimon_indexes(%s)", j.path()), "SELECT count(*) FROM glob(%s || '/index/*.index')", j.path())
}

const evolving = " options row-tracking.enabled=true data-evolution.enabled=true "

func TestJava(t *testing.T) {
	o := startOracle(t)
	t.Run("data evolution", o.testDataEvolution)
	t.Run("search mode", o.testSearchMode)
	t.Run("primary key", o.testPrimaryKey)
	t.Run("vector indexes", o.testVectorIndexes)
	t.Run("primary-key vectors", o.testPrimaryKeyVectors)
	t.Run("same bytes", o.testSameBytes)
	t.Run("concurrent writer", o.testConcurrentWriter)
	t.Run("concurrent readers", o.testConcurrentReaders)
	t.Run("REST reads", o.testRESTReads)
	t.Run("REST commits", o.testRESTCommits)
	t.Run("REST writes", o.testRESTWrites)
	t.Run("our tables", o.testOurTables)
	t.Run("types and alters", o.testTypesAndAlters)
	t.Run("hidden rows", o.testHiddenRows)
	t.Run("private indexes", o.testPrivateIndexes)
	t.Run("many writers", o.testManyWriters)
	t.Run("paused writer", o.testPausedWriter)
}

const eventColumns = "id INT, day INT, serial BIGINT, name STRING, item INT, colour STRING, tags ARRAY<INT>"

func writeEvents(from, to int) string {
	return fmt.Sprintf(`write SELECT i, i %% 2, i * 7919 %% 10007, nullif('name-' || i * 31 %% 500, 'name-7'), i * 13 %% 40,
		'colour-' || i * 17 %% 50, [i %% 90, i %% 70, NULL] FROM range(%d, %d) t(i)`, from, to)
}

func (o oracle) testDataEvolution(t *testing.T) {
	j := o.create(t, eventColumns+" partition by day"+evolving+"deletion-vectors.enabled=true global-index.column-update-action=IGNORE")
	indexes := []javaIndex{
		{"btree", "serial", "btree-index.compression=lzo btree-index.block-size=40kb", "serial BETWEEN 5000 AND 5050"},
		{"btree", "name", "btree-index.compression=zstd btree-index.file-version=2 btree-index.bloom-filter.enabled=true", "name = 'name-62'"},
		{"btree", "name", "", "name IS NULL"},
		{"btree", "item,id", "btree-index.compression=lz4 sorted-index.records-per-file=1000", "item = 13 AND id > 2000"},
		{"bitmap", "colour", "bitmap-index.compression=lzo", "colour IN ('colour-3', 'colour-40')"},
		{"multivalue", "tags", "", "tags CONTAINS 80"},
	}
	j.java(writeEvents(0, 6000), "delete where id % 11 = 0")
	j.build(indexes...)
	j.agree(true, indexes...)

	j.java(writeEvents(6000, 7000), "index bitmap colour", "update SELECT _ROW_ID, 5001 AS serial FROM this WHERE id = 2")
	if files := j.build(indexes[0], indexes[4]); files != 3 {
		t.Errorf("%d files were built for one stale range and two new ones", files)
	}
	j.build(indexes...)
	j.agree(true, indexes...)

	j.rows("CALL paimon_drop_index(%s, 'colour', type := 'bitmap')", j.path())
	j.java("compact", writeEvents(7000, 7100), "expire keep 1")
	j.agree(false, indexes...)
	j.noOrphans()
	j.build(indexes...)
	j.agree(true, indexes...)
	j.expectText("6554 6554", "SELECT count(*), count(DISTINCT _ROW_ID) FROM paimon_scan(%s)", j.path())
}

// testSearchMode has Java read with nothing but the table's options, while the index lacks some rows.
func (o oracle) testSearchMode(t *testing.T) {
	index := javaIndex{"btree", "serial", "", "serial BETWEEN 5000 AND 5050"}
	for _, builtByJava := range []bool{false, true} {
		j := o.create(t, eventColumns+evolving)
		if j.java(writeEvents(0, 6000)); builtByJava {
			j.java("index btree serial")
		}
		if files := j.build(index); (files == 0) != builtByJava {
			t.Errorf("%d files were built", files)
		}
		j.java(writeEvents(6000, 7000))
		j.agree(true, index)
		j.java("alter add extra INT", "alter drop extra", "alter set owner=me", writeEvents(7000, 8000))
		j.agree(true, index)

		j.java("alter set scalar-index.search-mode=fast")
		j.build(index)
		j.java(writeEvents(8000, 10000))
		_, fast, _ := strings.Cut(j.java("query "+index.condition), " ")
		if _, all, _ := strings.Cut(j.java("scan "+index.condition), " "); len(fast) >= len(all) {
			t.Errorf("the owner's mode, which leaves out new rows, gives %s of %s", fast, all)
		}
	}
}

func (o oracle) testPrimaryKey(t *testing.T) {
	for _, option := range []string{"", "index-file-in-data-file-dir=true"} {
		j := o.create(t, eventColumns+" primary key id, day partition by day options bucket=2 deletion-vectors.enabled=true "+option)
		indexes := []javaIndex{
			{"btree", "serial", "", "serial BETWEEN 5000 AND 5050"},
			{"bitmap", "colour", "", "colour = 'colour-3'"},
			{"multivalue", "tags", "", "tags CONTAINS 80"},
		}
		j.java(writeEvents(0, 4000), "compact", "delete where id % 11 = 0",
			"alter set pk-btree.index.columns=serial pk-bitmap.index.columns=colour pk-multivalue.index.columns=tags")
		if files := j.build(indexes...); files < 12 {
			t.Errorf("%d files were built for three indexes in four buckets", files)
		}
		j.agree(true, indexes...)
		j.java(writeEvents(3900, 4100))
		j.agree(true, indexes...)
		j.java("compact", "expire keep 1")
		j.agree(true, indexes...)
		if files := j.build(indexes...); files != 0 {
			t.Errorf("Java left %d levels uncovered", files)
		}
	}
}

func (o oracle) testSameBytes(t *testing.T) {
	j := o.create(t, `id INT, a BOOLEAN, b TINYINT, c SMALLINT, d BIGINT, e FLOAT, f DOUBLE, g DECIMAL(9, 2), h DECIMAL(38, 4),
		i DATE, j TIME(3), k TIMESTAMP(3), l TIMESTAMP(6), m TIMESTAMP(9), n TIMESTAMP(9) WITH LOCAL TIME ZONE, o CHAR(4), p STRING,
		q INT, r ARRAY<DECIMAL(20, 1)>`+evolving+"btree-index.block-size=1kb btree-index.bloom-filter.enabled=true")
	j.java(`write SELECT id, n > 0, n % 128, n, n * 2000000000000000, n / 7, n / 9, n / 100, n * 1234567890123456789012.3456,
		DATE '1970-01-01' + n::INT, TIME '12:00' + to_milliseconds(n), epoch_ms(n), make_timestamp(n * 777), make_timestamp_ns(n * 7777),
		make_timestamp(n * 777), abs(n), repeat('é' || chr(0), abs(n) % 4) || repeat('z', abs(n) % 3), NULL, [n, n % 5, n]
		FROM (SELECT id, nullif(id * 7919 % 1201 - 600, 17) AS n FROM range(3000) t(id))`)
	indexes := []string{"multivalue r", "bitmap a", "bitmap h", "bitmap p", "bitmap q", "btree a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q", "btree p,h"}
	for column := 'a'; column <= 'q'; column++ {
		indexes = append(indexes, fmt.Sprintf("btree %c btree-index.file-version=%d", column, 1+column%2))
	}
	const digests = "SELECT md5(content), count(*) FROM read_blob(%s || '/index/*') GROUP BY ALL HAVING count(*) %% 2 = 1"
	for _, index := range indexes {
		words := append(strings.Fields(index), "")
		j.java("index " + index)
		dropped := j.text("SELECT files FROM paimon_drop_index(%s, %s, type := %s)", j.path(), quote(words[1]), quote(words[0]))
		if built := j.build(javaIndex{words[0], words[1], words[2], ""}); dropped != "1" || built != 1 || j.text(digests, j.path()) != "" {
			t.Fatalf("%s: Java built %s files and we %d; these have no twin: %s", index, dropped, built, j.text(digests, j.path()))
		}
	}
}

func (o oracle) testConcurrentWriter(t *testing.T) {
	const commits, rows = 40, 100
	j := o.create(t, eventColumns+evolving+"commit.max-retries=1000 commit.max-retry-wait=20ms")
	indexes := []javaIndex{{"btree", "serial", "", "serial < 100"}, {"bitmap", "colour", "", "colour = 'colour-3'"}}
	j.java(writeEvents(0, rows))
	var writer sync.WaitGroup
	defer writer.Wait()
	done := make(chan struct{})
	writer.Go(func() {
		defer close(done)
		for i := 1; i < commits; i++ {
			if _, err := j.tryJava(writeEvents(i*rows, (i+1)*rows)); err != nil {
				t.Error(err)
			}
		}
	})
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
			j.rows("CALL paimon_drop_index(%s, 'colour', type := 'bitmap')", j.path())
		}
		j.build(indexes...)
	}
	j.expectText(fmt.Sprint(commits*rows, commits*rows), "SELECT count(*), count(DISTINCT _ROW_ID) FROM paimon_scan(%s)", j.path())
	j.expectText(fmt.Sprint(commits*rows), "SELECT min(rows_covered) FROM paimon_indexes(%s)", j.path())
	j.expectText(fmt.Sprint(commits, " true"), `SELECT count(*), (max(snapshot_id) > count(*) + 2)::VARCHAR
		FROM paimon_snapshots(%s) WHERE delta_record_count > 0`, j.path())
	j.agree(true, indexes...)
	j.java("compact", "expire keep 1")
	j.agree(true, indexes...)
	j.noOrphans()
}
