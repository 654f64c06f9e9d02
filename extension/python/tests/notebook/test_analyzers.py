"""On seeded random text in several scripts, we give the tokens and the matches of Paimon's full-text library.

The library has no call for tokens. So it searches its own file and ours for each text, as words and as a phrase: a
term, a count or a position that differed would change the rows or their scores.
"""

import io
import json
import random
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pytest
from paimon_ftindex import FullTextIndexReader, FullTextIndexWriter

ROWS, SEARCHES = 100, 8

WORDS = {
    "english": "The the of being running runs foxes generously skies dying aren't snake_case C++ v1.25% 3.14 x² 2024",
    "french": "les avions été continuellement maîtresses l'œuvre thé Éléphants",
    "german": "die Häuser Straße aufeinanderfolgenden GRÖẞE möglichkeiten",
    "russian": "и на важнейшими Книги ёлками читающего",
    "turkish": "İstanbul kitaplarımızdan ISPARTA çocukların",  # noqa: RUF001
    "arabic": "والمكتبات يكتبون الكِتَابُ، في ١٢٣",
    "chinese": "中华人民共和国 南京市长江大桥 网易杭研大厦 数据湖 的 了 哈哈哈 T恤衫 吉林 张华 學習 他来到了",
    "others": "ΟΔΟΣ γάτες மரங்கள் हिन्दी ภาษาไทย 한국어 データ ﬁsh ⑫ e\u0301 😀",
}
# Latin with accents, Greek and Cyrillic, Arabic and Indic, symbols, Chinese, and blocks that Unicode 16 and 17 filled.
BLOCKS = [(0xA1, 0x2FF), (0x300, 0x4FF), (0x600, 0xDFF), (0x2000, 0x27BF), (0x4E00, 0x9FFF), (0x10D40, 0x10D8F)]
BLOCKS += [(0xA720, 0xA7FF), (0x16EA0, 0x16ED3), (0xFF01, 0xFFFD)]
SEPARATORS = [" "] * 8 + ["", "", "", ", ", "-", "\t", "\r\n", "\u3002", "\u00a0"]

SETTINGS = [
    "",
    "stem=false ascii-folding=false remove-stop-words=false",
    "lower-case=false max-token-length=9 stop-words=run;fox",
    "with-position=false",
    "language=french",
    "language=german",
    "language=russian",
    "language=turkish remove-stop-words=false",
    "language=arabic stop-words=في tokenizer=whitespace",
    "tokenizer=whitespace",
    "tokenizer=raw max-token-length=200",
    "tokenizer=ngram",
    "tokenizer=ngram ngram.min-gram=1 ngram.max-gram=6 ngram.prefix-only=true",
    "tokenizer=jieba",
    "tokenizer=jieba jieba.search-mode=false",
    "tokenizer=jieba jieba.ordinal-position=false",
]


def random_text(draw: random.Random) -> str:
    def word() -> str:
        if draw.random() < 0.8:
            return draw.choice(draw.choice(list(WORDS.values())).split())
        block = draw.choice(BLOCKS)
        return "".join(chr(draw.randint(*block)) for _ in range(draw.randint(1, 6)))

    return "".join(word() + draw.choice(SEPARATORS) for _ in range(draw.randint(0, 12)))


class LibraryIndex:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.reader = FullTextIndexReader(self)

    def pread(self, offset: int, size: int) -> bytes:
        return self.data[offset : offset + size]

    def search(self, query: dict[str, Any]) -> dict[int, float]:
        return dict(zip(*self.reader.search(json.dumps(query), ROWS), strict=True))


def library_index(options: dict[str, str], texts: list[str]) -> LibraryIndex:
    file = io.BytesIO()
    with FullTextIndexWriter(options) as writer:
        for row, text in enumerate(texts):
            writer.add_document(row, text)
        writer.write(file)
    return LibraryIndex(file.getvalue())


def queries(text: str, options: dict[str, str]) -> list[dict[str, Any]]:
    kinds = ["match"] if options.get("with-position") == "false" else ["match", "match_phrase"]
    return [{kind: {"query": text}} for kind in kinds]


@pytest.mark.parametrize("settings", SETTINGS)
def test_tokens_and_matches_are_the_librarys(db: duckdb.DuckDBPyConnection, tmp_path: Path, settings: str) -> None:
    draw = random.Random(settings)
    options = dict(option.split("=") for option in settings.split())
    texts = [random_text(draw) for _ in range(ROWS)]
    db.register("drawn", pa.table({"id": range(ROWS), "body": texts}))
    prefixed = {f"full-text.{key}": value for key, value in options.items()}
    db.execute(f"""
        ATTACH '{tmp_path}' AS lake (TYPE paimon);
        CREATE SCHEMA lake.db;
        CREATE TABLE lake.db.t WITH ('row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true') AS FROM drawn;
        CALL paimon_create_index('lake.db.t', 'body', type := 'full-text', options := MAP {prefixed});
    """)
    [file] = tmp_path.rglob("full-text-*.index")
    ours, theirs = LibraryIndex(file.read_bytes()), library_index(options, texts)

    for text in texts:
        for query in queries(text, options):
            assert ours.search(query) == pytest.approx(theirs.search(query), rel=1e-5), query

    # Under jieba the library takes a query's white space for words, and we do not.
    pieces = [piece for text in texts for piece in (text.split() if "jieba" in settings else [text])]
    found = 0
    for piece in draw.sample(pieces, SEARCHES):
        for query in queries(piece, options):
            rows = db.execute(
                "SELECT id, _score FROM paimon_full_text_search('lake.db.t', 'body', ?::JSON, ?, scoring := 'file')",
                [json.dumps(query), ROWS],
            ).fetchall()
            assert dict(rows) == pytest.approx(theirs.search(query), rel=1e-5), query
            found += len(rows)
    assert found > 0
