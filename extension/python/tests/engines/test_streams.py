"""Streaming jobs read what DuckDB commits, and DuckDB reads what a running job commits."""

from collections import Counter

import duckdb
import pytest
from lake import Lake

TABLES = {
    "append": "(id INT, v VARCHAR)",
    "key": "(id INT PRIMARY KEY, v VARCHAR) WITH ('bucket' = '2')",
    "key-input-changelog": "(id INT PRIMARY KEY, v VARCHAR) WITH ('changelog-producer' = 'input')",
    "key-deletion-vectors": "(id INT PRIMARY KEY, v VARCHAR) WITH ('deletion-vectors.enabled' = 'true')",
}


def replay(changes: list[list], keyed: bool) -> list[tuple]:
    """The rows that a consumer of the changes ends up with."""
    if not keyed:
        return sorted(tuple(row) for _, *row in changes)
    latest = {key: (kind, value) for kind, key, value in changes}
    return sorted((key, value) for key, (kind, value) in latest.items() if kind.startswith("+"))


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("engine", ["spark", "flink"], indirect=True)
def test_engine_follows_our_commits(lake: Lake, table: str) -> None:
    keyed = table != "append"
    lake.db.execute(f"CREATE TABLE t {TABLES[table]}; INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    lake.engine.ask("follow", "t")
    lake.wait(lambda changes: replay(changes, keyed) == [(1, "a"), (2, "b"), (3, "c")])

    lake.db.execute("INSERT INTO t VALUES (4, 'd'); CALL paimon_compact('t')")
    if keyed:
        lake.db.execute("UPDATE t SET v = 'B' WHERE id = 2; DELETE FROM t WHERE id = 1")
    lake.db.execute("INSERT INTO t VALUES (5, 'e')")
    changed = [(2, "B")] if keyed else [(1, "a"), (2, "b")]
    lake.wait(lambda changes: replay(changes, keyed) == [*changed, (3, "c"), (4, "d"), (5, "e")])


SOURCE = "source /*+ OPTIONS('continuous.discovery-interval' = '100 ms') */"
SINKS = {
    "defaults": "",
    "lookup": "WITH ('bucket' = '2', 'changelog-producer' = 'lookup')",
    "deletion-vectors": "WITH ('deletion-vectors.enabled' = 'true')",
}


@pytest.mark.parametrize("sink", SINKS)
@pytest.mark.parametrize("engine", ["flink"], indirect=True)
def test_we_read_a_running_job(lake: Lake, sink: str) -> None:
    """The job counts a table of ours by group, so it updates and deletes its results."""
    lake.db.execute("CREATE TABLE source (id INT PRIMARY KEY, g INT) WITH ('bucket' = '1')")
    lake.engine.run(f"CREATE TABLE t (g INT, n BIGINT, PRIMARY KEY (g) NOT ENFORCED) {SINKS[sink]}")
    lake.engine.ask("start", f"INSERT INTO t SELECT g, count(*) FROM {SOURCE} GROUP BY g")
    groups: dict[int, int] = {}
    # More commits than a bucket may have runs, so the job compacts.
    for turn in range(7):
        groups |= {key: key % (9 - turn) for key in range(20 + turn)}
        lake.db.execute(f"INSERT INTO source SELECT i, i % {9 - turn} FROM range({20 + turn}) r(i)")
        counts = sorted(Counter(groups.values()).items())
        lake.wait(lambda _, counts=counts: lake.db.execute("FROM t ORDER BY g").fetchall() == counts)

    with pytest.raises(duckdb.Error, match="streaming"):
        lake.db.execute("DELETE FROM t WHERE g = 0")
    lake.engine.ask("stop")
    lake.agree_on_table("t")
    assert lake.ours("FROM t$snapshots WHERE commit_kind = 'COMPACT'")

    lake.db.execute(f"ATTACH '{lake.engine.warehouse}' AS stopped (TYPE paimon, ASSUME_EXCLUSIVE)")
    lake.db.execute(f"DELETE FROM stopped.{lake.name}.t WHERE g = 0")
    lake.agree("SELECT * FROM t", "FROM (VALUES (1, 9), (2, 8))")


@pytest.mark.parametrize("engine", ["flink"], indirect=True)
def test_we_append_beside_a_running_job(lake: Lake) -> None:
    lake.db.execute("CREATE TABLE source (id INT); CREATE TABLE t (id INT)")
    lake.engine.ask("start", f"INSERT INTO t SELECT * FROM {SOURCE}")
    for turn in range(1, 8):
        lake.db.execute(f"INSERT INTO source VALUES ({turn}); INSERT INTO t VALUES ({-turn})")
        lake.wait(lambda _, turn=turn: lake.db.execute("SELECT count(*) FROM t").fetchall() == [(2 * turn,)])
    lake.engine.ask("stop")
    lake.agree("SELECT * FROM t", "SELECT i FROM range(-7, 8) r(i) WHERE i != 0")
