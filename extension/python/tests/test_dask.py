"""Expected rows are those that Java read from each table."""

import datetime
import functools
import json
import logging
import os
import shutil
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask
import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster

import duckdb_paimon
from duckdb_paimon.dask import read_paimon, vector_search

QUERY = [0.8, 0, 0, 0.1, 0, 0, 0, 0]

connect = functools.partial(duckdb_paimon.connect, config={"autoinstall_known_extensions": False, "threads": 1})
read = functools.partial(read_paimon, connect=connect)
search = functools.partial(vector_search, connect=connect)


@pytest.fixture(autouse=True)
def in_testdata(root: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """The cluster's workers stay in another directory. Only tests that name the cluster use it."""
    monkeypatch.chdir(root / "testdata")
    with dask.config.set(scheduler="threads"):
        yield


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Client]:
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "spawn"}),
        LocalCluster(
            n_workers=3,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


def expected(case: str, select: str = "*", rest: str = "") -> list[dict[str, Any]]:
    with connect() as db:
        rows = db.sql(f"SELECT {select} FROM '{case}/expected/latest.parquet' {rest}").to_arrow_table()
    return list(rows.to_pylist())


def records(frame: pd.DataFrame, order: str | None = None) -> list[dict[str, Any]]:
    rows = pa.Table.from_pandas(frame, preserve_index=False)
    return list((rows.sort_by(order) if order else rows).to_pylist())


def alter(table: Path, names: dict[str, str]) -> None:
    """Renames columns as ALTER TABLE does: by a new schema, with no commit."""
    latest = len(list((table / "schema").iterdir())) - 1
    schema = json.loads((table / f"schema/schema-{latest}").read_text())
    schema["id"] += 1
    for field in schema["fields"]:
        field["name"] = names.get(field["name"], field["name"])
    (table / f"schema/schema-{latest + 1}").write_text(json.dumps(schema))


def log_to(path: Path) -> None:
    log = logging.getLogger("duckdb_paimon.dask")
    log.setLevel(logging.DEBUG)
    log.handlers = [logging.FileHandler(path)]


def stalling_connect(folder: Path) -> duckdb.DuckDBPyConnection:
    """Holds up the fifth task of a computation, which leaves its process id behind."""
    for turn in range(6):  # the first is the planning
        try:
            (folder / str(turn)).symlink_to(str(os.getpid()))
        except FileExistsError:
            continue
        if turn == 5:
            time.sleep(120)
        break
    return connect()


def test_workers_use_indexes(cluster: Client, tmp_path: Path) -> None:
    cluster.run(log_to, tmp_path / "log")
    where = "customer_id = 1042"
    orders = read("demo-orders/table", ["order_id", "total"], "customer_id = $id", params={"id": 1042}, npartitions=2)
    got = records(orders.compute(scheduler=cluster), "order_id")
    assert got == expected("demo-orders", "order_id, total", f"WHERE {where} ORDER BY 1")

    nearest = search("demo-products/table", "embedding", QUERY, 7, ["product_id"], "in_stock", npartitions=3, nprobe=32)
    got = records(nearest.compute(scheduler=cluster))
    select = f"product_id, list_distance(embedding, {QUERY}) ^ 2 AS _distance"
    want = expected("demo-products", select, "WHERE in_stock ORDER BY 2 LIMIT 7")
    assert got == [pytest.approx(row, rel=1e-5) for row in want]

    log = (tmp_path / "log").read_text()
    assert log.count("btree(customer_id)") == 2
    assert log.count("ivf-flat(embedding)") == 3


def test_a_killed_worker_loses_no_row(cluster: Client, tmp_path: Path) -> None:
    workers = cluster.run(os.getpid).values()
    orders = read_paimon("demo-orders/table", npartitions=12, connect=functools.partial(stalling_connect, tmp_path))
    future = cluster.compute(orders)
    stalled, deadline = tmp_path / "5", time.monotonic() + 60
    while not stalled.is_symlink():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    victim = int(os.readlink(stalled))
    assert victim in workers
    assert not future.done()
    os.kill(victim, signal.SIGKILL)
    assert records(future.result(timeout=60), "order_id") == expected("demo-orders", rest="ORDER BY order_id")
    cluster.wait_for_workers(3, timeout=60)


def test_later_commits_and_columns_change_nothing(tmp_path: Path) -> None:
    table = Path(shutil.copytree("demo-products/table", tmp_path / "table"))
    (table / "snapshot/snapshot-4").rename(tmp_path / "commit")  # of the products above 4000
    (table / "snapshot/LATEST").write_text("3")
    alter(table, {"name": "title"})
    products = read(table, ["product_id", "title"], "brand <> ''", npartitions=3)
    nearest = search(table, "embedding", QUERY, 5000, npartitions=2)
    by_time = read(table, snapshot_from_timestamp=datetime.datetime(2200, 1, 1))

    (tmp_path / "commit").rename(table / "snapshot/snapshot-4")
    alter(table, {"title": "brand", "brand": "title", "embedding": "vector"})
    want = expected("demo-products", "product_id, name AS title", "WHERE product_id <= 4000 ORDER BY 1")
    assert records(products.compute(), "product_id") == want
    assert records(nearest.compute()[["product_id", "title"]], "product_id") == want
    assert len(read(table)) == 4040
    with pytest.raises(RuntimeError, match="moved from snapshot 3 to 4"):
        by_time.compute()


@pytest.mark.parametrize("case", ["types-scalar-parquet", "types-time-parquet", "types-nested-parquet"])
def test_every_partition_has_the_declared_dtypes(case: str) -> None:
    frame = read(f"{case}/table", npartitions=16)
    parts = dask.base.compute(*frame.to_delayed())
    assert min(map(len, parts)) == 0
    assert all(part.dtypes.equals(frame.dtypes) for part in parts)
    assert frame.dtypes["id"] == pd.ArrowDtype(pa.int32())
    assert sorted(frame[frame.id > 1].compute().id) == [
        row["id"] for row in expected(case, "id", "WHERE id > 1 ORDER BY 1")
    ]


def test_values_are_exact_beside_nulls() -> None:
    columns = ["id", "flag", "i64", "d38", "s", "raw"]
    got = read("types-scalar-parquet/table", columns, npartitions=2).compute()
    assert records(got, "id") == expected("types-scalar-parquet", ", ".join(columns), "ORDER BY id")


def test_dask_narrows_the_columns() -> None:
    orders = read("demo-orders/table", where="country = 'JP' -- of Japan", npartitions=3)
    (want,) = expected("demo-orders", "count(*) AS n, sum(items) AS items", "WHERE country = 'JP'")
    assert (len(orders), orders["items"].sum().compute()) == (want["n"], want["items"])
    assert len(orders.index.compute()) == want["n"]
    assert len(orders[[]].compute()) == want["n"]


def test_names_and_values_stay_text(tmp_path: Path) -> None:
    table = Path(shutil.copytree("types-scalar-parquet/table", tmp_path / "it's $a ? table"))
    name, value = 'a "b", c.d $e', 'it\'s "quoted" \\'
    alter(table, {"vc": name})
    got = read(table, ["id", name], "s = $text", params={"text": value}, npartitions=2).compute()
    assert records(got) == [{"id": 1, name: " "}]


def test_a_table_with_no_commit() -> None:
    frame = read("empty-no-snapshot/table")
    assert list(frame.columns) == ["pt", "id", "tags", "price"]
    assert frame.compute().dtypes["price"] == pd.ArrowDtype(pa.decimal128(10, 2))
    assert len(frame) == 0


def test_selectors() -> None:
    first = [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}]
    assert records(read("travel-tags/table", tag="v1.0").compute(), "id") == first
    assert records(read("travel-tags/table", options={"scan.tag-name": "v1.0"}).compute(), "id") == first
    assert sorted(read("travel-fallback-branch/table", branch="stream").compute().id) == [2, 3, 4, 20]
    both = read("travel-fallback-branch/table", snapshot_from_timestamp=datetime.datetime(2200, 1, 1), npartitions=2)
    assert sorted(both.compute().id) == [1, 2, 3, 4]
    chain = read("chain-days/table", snapshot_from_timestamp=datetime.datetime(2200, 1, 1), npartitions=3)
    assert sorted(chain[chain.dt == "20260302"].compute().v) == ["a", "b2", "c", "d"]
    assert sorted(read("travel-fallback-branch/table", options={"scan.fallback-branch": ""}).compute().id) == [1, 2]


