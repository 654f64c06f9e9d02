"""Times searches of 200,000 vectors of 1,024 elements beside LanceDB, with `ivf-sq` indexes and defaults on both sides.

We search a table that we wrote and indexed, and one that Java did. Each engine has a new process for each workload,
they take turns, and no query is asked twice. All return ids and distances. Recall is against numpy's exact answer.
"""

import json
import multiprocessing
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import libraries
from figures import Bench, Figure, number, ratio
from sessions import connect
from tables import ORACLE, quoted
from vector_builds import Array, draw

ROWS, DIMENSION, LABELS = 200_000, 1024, 10
LANCE = "LanceDB"
GOALS = {"ours": 0.7, "Java's": 1.0}  # of LanceDB's time, by who wrote the table
RECIPE = """\
# Embeddings under Java's default ivf-sq index.
create id BIGINT, label INT, v VECTOR<FLOAT, {dimension}> options row-tracking.enabled=true data-evolution.enabled=true
write FROM {rows}
index ivf-sq v ivf-sq.metric=l2
noexpect
"""

Found = list[tuple[int, int, float]]  # the number of a query in its batch, an id and a distance


@dataclass(frozen=True)
class Workload:
    k: int
    filtered: bool = False
    batch: int = 1
    turns: int = 100


WORKLOADS = {
    "k = 10": Workload(10),
    "k = 100": Workload(100),
    "k = 10, a 10% filter": Workload(10, filtered=True),
    "k = 10, 100 at a time": Workload(10, batch=100, turns=5),
}


def as_arrow(vectors: Array) -> Any:
    import pyarrow as pa

    return pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSION)


def prepare(folder: Path, extension: Path, vectors: Array) -> None:
    """Makes the three tables, once."""
    import lancedb
    import pyarrow as pa
    from lancedb.index import IvfSq

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    rows = pa.table({"id": range(ROWS), "label": pa.array([i % LABELS for i in range(ROWS)], pa.int32())})
    rows = rows.append_column("v", as_arrow(vectors))
    with connect(extension) as db:
        db.register("drawn", rows)
        db.execute(f"""
            ATTACH {quoted(folder)} AS lake (TYPE paimon); CREATE SCHEMA lake.db;
            CREATE TABLE lake.db.t WITH ('row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true')
            AS FROM drawn;
            CALL paimon_create_index('lake.db.t', 'v', type := 'ivf-sq', metric := 'l2');
            COPY drawn TO {quoted(folder / "rows.parquet")} (COMPRESSION uncompressed)
        """)
    lancedb.connect(folder / "lance").create_table("t", rows).create_index("v", config=IvfSq())
    (folder / "java.recipe").write_text(RECIPE.format(dimension=DIMENSION, rows=quoted(folder / "rows.parquet")))
    subprocess.run([ORACLE, "make", folder, folder / "java.recipe"], stdout=sys.stderr, check=True)
    (folder / "rows.parquet").unlink()


class Ours:
    def __init__(self, table: Path, extension: Path) -> None:
        self.db, self.table = connect(extension), quoted(table)

    def search(self, w: Workload, queries: Array, label: int) -> Found:
        import pyarrow as pa

        where = f"WHERE label = {label}" if w.filtered else ""
        if w.batch == 1:
            sql = f"SELECT 0, id, _distance FROM paimon_vector_search({self.table}, 'v', ?, {w.k}) {where}"
            return self.db.execute(sql, [queries[0].tolist()]).fetchall()
        self.db.register("queries", pa.table({"n": range(len(queries)), "v": as_arrow(queries)}))
        call = f"paimon_vector_search({self.table}, 'v', q.v, {w.k})"
        return self.db.execute(f"SELECT n, id, _distance FROM queries q, {call} {where}").fetchall()


