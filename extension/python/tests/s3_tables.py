"""Tables on a real S3 server. `make test-s3` runs this file, and names SeaweedFS's program in $WEED."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pytest
import s3_server

Connection = duckdb.DuckDBPyConnection

LAKE = f"s3://{s3_server.BUCKET}/lake"
FORMATS = ["codecs-parquet", "codecs-orc", "codecs-avro", "orc-stripes", "blob-sidecars", "append-partitioned"]
INDEXED = ["demo-orders", "btree-single-and-composite"]
CASES = [*FORMATS, *INDEXED, "pk-upsert", "pk-ivf-flat-deletions", "travel-tags", "btree-file-versions"]


def table(case: str) -> str:
    return f"{LAKE}/cases.db/{case}"


def rows(db: Connection, source: str) -> list[tuple[Any, ...]]:
    return db.execute(f"SELECT COLUMNS(*)::VARCHAR FROM ({source}) ORDER BY ALL").fetchall()


def java(root: Path, case: str, label: str = "latest") -> str:
    return f"FROM '{root}/testdata/{case}/expected/{label}.parquet'"


def described(root: Path, case: str) -> Any:
    return json.loads((root / "testdata" / case / "case.json").read_text())


@pytest.fixture(scope="module")
def endpoint(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
            environment.setenv(name, os.devnull)
        environment.delenv("AWS_PROFILE", raising=False)
        with s3_server.serve(os.environ["WEED"], tmp_path_factory.mktemp("s3")) as url:
            objects = {}
            for case in CASES:
                folder = root / "testdata" / case / "table"
                for file in filter(Path.is_file, folder.rglob("*")):
                    objects[f"{table(case)}/{file.relative_to(folder)}"] = file.read_bytes()
            s3_server.client(url).pipe(objects, batch_size=8)
            yield url


@pytest.fixture
def s3(db: Connection, endpoint: str) -> Connection:
    db.register_filesystem(s3_server.client(endpoint))
    return db


@pytest.mark.parametrize("case", [*FORMATS, "pk-upsert"])
def test_scan(s3: Connection, root: Path, case: str) -> None:
    assert rows(s3, f"FROM paimon_scan('{table(case)}')") == rows(s3, java(root, case))


@pytest.mark.parametrize("case", INDEXED)
def test_indexed_look_ups(s3: Connection, root: Path, case: str) -> None:
    for condition in described(root, case)["indexed"]:
        found = rows(s3, f"FROM paimon_scan('{table(case)}') WHERE {condition}")
        assert "btree" in str(s3.execute("SELECT indexes FROM paimon_scan_stats()").fetchall())
        assert found == rows(s3, f"{java(root, case)} WHERE {condition}")


def test_vector_search(s3: Connection, root: Path) -> None:
    case = "pk-ivf-flat-deletions"
    search = described(root, case)["searches"][0]
    call = f"paimon_vector_search('{table(case)}', 'embedding', {search['vector']}, {search['k']})"
    assert s3.execute(f"SELECT id FROM {call}").fetchall() == [(hit["key"],) for hit in search["results"]]
    assert "ivf-flat" in str(s3.execute("SELECT indexes FROM paimon_scan_stats()").fetchall())


@pytest.mark.parametrize(("selector", "label"), [("tag := 'v1.0'", "first"), ("snapshot_from_id := 5", "snapshot-5")])
def test_time_travel(s3: Connection, root: Path, selector: str, label: str) -> None:
    found = rows(s3, f"FROM paimon_scan('{table('travel-tags')}', {selector})")
    assert found == rows(s3, java(root, "travel-tags", label))


def test_attach(s3: Connection, root: Path, endpoint: str) -> None:
    s3_server.client(endpoint).call_s3("put_object", Bucket=s3_server.BUCKET, Key="lake/empty.db/")  # as Hadoop does
    s3.execute(f"ATTACH '{LAKE}' AS lake (TYPE paimon)")
    assert rows(s3, "SELECT schema, name FROM (SHOW ALL TABLES)") == [("cases", case) for case in sorted(CASES)]
    assert rows(s3, 'FROM lake.cases."pk-upsert"') == rows(s3, java(root, "pk-upsert"))
    tagged = rows(s3, """FROM lake.cases."travel-tags" AT (VERSION => 'v1.0')""")
    assert tagged == rows(s3, java(root, "travel-tags", "first"))
    with pytest.raises(duckdb.CatalogException, match="nothing does not exist"):
        s3.execute("FROM lake.cases.nothing")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (table("nothing"), "is not a Paimon table.*Its database has the tables append-partitioned"),
        (LAKE, "It is a warehouse, with the tables cases.db/append-partitioned"),
        (f"{table('pk-upsert')}/schema/schema-0", "is a file"),
        ("s3://no-such-bucket/table", "is not a Paimon table"),
    ],
)
def test_missing_tables(s3: Connection, path: str, message: str) -> None:
    with pytest.raises(duckdb.InvalidInputException, match=message):
        s3.execute(f"FROM paimon_scan('{path}')")


def test_a_wrong_secret_is_not_taken_for_a_missing_table(db: Connection, endpoint: str) -> None:
    db.register_filesystem(s3_server.client(endpoint, secret="mistyped"))
    with pytest.raises(duckdb.IOException, match="PermissionError"):
        db.execute(f"FROM paimon_scan('{table('pk-upsert')}')")


def test_building_an_index_needs_a_promise(s3: Connection, root: Path, endpoint: str) -> None:
    case, store = "btree-file-versions", s3_server.client(endpoint)
    look_up, before = f"FROM paimon_scan('{table(case)}') WHERE id = 77", store.find(table(case))
    expected = rows(s3, f"{java(root, case)} WHERE id = 77")
    assert rows(s3, look_up) == expected
    with pytest.raises(duckdb.NotImplementedException, match="assume_exclusive := true"):
        s3.execute(f"CALL paimon_create_index('{table(case)}', 'id')")
    assert store.find(table(case)) == before

    s3.execute(f"CALL paimon_create_index('{table(case)}', 'id', assume_exclusive := true)").fetchall()
    assert rows(s3, look_up) == expected
    assert "btree(id)" in str(s3.execute("SELECT indexes FROM paimon_scan_stats()").fetchall())


def test_writing_needs_a_promise(s3, endpoint):
    store, lake = s3_server.client(endpoint), f"s3://{s3_server.BUCKET}/written"
    s3.execute(f"ATTACH '{lake}' AS lake (TYPE paimon, ASSUME_EXCLUSIVE); CREATE SCHEMA lake.db")
    s3.execute("CREATE TABLE lake.db.t WITH ('primary-key' = 'id') AS SELECT i AS id, 0 AS n FROM range(5) t(i)")
    s3.execute(
        "UPDATE lake.db.t SET n = 7 WHERE id = 1; DELETE FROM lake.db.t WHERE id > 1; CALL paimon_compact('lake.db.t')"
    )
    s3.execute(f"ATTACH '{lake}' AS shared (TYPE paimon)")
    before = store.find(lake)
    for statement in ("INSERT INTO shared.db.t VALUES (9, 9)", "DROP TABLE shared.db.t", "CREATE SCHEMA shared.other"):
        with pytest.raises(duckdb.NotImplementedException, match="ASSUME_EXCLUSIVE"):
            s3.execute(statement)
    s3.execute("BEGIN; INSERT INTO lake.db.t VALUES (9, 9); ROLLBACK")
    store.invalidate_cache()
    assert store.find(lake) == before
    assert rows(s3, "FROM shared.db.t") == [("0", "0"), ("1", "7")]
    s3.execute("DROP SCHEMA lake.db CASCADE")
    store.invalidate_cache()
    assert [path for path in store.find(lake) if ".db" in path] == []


def test_cached_listings_hide_no_commit(s3: Connection, root: Path, endpoint: str) -> None:
    writer, path = s3_server.client(endpoint), f"s3://{s3_server.BUCKET}/growing"
    folder = root / "testdata/pk-upsert/table"
    files = {f"{path}/{file.relative_to(folder)}": file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    second = {name: files.pop(name) for name in (f"{path}/snapshot/snapshot-2", f"{path}/snapshot/LATEST")}
    writer.pipe(files | {f"{path}/snapshot/LATEST": b"1"})
    for value, commits in (("old", 1), ("new", 2)):
        assert rows(s3, f"SELECT v FROM paimon_scan('{path}') WHERE id = 1") == [(value,)]
        assert len(rows(s3, f"FROM paimon_snapshots('{path}')")) == commits
        writer.pipe(second)
