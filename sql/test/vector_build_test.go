package test

import (
	"fmt"
	"path/filepath"
	"testing"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/table"
)

var vectorTypes = []string{"ivf-flat", "ivf-sq", "ivf-rq", "ivf-pq"}

// vectorLake is a warehouse attached as lake, in whose schema db new tables lie. embed(i) is a vector of 16 elements.
type vectorLake struct {
	client
	dir string
}

const withRowIDs = "'row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true', 'deletion-vectors.enabled' = 'true'"

func newVectorLake(t *testing.T) vectorLake {
	l := vectorLake{connect(t), t.TempDir()}
	l.rows("ATTACH %s AS lake (TYPE paimon); CREATE SCHEMA lake.db", quote(l.dir))
	l.rows("%s", "CREATE MACRO embed(i) AS list_transform(range(16), lambda c: (hash(i::BIGINT % 30, c) % 100 + hash(i::BIGINT, c) % 40) / 50 - 1)::FLOAT[16]")
	return l
}

// fill makes a data-evolution table of so many rows, every tenth of which has no vector.
func (l vectorLake) fill(name string, rows int) {
	l.rows("CREATE TABLE lake.db.%s WITH (%s) AS SELECT i AS id, embed(i) AS v FROM range(0) t(i)", name, withRowIDs)
	l.append(name, 0, rows)
}

func (l vectorLake) append(name string, from, to int) {
	l.rows("INSERT INTO lake.db.%s SELECT i, if(i %% 10 = 9, NULL, embed(i)::FLOAT[]) FROM range(%d, %d) t(i)", name, from, to)
}

func (l vectorLake) option(name, key string) string {
	t, err := table.Open(l.t.Context(), paimontest.Env(l.t), catalog.At(filepath.Join(l.dir, "db.db", name)), nil, nil)
	if err != nil {
		l.t.Fatal(err)
	}
	return t.Schema.Config.Options[key]
}

// expectNearest checks searches through the index alone against DuckDB's own distances.
func (l vectorLake) expectNearest(name, indexType, metric string) {
	l.t.Helper()
	function := map[string]string{"l2": "array_distance", "cosine": "array_cosine_distance", "inner_product": "array_negative_inner_product"}[metric]
	l.rows("CREATE OR REPLACE TABLE plain AS FROM lake.db.%s WHERE v IS NOT NULL", name)
	for _, seed := range []int{100_001, 100_002} {
		want := l.text("SELECT id FROM plain ORDER BY %s(v::FLOAT[16], embed(%d)) LIMIT 5", function, seed)
		l.expectText(want, "SELECT id FROM paimon_vector_search('lake.db.%s', 'v', embed(%d), 5, search_mode := 'fast', refine_factor := 8)", name, seed)
		l.expectText(indexType+"(v) 0 "+metric, "SELECT indexes[1], len(notes), metric FROM paimon_scan_stats()")
	}
}

func TestEachVectorTypeAndMetric(t *testing.T) {
	l := newVectorLake(t)
	l.fill("t", 3000)
	for _, indexType := range vectorTypes {
		for _, metric := range []string{"l2", "cosine", "inner_product"} {
			l.expectText("1 3000", "SELECT files, rows FROM paimon_create_index('lake.db.t', 'V', type := '%s', metric := '%s')", indexType, metric)
			l.expectText(metric+" 3000", "SELECT metric, rows_covered FROM paimon_indexes('lake.db.t')")
			l.expectNearest("t", indexType, metric)
			if got := l.option("t", "fields.v.metric") + " " + l.option("t", "vector-index.search-mode"); got != metric+" full" {
				t.Errorf("the table's metric and mode are %s", got)
			}
			l.expectText("1 3000", "SELECT files, rows FROM paimon_drop_index('lake.db.t', 'v', type := '%s')", indexType)
		}
	}
	l.expectText("0", "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'EXTENSION'")
}

