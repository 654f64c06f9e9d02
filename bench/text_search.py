"""Times full-text and hybrid searches, and the index's build, beside Paimon's own library and LanceDB.

Each engine has a process of its own, in the libraries' environment, and no query is asked twice. We and LanceDB return
ids and texts. The library returns only ids, from our files, which it keeps open. It builds from texts in memory, one
file after another as in PyPaimon, while we read the table and commit. In a hybrid search each route gives ten rows, and
a sixteenth of the lists of an ivf-flat index are probed.
"""

import heapq
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

import libraries
from documents import KINDS, ROWS, Documents, Found, K, Query
from figures import Bench, Figure, ratio
from sessions import connect
from tables import quoted

QUERIES, SHARD, LISTS, PROBES = 60, 100_000, 256, 16
LIBRARY, LANCE = "paimon-ftindex", "LanceDB"
# Of the k-th best score. The library scores by each file's own statistics.
SHARES = {"ours": 0.9999, LIBRARY: 0.8, LANCE: 0.9}
PHRASE_SHARES = SHARES | {LANCE: 0.0}  # it scores a phrase by its words, not by how often the whole occurs


def read_rows(folder: Path) -> Any:
    import pyarrow as pa

    return pa.ipc.open_file(pa.memory_map(str(folder / "rows.arrow"))).read_all()


class Engine(Protocol):
    def build(self) -> None:
        """Makes the full-text index."""

    def prepare(self) -> None:
        """Does whatever else searches need."""

    def search(self, query: Query) -> Found: ...


class Ours:
    def __init__(self, folder: Path, extension: Path) -> None:
        self.db, self.table = connect(extension), quoted(folder / "db.db/t")
        self.db.register("drawn", read_rows(folder))
        self.db.execute(f"""
            ATTACH {quoted(folder)} AS lake (TYPE paimon); CREATE SCHEMA lake.db;
            CREATE TABLE lake.db.t WITH ('row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true')
            AS FROM drawn
        """)

    def build(self) -> None:
        self.db.execute(f"CALL paimon_create_index({self.table}, 'body', type := 'full-text')").fetchall()

    def prepare(self) -> None:
        options = f"metric := 'l2', options := MAP {{'ivf-flat.nlist': '{LISTS}'}}"
        self.db.execute(f"CALL paimon_create_index({self.table}, 'v', type := 'ivf-flat', {options})").fetchall()

    def search(self, query: Query) -> Found:
        words = f"'{query.text}'"
        if query.kind == "a phrase":
            words = f"{{'match_phrase': {{'query': {words}}}}}"
        call = f"paimon_full_text_search({self.table}, 'body', {words}, {K})"
        if query.kind == "hybrid":
            routes = f"'v', {query.vector}, 'body', {words}"
            call = f"paimon_hybrid_search({self.table}, {routes}, {K}, candidates := {K}, nprobe := {PROBES})"
        return self.db.execute(f"SELECT id, body FROM {call}").fetchall()


class IndexFile:
    """A file as Paimon's library reads it."""

    def __init__(self, path: Path) -> None:
        self.content = path.read_bytes()

    def pread(self, offset: int, size: int) -> bytes:
        return self.content[offset : offset + size]


class Library:
    def __init__(self, folder: Path, _: Path) -> None:
        self.folder, self.texts = folder, read_rows(folder)["body"].to_pylist()
        self.readers: dict[int, Any] = {}  # by their first row

    def build(self) -> None:
        from paimon_ftindex import FullTextIndexWriter

        for start in range(0, ROWS, SHARD):
            with FullTextIndexWriter({}) as writer, (self.folder / f"{start}.index").open("wb") as file:
                for row, text in enumerate(self.texts[start : start + SHARD]):
                    writer.add_document(row, text)
                writer.write(file)

    def prepare(self) -> None:
        """A file's shard is the one whose first text it has as its first."""
        from paimon_ftindex import FullTextIndexReader

        for path in self.folder.glob("db.db/t/index/full-text-*"):
            reader = FullTextIndexReader(IndexFile(path))
            for start in range(0, ROWS, SHARD):
                if 0 in reader.search(json.dumps({"match_phrase": {"query": self.texts[start]}}), K)[0]:
                    self.readers[start] = reader

    def search(self, query: Query) -> Found:
        text = json.dumps({"match_phrase" if query.kind == "a phrase" else "match": {"query": query.text}})
        hits = [
            (-score, start + row)
            for start, reader in self.readers.items()
            for row, score in zip(*reader.search(text, K), strict=True)
        ]
        return [(row, None) for _, row in heapq.nsmallest(K, hits)]


