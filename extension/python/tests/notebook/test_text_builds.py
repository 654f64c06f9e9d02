"""Paimon's library answers alike from our full-text files and from its own, and PyPaimon searches what we index."""

import io
import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pytest
from paimon_ftindex import FullTextIndexReader, FullTextIndexWriter
from pypaimon import CatalogFactory

EVOLVES = "'row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true'"
LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789éж数据湖"

Texts = list[str | None]


class IndexFile:
    def __init__(self, content: bytes) -> None:
        self.content = content

    def pread(self, offset: int, size: int) -> bytes:
        return self.content[offset : offset + size]


def draw(count: int, lengths: list[int]) -> tuple[list[str], Texts]:
    """Returns words, the most frequent first, and texts of them."""
    drawn = random.Random(count)
    words = ["".join(drawn.choices(LETTERS, k=drawn.randint(1, 7))) for _ in range(3000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    texts: Texts = [" ".join(drawn.choices(words, cum_weights=weights, k=drawn.choice(lengths))) for _ in range(count)]
    texts[count // 2] = f"{words[0]} " * 300  # more often than a skip entry can say
    return words, [None if drawn.random() < 0.05 else text for text in texts]


def create(db: duckdb.DuckDBPyConnection, folder: Path, texts: Texts, options: str = EVOLVES) -> None:
    db.register("drawn", pa.table({"id": range(len(texts)), "body": pa.array(texts, pa.string())}))
    db.execute(f"""
        ATTACH '{folder}' AS lake (TYPE paimon); CREATE SCHEMA lake.db;
        CREATE TABLE lake.db.t WITH ({options}) AS FROM drawn
    """)


def index(db: duckdb.DuckDBPyConnection, options: dict[str, str]) -> None:
    pairs = ", ".join(f"'full-text.{key}': '{value}'" for key, value in options.items())
    db.execute(f"CALL paimon_create_index('lake.db.t', 'body', type := 'full-text', options := MAP {{{pairs}}})")


def by_library(texts: Texts, options: dict[str, str]) -> IndexFile:
    file = io.BytesIO()
    with FullTextIndexWriter(options) as writer:
        for row, text in enumerate(texts):
            if text is not None:
                writer.add_document(row, text)
        writer.write(file)
    return IndexFile(file.getvalue())


def queries(words: list[str], *, phrases: bool, fuzzy: bool) -> Iterator[dict[str, Any]]:
    drawn = random.Random(0)
    for word in words[:10] + words[10::150]:
        yield {"match": {"query": word}}
        if fuzzy:
            yield {"match": {"query": word, "fuzziness": 1}}
    for _ in range(10):
        text = " ".join(drawn.sample(words[:30], 2))
        yield {"match": {"query": text}}
        yield {"match": {"query": text, "operator": "And"}}
        if phrases:
            yield {"match_phrase": {"query": text, "slop": drawn.randint(0, 2)}}


def compare(folder: Path, theirs: IndexFile, asked: Iterator[dict[str, Any]], limits: list[int]) -> int:
    """Returns the number of our file's segments."""
    [path] = folder.glob("db.db/t/index/full-text-global-index-*.index")
    ours, hits = IndexFile(path.read_bytes()), 0
    with FullTextIndexReader(ours) as got, FullTextIndexReader(theirs) as want:
        for query, k in itertools.product(map(json.dumps, asked), limits):
            rows, scores = want.search(query, k)
            assert got.search(query, k) == (rows, scores), f"the best {k} of {query}"
            hits += len(rows)
    assert hits > 0
    return ours.content.count(b'"max_doc"')


@pytest.mark.parametrize(
    "options",
    [{}, {"with-position": "false"}, {"tokenizer": "ngram"}, {"tokenizer": "raw"}, {"tokenizer": "jieba"}],
    ids=str,
)
def test_the_library_answers_alike(db: duckdb.DuckDBPyConnection, tmp_path: Path, options: dict[str, str]) -> None:
    words, texts = draw(2000, [0, 1, 3, 8, 20, 45, 130])
    create(db, tmp_path, texts)
    index(db, options)
    asked = queries(words, phrases="with-position" not in options, fuzzy=True)
    assert compare(tmp_path, by_library(texts, options), asked, [1, 3, 10, len(texts)]) == 1


def test_several_segments_answer_as_one(db: duckdb.DuckDBPyConnection, tmp_path: Path) -> None:
    """Their average lengths differ from the file's. Fuzzy words are left out, since each segment expands its own."""
    words, texts = draw(2000, [3, 8, 20, 45, 130])
    texts += [None] * 200_000 + draw(2000, [1, 2, 3, 8])[1]  # so many rows are built in two parts
    create(db, tmp_path, texts, f"{EVOLVES}, 'global-index.row-count-per-shard' = '1000000'")
    index(db, {})
    assert compare(tmp_path, by_library(texts, {}), queries(words, phrases=True, fuzzy=False), [1, 3, 10, 4000]) == 2


def found_by_pypaimon(folder: Path, word: str) -> list[int]:
    table = CatalogFactory.create({"warehouse": str(folder)}).get_table("db.t")
    search = table.new_full_text_search_builder().with_query("body", json.dumps({"match": {"query": word}}))
    reading = table.new_read_builder()
    scan = reading.new_scan().with_global_index_result(search.with_limit(1000).execute_local())
    return sorted(reading.new_read().to_arrow(scan.plan().splits())["id"].to_pylist())


def chinese(count: int) -> Texts:
    return [None if row < 100 else "我们研究数据湖" if row % 7 == 0 else "北京大学的图书馆" for row in range(count)]


def test_pypaimon_searches_shards_and_later_rows(db: duckdb.DuckDBPyConnection, tmp_path: Path) -> None:
    create(db, tmp_path, chinese(350), f"{EVOLVES}, 'global-index.row-count-per-shard' = '100'")
    index(db, {"tokenizer": "jieba"})
    db.execute("INSERT INTO lake.db.t VALUES (350, '他们研究向量')")
    assert found_by_pypaimon(tmp_path, "研究") == list(range(105, 351, 7))
    db.execute("ALTER TABLE lake.db.t SET ('full-text-index.search-mode' = 'fast')")  # by the index alone
    assert found_by_pypaimon(tmp_path, "研究") == list(range(105, 350, 7))


def test_pypaimon_searches_a_primary_key_table(db: duckdb.DuckDBPyConnection, tmp_path: Path) -> None:
    options = """'primary-key' = 'id', 'bucket' = '2', 'deletion-vectors.enabled' = 'true',
        'pk-full-text.index.columns' = 'body', 'fields.body.pk-full-text.index.options' = '{"tokenizer": "jieba"}'"""
    create(db, tmp_path, chinese(350), options)
    db.execute("DELETE FROM lake.db.t WHERE id = 105")
    index(db, {})
    assert found_by_pypaimon(tmp_path, "研究") == list(range(112, 350, 7))