func TestVectorShardsFollowTheTable(t *testing.T) {
	l := newVectorLake(t)
	l.fill("t", 2500)
	const build = "SELECT files, rows FROM paimon_create_index('lake.db.t', 'v', type := 'ivf-sq', options := MAP {'global-index.row-count-per-shard': '1000'}%s)"
	l.expectText("3 2500", build, ", metric := 'cosine'")
	l.expectText("0 0", build, "")

	l.append("t", 2500, 3200)
	l.rows("DELETE FROM lake.db.t WHERE id %% 7 = 0")
	l.expectText("2 700", build, "")
	l.expectNearest("t", "ivf-sq", "cosine")

	l.rows("ALTER TABLE lake.db.t SET ('global-index.column-update-action' = 'IGNORE')")
	l.rows("UPDATE lake.db.t SET v = embed(100001) WHERE id = 2600")
	l.expectText("2 700", build, "")
	l.expectText("2600", "SELECT id FROM paimon_vector_search('lake.db.t', 'v', embed(100001), 1, search_mode := 'fast')")

	// As in Java, rows without any vector get no file.
	l.rows("INSERT INTO lake.db.t SELECT i, NULL FROM range(3200, 3300) t(i)")
	latest := l.text("SELECT max(snapshot_id) FROM paimon_snapshots('lake.db.t')")
	l.expectText(latest+" 0 0", "CALL paimon_create_index('lake.db.t', 'v', type := 'ivf-sq')")
	l.expectNearest("t", "ivf-sq", "cosine")
}

func TestABuildKeepsTheMetricOfSearches(t *testing.T) {
	l := newVectorLake(t)
	for i, c := range []struct{ options, arguments, want string }{
		{"'owner' = 'me'", "", "l2"},
		{"'ivf-flat.metric' = 'cosine'", "", "cosine"},
		{"'fields.v.distance.metric' = 'inner-product'", "", "inner_product"},
		{"'fields.v.distance.metric' = 'l2'", ", options := MAP {'ivf-flat.metric': 'COSINE'}", "cosine"},
	} {
		name := fmt.Sprint("t", i)
		l.fill(name, 100)
		l.rows("ALTER TABLE lake.db.%s SET (%s, 'global-index.search-mode' = 'fast')", name, c.options)
		l.rows("CALL paimon_create_index('lake.db.%s', 'v', type := 'ivf-flat'%s)", name, c.arguments)
		l.expectNearest(name, "ivf-flat", c.want)
		if mode := l.option(name, "vector-index.search-mode"); mode != "" {
			t.Errorf("the owner's mode was overridden by %s", mode)
		}
	}
	if got := l.option("t3", "fields.v.distance.metric") + l.option("t3", "fields.v.metric"); got != "cosine" {
		t.Errorf("the column's metrics are %s", got)
	}
	l.rows(`CREATE TABLE lake.db.odd WITH (%s) AS SELECT embed(1) AS "a.b"`, withRowIDs)
	l.rows("CALL paimon_create_index('lake.db.odd', 'a.b', type := 'ivf-rq', metric := 'cosine')")
	if got := l.option("odd", "ivf-rq.metric"); got != "cosine" {
		t.Errorf("a column that can have no options left the type's metric at %q", got)
	}
}

