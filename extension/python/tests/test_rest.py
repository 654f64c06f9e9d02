import functools

import pytest
import rest_server
from hosts import printed

import duckdb_paimon
from duckdb_paimon.dask import read_paimon


@pytest.fixture
def server(root):
    with rest_server.serve(root / "testdata/demo-orders/table") as serving:
        yield serving


def attached(uri):
    db = duckdb_paimon.connect(config={"autoinstall_known_extensions": False, "http_proxy": ""})
    db.execute(f"CREATE SECRET lake (TYPE paimon, TOKEN '{rest_server.TOKEN}')")
    return db.execute(f"ATTACH 'warehouse' AS lake (TYPE paimon, METASTORE 'rest', URI '{uri}', SECRET lake)")


def test_a_look_up_is_two_requests(server):
    with attached(server.uri) as db:
        for _ in range(3):
            db.execute("FROM lake.shop.orders WHERE customer_id = 1042").fetchall()
        db.execute("FROM duckdb_functions()").fetchall()
    assert server.calls == ["config"] + 3 * ["databases/shop/tables/orders/snapshot", "databases/shop/tables/orders"]


@pytest.mark.parametrize("statement", ["FROM lake.shop.orders", "SHOW ALL TABLES"])
@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_ends_a_wait_for_the_catalog(root, statement, threads):
    script = f"""
        import pathlib, sys
        sys.path.append("extension/python/tests")
        import rest_server

        with rest_server.serve(pathlib.Path("testdata/demo-orders/table").resolve()) as server:
            db = connect({threads}).execute("SET http_proxy = ''")
            db.execute("ATTACH 'w' AS lake (TYPE paimon, URI '%s', TOKEN 'test-token', TIMEOUT 999)" % server.uri)
            server.open.clear()
            threading.Timer(0.3, ctrl_c).start()
            print(interrupted(db, "{statement}"))
            server.open.set()
            print(len(db.execute("{statement}").fetchall()) > 0)
    """
    assert printed(root, script) == ["True", "True"]


def test_dask_reads_through_the_catalog(server, root, db):
    frame = read_paimon(
        "lake.shop.orders", ["order_id"], npartitions=3, connect=functools.partial(attached, server.uri)
    )
    expected = db.sql(f"SELECT order_id FROM '{root}/testdata/demo-orders/expected/latest.parquet' ORDER BY 1")
    assert sorted(frame.compute()["order_id"]) == [row[0] for row in expected.fetchall()]