class Lance:
    def __init__(self, folder: Path) -> None:
        import lancedb

        self.table = lancedb.connect(folder).open_table("t")

    def search(self, w: Workload, queries: Array, label: int) -> Found:
        search = self.table.search(queries[0] if w.batch == 1 else list(queries)).select(["id", "_distance"]).limit(w.k)
        found = (search.where(f"label = {label}") if w.filtered else search).to_arrow().to_pydict()
        return list(zip(found.get("query_index", [0] * len(found["id"])), found["id"], found["_distance"], strict=True))


_engine: Ours | Lance  # of an engine's process


def _open(name: str, folder: Path, extension: Path) -> None:
    global _engine
    tables = {"ours": folder / "db.db/t", "Java's": folder / "java/table"}
    _engine = Lance(folder / "lance") if name == LANCE else Ours(tables[name], extension)


def _time(w: Workload, queries: Array, label: int) -> tuple[float, set[tuple[int, int]]]:
    """Returns the milliseconds, and each query's number with each of its ids."""
    import pyarrow  # noqa: F401 - not to time the import

    start = time.perf_counter()
    found = _engine.search(w, queries, label)
    return (time.perf_counter() - start) * 1000, {(n, row) for n, row, _ in found}


def nearest(w: Workload, vectors: Array, queries: Array) -> list[set[tuple[int, int]]]:
    """Returns what _time should find in each turn."""
    import numpy as np

    distances = np.einsum("ij,ij->i", vectors, vectors) - 2 * queries @ vectors.T
    turns: list[set[tuple[int, int]]] = [set() for _ in range(w.turns)]
    for n, row in enumerate(distances):
        turn, place = divmod(n, w.batch)
        if w.filtered:
            row[np.arange(ROWS) % LABELS != turn % LABELS] = np.inf
        turns[turn].update((place, int(i)) for i in np.argpartition(row, w.k)[: w.k])
    return turns


def race(folder: Path, extension: Path) -> dict[str, dict[str, tuple[float, float, float]]]:
    """Returns the first and the warm milliseconds, and the recall, for each workload and engine."""
    vectors, queries = draw(DIMENSION, ROWS)
    if not folder.exists():
        prepare(folder.with_suffix(".part"), extension, vectors)
        folder.with_suffix(".part").rename(folder)
    results: dict[str, dict[str, tuple[float, float, float]]] = {}
    for what, w in WORKLOADS.items():
        wanted, results[what] = nearest(w, vectors, queries[: w.turns * w.batch]), {}
        with ExitStack() as stack:
            spawn = multiprocessing.get_context("spawn")
            processes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in (*GOALS, LANCE)}
            for name, process in processes.items():
                process.submit(_open, name, folder, extension).result()
            turns = [
                [p.submit(_time, w, queries[n * w.batch :][: w.batch], n % LABELS).result() for p in processes.values()]
                for n in range(w.turns)
            ]
        for name, answers in zip(processes, zip(*turns, strict=True), strict=True):
            recall = sum(len(found & want) for (_, found), want in zip(answers, wanted, strict=True))
            warm = statistics.median(ms for ms, _ in answers[1:])
            results[what][name] = answers[0][0], warm, recall / sum(map(len, wanted))
    return results


def vector_search(bench: Bench) -> Iterator[Figure]:
    warehouse = bench.tables.warehouse
    warehouse.mkdir(parents=True, exist_ok=True)
    results = json.loads(libraries.run(warehouse, __file__, warehouse / "embeddings", bench.tables.extension))
    for what, engines in results.items():
        their_first, their_ms, their_recall = engines[LANCE]
        for name, goal in GOALS.items():
            first, ms, recall = engines[name]
            timed = ratio(f"{what}, {name}", ms, their_ms, LANCE, goal)
            text = f"; recall {recall:.3f} and {their_recall:.3f}; first {number(first)} and {number(their_first)}"
            yield Figure(timed.what, timed.text + text, timed.met and recall >= their_recall)


if __name__ == "__main__":
    print(json.dumps(race(Path(sys.argv[1]), Path(sys.argv[2]))))