func TestVectorIndexOfAPrimaryKeyTable(t *testing.T) {
	l := newVectorLake(t)
	l.rows("CREATE TABLE lake.db.t (id INT PRIMARY KEY, v FLOAT[16]) WITH ('bucket' = '2', 'deletion-vectors.enabled' = 'true')")
	l.append("t", 0, 2000)
	const build = "SELECT files, rows FROM paimon_create_index('lake.db.t', 'v', type := 'ivf-rq'%s)"
	l.expectFailure("'pk-vector.index.columns' = 'v' and 'fields.v.pk-vector.index.type' = 'ivf-rq'", build, "")
	l.rows(`ALTER TABLE lake.db.t SET ('pk-vector.index.columns' = 'v', 'fields.v.pk-vector.index.type' = 'ivf-rq',
		'fields.v.pk-vector.index.options' = '{"rq.bits": 8, "ivf-rq.nlist": "3"}')`)
	l.expectFailure("define the index's metric as 'inner_product', not 'l2'", build, ", metric := 'l2'")
	// The compaction is for the files from before the definition.
	l.rows("CALL paimon_compact('lake.db.t'); INSERT INTO lake.db.t VALUES (5, ['nan'::FLOAT] || (embed(5)::FLOAT[])[2:])")
	l.expectFailure("the vector of the row with id = 5 has NaN as element 1", build, "")

	// The level of the row that was bad is left without vectors, and has an empty file. So has each bucket's of delete records.
	l.rows("DELETE FROM lake.db.t WHERE id < 100")
	l.expectText("5 1710", build, "")
	l.expectText("0 0", build, "")
	l.expectNearest("t", "ivf-rq", "inner_product")
	l.expectText("03000000 08000000", "SELECT DISTINCT hex(content[17:20]), hex(content[29:32]) FROM read_blob(%s) WHERE content[1:4] = 'QRVI'",
		quote(filepath.Join(l.dir, "db.db/t/index/*")))

	l.append("t", 1900, 2100)
	l.expectText("2 180", build, "")
	l.expectNearest("t", "ivf-rq", "inner_product")
	l.expectText("7 1890", "SELECT files, rows FROM paimon_drop_index('lake.db.t', 'v', type := 'ivf-rq')")
}

func TestVectorIndexesThatJavaBuiltAreContinued(t *testing.T) {
	c, table := connect(t), quote(paimontest.CopyTable(t, "ivf-sq-inner-product-partitions"))
	c.expectText("1 300", "SELECT files, rows FROM paimon_create_index(%s, 'embedding', type := 'ivf-sq')", table)
	c.expectText("inner_product 1", "SELECT metric, (rows_covered = rows_total)::INT FROM paimon_indexes(%s) WHERE type = 'ivf-sq'", table)
}

func TestBadVectorsNameTheirRow(t *testing.T) {
	l := newVectorLake(t)
	l.rows("CREATE TABLE lake.db.t WITH (%s) AS SELECT i AS id, if(i < 3, NULL, [i, 1])::FLOAT[] AS v FROM range(10) t(i)", withRowIDs)
	const build = "SELECT files FROM paimon_create_index('lake.db.t', 'v', type := 'ivf-pq', options := MAP {'global-index.row-count-per-shard': '8'})"
	for i, c := range [][2]string{
		{"[1, 'nan'::FLOAT]", "has NaN as element 2"}, {"['-inf'::FLOAT, 1]", "has -Inf as element 1"}, {"[1, NULL]", "has NULL as element 2"},
		{"[1, 2, 3]", "has 3 elements, not 2"}, {"[]", "has 0 elements, not 2"}, {"[1e30, 1]", "is longer than"},
	} {
		l.rows("INSERT INTO lake.db.t VALUES (-1, %s)", c[0])
		l.expectFailure(fmt.Sprintf("ivf-pq(v) cannot be built: the vector of the row with _ROW_ID %d %s", 10+i, c[1]), build)
		l.rows("DELETE FROM lake.db.t WHERE id = -1")
	}
	l.expectText("0", "SELECT count(*) FROM glob(%s)", quote(filepath.Join(l.dir, "db.db/t/index/vector-*")))
	l.expectText("2", build)
	l.expectText("7", "SELECT id FROM paimon_vector_search('lake.db.t', 'v', [7.1, 1], 1)")
}

