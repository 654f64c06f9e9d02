"""The engines use the indexes that DuckDB builds, and go on writing the tables that have them."""

import contextlib
import json

import pytest
from engine import EngineError
from lake import Lake

EVOLVING = "'row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true', 'deletion-vectors.enabled' = 'true'"
KEYED = "'primary-key' = 'id', 'bucket' = '1', 'deletion-vectors.enabled' = 'true'"

ROWS = """SELECT i::INT AS id, i::INT * 3 AS n, nullif('s' || i % 7, 's0') AS s, DATE '2026-01-01' + i::INT AS dt,
    (i / 4)::DECIMAL(20, 2) AS price FROM range(1000) r(i)"""
INDEXES = {"n": "btree", "s": "bitmap", "dt": "btree", "price": "btree"}
CONDITIONS = ["n IN (30, 31, 2997)", "s = 's3' AND n < 300", "s IS NULL OR dt <= DATE '2026-01-03'", "price > 249.25"]


def complains_of_index_files(lake: Lake, query: str) -> bool:
    """Java fails on a file that it cannot read, or under a primary key warns and scans."""
    logged = lake.engine.log.stat().st_size
    with contextlib.suppress(EngineError):
        lake.engine.run(query)
    return f"{lake.name}.db/t/index/".encode() in lake.engine.log.read_bytes()[logged:]


def assert_uses_index(lake: Lake, query: str) -> None:
    """Right rows do not show that an index was used. Missing its files does."""
    assert not complains_of_index_files(lake, query)
    folder = lake.engine.warehouse / f"{lake.name}.db/t/index"
    hidden = folder.rename(folder.with_name("hidden"))
    assert complains_of_index_files(lake, query)
    hidden.rename(folder)


@pytest.mark.parametrize("keyed", [False, True], ids=["data-evolution", "key"])
@pytest.mark.parametrize("engine", ["spark", "flink"], indirect=True)
def test_scalar_indexes(lake: Lake, keyed: bool) -> None:
    lake.db.execute(
        f"CREATE TABLE t WITH ({KEYED if keyed else EVOLVING}) AS {ROWS}; CREATE TEMP TABLE truth AS {ROWS}"
    )
    if keyed:
        lake.db.execute("ALTER TABLE t SET ('pk-btree.index.columns' = 'n,dt,price', 'pk-bitmap.index.columns' = 's')")
        lake.db.execute("INSERT INTO t FROM t LIMIT 1; CALL paimon_compact('t')")
    for column, kind in INDEXES.items():
        lake.db.execute(f"CALL paimon_create_index('t', '{column}', type := '{kind}')")

    def check(conditions: list[str]) -> None:
        for condition in conditions:
            lake.agree(f"SELECT * FROM t WHERE {condition}", f"FROM truth WHERE {condition}")
            assert lake.ours(f"FROM t WHERE {condition}") == lake.ours(f"FROM truth WHERE {condition}")

    check(CONDITIONS)
    for condition in ("n = 30", "s = 's3'"):
        assert_uses_index(lake, f"SELECT * FROM t WHERE {condition}")

    # The new row is outside the indexes, which Paimon's default search mode would leave out.
    insert, delete = "INSERT INTO {} VALUES (1000, 31, 's3', DATE '2025-01-01', 300)", "DELETE FROM {} WHERE id = 10"
    lake.engine.run(insert.format("t"))
    lake.db.execute(f"{insert.format('truth')}; {delete.format('truth')}; {delete.format('t')}")
    check(CONDITIONS[:2])
    lake.engine.run(f"CALL sys.compact(`table` => '{lake.name}.t', options => 'compaction.min.file-num=2')")
    if not keyed:
        lake.engine.run(
            f"CALL sys.create_global_index(`table` => '{lake.name}.t', index_column => 'n', index_type => 'btree')"
        )
    check(CONDITIONS[:2])
    lake.db.execute("CALL paimon_refresh_indexes('t')")
    check(CONDITIONS[:2])


def nearest(lake: Lake, vector: str) -> list[int]:
    call = f"""CALL sys.vector_search(`table` => '{lake.name}.t', vector_column => 'v', query_vector => '{vector}',
        top_k => 3, projection => 'id')"""
    return sorted(int(json.loads(row[0])["id"]) for row in lake.engine.run(call))


VECTOR_TABLES = {
    "vector": ("FLOAT[2]", EVOLVING),
    "array": ("FLOAT[]", EVOLVING),
    "key": (
        "FLOAT[2]",
        f"""{KEYED}, 'pk-vector.index.columns' = 'v', 'fields.v.pk-vector.index.type' = 'ivf-flat',
        'fields.v.pk-vector.distance.metric' = 'l2'""",
    ),
}


# In Spark 4.0.5, Paimon 2.1.0's table-valued functions fail with a NoSuchMethodError.
@pytest.mark.parametrize("table", VECTOR_TABLES)
@pytest.mark.parametrize("engine", ["flink"], indirect=True)
def test_vector_index(lake: Lake, table: str) -> None:
    kind, options = VECTOR_TABLES[table]
    lake.db.execute(f"CREATE TABLE t WITH ({options}) AS SELECT i::INT id, [i, 1]::{kind} v FROM range(200) r(i)")
    lake.db.execute("CALL paimon_create_index('t', 'v', type := 'ivf-flat', metric := 'l2')")
    assert nearest(lake, "50.1,1") == [49, 50, 51]
    lake.db.execute("DELETE FROM t WHERE id = 49")
    assert nearest(lake, "50.1,1") == [50, 51, 52]
    lake.engine.run("INSERT INTO t SELECT id + 1000, v FROM t WHERE id = 50")
    assert nearest(lake, "50.1,1") == [50, 51, 1050]
    assert lake.ours("SELECT id FROM paimon_vector_search('t', 'v', [50.1, 1], 3)") == ["[1050]", "[50]", "[51]"]
    lake.agree_on_table("t")


@pytest.mark.parametrize("engine", ["spark", "flink"], indirect=True)
def test_full_text_index(lake: Lake) -> None:
    """The engines' jars lack this type of index, which matters only to conditions on its column."""
    lake.db.execute(f"CREATE TABLE t WITH ({EVOLVING}) AS SELECT i::INT AS id, 'word' || i AS s FROM range(100) r(i)")
    lake.db.execute("CALL paimon_create_index('t', 's', type := 'full-text')")
    lake.engine.run("INSERT INTO t VALUES (100, 'word7 again')")
    lake.engine.run(f"CALL sys.compact(`table` => '{lake.name}.t', options => 'compaction.min.file-num=2')")
    assert lake.ours("SELECT id FROM paimon_full_text_search('t', 's', 'word7', 5)") == ["[100]", "[7]"]
    lake.agree("SELECT * FROM t WHERE id > 97")
    with pytest.raises(EngineError, match="Can't find global index for type: full-text"):
        lake.engine.run("SELECT id FROM t WHERE s = 'word7'")
    lake.db.execute("ALTER TABLE t SET ('global-index.enabled' = 'false')")
    lake.agree("SELECT id FROM t WHERE s = 'word7'", "SELECT 7")
