"""Times builds of each vector index type beside faiss and LanceDB, and compares recall with Paimon's own library.

Every build has a process of its own, in an environment that holds the peers. Ours reads the table, and writes, syncs
and commits its file; faiss has its vectors and its index in memory. Recall@10 is that of the codes alone, with 16 of
256 lists probed. Paimon's library searches both its own files and ours.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import libraries
from sessions import connect
from tables import Tables, quoted

TYPES = ("ivf-flat", "ivf-sq", "ivf-rq", "ivf-pq")
DIMENSIONS = (128, 1024)
ROWS, QUERIES, LISTS, PROBES, K = 100_000, 2_000, 256, 16, 10
CHANCE = 0.005  # by which the recalls of two equally good clusterings differ on these queries

Array = Any  # of numpy, which only the peers' environment need have
Search = Callable[[Array], list[list[int]]]  # from queries to the ids of the nearest rows
Build = Callable[[], Callable[[], Search]]  # the timed part, which returns how to open its index


@dataclass(frozen=True)
class Job:
    kind: str
    vectors: Array
    folder: Path  # empty
    extension: Path

    @property
    def dimension(self) -> int:
        return int(self.vectors.shape[1])

    def rows(self) -> Any:
        import pyarrow as pa

        vectors = pa.FixedSizeListArray.from_arrays(self.vectors.ravel(), self.dimension)
        return pa.table({"id": range(ROWS), "v": vectors})


def draw(dimension: int, rows: int = ROWS) -> tuple[Array, Array]:
    """Returns rows and queries. Like embeddings, they have overlapping topics of unequal size, in few directions."""
    import numpy as np

    random, count, topics, directions = np.random.default_rng(dimension), rows + QUERIES, 1000, 48
    weights = 1 / np.arange(10, 10 + topics)
    centres = random.standard_normal((topics, directions))[random.choice(topics, count, p=weights / weights.sum())]
    latent = (centres + 1.2 * random.standard_normal((count, directions))) / np.sqrt(np.arange(4, 4 + directions))
    vectors = latent.astype(np.float32) @ random.standard_normal((directions, dimension), np.float32)
    vectors += 0.8 * random.standard_normal((count, dimension), np.float32)
    return vectors[:rows], vectors[rows:]


class IndexFile:
    """A file as Paimon's library reads it."""

    def __init__(self, path: Path) -> None:
        self.content = path.read_bytes()

    def pread_many(self, ranges: list[tuple[int, int]]) -> list[bytes]:
        return [self.content[offset : offset + size] for offset, size in ranges]

    def search(self, queries: Array) -> list[list[int]]:
        from paimon_vindex import SearchParams, VectorIndexReader

        with VectorIndexReader(self) as reader:
            return list(reader.search_batch(queries, SearchParams.ivf(K, PROBES))[0].tolist())


def ours(job: Job) -> Build:
    with connect(job.extension) as db:
        db.register("drawn", job.rows())
        db.execute(f"""
            ATTACH {quoted(job.folder)} AS lake (TYPE paimon); CREATE SCHEMA lake.db;
            CREATE TABLE lake.db.t WITH ('row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true')
            AS FROM drawn
        """)
    os.sync()  # or the index's own sync would wait for the table's
    db, table = connect(job.extension), job.folder / "db.db/t"

    def build() -> Callable[[], Search]:
        db.execute("CALL paimon_create_index(?, 'v', type := ?, metric := 'l2')", [str(table), job.kind]).fetchall()
        return lambda: IndexFile(next((table / "index").iterdir())).search

    return build


def library(job: Job) -> Build:
    import numpy as np
    from paimon_vindex import VectorIndexTrainer, VectorIndexWriter

    options = {"index.type": job.kind.replace("-", "_"), "dimension": str(job.dimension), "metric": "l2"}

    def build() -> Callable[[], Search]:
        training = VectorIndexTrainer.train(options | {"expected-vector-count": str(ROWS)}, job.vectors)
        with VectorIndexWriter(training) as writer, (job.folder / "index").open("wb") as file:
            writer.add_vectors(np.arange(ROWS), job.vectors)
            writer.write(file)
        return lambda: IndexFile(job.folder / "index").search

    return build


