"""Apache Paimon tables in DuckDB.

>>> import duckdb_paimon
>>> db = duckdb_paimon.connect()
>>> db.sql("FROM paimon_scan('warehouse/shop.db/orders') WHERE customer_id = 1042")
"""

import os
from collections.abc import Mapping
from pathlib import Path

import duckdb

__all__ = ["connect", "extension_path", "load"]

_FILE = "paimon.duckdb_extension"
_UNSIGNED = "allow_unsigned_extensions"


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, str | bool | int | float | list[str]] | None = None,
) -> duckdb.DuckDBPyConnection:
    """`duckdb.connect`, with unsigned extensions allowed and this one loaded."""
    connection = duckdb.connect(os.fspath(database), read_only, {_UNSIGNED: True, **(config or {})})
    try:
        load(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def load(connection: duckdb.DuckDBPyConnection) -> None:
    """Loads the extension into a connection's database, which must allow unsigned extensions.

    Loading it again does nothing.
    """
    path = extension_path()
    if (wanted := _duckdb_version(path)) != duckdb.__version__:
        raise duckdb.InvalidInputException(
            f"The Paimon extension needs DuckDB {wanted}, but this is {duckdb.__version__}: "
            f"run `pip install duckdb=={wanted}`."
        )
    try:
        connection.load_extension(path)
    except duckdb.IOException as error:
        if connection.cursor().execute("SELECT current_setting(?)", [_UNSIGNED]).fetchall() == [(False,)]:
            raise duckdb.IOException(
                "This build of the Paimon extension is unsigned. "
                f"Connect with duckdb_paimon.connect(), or with config={{'{_UNSIGNED}': True}}."
            ) from error
        raise


def extension_path() -> str:
    """The extension's file: the one installed with this package or, in a checkout, the one that `make` built."""
    package = Path(__file__).resolve().parent
    for path in (package / _FILE, package.parent.parent.parent / "build" / _FILE):
        if path.is_file():
            return str(path)
    raise FileNotFoundError(f"{_FILE} is not in {package}. In a checkout, run `make`; otherwise install again.")


def _duckdb_version(path: str) -> str:
    """The DuckDB that an extension was built for: the third field of its footer, counted back from the signature."""
    signature, field = 256, 32
    with open(path, "rb") as file:
        file.seek(-signature - 3 * field, os.SEEK_END)
        return file.read(field).rstrip(b"\0").decode(errors="replace").removeprefix("v")
