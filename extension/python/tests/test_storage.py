"""What a query asks of a remote file system, and in what order."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest
from slow_store import SlowStore

Connection = duckdb.DuckDBPyConnection

LOOK_UPS = [
    ("demo-orders", "customer_id = 1042"),
    ("pk-mixed-and-or", "a = 9 AND b = 'b16'"),
    ("btree-single-and-composite", "serial = 1234"),
    ("btree-single-and-composite", "category = 'cat-7' AND item_number = 42"),
    ("btree-file-versions", "k IN (7, 500, 5328)"),
]


def serve(db: Connection, store: SlowStore) -> SlowStore:
    db.register_filesystem(store)
    return store


@pytest.mark.parametrize(("case", "condition"), LOOK_UPS)
def test_a_look_up_waits_for_few_calls(db: Connection, root: Path, case: str, condition: str) -> None:
    store, folder = serve(db, SlowStore()), root / "testdata" / case
    expected = db.execute(f"FROM '{folder}/expected/latest.parquet' WHERE {condition} ORDER BY ALL").fetchall()
    assert expected
    for most in (14, 4):
        rows = db.execute(f"FROM paimon_scan('slow://{folder}/table') WHERE {condition} ORDER BY ALL").fetchall()
        assert rows == expected
        assert "btree" in str(db.execute("SELECT indexes FROM paimon_scan_stats()").fetchall())
        assert not [call for call in store.calls if call.action == "list"]
        chain = store.take_chain()
        assert len(chain) <= most, chain


def test_many_schemas_are_read_together_and_once(db: Connection, root: Path, tmp_path: Path) -> None:
    store, table = serve(db, SlowStore(delay=0.2)), tmp_path / "table"
    shutil.copytree(root / "testdata/btree-file-versions/table", table)
    schema = json.loads((table / "schema/schema-0").read_text())
    schema["options"]["scalar-index.search-mode"] = "full"
    for number in range(1, 500):
        (table / f"schema/schema-{number}").write_text(json.dumps(schema | {"id": number}))
    look_up = f"SELECT k FROM paimon_scan('slow://{table}') WHERE k = 500"
    assert set(db.execute(look_up).fetchall()) == {(500,)}
    assert "btree" in str(db.execute("SELECT indexes FROM paimon_scan_stats()").fetchall())
    assert len(chain := store.take_chain()) <= 14, chain

    db.execute(f"CALL paimon_create_index('{table}', 'id')")
    db.execute(look_up).fetchall()
    assert {Path(call.path).name for call in store.calls if "/schema/" in call.path} == {"schema-499", "schema-500"}


def test_many_index_files_are_opened_together(db: Connection, root: Path, tmp_path: Path) -> None:
    store, table = serve(db, SlowStore(delay=0.2)), tmp_path / "table"
    shutil.copytree(root / "testdata/btree-single-and-composite/table", table)
    options = "MAP {'sorted-index.records-per-file': '21'}"
    [(files,)] = db.execute(f"SELECT files FROM paimon_create_index('{table}', 'id', options := {options})").fetchall()
    assert files > 200
    listed = db.execute(f"SELECT files, notes FROM paimon_indexes('slow://{table}') WHERE columns = ['id']").fetchall()
    assert listed == [(files, [])]
    assert len(chain := store.take_chain()) <= 14, chain


@pytest.mark.parametrize(
    "statement",
    ["FROM duckdb_functions()", "FROM duckdb_types()", "FROM typo", "SELECT typo(1)", "FROM lake.shop.orders"],
)
def test_only_a_listing_of_tables_lists_a_warehouse(db: Connection, root: Path, statement: str) -> None:
    store = serve(db, SlowStore(delay=0))
    db.execute(f"ATTACH 'slow://{root}/testdata/warehouse' AS lake (TYPE paimon)")
    store.take_chain()
    for run in (db.execute, db.sql):
        with suppress(duckdb.CatalogException):
            run(statement).fetchall()
    assert not [call for call in store.calls if call.action == "list"]
    assert ("orders",) in db.sql("SELECT name FROM (SHOW ALL TABLES)").fetchall()


def test_a_scan_reads_ahead(db: Connection, root: Path) -> None:
    store, folder = serve(db, SlowStore()), root / "testdata/append-partitioned"
    db.execute("SET threads = 1")
    rows = db.execute(f"FROM paimon_scan('slow://{folder}/table') ORDER BY ALL").fetchall()
    assert rows == db.execute(f"FROM '{folder}/expected/latest.parquet' ORDER BY ALL").fetchall()
    store.calls = [call for call in store.calls if "/bucket-" in call.path]
    files = len({call.path for call in store.calls})
    assert len(store.take_chain()) <= 4 < files


def test_a_scan_of_large_files_overlaps_them(db: Connection, tmp_path: Path) -> None:
    files, rows = 12, 40_000
    db.execute(
        f"ATTACH '{tmp_path}' AS lake (TYPE paimon); CREATE SCHEMA lake.db; CREATE TABLE lake.db.t (i INT, s TEXT)"
    )
    for start in range(0, files * rows, rows):
        db.execute(f"INSERT INTO lake.db.t SELECT i, md5(i::TEXT) FROM range({start}, {start + rows}) t(i)")
    store, scan = serve(db, SlowStore(delay=0.2)), f"paimon_scan('slow://{tmp_path}/db.db/t')"
    db.execute("SET threads = 1")

    assert db.execute(f"SELECT i FROM {scan} LIMIT 1").fetchall() == [(0,)]
    assert db.execute("SELECT files_read FROM paimon_scan_stats()").fetchall() == [(1,)]

    store.take_chain()
    in_order = "bool_and(i = n - 1 AND s = md5(i::TEXT))"
    answer = db.execute(
        f"SELECT count(*), {in_order} FROM (SELECT *, row_number() OVER () AS n FROM {scan})"
    ).fetchall()
    assert answer == [(files * rows, True)]
    store.calls = [call for call in store.calls if "/bucket-" in call.path]
    assert len(store.take_chain()) < files

    # What was read in vain is freed, and a missing file fails only a query that comes to it.
    for path in (tmp_path / "db.db/t/bucket-0").iterdir():
        if db.execute(f"SELECT min(i) FROM '{path}'").fetchall() == [((files - 1) * rows,)]:
            path.unlink()
    db.execute("SET paimon_cache_size = '0'")
    assert len(db.execute(f"SELECT i, s FROM {scan} LIMIT {2 * rows}").fetchall()) == 2 * rows
    with pytest.raises(duckdb.IOException, match="data file"):
        db.execute(f"SELECT max(length(s)) FROM {scan}").fetchall()
    assert db.execute("SELECT buffer_bytes, open_files FROM paimon_resources()").fetchall() == [(0, 0)]


def test_every_commit_is_seen(db: Connection, root: Path, tmp_path: Path) -> None:
    store, table = serve(db, SlowStore(delay=0)), tmp_path / "table"
    shutil.copytree(root / "testdata/btree-file-versions/table", table)
    hint = table / "snapshot/LATEST"
    first = int(hint.read_text())

    def snapshot() -> int:
        db.execute(f"FROM paimon_scan('slow://{table}') WHERE k = 500").fetchall()
        return int(db.execute("SELECT snapshot_id FROM paimon_scan_stats()").fetchall()[0][0])

    assert snapshot() == first
    db.execute(f"CALL paimon_create_index('{table}', 'id')")
    assert snapshot() == first + 1

    db.execute(f"CALL paimon_drop_index('{table}', 'id')")
    hint.write_text(str(first + 1))  # as if the writer had died before it moved the hint
    store.unreachable = f"snapshot-{first + 2}"
    with pytest.raises(duckdb.IOException, match="the store is unreachable"):
        snapshot()
    store.unreachable = None
    assert [snapshot(), snapshot()] == [first + 2] * 2

    (table / f"snapshot/snapshot-{first + 2}").unlink()
    assert snapshot() == first + 1


def test_missing_and_short_files_are_named(db: Connection, root: Path, tmp_path: Path) -> None:
    serve(db, SlowStore(delay=0))
    shutil.copytree(root / "testdata/codecs-parquet/table", tmp_path / "table")
    file, scan = min(tmp_path.rglob("*.parquet")), f"FROM paimon_scan('slow://{tmp_path}/table')"
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(duckdb.IOException, match=f"{file.name}: got only"):
        db.execute(scan).fetchall()
    file.unlink()
    with pytest.raises(duckdb.IOException, match=f"a data file is missing.*{file.name}"):
        db.execute(scan).fetchall()


@pytest.mark.parametrize(
    "statement",
    [
        "FROM paimon_scan('oss://bucket/lake/shop.db/orders')",
        "FROM paimon_snapshots('oss://bucket/lake/shop.db/orders')",
        "ATTACH 'oss://bucket/lake' AS lake (TYPE paimon); SHOW ALL TABLES",
    ],
)
def test_a_scheme_without_a_file_system_is_explained(db: Connection, statement: str) -> None:
    advice = r"(?s)SET s3_url_scheme_aliases = \['oss'\].*CREATE SECRET \(TYPE s3, SCOPE 'oss://bucket'"
    with pytest.raises(duckdb.IOException, match=advice):
        db.execute(statement).fetchall()


def test_remote_tables_keep_to_the_allowed_directories(db: Connection, root: Path) -> None:
    store = serve(db, SlowStore(delay=0))
    allowed, forbidden = (f"slow://{root}/testdata/{case}/table" for case in ("demo-products", "demo-orders"))
    before = [db.execute(f"FROM paimon_scan('{table}') LIMIT 5").fetchall() for table in (allowed, forbidden)]
    db.execute(f"SET allowed_directories = ['{allowed}']; SET enable_external_access = false")
    assert db.execute(f"FROM paimon_scan('{allowed}') LIMIT 5").fetchall() == before[0]
    store.take_chain()
    with pytest.raises(duckdb.PermissionException):
        db.execute(f"FROM paimon_scan('{forbidden}') LIMIT 5")
    assert not store.calls


def test_a_remote_format_table_has_its_partitions(db: Connection, root: Path, tmp_path: Path) -> None:
    serve(db, SlowStore())
    case = root / "testdata/format-tables/csv"
    shutil.copytree(case / "table", tmp_path / "db.db/t")
    db.execute(f"ATTACH 'slow://{tmp_path}' AS lake (TYPE paimon)")
    rows = "SELECT p, id, s FROM {} ORDER BY ALL"
    expected = db.execute(rows.format(f"'{case}/expected/latest.parquet'")).fetchall()
    assert db.execute(rows.format("lake.db.t")).fetchall() == expected