def with_faiss(job: Job) -> Build:
    import faiss

    codes = {"ivf-flat": "Flat", "ivf-sq": "SQ8", "ivf-rq": "RaBitQ4", "ivf-pq": f"PQ{job.dimension // 4}np"}
    index = faiss.index_factory(job.dimension, f"IVF{LISTS},{codes[job.kind]}")
    index.nprobe = PROBES

    def build() -> Callable[[], Search]:
        index.train(job.vectors)
        index.add(job.vectors)
        return lambda: lambda queries: list(index.search(queries, K)[1].tolist())

    return build


def with_lancedb(job: Job) -> Build:
    import lancedb
    from lancedb.index import IvfFlat, IvfPq, IvfRq, IvfSq

    config = {
        "ivf-flat": IvfFlat(num_partitions=LISTS),
        "ivf-sq": IvfSq(num_partitions=LISTS),
        "ivf-rq": IvfRq(num_partitions=LISTS, num_bits=4),
        "ivf-pq": IvfPq(num_partitions=LISTS, num_sub_vectors=job.dimension // 4),
    }[job.kind]
    table = lancedb.connect(job.folder).create_table("t", job.rows())

    def nearest(query: Array) -> list[int]:
        found = table.search(query).nprobes(PROBES).limit(K).select(["id", "_distance"]).to_arrow()
        return list(found["id"].to_pylist())

    def build() -> Callable[[], Search]:
        table.create_index("v", config=config)
        return lambda: lambda queries: list(map(nearest, queries))

    return build


ENGINES = {"ours": ours, "faiss": with_faiss, "LanceDB": with_lancedb, "paimon-vindex": library}


@dataclass(frozen=True)
class Result:
    seconds: float
    cpu_seconds: float
    recall: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} CPU, recall {self.recall:.3f})"


def work(engine: str, kind: str, dimension: int, parent: Path, extension: Path) -> Result:
    import numpy as np

    vectors, queries = draw(dimension)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        build = ENGINES[engine](Job(kind, vectors, Path(folder), extension))
        start, cpu_start = time.perf_counter(), time.process_time()
        open_index = build()
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        found = open_index()(queries)
    truth = parent / f"nearest-{dimension}.npy"
    if not truth.exists():
        lengths = np.einsum("ij,ij->i", vectors, vectors)
        parts = [np.argpartition(lengths - 2 * part @ vectors.T, K)[:, :K].copy() for part in np.split(queries, 20)]
        np.save(truth, np.concatenate(parts))
    hits = sum(len(set(got) & set(want)) for got, want in zip(found, np.load(truth).tolist(), strict=True))
    return Result(seconds, cpu_seconds, hits / (K * QUERIES))


def measure(tables: Tables) -> Iterator[tuple[str, str, bool | None]]:
    """Yields what was measured, the figures, and whether they meet their goal."""

    def fastest(*arguments: object) -> Result:
        """Of up to three builds, if they are short."""
        results: list[Result] = []
        while len(results) < 3 and sum(result.seconds for result in results) < 5:
            output = libraries.run(tables.warehouse, __file__, *arguments, tables.extension)
            results.append(Result(*json.loads(output)))
        return min(results, key=lambda result: result.seconds)

    tables.warehouse.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=tables.warehouse) as folder:
        for dimension in DIMENSIONS:
            for kind in TYPES:
                what, own = f"{kind} of {ROWS:,} x {dimension:,}", fastest("ours", kind, dimension, folder)
                for peer in ("faiss", "LanceDB"):
                    other = fastest(peer, kind, dimension, folder)
                    share = own.seconds / other.seconds
                    yield what, f"{own}, {peer} {other}: {share:.2f} (goal 1)", share <= 1
                other = fastest("paimon-vindex", kind, dimension, folder)
                gain = own.recall - other.recall
                yield what, f"paimon-vindex {other}: our recall {gain:+.3f} (goal -{CHANCE})", gain >= -CHANCE


if __name__ == "__main__":
    result = work(sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]), Path(sys.argv[5]))
    print(json.dumps([result.seconds, result.cpu_seconds, result.recall]))
