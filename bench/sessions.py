"""Times queries, each contestant in a process of its own, and checks their answers."""

import math
import multiprocessing
import re
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import duckdb

ROOT = Path(__file__).resolve().parent.parent
THREADS = 2

Rows = list[tuple[Any, ...]]


class WrongAnswerError(Exception):
    """A wrong answer has no time."""


@dataclass(frozen=True)
class Case:
    sql: str
    answer: Rows


@dataclass(frozen=True)
class Contestant:
    """Runs one case in each round."""

    extension: Path | None
    cases: Sequence[Case]
    threads: int = THREADS
    cache: str | None = None  # unless the default


@dataclass(frozen=True)
class Result:
    ms: list[float]
    peak_mb: float

    @property
    def warm_ms(self) -> float:
        return statistics.median(self.ms[1:])


def connect(extension: Path | None = None, threads: int = THREADS) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(
        config={"threads": threads, "autoinstall_known_extensions": False, "allow_unsigned_extensions": True}
    )
    db.execute("SET enable_progress_bar = false")
    if extension:
        db.load_extension(str(extension))
        db.execute("FROM paimon_scan_stats()").fetchall()  # starts the Go core, which only `start` should time
    return db


_db: duckdb.DuckDBPyConnection  # of a session's process


def _open(extension: Path | None, threads: int, cache: str | None) -> None:
    global _db
    _db = connect(extension, threads)
    if cache:
        _db.execute("SET paimon_cache_size = ?", [cache])


def _run(sql: str) -> tuple[float, Rows]:
    start = time.perf_counter()
    rows = _db.execute(sql).fetchall()
    return (time.perf_counter() - start) * 1000, rows


def _peak_mb() -> float:
    # getrusage would count the parent's memory, which the process had until it called exec.
    [kilobytes] = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1024


class Session:
    """A DuckDB connection in a new process."""

    def __init__(self, extension: Path | None, threads: int = THREADS, cache: str | None = None) -> None:
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process.submit(_open, extension, threads, cache).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.shutdown()

    def run(self, sql: str) -> tuple[float, Rows]:
        """Returns the milliseconds and the rows."""
        return self._process.submit(_run, sql).result()

    def time(self, case: Case) -> float:
        ms, rows = self.run(case.sql)
        if not same(sorted(rows), sorted(case.answer)):
            raise WrongAnswerError(f"{case.sql} gave {rows[:3]}, not {case.answer[:3]}")
        return ms

    def peak_mb(self) -> float:
        return self._process.submit(_peak_mb).result()


def same(got: object, want: object) -> bool:
    if isinstance(got, float) and isinstance(want, float):  # a sum depends on the order of its terms
        return math.isclose(got, want, rel_tol=1e-9)
    if isinstance(got, list | tuple) and isinstance(want, list | tuple):
        return len(got) == len(want) and all(map(same, got, want))
    return got == want


def race(*contestants: Contestant) -> list[Result]:
    """The contestants take turns, so that a slow spell of the machine hits them alike."""
    with ExitStack() as stack:
        sessions = [stack.enter_context(Session(c.extension, c.threads, c.cache)) for c in contestants]
        rounds = [
            list(map(Session.time, sessions, cases)) for cases in zip(*(c.cases for c in contestants), strict=True)
        ]
        return [Result([times[i] for times in rounds], session.peak_mb()) for i, session in enumerate(sessions)]
