package test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// boundsCheck asks a source, and a native table with the same rows, what the bounds of columns help to answer.
type boundsCheck struct {
	client
	random            *rand.Rand
	source, reference string
	columns           []string
	conditions        []string
}

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// same compares the answers to a query whose table is @@. Callers hash values, which makes 0.0 equal to -0.0: either may come first.
func (b boundsCheck) same(query string) {
	b.t.Helper()
	got, want := b.text("%s", strings.ReplaceAll(query, "@@", b.source)), b.text("%s", strings.ReplaceAll(query, "@@", b.reference))
	if got != want {
		b.t.Errorf("%s of %s is %.300s, not %.300s", query, b.source, got, want)
	}
}

// extremes takes each column alone, since statistics stand in for a file only if they do for all keys.
func (b boundsCheck) extremes() {
	b.t.Helper()
	digests := make([]string, len(b.columns))
	for i, column := range b.columns {
		digests[i] = fmt.Sprintf("hash(min(%[1]s), max(%[1]s))", quoteName(column))
	}
	want := b.rows("SELECT count(*), %s FROM %s", strings.Join(digests, ", "), b.reference)[0]
	for i, digest := range digests {
		if got := b.text("SELECT %s, %s FROM %s", pick(b.random, want[0], "count(*)"), digest, b.source); got != want[0]+" "+want[i+1] {
			b.t.Errorf("the count, min or max of %s in %s is wrong", b.columns[i], b.source)
		}
	}
}

func (b boundsCheck) randomQuery() {
	b.t.Helper()
	key, other := quoteName(pick(b.random, b.columns...)), quoteName(pick(b.random, b.columns...))
	where := pick(b.random, "true", "true", "hash("+other+") % 3 = 0", other+" IS NOT NULL", pick(b.random, append(b.conditions, "true")...))
	order := key + pick(b.random, "", " DESC") + pick(b.random, "", " NULLS FIRST")
	limit := fmt.Sprintf("LIMIT %d OFFSET %d", pick(b.random, 1, 2, 5, 40), pick(b.random, 0, 0, 3))
	switch b.random.IntN(3) {
	case 0:
		b.same(fmt.Sprintf("SELECT hash(%s(%s)), hash(%s(%s))%s FROM @@ WHERE %s",
			pick(b.random, "min", "max"), key, pick(b.random, "min", "max"), other, pick(b.random, "", "", ", count(*)"), where))
	case 1:
		b.same(fmt.Sprintf("SELECT hash(%s) FROM @@ WHERE %s ORDER BY %s %s", key, where, order, limit))
	default:
		b.same(fmt.Sprintf("SELECT hash(%s, %s) FROM @@ WHERE %s ORDER BY %s, hash(%[2]s) %[5]s", key, other, where, order, limit))
	}
}

var nestedType = regexp.MustCompile(`\]$|^(STRUCT|MAP|VARIANT)`)

func TestBoundsKeepTheAnswersOfEveryCase(t *testing.T) {
	db := open(t)
	eachCase(t, func(t *testing.T, tc testCase) {
		b := boundsCheck{client: connectTo(t, db), random: seeded(t, filepath.Join(tc.dir, "case.json")), reference: "reference"}
		if len(tc.Reads) == 0 {
			tc.Reads = []caseRead{{Label: "latest"}}
		}
		for _, read := range tc.Reads {
			if b.source = tc.source(read); read.Label == "latest" || b.random.IntN(2*len(tc.Reads)) == 0 {
				b.checkCase(tc, read)
			}
		}
	})
}

func (b boundsCheck) checkCase(tc testCase, read caseRead) {
	b.rows("CREATE OR REPLACE TEMP TABLE reference AS FROM %s", b.source)
	for _, column := range b.rows("DESCRIBE reference") {
		if !nestedType.MatchString(column[1]) {
			b.columns = append(b.columns, column[0])
		}
	}
	if read.Label == "latest" {
		b.conditions = slices.DeleteFunc(slices.Concat(tc.Where, tc.Indexed), func(c string) bool { return labelFor(c) != read.Label })
		b.extremes()
	}
	for range 3 {
		b.randomQuery()
	}
}

