package test

import (
	"slices"
	"strings"
	"testing"
)

// newNearLake has a table lake.db.t, its copy plain, and queries q. Few lists are all probed, so the index is exact.
// Some vectors are NULL, some are equal, and the last rows are under no index.
func newNearLake(t *testing.T, metric string) vectorLake {
	l := newVectorLake(t)
	const rows = "SELECT i AS id, i %% 7 AS brand, if(i %% 10 = 9, NULL, embed(i %% 1100)::FLOAT[])::FLOAT[16] AS v FROM range(%d, %d) t(i)"
	l.rows("CREATE TABLE lake.db.t WITH (%s) AS "+rows, withRowIDs, 0, 1100)
	l.rows("CALL paimon_create_index('lake.db.t', 'v', type := 'ivf-flat', metric := '%s', options := MAP {'ivf-flat.nlist': '4'})", metric)
	l.rows("INSERT INTO lake.db.t "+rows, 1100, 1110)
	l.rows("%s", "DELETE FROM lake.db.t WHERE id % 13 = 12; CREATE TABLE plain AS FROM lake.db.t")
	l.rows("CREATE TABLE q AS SELECT id, brand, v FROM plain WHERE id BETWEEN 20 AND 24; CREATE TABLE odd AS FROM plain WHERE id < 11")
	l.rows("SET paimon_approximate_order_by = true")
	return l
}

// expectAsPlain compares a query on {t} with DuckDB's own answer. It must use the index, unless a note is expected.
func (l vectorLake) expectAsPlain(query, note string) {
	l.t.Helper()
	want := l.text("FROM (%s) ORDER BY ALL", strings.ReplaceAll(query, "{t}", "plain"))
	for _, table := range []string{"lake.db.t", "(FROM paimon_scan('lake.db.t'))"} {
		query := strings.ReplaceAll(query, "{t}", table)
		if got, err := l.try("FROM (%s) ORDER BY ALL", query); err != nil {
			l.t.Errorf("%s\n%v", query, err)
			continue
		} else if text := strings.Join(slices.Concat(got...), " "); text != want {
			l.t.Errorf("%s\n got %s\nwant %s", query, text, want)
		}
		stats := l.rows("SELECT bool_or(list_contains(indexes, 'ivf-flat(v)')), flatten(list(notes))::VARCHAR FROM paimon_scan_stats()")[0]
		if note == "" && (stats[0] != "true" || stats[1] != "[]") || !strings.Contains(stats[1], note) {
			l.t.Errorf("%s\nindex and notes are %v, want the note %q", query, stats, note)
		}
	}
}