func TestVectorIndexRefusals(t *testing.T) {
	l := newVectorLake(t)
	l.rows("CREATE TABLE lake.db.t WITH (%s) AS SELECT 1 AS id, embed(1) AS v, embed(1) AS taken, [1.5]::DOUBLE[] AS wide", withRowIDs)
	l.rows("CALL paimon_create_index('lake.db.t', 'taken', type := 'ivf-sq', metric := 'cosine')")
	for arguments, want := range map[string]string{
		"'v', type := 'diskann'":                    "for vectors ivf-flat, ivf-sq, ivf-rq and ivf-pq",
		"'id', type := 'ivf-sq'":                    "needs a VECTOR or ARRAY of FLOAT, but id is INT",
		"'wide', type := 'ivf-sq'":                  "is ARRAY<DOUBLE>; cast vectors with ::FLOAT[]",
		"'v,taken', type := 'ivf-sq'":               "has one column",
		"'id', metric := 'l2'":                      "a btree index has no metric",
		"'v', type := 'ivf-sq', metric := 'near'":   "unknown metric 'near'",
		"'taken', type := 'ivf-pq'":                 "has an index of type 'ivf-sq'",
		"'taken', type := 'ivf-sq', metric := 'l2'": "has the metric 'cosine', not 'l2'",

		"'v', type := 'ivf-sq', metric := 'l2', options := MAP {'ivf-sq.metric': 'cosine'}": "but option 'ivf-sq.metric' is 'cosine'",
		"'v', type := 'ivf-sq', options := MAP {'ivf-sq.nlist': '0'}":                       "must be a number from 1 to 65535",
		"'v', type := 'ivf-sq', options := MAP {'ivf-sq.rq.bits': '2'}":                     "option 'ivf-sq.rq.bits' is not supported",
		"'v', type := 'ivf-rq', options := MAP {'fields.v.rq.bits': '9'}":                   "must be a number from 1 to 8",
		"'v', type := 'ivf-pq', options := MAP {'ivf-pq.pq.m': '5'}":                        "must divide the vectors' 16 elements",
		"'v', type := 'ivf-pq', options := MAP {'ivf-pq.pq.code-ratio': 'nan'}":             "must be above 0",
		"'v', type := 'ivf-pq', options := MAP {'ivf-pq.use-opq': 'true'}":                  "option 'ivf-pq.use-opq' is not supported",
		"'v', type := 'ivf-pq', options := MAP {'global-index.row-count-per-shard': '0'}":   "must be a positive number",
	} {
		l.expectFailure(want, "CALL paimon_create_index('lake.db.t', %s)", arguments)
	}
	l.rows("INSERT INTO lake.db.t (id) FROM range(1100000)")
	l.expectFailure("would have more than", "CALL paimon_create_index('lake.db.t', 'v', type := 'ivf-sq', options := MAP {'global-index.row-count-per-shard': '1'})")
	l.rows("CREATE TABLE lake.db.plain AS SELECT embed(1) AS v")
	l.expectFailure("'row-tracking.enabled' = 'true'", "CALL paimon_create_index('lake.db.plain', 'v', type := 'ivf-sq')")
}

func TestVectorBuildsAreAlikeOnAnyThreadsAndSpill(t *testing.T) {
	l := newVectorLake(t)
	l.rows(`CREATE TABLE lake.db.t WITH (%s) AS SELECT flatten(list_transform(range(16), lambda c: embed(i + c)::FLOAT[]))::FLOAT[256] AS v
		FROM range(300) t(i), range(200)`, withRowIDs)
	const build = "CALL paimon_create_index('lake.db.t', 'v', type := 'ivf-sq', options := MAP {'ivf-sq.nlist': '16'})"
	l.rows("SET memory_limit = '70MB'; SET temp_directory = ''")
	l.expectFailure("the vectors do not fit in memory", build)
	l.rows("SET temp_directory = %s", quote(t.TempDir()))
	// Sixteen lists train on few enough vectors that the limit does not matter.
	for _, setting := range []string{"threads = 3", "threads = 1", "memory_limit = '1GB'"} {
		l.rows("SET %s; %s; CALL paimon_drop_index('lake.db.t', 'v', type := 'ivf-sq')", setting, build)
	}
	l.expectText("3 1", "SELECT count(*), count(DISTINCT md5(content)) FROM read_blob(%s)", quote(filepath.Join(l.dir, "db.db/t/index/*")))
}
