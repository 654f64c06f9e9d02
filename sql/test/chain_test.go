package test

import (
	"fmt"
	"strings"
	"testing"
)

const chainRows = "'testdata/chain-days/expected/latest.parquet'"

func attachChain(t *testing.T) warehouse {
	t.Helper()
	w := attachWarehouse(t)
	w.copyCase("chain-days", "db.db/t")
	w.rows("USE lake.db")
	return w
}

// editChain changes the latest schema of the snapshot branch, whose options order the chain.
func (w warehouse) editChain(old, replacement string) {
	const path = "db.db/t/branch/branch-full/schema/schema-6"
	w.write(path, strings.Replace(w.read(path), old, replacement, 1))
}

func TestEveryReadOfAChainSeesItsRows(t *testing.T) {
	w := attachChain(t)
	for ours, java := range map[string]string{
		"SELECT dt, count(*), min(id), max(seq) FROM t GROUP BY dt ORDER BY dt":      "SELECT dt, count(*), min(id), max(seq) FROM %s GROUP BY dt ORDER BY dt",
		"SELECT id, dt FROM t AT (TIMESTAMP => TIMESTAMP '2200-01-01') ORDER BY ALL": "SELECT id, dt FROM %s ORDER BY ALL",
		`FROM (SELECT id, dt FROM paimon_scan('t', shard := 0, shards := 2) UNION ALL SELECT id, dt FROM paimon_scan('t', shard := 1, shards := 2))
			ORDER BY ALL`: "SELECT id, dt FROM %s ORDER BY ALL",
		"SELECT id, dt FROM paimon_vector_search('t', 'embedding', [4, 0], 3) ORDER BY ALL": `FROM (SELECT id, dt FROM %s
			ORDER BY list_distance(embedding, [4, 0]) LIMIT 3) ORDER BY ALL`,
		"SELECT id, v FROM paimon_vector_search('t', 'embedding', [3, 3], 2) WHERE dt = '20260303' ORDER BY ALL": `FROM (SELECT id, v FROM %s
			WHERE dt = '20260303' ORDER BY list_distance(embedding, [3, 3]) LIMIT 2) ORDER BY ALL`,
		"SELECT id, dt FROM paimon_full_text_search('t', 'v', 'b2', 100) ORDER BY ALL":        "SELECT id, dt FROM %s WHERE v = 'b2' ORDER BY ALL",
		"SELECT id, dt FROM paimon_full_text_search('t', 'dt', '20260308', 100) ORDER BY ALL": "SELECT id, dt FROM %s WHERE dt = '20260308' ORDER BY ALL",
	} {
		w.expect(ours, w.text(java, chainRows))
	}
	w.expect("SELECT seq FROM paimon_scan('t', merge := false) WHERE dt = '20260302' AND id = 4 ORDER BY seq", "1 2")
	// With the main branch as the snapshot branch, its one day starts the chain.
	w.expect(`SELECT id FROM paimon_scan('t', options := MAP {'scan.fallback-snapshot-branch': 'main'}) WHERE dt = '20260307' ORDER BY id`, "6 100")
	w.expect("SELECT count(*) FROM t$partitions", w.text("SELECT count(DISTINCT dt) FROM %s", chainRows))
}

// The delta branch had its commit first, and the main branch has none.
func TestAChainAtATimeWhenABranchWasEmpty(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("chain-groups", "db.db/t")
	first := w.text("SELECT epoch_ms(commit_time) FROM lake.db.t$branch_changes$snapshots")
	const at = "SELECT a, b IS NULL FROM paimon_scan('lake.db.t', options := MAP {'scan.timestamp-millis': '%s'}) WHERE region = 'eu' AND hour = '10'"
	w.expect(fmt.Sprintf(at, first), "x3 true")
	w.expectError(fmt.Sprintf(at, "1000"), "no snapshot at or before")
	w.expectError("FROM lake.db.t AT (VERSION => 'nothing')", "nothing")
	w.expectError("FROM lake.db.t AT (VERSION => '1')", "no snapshots")
}

func TestAChainIsNotChanged(t *testing.T) {
	w := attachChain(t)
	for _, statement := range []string{
		"INSERT INTO %s (id, seq, dt) VALUES (1, 1, '20260401')", "DELETE FROM %s", "UPDATE %s SET v = ''", "ALTER TABLE %s ADD x INT",
		"CALL paimon_compact('%s')", "CALL paimon_create_index('%s', 'v')", "CALL paimon_create_tag('%s', 'now')",
	} {
		for _, table := range []string{"t", "t$branch_changes"} {
			w.expectError(fmt.Sprintf(statement, table), "chain-table.enabled")
		}
	}
	w.expectError("FROM paimon_changes('t', 0)", "changes of a chain table")
}

func TestABrokenChainIsRefused(t *testing.T) {
	w := attachChain(t)
	w.expectError("FROM paimon_scan('t', options := MAP {'scan.fallback-delta-branch': 'none'})", "branch 'none', named by scan.fallback-delta-branch")
	w.expectError("FROM paimon_scan('testdata/chain-backwards/table')", "but is not later")
	w.editChain("yyyyMMdd", "yyyy-MM-dd")
	w.expectError("FROM t", "the partition dt=20260301 is no time")
	w.expect("SELECT count(*) FROM t WHERE dt <= '20260301'", w.text("SELECT count(*) FROM %s WHERE dt <= '20260301'", chainRows))
	w.editChain("yyyy-MM-dd", "yyyy-ww")
	w.expectError("SELECT count(*) FROM t", "ww is not supported")
	w.editChain(`"INT"`, `"BIGINT"`)
	w.expectError("FROM t", "must have the types")
}
