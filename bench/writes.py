"""The speed and memory of writes. Each table is read back, and must have the rows that went in."""

import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from figures import Bench, Figure, number, ratio
from sessions import Case, Session
from tables import quoted

ROUNDS = 3
KEYED = "WITH ('primary-key' = 'l_orderkey,l_linenumber', 'bucket' = '4')"
DIGEST = "SELECT count(*), sum(hash(l_orderkey, l_linenumber, l_extendedprice, l_shipdate, l_comment)) FROM {}"


@contextmanager
def lake(bench: Bench) -> Iterator[tuple[Session, Path]]:
    """A new process, whose default database is in an empty warehouse."""
    with tempfile.TemporaryDirectory(dir=bench.tables.warehouse) as folder, Session(bench.tables.extension) as session:
        session.run(f"ATTACH {quoted(Path(folder))} AS lake (TYPE paimon); CREATE SCHEMA lake.db; USE lake.db")
        session.run(f"SET temp_directory = {quoted(Path(folder, 'tmp'))}")
        yield session, Path(folder)


def loads(bench: Bench) -> Iterator[Figure]:
    """Every writer takes its rows from memory."""
    files = sorted(bench.tables.path("lineitem_append").rglob("data-*.parquet"))
    with lake(bench) as (session, folder):
        session.run(f"CREATE TEMP TABLE lineitem AS FROM {bench.tables.files('lineitem_append')}")
        written = Case(DIGEST.format("t"), session.run(DIGEST.format("lineitem"))[1])

        def load(definition: str, by_rust: bool) -> float:
            create = f"CREATE TABLE t {definition} AS FROM lineitem"
            ms, _ = session.run(f"{create} LIMIT 0" if by_rust else create)
            if by_rust and bench.peers:
                ms = bench.peers.rust_load_ms(folder, "db.t", files)
            session.time(written)
            session.run("DROP TABLE t")
            return ms

        def turn() -> list[float]:
            copy, _ = session.run(f"COPY lineitem TO {quoted(folder / 'copy.parquet')} (COMPRESSION zstd)")
            return [
                copy,
                *(load(d, by_rust) for by_rust in (False, True)[: 1 + bool(bench.peers)] for d in ("", KEYED)),
            ]

        copy, plain, keyed, *rust = map(statistics.median, zip(*(turn() for _ in range(ROUNDS)), strict=True))
    yield ratio("CREATE TABLE AS of 6 million rows", plain, copy, "COPY", 1.25)
    if rust:
        yield ratio("the same", plain, rust[0], "paimon-rust", 1)
        yield ratio("the same with a primary key", keyed, rust[1], "paimon-rust", 0.75)
    else:
        yield Figure("the same with a primary key", f"{number(keyed)} ms (goal: by paimon-rust's; needs --peers)", None)


def small_inserts(bench: Bench) -> Iterator[Figure]:
    """Each end is the median of twenty."""
    for what, key in (("append", ""), ("primary key", "PRIMARY KEY")):
        with lake(bench) as (session, _):
            session.run(f"CREATE TABLE t (id INT {key}, name VARCHAR)")
            times = [session.time(Case(f"INSERT INTO t VALUES ({i}, 'name')", [(1,)])) for i in range(1000)]
            session.time(Case("SELECT count(*), sum(id) FROM t", [(1000, 499500)]))
        first, last = statistics.median(times[:20]), statistics.median(times[-20:])
        yield ratio(f"the 1,000th INSERT, {what}", last, first, "the first", 2)


def memory(bench: Bench) -> Iterator[Figure]:
    def peak_mb(definition: str, copies: int) -> float:
        files = bench.tables.files("lineitem_append")
        rows = " UNION ALL ".join(
            f"SELECT * REPLACE (l_orderkey * 10 + {n} AS l_orderkey) FROM {files}" for n in range(copies)
        )
        with lake(bench) as (session, _):
            session.run(f"CREATE TABLE t {definition} AS {rows}")
            peak = session.peak_mb()
            session.time(Case(DIGEST.format("t"), session.run(DIGEST.format(f"({rows})"))[1]))
        return peak

    for what, definition in (("append", ""), ("primary key", KEYED)):
        yield ratio(
            f"60 million rows, {what}, peak", peak_mb(definition, 10), peak_mb(definition, 1), "a tenth", 1.5, "MB"
        )


def writes(bench: Bench) -> Iterator[Figure]:
    for measure in (loads, small_inserts, memory):
        yield from measure(bench)