func TestBoundsKeepTheAnswersOfANativeTable(t *testing.T) {
	shared, _ := lake(t)
	for _, kind := range kindsOfTable {
		t.Run(kind.name, func(t *testing.T) {
			c := client{t, shared.Conn}
			w := newTwins(c, kind, "lake.db."+kind.name)
			b := boundsCheck{client: c, random: w.random, source: w.table, reference: "twin", columns: []string{"id", "day", "name", "amount"}}
			// Enough rows that a bound is looked for before they are read.
			const rows = "SELECT i::INT AS id, (i % 3)::INT AS day, 'n' || i % 11 AS name, i % 97 AS amount, [1] AS tags, 0 AS n FROM range(150, 3000) t(i)"
			w.do("INSERT INTO %s SELECT * EXCLUDE (n) FROM (%s)", w.table, rows)
			w.insertIntoTwin(rows)
			for round := range 2 {
				if round == 1 {
					w.do("CALL paimon_compact(%s)", quote(w.table))
				}
				w.do("BEGIN")
				if w.change(); w.merged == "" || w.merged == lastRow {
					w.both(fmt.Sprintf("DELETE FROM @ WHERE id > %d", 2990-round*400))
				}
				b.conditions = []string{w.condition(), "id < 2000"}
				b.extremes()
				for range 4 {
					b.randomQuery()
				}
				w.do("COMMIT")
			}
			if t.Failed() {
				t.Logf("after\n%s", strings.Join(w.history, ";\n"))
			}
		})
	}
}

func TestBoundsKeepTheAnswersOfAwkwardValues(t *testing.T) {
	c, _ := lake(t)
	c.rows(`CREATE TEMP TABLE reference AS SELECT i,
		CASE i WHEN 1500 THEN 'nan'::DOUBLE WHEN 10 THEN '-0.0'::DOUBLE WHEN 2900 THEN 0 ELSE 3000 - i END AS d,
		'a prefix that is longer than the statistics ' || ['a', 'B', 'é', chr(65533), chr(128512)][i %% 5 + 1] || i AS s,
		['b', 'A', 'C'][i // 1000 + 1] AS letter, CASE WHEN i NOT BETWEEN 1000 AND 2001 THEN i * 0.25 END::DECIMAL(20, 2) AS n,
		TIMESTAMP '1969-12-31 23:59:59' + to_microseconds(i * 777) AS ts, make_timestamp_ns(i * 333) AS ns,
		to_timestamp(i * 3600) AS tz, i %% 1000 > 0 AS flag, {'x': i, 'y': -i} AS r FROM range(3000) t(i);
		CREATE TABLE lake.db.t AS FROM reference WHERE i < 1000; INSERT INTO lake.db.t FROM reference WHERE i // 1000 = 1;
		INSERT INTO lake.db.t FROM reference WHERE i >= 2000; SET threads = 1; SET TimeZone = 'Asia/Tokyo'`)
	b := boundsCheck{
		client: c, random: seeded(t, ""), source: "lake.db.t", reference: "reference",
		columns: []string{"d", "s", "letter", "n", "ts", "ns", "tz", "flag"}, conditions: []string{"r.x > 700", "d < 500 OR n IS NULL"},
	}
	// The sum makes it a plain scan.
	c.expectText(c.rows("SELECT min(d)::VARCHAR, sum(i) FROM lake.db.t")[0][0], "SELECT min(d)::VARCHAR FROM lake.db.t")
	b.extremes()
	for range 30 {
		b.randomQuery()
	}
	for _, query := range []string{
		"SELECT min(letter COLLATE nocase), max(letter COLLATE nocase), count(*) FROM @@",
		"SELECT min(i) FILTER (i > 1200), max(i) FROM @@",
		"SELECT min(i), count(n) FROM @@",
		"SELECT max(-i), min(r.y) FROM @@",
		"SELECT min(i), count(*) FROM @@ WHERE i < 0",
		"SELECT min(i), count(*) FROM @@ GROUP BY letter ORDER BY ALL",
		"SELECT max(i) FROM (FROM @@ LIMIT 5)",
		"SELECT max(i), count(*) FROM (FROM @@ ORDER BY i LIMIT 5)",
		"SELECT i, r FROM @@ WHERE letter = 'C' AND CASE WHEN i > 0 THEN 3000 // i = 1 END ORDER BY i DESC LIMIT 2",
		"WITH t AS (FROM @@) SELECT (SELECT max(i) FROM t), (SELECT min(i) FROM t), (SELECT sum(i) FROM t)",
		"SET default_collation = 'nocase'; SELECT max(letter), min(letter) FROM @@",
		"SELECT letter FROM @@ ORDER BY letter DESC LIMIT 1",
	} {
		b.same(query)
	}
}

