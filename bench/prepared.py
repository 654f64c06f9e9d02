"""Times prepared look-ups of whole rows, in a table that we wrote and indexed and in DuckDB's own with an ART index.

Both get the same random keys among ten million, and the time is that after some thousands have warmed their caches.
"""

import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
from figures import NOISE, Bench, Figure, number, ratio
from sessions import WrongAnswerError, connect
from tables import quoted

ROWS, WARMING, TURNS, KEYS = 10_000_000, 15_000, 8, 500
OURS, NATIVE = "lake.db.t", "native"


def keys(seed: int, count: int) -> list[int]:
    """Of events_de."""
    return [row * 2654435761 % 4294967291 for row in random.Random(seed).sample(range(ROWS), count)]


def look_up(db: duckdb.DuckDBPyConnection, table: str, wanted: list[int]) -> tuple[float, list[object]]:
    """Returns the median milliseconds, and the rows."""
    db.execute(f"PREPARE one AS FROM {table} WHERE event_id = $1")
    times, rows = [], list[object]()
    for key in wanted:
        start = time.perf_counter()
        rows += db.execute(f"EXECUTE one({key})").fetchall()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times), rows


def rate(db: duckdb.DuckDBPyConnection, table: str, connections: int, seed: int) -> float:
    """Returns the look-ups in a second."""
    work = [(db.cursor(), table, keys(seed + n, KEYS)) for n in range(connections)]
    start = time.perf_counter()
    with ThreadPoolExecutor(connections) as threads:
        found = sum(len(rows) for _, rows in threads.map(lambda arguments: look_up(*arguments), work))
    if found != connections * KEYS:
        raise WrongAnswerError(f"{connections * KEYS} keys gave {found} rows")
    return found / (time.perf_counter() - start)


def prepared(bench: Bench) -> Iterator[Figure]:
    source = bench.tables.files("events_de")
    with tempfile.TemporaryDirectory(dir=bench.tables.warehouse) as folder, connect(bench.tables.extension) as db:
        db.execute(f"""
            CREATE TABLE {NATIVE} AS FROM {source}; CREATE INDEX art ON {NATIVE} (event_id);
            ATTACH {quoted(Path(folder))} AS lake (TYPE paimon); CREATE SCHEMA lake.db;
            CREATE TABLE {OURS} WITH ('row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true')
            AS FROM {NATIVE};
            CALL paimon_create_index('{OURS}', 'event_id')
        """)
        cold, _ = look_up(db, OURS, keys(0, 100))
        look_up(db, OURS, keys(1, WARMING))
        turns = [[look_up(db, table, keys(2 + turn, KEYS)) for table in (OURS, NATIVE)] for turn in range(TURNS)]
        if any(ours[1] != native[1] or len(ours[1]) != KEYS for ours, native in turns):
            raise WrongAnswerError("the two tables gave other rows")
        warm, art = (statistics.median(turn[side][0] for turn in turns) for side in range(2))
        timed = ratio("one key of 10 million", warm, art, "ART", 1.5)
        yield Figure(timed.what, f"{timed.text}; the first hundred {number(cold)}", timed.met)

        gain, theirs = (
            statistics.median(rate(db, table, 2, 100 + 4 * n) / rate(db, table, 1, 102 + 4 * n) for n in range(5))
            for table in (OURS, NATIVE)
        )
        text = f"{gain:.2f} times the look-ups of one (goal 1.7); ART {theirs:.2f}"
        yield Figure("two connections", text, gain * NOISE >= 1.7)
