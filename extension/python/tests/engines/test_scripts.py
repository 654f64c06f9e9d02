"""Plays scripts/ENGINE-*.txt, in which mostly the engine writes, and its own SELECT says what DuckDB must read.

`== name` starts a script in a new database. An indented line continues a step, and `#` starts a comment.
$db, $warehouse and $zone stand for the database, its warehouse and the engine's time zone.

    SQL                      the engine runs it
    duckdb: SQL              DuckDB runs it
    table: NAME              both read the same rows of a table
    same: SQL                both return the same rows
    same: SQL <=> SQL        the same, for the engine's spelling and DuckDB's
    uses: INDEX              DuckDB's last query was answered by such an index
    refused: WORDS <= SQL    DuckDB fails with these words
"""

import re
from collections.abc import Iterator
from pathlib import Path
from string import Template

import duckdb
import pytest
from engine import ZONE
from lake import Lake


def scripts() -> Iterator[object]:
    for file in sorted((Path(__file__).parent / "scripts").glob("*.txt")):
        text = re.sub(r"\n +", " ", re.sub(r"(?m)^#.*\n", "", file.read_text()))
        for script in re.split(r"(?m)^== ", text)[1:]:
            name, *steps = filter(None, script.splitlines())
            yield pytest.param(file.stem.partition("-")[0], steps, id=f"{file.stem}-{name}")


@pytest.mark.parametrize(("engine", "steps"), list(scripts()), indirect=["engine"])
def test_script(lake: Lake, steps: list[str]) -> None:
    for step in steps:
        print(step)
        play(lake, Template(step).safe_substitute(db=lake.name, warehouse=lake.engine.warehouse, zone=ZONE))


def play(lake: Lake, step: str) -> None:
    verb, _, text = step.partition(": ")
    match verb:
        case "duckdb":
            lake.db.execute(text)
        case "table":
            lake.agree_on_table(text)
        case "same":
            lake.agree(*text.split(" <=> "))
        case "uses":
            assert text in str(lake.db.execute("SELECT indexes FROM paimon_scan_stats()").fetchall())
        case "refused":
            words, sql = text.split(" <= ")
            with pytest.raises(duckdb.Error, match=re.escape(words)):
                lake.db.execute(sql).fetchall()
        case _:
            lake.engine.run(step)
