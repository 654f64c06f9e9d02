from collections.abc import Iterator
from pathlib import Path

import duckdb
import pytest

import duckdb_paimon


@pytest.fixture(scope="session")
def root() -> Path:
    """The checkout."""
    return Path(__file__).resolve().parents[3]


@pytest.fixture
def db() -> Iterator[duckdb.DuckDBPyConnection]:
    """A new database with the extension loaded, which downloads no other."""
    with duckdb_paimon.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield connection
