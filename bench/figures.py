"""What a measurement is given, and what it yields."""

from dataclasses import dataclass
from functools import cache

import queries
from peers import Peers
from sessions import THREADS, Case, Contestant, Rows, connect
from tables import Tables

ROUNDS = 8
# A cache with room for footers and few pages, so that a repeated scan decodes its files as a first one does.
FEW_PAGES = "8MB"
NOISE = 1.1  # by which a ratio of times may exceed its goal on a shared machine


@dataclass(frozen=True)
class Figure:
    what: str
    text: str
    met: bool | None  # None without a goal


@dataclass(frozen=True)
class Bench:
    tables: Tables
    peers: Peers | None

    def ours(
        self,
        sql: str,
        table: str,
        answer: Rows,
        rounds: int = ROUNDS,
        threads: int = THREADS,
        cache: str | None = FEW_PAGES,
    ) -> Contestant:
        cases = [Case(sql.format(self.tables.scan(table)), answer)] * rounds
        return Contestant(self.tables.extension, cases, threads, cache)

    def read_parquet(self, sql: str, table: str, threads: int = THREADS) -> Contestant:
        text = sql.format(self.tables.files(table))
        return Contestant(None, [Case(text, ask(text))] * ROUNDS, threads)

    def answer(self, sql: str, table: str) -> Rows:
        files = self.tables.files(table)
        return ask(sql.format(queries.MERGED.format(files) if table.startswith("orders") else files))


@cache
def ask(sql: str) -> Rows:
    with connect() as db:
        return db.execute(sql).fetchall()


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.2f}"


def ratio(what: str, ours: float, other: float, whose: str, goal: float, unit: str = "ms") -> Figure:
    text = f"{number(ours)} {unit}, {whose} {number(other)}: {ours / other:.2f} (goal {goal})"
    return Figure(what, text, ours / other <= goal * (NOISE if unit == "ms" else 1))
