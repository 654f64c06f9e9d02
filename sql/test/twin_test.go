package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// kindOfTable is a definition, and the rows that it has after some inserts, which log holds in the order of n.
type kindOfTable struct{ name, definition, merged string }

const (
	twinColumns = "id INT, day INT, name VARCHAR, amount BIGINT, tags INT[]"
	keyed       = "(" + twinColumns + ", PRIMARY KEY (id, day))"
	vectors     = "'deletion-vectors.enabled' = 'true'"
	tracked     = "'row-tracking.enabled' = 'true'"
	evolves     = tracked + ", 'data-evolution.enabled' = 'true'"

	lastRow    = "SELECT id, day, arg_max_null(name, n), arg_max_null(amount, n), arg_max_null(tags, n) FROM log GROUP BY id, day"
	firstRow   = "SELECT id, day, arg_min_null(name, n), arg_min_null(amount, n), arg_min_null(tags, n) FROM log GROUP BY id, day"
	lastValues = "SELECT id, day, arg_max(name, n), arg_max(amount, n), arg_max(tags, n) FROM log GROUP BY id, day"
	summed     = "SELECT id, day, arg_max(name, n), sum(amount), arg_max(tags, n) FROM log GROUP BY id, day"
	highest    = "SELECT * EXCLUDE (n) FROM log QUALIFY row_number() OVER (PARTITION BY id, day ORDER BY amount DESC NULLS LAST, n DESC) = 1"
	addsUp     = "'merge-engine' = 'aggregation', 'fields.amount.aggregate-function' = 'sum'"
)

var kindsOfTable = []kindOfTable{
	{"plain", "(" + twinColumns + ")", ""},
	{"partitioned", "(" + twinColumns + ") PARTITIONED BY (day) WITH ('manifest.merge-min-count' = '3')", ""},
	{"buckets", "(" + twinColumns + ") WITH ('bucket' = '3', 'bucket-key' = 'id')", ""},
	{"vectors", "(" + twinColumns + ") PARTITIONED BY (day) WITH (" + vectors + ")", ""},
	{"bucket_vectors", "(" + twinColumns + ") WITH ('bucket' = '2', 'bucket-key' = 'id', 'deletion-vectors.bitmap64' = 'true', " + vectors + ")", ""},
	{"tracked", "(" + twinColumns + ") WITH (" + tracked + ")", ""},
	{"tracked_vectors", "(" + twinColumns + ") WITH (" + tracked + ", " + vectors + ")", ""},
	{"evolving", "(" + twinColumns + ") PARTITIONED BY (day) WITH (" + evolves + ")", ""},
	{"evolving_vectors", "(" + twinColumns + ") WITH (" + evolves + ", " + vectors + ")", ""},
	{"fixed", keyed + " PARTITIONED BY (day) WITH ('bucket' = '2', 'changelog-producer' = 'input', 'manifest.merge-min-count' = '3')", lastRow},
	{"dynamic", keyed + " WITH ('dynamic-bucket.target-row-num' = '100')", lastRow},
	{"fixed_vectors", keyed + " WITH ('bucket' = '2', 'index-file-in-data-file-dir' = 'true', " + vectors + ")", lastRow},
	{"dynamic_vectors", keyed + " PARTITIONED BY (day) WITH ('dynamic-bucket.target-row-num' = '50', 'num-levels' = '3', " + vectors + ")", lastRow},
	{"first_row", keyed + " WITH ('bucket' = '1', 'merge-engine' = 'first-row')", firstRow},
	{"partial", keyed + " WITH ('bucket' = '2', 'merge-engine' = 'partial-update')", lastValues},
	{"sums", keyed + " WITH (" + addsUp + ")", summed},
	{"sum_vectors", keyed + " WITH ('bucket' = '1', " + addsUp + ", " + vectors + ")", summed},
	{"sequenced", keyed + " WITH ('bucket' = '1', 'sequence.field' = 'amount')", highest},
	{"sequenced_vectors", keyed + " WITH ('bucket' = '1', 'sequence.field' = 'amount', " + vectors + ")", highest},
}

// twins is a Paimon table, and a native one that gets the same statements.
type twins struct {
	client
	kindOfTable
	random *rand.Rand
	table  string
	// logged is how many rows log has had, and history the statements so far.
	logged  int
	history []string
}

