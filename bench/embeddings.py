"""Measures the recall and time of each vector index type on real embeddings, beside Paimon's own library.

    pip install duckdb==2.0.1 huggingface_hub numpy onnxruntime paimon-vindex==0.5.0 'tokenizers<1'
    python bench/embeddings.py prepare FOLDER    # minutes; needs Go, the model's hub, and what the oracle needs
    python bench/embeddings.py measure FOLDER    # seconds; needs `make`

The vectors are those of sentences from the Go toolchain's doc comments. The exit status of `measure` is 1 if our
defaults recall too little.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import paimon_vindex
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parent.parent
MODEL = "Xenova/all-MiniLM-L6-v2"
TYPES = ("ivf-flat", "ivf-sq", "ivf-pq", "ivf-rq", "diskann")
ROWS, QUERIES, DIMENSION, K = 20_000, 200, 384, 10
LABELS = 100  # so that a filter on one passes 1% of the rows
MIN_RECALL = 0.95

RECIPE = """\
# Sentence embeddings under one {type} index.
create id INT, label INT, embedding VECTOR<FLOAT, {dimension}>
  options row-tracking.enabled=true data-evolution.enabled=true {type}.metric=cosine
write SELECT id, id % {labels}, embedding FROM '{vectors}' WHERE id < {rows} ORDER BY id
index {type} embedding
noexpect
"""

Vector = list[float]
Search = Callable[[int, Vector], Iterable[int]]  # from a query's number and vector to the ids of the nearest rows


def sentences() -> list[str]:
    """Returns distinct sentences in a fixed random order."""
    source = Path(subprocess.check_output(["go", "env", "GOROOT"], text=True).strip()) / "src"
    found: dict[str, str] = {}
    for path in sorted(source.rglob("*.go")):
        if "testdata" in path.parts or path.name.endswith("_test.go"):
            continue
        code = path.read_text(errors="replace")
        for comment, follower in re.findall(r"^((?://.*\n)+)(\w*)", code, re.MULTILINE):
            if follower in ("package", "func", "type", "var", "const"):
                for sentence in re.split(r"(?<=\.) ", " ".join(comment.replace("//", " ").split())):
                    if re.fullmatch(r"[A-Za-z][\w,'()-]*( [\w,'().-]+){4,19}\.", sentence):
                        found.setdefault(sentence.lower(), sentence)  # the model ignores case
    return random.Random(0).sample(list(found.values()), ROWS + QUERIES)


def embed(texts: list[str]) -> list[Vector]:
    """Returns the mean of each text's token embeddings, at length 1."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), options)
    tokens = [tokenizer.encode(text).ids for text in texts]
    vectors = np.empty((len(texts), DIMENSION), np.float32)
    for length in sorted(set(map(len, tokens))):  # a batch of one length needs no padding
        rows = [row for row, ids in enumerate(tokens) if len(ids) == length]
        for start in range(0, len(rows), 32):
            batch = rows[start : start + 32]
            ids = np.array([tokens[row] for row in batch], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[batch] = model.run(None, inputs)[0].mean(axis=1)
    return list((vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).tolist())


def prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    vectors = folder / "vectors.parquet"
    if not vectors.exists():
        db = duckdb.connect()
        db.register("elements", {"value": np.array(embed(sentences()), np.float32).ravel()})
        db.sql(f"""
            SELECT i // {DIMENSION} AS id, list(value ORDER BY i) AS embedding
            FROM (SELECT row_number() OVER () - 1 AS i, value FROM elements) GROUP BY id ORDER BY id
        """).write_parquet(str(vectors))
    recipes = [folder / f"{name}.recipe" for name in TYPES]
    for path in recipes:
        path.write_text(RECIPE.format(type=path.stem, dimension=DIMENSION, labels=LABELS, vectors=vectors, rows=ROWS))
    subprocess.run([ROOT / "testdata/oracle/oracle", "make", folder, *recipes], check=True)


class IndexFile:
    """A file as the library reads it."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def pread_many(self, ranges: list[tuple[int, int]]) -> list[bytes]:
        return [os.pread(self.descriptor, size, offset) for offset, size in ranges]


def run(search: Search, queries: list[Vector], nearest: list[set[int]]) -> tuple[float, float]:
    """Returns the recall, and the median time in milliseconds."""
    found, times = 0, []
    for number, query in enumerate(queries):
        start = time.perf_counter()
        ids = search(number, query)
        times.append(time.perf_counter() - start)
        found += len(nearest[number].intersection(ids))
    return found / (K * len(queries)), 1000 * statistics.median(times)


def our_search(table: Path, *, filtered: bool) -> Search:
    db = duckdb.connect(config={"allow_unsigned_extensions": True})
    db.load_extension(str(ROOT / "build/paimon.duckdb_extension"))

    def search(number: int, query: Vector) -> list[int]:
        where = f"WHERE label = {number % LABELS}" if filtered else ""
        sql = f"SELECT id FROM paimon_vector_search(?, 'embedding', ?::FLOAT[], {K}) {where}"
        # As text, since the client takes longer over a list than the search does.
        return [row[0] for row in db.execute(sql, [str(table), str(query)]).fetchall()]

    return search


def run_library(table: Path, queries: list[Vector], nearest: list[set[int]]) -> tuple[float, float]:
    (path,) = (table / "index").iterdir()
    with path.open("rb") as file, paimon_vindex.VectorIndexReader(IndexFile(file.fileno())) as reader:
        defaults = paimon_vindex.SearchParams.automatic(K)
        return run(lambda _, query: reader.search(query, defaults)[0], queries, nearest)


def measure(folder: Path) -> bool:
    """Prints a table, and reports whether our recall is high enough."""
    vectors = np.stack(duckdb.read_parquet(str(folder / "vectors.parquet")).order("id").fetchnumpy()["embedding"])
    queries = vectors[ROWS:].tolist()
    order = np.argsort(-(vectors[ROWS:] @ vectors[:ROWS].T), axis=1)
    nearest = [set(ids[:K]) for ids in order]
    labelled = [set(ids[ids % LABELS == number % LABELS][:K]) for number, ids in enumerate(order)]

    print("| Type | Recall | ms | Recall, 1% filter | ms | Library's recall | ms |\n" + "|---" * 7 + "|")
    passed = True
    for name in TYPES:
        table = folder / name / "table"
        plain = run(our_search(table, filtered=False), queries, nearest)
        filtered = run(our_search(table, filtered=True), queries, labelled)
        results = (plain, filtered, run_library(table, queries, nearest))
        print(f"| `{name}` |", *(f"{recall:.3f} | {ms:.1f} |" for recall, ms in results))
        passed &= MIN_RECALL <= plain[0] <= filtered[0]
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("prepare", "measure"))
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    if args.step == "prepare":
        prepare(args.folder.resolve())
    elif not measure(args.folder.resolve()):
        sys.exit(f"recall is below {MIN_RECALL}, or lower under a filter")


if __name__ == "__main__":
    main()