func TestOrderByUsesTheIndexAsPeopleWriteIt(t *testing.T) {
	l := newNearLake(t, "cosine")
	l.rows("CREATE MACRO d(a, b) AS array_cosine_distance(a, b); CREATE MACRO s(a, b) AS array_cosine_similarity(a, b)")
	for _, query := range []string{
		"SELECT id FROM {t} ORDER BY s(v, embed(50)) DESC LIMIT 5",
		"SELECT id, 1 - d(embed(50), v) AS score FROM {t} WHERE brand = 3 ORDER BY score DESC LIMIT 5 OFFSET 2",
		"SELECT id FROM {t} ORDER BY 1 - s(v, embed(50)) LIMIT 5",
		"SELECT id FROM {t} ORDER BY -(2 * s(v, embed(50)::DOUBLE[16]) + 1) / 3 LIMIT 5",
		"SELECT id FROM {t} ORDER BY round(1 - d(v, embed(50)), 6) DESC LIMIT 5",
		"SELECT id FROM {t} WHERE id IN (1, 20, 50, 80, 110, 140, 170, 200) OR brand > 1 ORDER BY d(v, embed(50)) LIMIT 5",
		"WITH c AS (FROM {t}) SELECT id FROM c ORDER BY 1 - d(v, embed(50)) DESC LIMIT 5",
		// Row 1103 has the vector of row 3.
		"SELECT id FROM {t} ORDER BY d(v, embed(3)), id DESC LIMIT 1",

		"SELECT id FROM {t} ORDER BY d(v, (SELECT v FROM q WHERE id = 21)) LIMIT 5",
		"SELECT id FROM {t} WHERE id <> 21 ORDER BY s(v, (SELECT v FROM {t} WHERE id = 21)) DESC LIMIT 5",
		"SELECT id, (SELECT max(id) FROM q) FROM {t} WHERE brand = (SELECT 2) ORDER BY d(v, (SELECT embed(7))), id LIMIT 5",
		"WITH one AS (SELECT v FROM {t} WHERE id = 21) SELECT id FROM {t} t, one ORDER BY d(t.v, one.v) LIMIT 5",
		"SELECT q.id, t.id FROM q, {t} t WHERE t.id > q.id AND q.id > 20 ORDER BY d(t.v, q.v) LIMIT 9",
		"SELECT t.id, q.id FROM {t} t LEFT JOIN q USING (id) ORDER BY d(t.v, embed(21)) LIMIT 5",

		"SELECT q.id, t.id FROM q JOIN {t} t APPROX NEAREST 3 BY DISTANCE array_cosine_distance(q.v, t.v)",
		"SELECT q.id, t.id FROM q JOIN (FROM {t} WHERE brand < 3) t APPROX NEAREST 3 BY SIMILARITY s(t.v, q.v)",
		"SELECT q.id, t.id % 1100 FROM odd q LEFT JOIN {t} t APPROX NEAREST 2 BY DISTANCE d(t.v, q.v)",
		"SELECT q.id, t.id FROM (FROM {t} WHERE id BETWEEN 20 AND 30) q JOIN {t} t APPROX NEAREST BY DISTANCE d(t.v, q.v)",
		"SELECT q.id, n.id FROM q, LATERAL (FROM {t} t ORDER BY d(t.v, q.v) LIMIT 3 OFFSET 1) n",
		"SELECT q.id, n.id FROM q, LATERAL (FROM {t} t WHERE t.id <> q.id AND t.brand = q.brand AND t.id > 5 ORDER BY d(t.v, q.v) LIMIT 3) n",
		"SELECT q.id, n.id FROM q LEFT JOIN LATERAL (FROM {t} t WHERE q.id > 21 AND 1 - d(t.v, q.v) > 0.97 ORDER BY d(t.v, q.v) LIMIT 3) n ON true",
		"SELECT q.id, n.id FROM q, LATERAL (FROM {t} t WHERE d(t.v, q.v) > 0.1 ORDER BY d(t.v, q.v), id LIMIT 3) n",
		"SELECT q.id, n.id FROM q, LATERAL (FROM {t} t WHERE t.brand = q.brand ORDER BY d(t.v, embed(50)) LIMIT 3) n",
		"SELECT q.id, count(*) FROM odd q, LATERAL (FROM {t} t WHERE t.brand = q.brand ORDER BY d(t.v, q.v) LIMIT 3) GROUP BY ALL",
		"SELECT id, (SELECT t.id FROM {t} t WHERE t.id <> q.id ORDER BY d(t.v, q.v) LIMIT 1) FROM q",
		"WITH b AS (FROM {t} WHERE id > 9), c AS (SELECT v, id AS n FROM b WHERE brand < 5) " +
			"SELECT a.n, x.n FROM c a, LATERAL (FROM c WHERE c.n <> a.n ORDER BY d(a.v, c.v) LIMIT 2) x WHERE a.n < 15",
		"WITH n AS NOT MATERIALIZED (SELECT t.id FROM q JOIN {t} t APPROX NEAREST 2 BY DISTANCE d(q.v, t.v)) FROM n UNION ALL FROM n",
	} {
		l.expectAsPlain(query, "")
	}

	for _, c := range [][2]string{
		{"SELECT q.id, t.id FROM q JOIN {t} t EXACT NEAREST 3 BY DISTANCE d(q.v, t.v)", "NEAREST is exact"},
		{"SELECT q.id, t.id FROM q JOIN {t} t NEAREST 3 BY DISTANCE d(embed(50), t.v)", "NEAREST is exact"},
		{"SELECT id FROM {t} ORDER BY s(v, embed(50)) LIMIT 5", "farthest"},
		{"SELECT id FROM {t} ORDER BY d(v, embed(50)) * -1 LIMIT 5", "farthest"},
		{"SELECT id FROM {t} ORDER BY d(v, embed(50)) + id LIMIT 5", "more than a distance"},
		{"SELECT id FROM {t} ORDER BY round(d(v, embed(50)), 1), id LIMIT 5", "more than a distance"},
		{"SELECT id FROM {t} ORDER BY d(v, embed(id + 1)), id LIMIT 5", "not between a column"},
		{"SELECT id FROM {t} ORDER BY d(v, embed(50)) NULLS FIRST, id LIMIT 5", "NULLs come first"},
		{"SELECT id FROM {t} ORDER BY d(v, embed(50)) LIMIT (SELECT 5)", "not a constant"},
		{"SELECT id FROM {t} ORDER BY d(v, embed(50)) LIMIT 10001", "more than 10000"},
		{"SELECT id FROM {t} ORDER BY array_distance(v, (SELECT embed(50))) LIMIT 5", "its metric is cosine"},
		{"SELECT id FROM {t} WHERE id IN (SELECT id FROM q) ORDER BY d(v, embed(50)) LIMIT 3", "against a subquery"},
		{"SELECT id FROM {t} t JOIN q USING (id) ORDER BY d(t.v, embed(50)) LIMIT 3", "a join comes before"},
		{"SELECT id, count(*) OVER () FROM {t} ORDER BY d(v, embed(50)) LIMIT 3", "needs all rows"},
		{"SELECT a.id FROM {t} a, {t} b WHERE b.id = 21 ORDER BY d(a.v, b.v) LIMIT 3", "either table"},
		{"WITH c AS (SELECT *, random() FROM {t}) SELECT q.id, c.id FROM q JOIN c APPROX NEAREST 3 BY DISTANCE d(q.v, c.v)", "its WITH"},

		// Rows without a distance belong to these answers.
		{"SELECT q.id, n.id FROM odd q, LATERAL (FROM {t} t ORDER BY d(t.v, q.v), id DESC LIMIT 2) n", "read all rows"},
		{"SELECT id FROM {t} ORDER BY d(v, (SELECT v FROM q WHERE false)), id DESC LIMIT 2", "read all rows"},
		{"SELECT q.id, n.id FROM q, LATERAL (FROM {t} t WHERE t.id BETWEEN q.id AND 29 ORDER BY d(t.v, q.v) LIMIT 9) n", "read all rows"},
		{"SELECT id FROM {t} ORDER BY d(v, (SELECT list_resize([0], 16, 0)::FLOAT[16])), id DESC LIMIT 2", "read all rows"},
	} {
		l.expectAsPlain(c[0], c[1])
	}

	l.expectText("0", "SELECT count(*) FROM (FROM q WHERE id > random() + 99) q JOIN lake.db.t APPROX NEAREST BY DISTANCE d(q.v, t.v)")
	l.expectText("5 0", "SELECT count(*), count(t.id) FROM q LEFT JOIN (FROM lake.db.t WHERE id < 0) t APPROX NEAREST BY DISTANCE d(q.v, t.v)")
	l.expectFailure("More than one row", "FROM lake.db.t ORDER BY d(v, (SELECT v FROM q)) LIMIT 3")
	l.expectFailure("dimensions must be equal", "FROM lake.db.t WHERE id < 9 ORDER BY list_cosine_distance(v, (SELECT [1, 2])) LIMIT 3")
	// A subquery runs once: the row that it chose is its own nearest.
	l.expectText("true", "SELECT x < 1e-6 FROM (SELECT d(v, (SELECT v FROM plain WHERE v NOTNULL ORDER BY random() LIMIT 1)) AS x FROM lake.db.t ORDER BY x LIMIT 1)")

	l.rows("PREPARE p AS SELECT t.id FROM q, LATERAL (FROM lake.db.t WHERE brand = $1 ORDER BY d(t.v, q.v) LIMIT 2) t WHERE q.id = $2 ORDER BY 1")
	l.expectText(l.text("SELECT id FROM (FROM plain WHERE brand = 4 ORDER BY d(v, embed(22)) LIMIT 2) ORDER BY 1"), "EXECUTE p(4, 22)")
	l.expectText("ivf-flat(v)", "SELECT indexes[1] FROM paimon_scan_stats()")

	l.rows("RESET paimon_approximate_order_by")
	l.rows("FROM q JOIN lake.db.t APPROX NEAREST BY DISTANCE d(q.v, t.v) ORDER BY 1 - s(t.v, (SELECT embed(1))) LIMIT 3")
	l.expectText("0 0", "SELECT len(indexes), len(notes) FROM paimon_scan_stats()")
}