// seeded returns a generator for one name, which RAPID_SEED repeats.
func seeded(t *testing.T, name string) *rand.Rand {
	seed, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("RAPID_SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, uint64(len(name))))
}

func newTwins(c client, kind kindOfTable, table string) *twins {
	w := &twins{client: c, kindOfTable: kind, table: table, random: seeded(c.t, kind.definition)}
	w.rows("CREATE OR REPLACE TEMP TABLE twin (%[1]s); CREATE OR REPLACE TEMP TABLE log (%[1]s, n INT)", twinColumns)
	w.do("CREATE TABLE %s %s", table, kind.definition)
	return w
}

// do runs a statement as it is, and returns the rows that it changed.
func (w *twins) do(format string, args ...any) int64 {
	w.t.Helper()
	statement := fmt.Sprintf(format, args...)
	w.history = append(w.history, statement)
	result, err := w.ExecContext(w.t.Context(), statement)
	if err != nil {
		w.t.Fatalf("%v after\n%s", err, strings.Join(w.history, ";\n"))
	}
	n, _ := result.RowsAffected()
	return n
}

// both runs a statement whose table is @.
func (w *twins) both(statement string) {
	w.t.Helper()
	if got, want := w.do("%s", strings.ReplaceAll(statement, "@", w.table)), w.do("%s", strings.ReplaceAll(statement, "@", "twin")); got != want {
		w.t.Errorf("%s changed %d rows, not %d", statement, got, want)
	}
}

// newRows has some keys several times.
func (w *twins) newRows() string {
	n := []int{1, 5, 60, 400}[w.random.IntN(4)]
	w.logged += n
	return fmt.Sprintf(`SELECT (h %% 300)::INT AS id, (h %% 300 %% 3)::INT AS day, nullif('n' || h %% 7, 'n0') AS name, nullif(h %% 101, 3)::BIGINT AS amount,
		CASE WHEN h %% 5 > 0 THEN [i::INT, NULL] END AS tags, i AS n FROM (SELECT i, hash(i, %d) // 7 AS h FROM range(%d, %d) t(i))`,
		w.random.IntN(1000), w.logged-n, w.logged)
}

func (w *twins) condition() string {
	n := w.random.IntN(300)
	return []string{
		fmt.Sprint("id = ", n), fmt.Sprint("id % 7 = ", n%7), fmt.Sprint("day = ", n%3), fmt.Sprint("amount < ", n%40), "name IS NULL",
		fmt.Sprintf("id BETWEEN %d AND %d", n, n+40), fmt.Sprintf("name = 'n%d' AND day <> 1", n%7), fmt.Sprintf("id IN (FROM range(%d, 300, 9))", n%50),
	}[w.random.IntN(8)]
}

func (w *twins) insert() {
	rows := w.newRows()
	w.do("INSERT INTO %s SELECT * EXCLUDE (n) FROM (%s)", w.table, rows)
	w.insertIntoTwin(rows)
}

func (w *twins) insertIntoTwin(rows string) {
	if w.merged == "" {
		w.do("INSERT INTO twin SELECT * EXCLUDE (n) FROM (%s)", rows)
		return
	}
	w.do("TRUNCATE log; INSERT INTO log SELECT *, -1 FROM twin; INSERT INTO log %s; TRUNCATE twin; INSERT INTO twin %s", rows, w.merged)
}

func (w *twins) change() {
	source := "(SELECT DISTINCT ON (id) * FROM (" + w.newRows() + ") ORDER BY id, n) s"
	switch choice := w.random.IntN(20); {
	case choice == 0:
		w.both("DELETE FROM @")
	case choice < 9 || w.merged != "" && w.merged != lastRow:
		w.insert()
	case choice < 12:
		w.both("DELETE FROM @ WHERE " + w.condition())
	case choice < 13:
		w.both("DELETE FROM @ t USING (" + w.newRows() + ") s WHERE t.id = s.id AND s.amount < 30")
	case choice < 15:
		w.both("UPDATE @ SET amount = amount + 1, tags = [id] WHERE " + w.condition())
	case choice < 16:
		w.both("UPDATE @ SET name = NULL WHERE " + w.condition())
	case choice < 17:
		w.both("UPDATE @ t SET name = s.name FROM " + source + " WHERE t.id = s.id")
	default:
		w.both("MERGE INTO @ t USING " + source + ` ON t.id = s.id AND t.day = s.day WHEN MATCHED AND s.amount < 20 THEN DELETE
			WHEN MATCHED AND s.amount < 60 THEN UPDATE SET amount = s.amount WHEN MATCHED THEN UPDATE SET name = t.name || 'x', tags = s.tags
			WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.day, s.name, s.amount, s.tags)`)
	}
}

func (w *twins) compare() {
	w.t.Helper()
	for _, condition := range []string{"true", w.condition()} {
		w.expectSameRows("FROM "+w.table+" WHERE "+condition, "FROM twin WHERE "+condition)
	}
	w.expectText(w.text("SELECT count(*) FROM twin"), "SELECT count(*) FROM %s", w.table)
	if strings.Contains(w.definition, tracked) {
		w.expectText("0", "SELECT count(*) - count(DISTINCT _ROW_ID) FROM %s", w.table)
	}
	if w.t.Failed() {
		w.t.Fatalf("after\n%s", strings.Join(w.history, ";\n"))
	}
}

// step is a statement, a compaction, an index build, or a transaction that may be rolled back.
func (w *twins) step() {
	switch choice := w.random.IntN(12); {
	case choice == 0:
		w.do("CALL paimon_compact(%s)", quote(w.table))
	case choice == 1 && strings.Contains(w.definition, evolves):
		w.do("CALL paimon_create_index(%s, '%s')", quote(w.table), []string{"amount", "name", "id"}[w.random.IntN(3)])
	case choice < 5:
		w.do("BEGIN")
		for range 1 + w.random.IntN(4) {
			w.change()
			w.compare()
		}
		w.do("%s", []string{"COMMIT", "COMMIT", "ROLLBACK"}[w.random.IntN(3)])
	default:
		w.change()
	}
	w.compare()
}

// lake is a connection with an empty warehouse attached under that name.
func lake(t *testing.T) (c client, dir string) {
	c, dir = connect(t), t.TempDir()
	c.rows("ATTACH %s AS lake (TYPE paimon); CREATE SCHEMA lake.db", quote(dir))
	return c, filepath.Join(dir, "db.db")
}

func TestRandomStatementsGiveTheRowsOfANativeTable(t *testing.T) {
	for _, kind := range kindsOfTable {
		t.Run(kind.name, func(t *testing.T) {
			c, _ := lake(t)
			w := newTwins(c, kind, "lake.db.t")
			for range 25 {
				w.step()
			}
		})
	}
}
