"""One database of a warehouse, as an engine and DuckDB both see it."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import duckdb
from engine import Engine
from values import fetch, in_order


@dataclass
class Lake:
    engine: Engine
    db: duckdb.DuckDBPyConnection
    name: str

    def ours(self, query: str) -> list[str]:
        return in_order(fetch(self.db, query))

    def theirs(self, query: str) -> list[str]:
        return in_order(self.engine.run(query))

    def agree(self, query: str, ours: str | None = None) -> None:
        """The engine and DuckDB return the same rows, and some."""
        expected = self.theirs(query)
        assert expected, f"{query} returns nothing"
        assert self.ours(ours or query) == expected, query

    def agree_on_table(self, table: str) -> None:
        """They agree on all rows, and what DuckDB skips by the files' statistics and indexes changes no answer."""
        self.agree(f"SELECT * FROM {table}")
        self.db.execute(f"CREATE OR REPLACE TEMP TABLE copy AS FROM {table}")
        for query in self.probes():
            assert self.ours(query.replace("{}", table, 1)) == self.ours(query.replace("{}", "copy", 1)), query

    def probes(self) -> Iterator[str]:
        yield "SELECT count(*) FROM {}"
        copy = self.db.table("copy")
        for name, kind in zip(copy.columns, copy.types, strict=True):
            yield f'SELECT count(*) FROM {{}} WHERE "{name}" IS NULL'
            if kind.id in ("list", "array", "struct", "map", "variant"):
                continue
            yield f'SELECT min("{name}"), max("{name}") FROM {{}}'
            ends = f'SELECT unnest([min("{name}"), max("{name}")])::VARCHAR FROM copy HAVING count("{name}") > 0'
            for (value,) in self.db.execute(ends).fetchall():
                literal = "'" + value.replace("'", "''") + f"'::{kind}"
                yield from (f'SELECT count(*) FROM {{}} WHERE "{name}" {op} {literal}' for op in ("=", "<", ">"))

    def wait(self, reached: Callable[[list[list]], bool]) -> None:
        """Lets the streaming jobs run until a condition holds, which is given the rows followed so far."""
        deadline = time.monotonic() + 60
        while not reached(followed := self.engine.ask("poll")):
            assert time.monotonic() < deadline, f"the stream stops at {followed}"
            time.sleep(0.2)