def test_mistakes_are_told_before_any_task() -> None:
    with pytest.raises(duckdb.BinderException, match="nothing"):
        read("demo-orders/table", ["nothing"])
    with pytest.raises(duckdb.BinderException, match="nothing"):
        read("demo-orders/table", where="nothing = 1")
    with pytest.raises(ValueError, match="list of one or more names"):
        read("demo-orders/table", "total")
    with pytest.raises(ValueError, match="npartitions must be at least 1"):
        read("demo-orders/table", npartitions=0)
    with pytest.raises(TypeError, match="pass npartitions"):
        read("demo-orders/table", shards=2)
    with pytest.raises(ValueError, match="no snapshot id pins both"):
        read("travel-fallback-branch/table")
    with pytest.raises(ValueError, match="no snapshot id pins its branches"):
        read("chain-days/table")
    with pytest.raises(duckdb.Error, match="query vector has 2 elements"):
        search("demo-products/table", "embedding", [1, 2])
    with pytest.raises(ValueError, match="filter the result instead"):
        search("demo-products/table", "embedding", QUERY, prefilter=False)


def test_the_manual(root: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(root)
    monkeypatch.setattr(
        duckdb_paimon, "connect", lambda config: connect(config={**connect.keywords["config"], **config})
    )
    names: dict[str, Any] = {}
    for example in (root / "docs/dask.md").read_text().split("```python\n")[1:]:
        exec(example.split("```")[0], names)
    assert len(names["nearest"].compute()) == 5
