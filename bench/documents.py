"""A million short documents with a vector each, queries drawn from them, and their answers by NumPy."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

from sessions import WrongAnswerError

ROWS, VOCABULARY, SHORTEST, LONGEST, DIMENSION, TOPICS, K = 1_000_000, 100_000, 8, 24, 32, 2_000, 10
KINDS = {"one word": 1, "three words": 3, "a phrase": 2, "hybrid": 3}  # and how many words each has
NEAR = 100  # an approximate search may return any of so many nearest rows

Array = Any  # of numpy, which only the libraries' environment need have
Found = list[tuple[int, str | None]]  # ids, with their text if the engine has it


@dataclass(frozen=True)
class Query:
    kind: str
    terms: list[int]
    text: str
    vector: list[float]


class Documents:
    """Words follow Zipf's law. None is a stop word or has a stem, so that all engines have the same terms."""

    def __init__(self) -> None:
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc

        self._random = random = np.random.default_rng(0)
        syllables = [a + b for a in "bdfghklmnprstvz" for b in "aeiou"]
        spellings = itertools.chain(*(itertools.product(syllables, repeat=n) for n in (1, 2, 3)))
        self._words = ["".join(parts) + "k" for parts in itertools.islice(spellings, VOCABULARY)]
        self._lengths = random.integers(SHORTEST, LONGEST + 1, ROWS)
        self._starts = np.concatenate([[0], self._lengths.cumsum()]).astype(np.int32)
        weights = 1 / np.arange(10, 10 + VOCABULARY)  # as if the ten most frequent were stop words
        self._tokens = random.choice(VOCABULARY, self._starts[-1], p=weights / weights.sum()).astype(np.int32)
        self._row_of = np.repeat(np.arange(ROWS, dtype=np.int32), self._lengths)
        centres = random.standard_normal((TOPICS, DIMENSION), np.float32)
        self._vectors = centres[random.integers(TOPICS, size=ROWS)]
        self._vectors += 0.3 * random.standard_normal((ROWS, DIMENSION), np.float32)
        self._squares = np.einsum("ij,ij->i", self._vectors, self._vectors)
        bodies = pc.binary_join(pa.ListArray.from_arrays(self._starts, pa.array(self._words).take(self._tokens)), " ")
        vectors = pa.FixedSizeListArray.from_arrays(self._vectors.ravel(), DIMENSION)
        self.rows = pa.table({"id": np.arange(ROWS), "body": bodies, "v": vectors})

    def draw(self, kind: str) -> Query:
        """Takes the first words of a document, so that a word is asked for as often as it is written."""
        start = self._starts[self._random.integers(ROWS)]
        terms = list(dict.fromkeys(self._tokens[start : start + KINDS[kind]].tolist()))
        if len(terms) < KINDS[kind]:
            return self.draw(kind)
        vector = self._vectors[self._random.integers(ROWS)] + 0.1 * self._random.standard_normal(DIMENSION)
        return Query(kind, terms, " ".join(self._words[term] for term in terms), vector.tolist())

    def scores(self, query: Query) -> Array:
        """Returns each row's BM25."""
        import numpy as np

        places = [np.flatnonzero(self._tokens == term) for term in query.terms]
        holders = [len(np.unique(self._row_of[at])) for at in places]
        weights = [math.log(1 + (ROWS - n + 0.5) / (n + 0.5)) for n in holders]
        if query.kind == "a phrase":
            both = np.intersect1d(places[0] + 1, places[1], assume_unique=True)
            places, weights = [both[self._row_of[both] == self._row_of[both - 1]]], [sum(weights)]
        scores = np.zeros(ROWS)
        for at, weight in zip(places, weights, strict=True):
            rows, counts = np.unique(self._row_of[at], return_counts=True)
            saturation = 1.2 * (0.25 + 0.75 * self._lengths[rows] * ROWS / len(self._tokens))
            scores[rows] += weight * 2.2 * counts / (counts + saturation)
        return scores

    def check(self, query: Query, answers: dict[str, Found], shares: dict[str, float]) -> None:
        """An engine's rows must exceed its share of the k-th best score, or in a hybrid search be near the vector."""
        import numpy as np

        scores, near = self.scores(query), []
        best = np.sort(scores[scores > 0])[-K:]
        if query.kind == "hybrid":
            distances = self._squares - 2 * (self._vectors @ np.array(query.vector, np.float32))
            near = np.argpartition(distances, NEAR)[:NEAR].tolist()
        for engine, found in answers.items():
            ids = {row for row, _ in found}
            by_words = {row for row in ids if scores[row] > best[0] * shares[engine]}
            has_both = not near or (by_words and ids & set(near))
            has_texts = all(text in (None, self.rows["body"][row].as_py()) for row, text in found)
            if len(ids) != (K if near else len(best)) or ids - by_words - set(near) or not has_both or not has_texts:
                raise WrongAnswerError(f"{engine} gave {found} for {query.kind}: {query.text}")
