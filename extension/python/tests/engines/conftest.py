import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pytest

pytest.register_assert_rewrite("lake")

from engine import Engine  # noqa: E402
from lake import Lake  # noqa: E402

numbers = itertools.count()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Each engine starts once, and ends before the other starts."""
    items.sort(key=lambda item: item.callspec.params["engine"], reverse=True)


@pytest.fixture(scope="session")
def engine(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Engine]:
    engine = Engine(request.param, Path(os.environ["ENGINES"]), tmp_path_factory.mktemp(request.param))
    yield engine
    engine.close()


@pytest.fixture
def lake(engine: Engine, db: duckdb.DuckDBPyConnection) -> Iterator[Lake]:
    """A new database, which is the current one on both sides. DuckDB is not told the engine's time zone."""
    name = f"db{next(numbers)}"
    print(engine.warehouse / f"{name}.db")
    engine.run(f"CREATE DATABASE {name}")
    engine.run(f"USE {name}")
    db.execute(f"SET paimon_index_directory = ''; ATTACH '{engine.warehouse}' AS lake (TYPE paimon); USE lake.{name}")
    yield Lake(engine, db, name)
    engine.ask("stop")