func TestMaxDistanceFindsEveryPair(t *testing.T) {
	for metric, distance := range map[string]string{
		"l2": "array_distance(a.v, b.v) ** 2 <= 1.9001", "cosine": "array_cosine_distance(a.v, b.v) <= 0.1", "dot": "-array_dot_product(a.v, b.v) <= -7.0001",
	} {
		l := newNearLake(t, metric)
		_, radius, _ := strings.Cut(distance, "<=")
		want := l.text("SELECT a.id, b.id FROM odd a, plain b WHERE a.id <> b.id AND b.brand > 0 AND %s ORDER BY ALL", distance)
		if len(want) < 1000 {
			t.Fatalf("%s: too few pairs: %s", metric, want)
		}
		const pairs = "SELECT a.id, b.id FROM odd a, paimon_vector_search('lake.db.t', 'v', a.v, max_distance := %s%s) b WHERE a.id <> b.id AND b.brand > 0 ORDER BY ALL"
		l.expectText(want, pairs, radius, "")
		l.expectText("0 true", "SELECT sum(len(indexes)), bool_or(notes[1] LIKE '%%could miss rows%%') FROM paimon_scan_stats()")
		for _, more := range []string{", use_index := true", ", nprobe := 4", ", k := 9223372036854775807"} {
			l.expectText(want, pairs, radius, more)
			l.expectText("ivf-flat(v)", "SELECT max(indexes[1]) FROM paimon_scan_stats()")
		}
	}
}