class Lance:
    def __init__(self, folder: Path, _: Path) -> None:
        import lancedb

        self.table = lancedb.connect(folder / "lance").create_table("t", read_rows(folder))

    def build(self) -> None:
        from lancedb.index import FTS

        self.table.create_index("body", config=FTS(with_position=True, remove_stop_words=False))

    def prepare(self) -> None:
        from lancedb.index import IvfFlat

        self.table.create_index("v", config=IvfFlat(num_partitions=LISTS))

    def search(self, query: Query) -> Found:
        from lancedb.query import MatchQuery, PhraseQuery

        if query.kind == "hybrid":
            search = self.table.search(query_type="hybrid").vector(query.vector).text(query.text).nprobes(PROBES)
            found = search.select(["id", "body"]).limit(K).to_arrow()
        else:
            words = (PhraseQuery if query.kind == "a phrase" else MatchQuery)(query.text, "body")
            found = self.table.search(words).select(["id", "body", "_score"]).limit(K).to_arrow()
        return list(zip(found["id"].to_pylist(), found["body"].to_pylist(), strict=True))


ENGINES: dict[str, Callable[[Path, Path], Engine]] = {"ours": Ours, LIBRARY: Library, LANCE: Lance}

_engine: Engine  # of an engine's process


def _open(name: str, folder: Path, extension: Path) -> None:
    global _engine
    _engine = ENGINES[name](folder, extension)
    os.sync()  # or the index's own sync would wait for the table's


def _time(method: str, *arguments: Query) -> tuple[float, Found]:
    start = time.perf_counter()
    found = getattr(_engine, method)(*arguments)
    return (time.perf_counter() - start) * 1000, found


def race(folder: Path, extension: Path) -> dict[str, dict[str, float]]:
    """Returns the milliseconds of each engine, for the build and for each kind of query."""
    import pyarrow as pa

    documents, results = Documents(), defaultdict[str, dict[str, float]](dict)
    with pa.ipc.new_file(str(folder / "rows.arrow"), documents.rows.schema) as file:
        file.write_table(documents.rows, SHARD)
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in ENGINES}
        for name, process in processes.items():
            process.submit(_open, name, folder, extension).result()
            results["build"][name], _ = process.submit(_time, "build").result()
            process.submit(_time, "prepare").result()
        for kind in KINDS:
            times = defaultdict[str, list[float]](list)
            for query in [documents.draw(kind) for _ in range(QUERIES)]:
                answers = {}
                for name in ["ours", LANCE] if kind == "hybrid" else list(ENGINES):
                    ms, answers[name] = processes[name].submit(_time, "search", query).result()
                    times[name].append(ms)
                documents.check(query, answers, PHRASE_SHARES if kind == "a phrase" else SHARES)
            results[kind] = {name: statistics.median(ms[1:]) for name, ms in times.items()}
    return results


def text_search(bench: Bench) -> Iterator[Figure]:
    warehouse = bench.tables.warehouse
    warehouse.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=warehouse) as folder:
        results = json.loads(libraries.run(warehouse, __file__, folder, bench.tables.extension))
    goals = {"build": {LIBRARY: 1.0}, "hybrid": {LANCE: 0.5}}
    for what, ms in results.items():
        for peer, goal in goals.get(what, {LANCE: 1.0, LIBRARY: 2.0}).items():
            yield ratio(f"{what}, {ROWS:,} documents", ms["ours"], ms[peer], peer, goal)


if __name__ == "__main__":
    print(json.dumps(race(Path(sys.argv[1]), Path(sys.argv[2]))))
