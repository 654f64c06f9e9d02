"""A long-lived process keeps nothing of its queries, however they end. PAIMON_QUERIES=10000 runs the long version."""

import collections
import contextlib
import gc
import os
import random
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pytest
from slow_store import SlowStore

QUERIES = int(os.environ.get("PAIMON_QUERIES", "400"))
SCANNED = ["demo-orders", "pk-upsert", "codecs-orc", "codecs-avro", "nested-across-pages", "blob-sidecars", "first-row"]


def resources(db: duckdb.DuckDBPyConnection) -> dict[str, int]:
    result = db.execute("FROM paimon_resources()")
    return dict(zip((column[0] for column in result.description), result.fetchall()[0], strict=True))


def held(db: duckdb.DuckDBPyConnection) -> dict[str, int]:
    """What must be the same whenever the database is idle."""
    now = resources(db)
    ((reserved,),) = db.execute("SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'EXTENSION'").fetchall()
    ours = {name: now[name] for name in ("buffer_bytes", "open_files", "handles", "goroutines")}
    return ours | {"reserved": reserved, "descriptors": len(os.listdir("/proc/self/fd"))}


def expect_idle(db: duckdb.DuckDBPyConnection, descriptors: int) -> None:
    """DuckDB's threads let go of a query a little after it has ended."""
    idle = {"buffer_bytes": 0, "open_files": 0, "handles": 0, "goroutines": 0, "reserved": 0}
    idle["descriptors"] = descriptors
    deadline = time.monotonic() + 10
    while (now := held(db)) != idle and time.monotonic() < deadline:
        gc.collect()
        time.sleep(0.01)
    assert now == idle


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Mix:
    """Each method is one way for a query to go."""

    def __init__(self, db: duckdb.DuckDBPyConnection, root: Path, scratch: Path) -> None:
        self.db, self.cursor, self.data, self.random = db, db.cursor(), root / "testdata", random.Random(1)
        self.orders = f"paimon_scan('{self.data}/demo-orders/table')"
        self.damaged = shutil.copytree(self.data / "demo-orders/table", scratch / "damaged")
        for path in self.damaged.glob("bucket-1/data-*"):
            content = path.read_bytes()
            half = len(content) // 2
            path.write_bytes(content[:4] + bytes(half) + content[4 + half :])

    def run(self, query: str) -> list[Any]:
        return self.cursor.execute(query).fetchall()

    def table(self) -> str:
        return f"paimon_scan('{self.data}/{self.random.choice(SCANNED)}/table')"

    def searches(self, count: int) -> str:
        return f"""SELECT name, _distance FROM range({count}) t(i), paimon_vector_search(
            '{self.data}/demo-products/table', 'embedding', [i % 7 / 7, 0, 0, 0, 0, 0, 0, {self.random.random()}], 3,
            use_index := {self.random.random() < 0.5})"""

    def scan(self) -> None:
        self.run(f"SELECT max(hash(t)) FROM {self.table()} t")

    def look_up(self) -> None:
        self.run(f"FROM {self.orders} WHERE customer_id = {self.random.randrange(1000, 3500)}")

    def limit(self) -> None:
        assert len(self.run(f"FROM {self.table()} LIMIT 1")) == 1

    def lateral(self) -> None:
        assert len(self.run(f"{self.searches(5)} LIMIT 7")) == 7

    def error(self) -> None:
        query, message = self.random.choice(
            [
                (f"FROM paimon_scan('{self.data}/missing')", "missing"),
                (f"SELECT nothing FROM {self.table()}", "nothing"),
                (f"SELECT max(hash(t)) FROM paimon_scan('{self.damaged}') t", "corrupt"),
                (f"SELECT max(CASE WHEN order_id > 110000 THEN error('late') END) FROM {self.orders}", "late"),
                (
                    f"""FROM paimon_vector_search('{self.data}/demo-products/table', 'embedding',
                    [1, 0, 0, 0, 0, 0, 0, 0]) WHERE name::INT > 0""",
                    "convert",
                ),
            ]
        )
        with pytest.raises(duckdb.Error, match=message):
            self.run(query)

    def out_of_memory(self) -> None:
        self.run(f"SET memory_limit = '{self.random.randrange(1200, 4000)}KB'")
        with contextlib.suppress(duckdb.OutOfMemoryException):
            self.scan()
        self.run("RESET memory_limit")

    def interrupt(self) -> None:
        endless = self.random.choice([self.searches(10**9), f"FROM {self.orders}, range(1000000000)"])
        ended, delay = threading.Event(), self.random.uniform(0.0002, 0.01)

        def press() -> None:
            while not ended.wait(delay):
                self.cursor.interrupt()

        presser = threading.Thread(target=press)
        presser.start()
        try:
            with pytest.raises(duckdb.Error, match=r"(?i)interrupt"):
                self.run(f"SELECT max(hash(t)) FROM ({endless}) t")
        finally:
            ended.set()
            presser.join()

    def never_run(self) -> None:
        self.run(f"PREPARE p{self.random.randrange(5)} AS FROM {self.table()}")

    def abandon(self) -> None:
        """The next query, or the connection's end, finds a result that is still streaming."""
        assert self.cursor.execute(f"FROM {self.orders}, range(1000000)").fetchone()

    def reconnect(self) -> None:
        self.cursor.close()
        self.cursor = self.db.cursor()

    def attach(self) -> None:
        self.run(f"ATTACH '{self.data}/warehouse' AS lake (TYPE paimon)")
        self.run(self.random.choice(["FROM lake.shop.orders LIMIT 3", "SHOW ALL TABLES", "FROM lake.daily$files"]))
        self.run("DETACH lake")

    def ways(self) -> list[Callable[[], None]]:
        common = [self.scan, self.look_up, self.limit, self.lateral, self.error, self.interrupt]
        return [*common, *common, self.out_of_memory, self.never_run, self.abandon, self.reconnect, self.attach]


def test_mixed_queries_leave_nothing(db: duckdb.DuckDBPyConnection, root: Path, tmp_path: Path) -> None:
    mix, descriptors, resident = Mix(db, root, tmp_path), held(db)["descriptors"], []
    counts: collections.Counter[str] = collections.Counter()
    for _ in range(10):
        for way in mix.random.choices(mix.ways(), k=QUERIES // 10):
            if way == mix.out_of_memory:
                mix.reconnect()  # or an abandoned result holds more than the limit
                expect_idle(db, descriptors)
            way()
            counts[way.__name__] += 1
        mix.reconnect()
        expect_idle(db, descriptors)
        resident.append(round(resident_megabytes()))
    print(dict(counts), f"resident MB after each tenth: {resident}", resources(db), sep="\n")
    assert min(resident[-3:]) < max(resident[1:4]) + 20


def test_ctrl_c_that_a_bind_survives_leaves_nothing(db: duckdb.DuckDBPyConnection, root: Path) -> None:
    """A hint that cannot be read is skipped, so the core's bind succeeds while the shell has Ctrl-C to raise."""

    class Interrupting(SlowStore):
        def info(self, path: str, **options: Any) -> dict[str, Any]:
            if path.endswith("LATEST"):
                raise KeyboardInterrupt
            return super().info(path, **options)

    descriptors = held(db)["descriptors"]
    db.register_filesystem(Interrupting(delay=0))
    with pytest.raises((duckdb.InterruptException, KeyboardInterrupt)):
        db.execute(f"FROM paimon_scan('slow://{root}/testdata/demo-orders/table')")
    expect_idle(db, descriptors)