func TestDotIsNeverStored(t *testing.T) {
	l := newVectorLake(t)
	for name, how := range map[string]string{"a": "metric := 'DOT'", "b": "options := MAP {'ivf-flat.metric': 'dot'}"} {
		l.fill(name, 50)
		l.rows("CALL paimon_create_index('lake.db.%s', 'v', type := 'ivf-flat', %s)", name, how)
		l.expectText("inner_product", "SELECT metric FROM paimon_indexes('lake.db.%s')", name)
	}
	l.rows(`CREATE TABLE lake.db.c (id INT PRIMARY KEY, v FLOAT[2]) WITH ('bucket' = '1', 'deletion-vectors.enabled' = 'true',
		'pk-vector.index.columns' = 'v', 'fields.v.pk-vector.index.type' = 'ivf-flat', 'fields.v.pk-vector.distance.metric' = 'dot',
		'fields.v.pk-vector.index.options' = '{"metric": "dot"}')`)
	l.rows("ALTER TABLE lake.db.c SET ('ivf-flat.metric' = 'Dot')")
	for _, o := range [][3]string{
		{"a", "fields.v.metric", "inner_product"}, {"b", "fields.v.metric", "inner_product"}, {"c", "ivf-flat.metric", "inner_product"},
		{"c", "fields.v.pk-vector.distance.metric", "inner_product"}, {"c", "fields.v.pk-vector.index.options", `{"metric": "inner_product"}`},
	} {
		if got := l.option(o[0], o[1]); got != o[2] {
			t.Errorf("option %s of %s is %s", o[1], o[0], got)
		}
	}
}
