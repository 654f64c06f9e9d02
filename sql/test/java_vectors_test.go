//go:build java

package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const javaVector = "list_transform(range(16), lambda c: (sin((i % 30 + 1) * (c + 1) * 1.7) + sin(i * (c + 3) * 0.37 + c) / 2) * (1 + i % 3 / 4))"

func writeVectors(from, to int) string {
	return fmt.Sprintf("write SELECT i, if(i %% 10 = 9, NULL, %s) FROM range(%d, %d) t(i)", javaVector, from, to)
}

// javaFinds checks that Java's ten nearest rows are mostly those by DuckDB's distances.
func (j javaTable) javaFinds(metric, options string, queries ...int) {
	j.t.Helper()
	function := map[string]string{"l2": "list_distance", "cosine": "list_cosine_distance", "inner_product": "list_negative_inner_product"}[metric]
	for _, i := range queries {
		vector := j.text("SELECT array_to_string(%s, ',') FROM (SELECT %d AS i)", javaVector, i)
		want := strings.Fields(j.text("SELECT id FROM paimon_scan(%s) WHERE v IS NOT NULL ORDER BY %s(v::FLOAT[], [%s]::FLOAT[]) + 0 LIMIT 10", j.path(), function, vector))
		got := strings.Split(j.java(fmt.Sprintf("nearest v 10 %s %s", vector, options)), ",")
		if found := slices.DeleteFunc(slices.Clone(got), func(id string) bool { return !slices.Contains(want, id) }); len(found) < 9 {
			j.t.Errorf("%s, %s: Java finds %v, not %v", metric, options, got, want)
		}
	}
}

// Re-ranking shows that Java takes our metric from the table, and the fast mode that it uses our files.
const throughIndex = "refine_factor=10 vector-index.search-mode=fast"

func (o oracle) testVectorIndexes(t *testing.T) {
	for _, indexType := range vectorTypes {
		j := o.create(t, "id INT, v VECTOR<FLOAT, 16>"+evolving+"deletion-vectors.enabled=true global-index.row-count-per-shard=2000")
		j.java(writeVectors(0, 3000), "delete where id % 11 = 0")
		for i, metric := range []string{"inner_product", "cosine", "l2"} {
			j.rows("CALL paimon_drop_index(%s, 'v', type := '%s')", j.path(), indexType)
			j.expectText("2", "SELECT files FROM paimon_create_index(%s, 'v', type := '%s', metric := '%s')", j.path(), indexType, metric)
			j.javaFinds(metric, throughIndex, 5000+i, 6001+i)
		}
		j.java(writeVectors(3000, 3500))
		j.javaFinds("l2", "refine_factor=10", 3100)
		j.java("index " + indexType + " v")
		j.javaFinds("l2", throughIndex, 3100)
		j.rows("FROM paimon_vector_search(%s, 'v', range(16))", j.path())
		j.expectText("0", "SELECT len(notes) FROM paimon_scan_stats()")
	}
}

func (o oracle) testPrimaryKeyVectors(t *testing.T) {
	for _, indexType := range vectorTypes {
		warehouse := t.TempDir()
		j := javaTable{connect(t), o, filepath.Join(warehouse, "db.db"), ""}
		j.java("create id INT, v VECTOR<FLOAT, 16> primary key id options bucket=2 deletion-vectors.enabled=true")
		j.java(writeVectors(0, 3000), "compact", "delete where id % 11 = 0",
			"alter set pk-vector.index.columns=v fields.v.pk-vector.distance.metric=cosine fields.v.pk-vector.index.type="+indexType)
		if files := j.build(javaIndex{kind: indexType, columns: "v"}); files < 2 {
			t.Errorf("%d files were built for two buckets", files)
		}
		j.javaFinds("cosine", "refine_factor=10", 5000, 6001)
		j.java(writeVectors(2900, 3200))
		j.javaFinds("cosine", "refine_factor=10", 5000, 3100)
		if files := j.build(javaIndex{kind: indexType, columns: "v"}); files != 0 {
			t.Errorf("Java left %d levels uncovered", files)
		}

		j.rows("ATTACH %s AS lake (TYPE paimon)", quote(warehouse))
		j.rows(`INSERT INTO lake.db."table" SELECT i, %s FROM range(3190, 3500) t(i)`, javaVector)
		j.build(javaIndex{kind: indexType, columns: "v"})
		j.javaFinds("cosine", "refine_factor=10", 3195, 3400)
	}
}
