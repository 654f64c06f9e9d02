"""DuckDB and an engine take turns at one table. A table of DuckDB's own gets the same changes, and is the truth."""

from dataclasses import dataclass

import pytest
from lake import Lake


@dataclass
class Kind:
    options: str = ""
    key: str = ""
    partitioned: bool = False


KINDS = {
    "append": Kind(partitioned=True),
    "append-buckets": Kind("bucket=3 bucket-key=id"),
    "append-deletion-vectors": Kind("deletion-vectors.enabled=true", partitioned=True),
    "data-evolution": Kind("row-tracking.enabled=true data-evolution.enabled=true deletion-vectors.enabled=true"),
    "key-dynamic-buckets": Kind("dynamic-bucket.target-row-num=8", key="id"),
    "key-fixed-buckets": Kind("bucket=3", key="p,id", partitioned=True),
    "key-deletion-vectors": Kind("bucket=2 deletion-vectors.enabled=true", key="id"),
}


def insert(start: int, stop: int) -> str:
    return "INSERT INTO {t} VALUES " + ", ".join(f"({i}, 'p{i % 2}', 'v{i}', {i}.25)" for i in range(start, stop))


def update(where: str) -> str:
    return f"UPDATE {{t}} SET v = v || '!', n = n + 1 WHERE {where}"


def delete(where: str) -> str:
    return f"DELETE FROM {{t}} WHERE {where}"


def merge(*ids: int) -> str:
    source = " UNION ALL ".join(f"SELECT {i} AS id" for i in ids)
    return f"""MERGE INTO {{t}} AS t USING ({source}) AS s ON t.id = s.id
        WHEN MATCHED AND s.id = {ids[0]} THEN DELETE WHEN MATCHED THEN UPDATE SET v = 'merged'
        WHEN NOT MATCHED THEN INSERT (id, p, v, n) VALUES (s.id, 'p2', 'new', 0)"""


class Turns:
    def __init__(self, lake: Lake, kind: Kind) -> None:
        self.lake = lake
        lake.db.execute("CREATE TEMP TABLE truth (id INT, p VARCHAR, v VARCHAR, n DECIMAL(10, 2))")
        options = dict(option.split("=") for option in kind.options.split())
        if kind.key:
            options["primary-key"] = kind.key
        listed = ", ".join(f"'{name}' = '{value}'" for name, value in options.items())
        lake.db.execute(
            "CREATE TABLE t (id INT, p VARCHAR, v VARCHAR, n DECIMAL(10, 2))"
            + " PARTITIONED BY (p)" * kind.partitioned
            + f" WITH ({listed})" * bool(options)
        )

    def ours(self, *statements: str) -> None:
        for sql in statements:
            self.lake.db.execute(sql.format(t="t"))
            self.lake.db.execute(sql.format(t="truth"))
        self.check()

    def theirs(self, *statements: str) -> None:
        for sql in statements:
            self.lake.engine.run(sql.format(t="t"))
            self.lake.db.execute(sql.format(t="truth"))
            assert self.lake.ours("FROM t") == self.lake.ours("FROM truth"), sql

    def check(self) -> None:
        self.lake.agree_on_table("t")
        assert self.lake.ours("FROM t") == self.lake.ours("FROM truth")


# Each of Flink's statements starts a cluster, so it gets only the kinds for which its writers have code of their own.
CASES = [("spark", kind) for kind in KINDS] + [
    ("flink", kind)
    for kind in ("append-deletion-vectors", "data-evolution", "key-dynamic-buckets", "key-deletion-vectors")
]


@pytest.mark.parametrize(("engine", "kind"), CASES, indirect=["engine"])
def test_turns(lake: Lake, kind: str) -> None:
    turns, spark = Turns(lake, KINDS[kind]), lake.engine.name == "spark"
    turns.ours(insert(0, 20), update("id % 3 = 0"), delete("id IN (4, 5)"), merge(6, 7, 100))

    turns.theirs(insert(20, 30))
    # Flink changes only rows that have a key, and its MERGE is a procedure.
    if spark or KINDS[kind].key:
        turns.theirs(update("id IN (0, 1, 7, 21)"), delete("id IN (3, 8, 22)"))
    if spark:
        turns.theirs(merge(9, 10, 101))

    turns.ours(update("id IN (1, 2, 23)"), delete("id IN (0, 11, 24)"), insert(30, 35))
    lake.agree("SELECT * FROM t WHERE id IN (1, 11, 31) AND p = 'p1'")

    # Whatever we committed wrongly shows once the engine has deleted all that it takes for unused.
    table = f"`table` => '{lake.name}.t'"
    lake.engine.run(f"CALL sys.compact({table}, options => 'compaction.min.file-num=2')")
    turns.ours(delete("id = 12"))
    lake.db.execute("CALL paimon_compact('t')")
    lake.engine.run(f"CALL sys.expire_snapshots({table}, retain_max => 1, retain_min => 1)")
    if spark:
        [[now]] = lake.engine.run("SELECT string(localtimestamp())")
        lake.engine.run(f"CALL sys.remove_orphan_files({table}, older_than => '{now}', mode => 'local')")
    turns.check()

    lake.engine.run("INSERT OVERWRITE t VALUES (1, 'p0', 'a', 1), (2, 'p1', 'b', 2), (3, 'p2', 'c', 3)")
    lake.db.execute("TRUNCATE truth; INSERT INTO truth VALUES (1, 'p0', 'a', 1), (2, 'p1', 'b', 2), (3, 'p2', 'c', 3)")
    turns.ours(update("id = 1"), insert(4, 6))