func TestBoundsSpareReading(t *testing.T) {
	c, _ := lake(t)
	const rows = "SELECT i AS id, (i // 10000)::INT AS day, 'note ' || (1000000 + i) AS note FROM range(%d, %d, %d) t(i)"
	c.rows(`CREATE TABLE lake.db.files (id BIGINT, day INT, note VARCHAR) WITH (` + vectors + `);
		CREATE TABLE lake.db.days (id BIGINT, day INT, note VARCHAR) PARTITIONED BY (note);
		CREATE TABLE lake.db.keyed (id BIGINT PRIMARY KEY, day INT, note VARCHAR) WITH ('bucket' = '1', 'write-only' = 'true');
		INSERT INTO lake.db.days VALUES (1, 1, '2024-01-01 and some more text'), (2, 2, '2024-01-02 and some more text')`)
	for _, file := range []int{3, 0, 7, 5, 1, 6, 2, 4} {
		c.rows("INSERT INTO lake.db.files "+rows, file*2000, file*2000+2000, 1)
	}
	c.rows("CREATE TABLE lake.db.large AS "+rows, 0, 300_000, 1)
	c.rows("INSERT INTO lake.db.keyed "+rows+"; INSERT INTO lake.db.keyed "+rows, 0, 400_000, 2, 0, 400_000, 5)
	c.rows("SET threads = 1")
	for _, test := range []struct {
		query, want string
		files, rows float64
	}{
		{"SELECT min(day), max(id), count(*) FROM lake.db.files", "0 15999 16000", 0, 0},
		{"SELECT max(note) FROM lake.db.days", "2024-01-02 and some more text", 0, 0},
		{"SELECT min(note), max(note), count(*) FROM lake.db.files", "note 1000000 note 1015999 16000", 2, 8000},
		{"SELECT max(id) FROM lake.db.files WHERE id % 7 = 0 AND id < 9000", "8995", 1, 4000},
		{"SELECT note FROM lake.db.files ORDER BY id LIMIT 2", "note 1000000 note 1000001", 1, 4000},
		{"SELECT id FROM lake.db.files ORDER BY note DESC LIMIT 1 OFFSET 2000", "13999", 2, 8000},
		{"SELECT day FROM lake.db.files ORDER BY day LIMIT 2", "0 0", 1, 4000},
		{"SELECT id FROM lake.db.files WHERE note LIKE '%6001' ORDER BY id DESC LIMIT 1", "6001", 5, 14_000},
		{"DELETE FROM lake.db.files WHERE id > 15990; SELECT min(id), max(id), count(*) FROM lake.db.files", "0 15990 15991", 1, 4000},
		{"SELECT note FROM lake.db.large ORDER BY id DESC LIMIT 1", "note 1299999", 1, 45_000},
		{"SELECT id FROM lake.db.large WHERE note LIKE '%0000' ORDER BY id DESC LIMIT 2", "290000 280000", 1, 100_000},
		{"SELECT id FROM lake.db.keyed ORDER BY id DESC LIMIT 3", "399998 399996 399995", 2, 110_000},
		{"SELECT min(id) FROM lake.db.keyed", "0", 2, 110_000},
	} {
		c.expectText(test.want, "%s", test.query)
		read := c.rows("SELECT files_read, rows_read FROM paimon_scan_stats()")[0]
		if number(c, read[0]) > test.files || number(c, read[1]) > test.rows {
			t.Errorf("%s reads %s files and %s rows", test.query, read[0], read[1])
		}
	}
	// ORC has stripes and strides instead.
	const orc = "paimon_scan('testdata/orc-stripes/table')"
	all := number(c, c.text("SELECT count(*) FROM %s", orc))
	c.expectText("6499", "SELECT id FROM %s WHERE id < 6500 ORDER BY id DESC LIMIT 1", orc)
	if read := number(c, c.text("SELECT rows_read FROM paimon_scan_stats()")); read > all/2 {
		t.Errorf("the last row of ORC takes %v of %v", read, all)
	}
}
