"""Calls of a remote file system that fail or fall short, as the shell's callbacks meet them."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pytest
from slow_store import SlowFile, SlowStore

Connection = duckdb.DuckDBPyConnection


class FlakyStore(SlowStore):
    """Fails the calls whose numbers are in `failing`, and reads at most `most` bytes at a time."""

    def __init__(self) -> None:
        super().__init__(delay=0)
        self.most: int | None = None
        self.arm(range(0), ConnectionError)

    def arm(self, failing: range, error: type[Exception]) -> None:
        self.failing, self.error, self.numbers, self.struck = failing, error, itertools.count(), False

    @contextmanager
    def call(self, action: str, path: str) -> Iterator[None]:
        if next(self.numbers) in self.failing:
            self.struck = True
            raise self.error("the store is out of order")
        yield

    def _open(self, path: str, mode: str = "rb", **_: Any) -> SlowFile:
        return ShortFile(self, path, mode, cache_type="none")


class ShortFile(SlowFile):
    def _fetch_range(self, start: int, end: int) -> bytes:
        return super()._fetch_range(start, end)[: self.fs.most]


@pytest.fixture
def store(db: Connection) -> FlakyStore:
    flaky = FlakyStore()
    db.register_filesystem(flaky)
    db.execute("SET paimon_cache_size = '0MB'")  # so that every query makes all of its calls
    return flaky


def expected_rows(db: Connection, folder: Path) -> list[Any]:
    return db.execute(f"FROM '{folder}/expected/latest.parquet' ORDER BY ALL").fetchall()


@pytest.mark.parametrize(
    ("hint", "error", "length"),
    [("1", ConnectionError, 1), ("1", PermissionError, 1000), (None, TimeoutError, 1), (None, OSError, 2)],
)
def test_each_call_fails(
    db: Connection, store: FlakyStore, root: Path, tmp_path: Path, hint: str | None, error: type[Exception], length: int
) -> None:
    folder, table = root / "testdata/pk-upsert", tmp_path / "table"
    shutil.copytree(folder / "table", table)
    (table / "snapshot/LATEST").unlink()
    if hint:
        (table / "snapshot/LATEST").write_text(hint)  # one behind
    scan, expected, failures = f"FROM paimon_scan('slow://{table}') ORDER BY ALL", expected_rows(db, folder), []
    for first in itertools.count():
        store.arm(range(first, first + length), error)
        try:
            assert db.execute(scan).fetchall() == expected, f"call {first}"
        except duckdb.Error as failure:
            failures.append(str(failure))
        if not store.struck:
            break
    assert len(failures) > 5
    assert [text for text in failures if "the store is out of order" not in text] == []


@pytest.mark.parametrize("case", ["dv-append-32", "codecs-orc", "hint-stale"])
def test_short_reads_are_completed(db: Connection, store: FlakyStore, root: Path, case: str) -> None:
    folder, scan = root / "testdata" / case, f"FROM paimon_scan('slow://{root}/testdata/{case}/table') ORDER BY ALL"
    store.most = 0
    with pytest.raises(duckdb.IOException, match="got only 0 of"):
        db.execute(scan).fetchall()
    store.most = 333
    assert db.execute(scan).fetchall() == expected_rows(db, folder)
