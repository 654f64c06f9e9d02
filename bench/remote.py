"""Counts the calls in sequence that a first aggregate of lineitem waits for, where each call takes 30 ms."""

import datetime
import sys
from collections.abc import Iterator

import queries
from figures import Bench, Figure
from sessions import ROOT, WrongAnswerError, connect, same

sys.path.append(str(ROOT / "extension/python/tests"))
from slow_store import SlowStore


class Store(SlowStore):  # type: ignore[misc]
    def modified(self, _: str) -> datetime.datetime:
        """read_parquet asks, and is not charged for it."""
        return datetime.datetime.fromtimestamp(0, datetime.UTC)


def remote(bench: Bench) -> Iterator[Figure]:
    table = f"slow://{bench.tables.path('lineitem_append')}".replace("'", "''")
    for name in ("tpch_q1", "tpch_q6"):
        sql, waits = queries.LINEITEM[name], []
        for source in (f"paimon_scan('{table}')", f"read_parquet('{table}/bucket-0/*.parquet')"):
            with connect(bench.tables.extension) as db:
                db.register_filesystem(store := Store(delay=0.03))
                if not same(
                    sorted(db.execute(sql.format(source)).fetchall()), sorted(bench.answer(sql, "lineitem_append"))
                ):
                    raise WrongAnswerError(f"{name} of {source}")
                waits.append(len(store.take_chain()))
        yield Figure(name, f"{waits[0]} calls in sequence, read_parquet {waits[1]} (goal: fewer)", waits[0] < waits[1])
