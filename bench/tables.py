"""Makes the benchmark's tables from recipes/, with Java Paimon."""

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sessions import ROOT, Session

RECIPES = ROOT / "bench" / "recipes"
ORACLE = ROOT / "testdata" / "oracle" / "oracle"
# Java would take minutes over these.
INDEXES = {"events_x10": "event_id"}


class CannotMakeError(Exception):
    """A table is missing, and so is something that making it needs."""


@dataclass(frozen=True)
class Tables:
    warehouse: Path
    extension: Path

    @property
    def database(self) -> Path:
        return self.warehouse / "default.db"  # the layout that other readers insist on

    def path(self, name: str) -> Path:
        """Makes the table if it is missing."""
        table = self.database / name
        if not table.exists():
            self._make(name)
        return table

    def scan(self, name: str) -> str:
        return f"paimon_scan({quoted(self.path(name))})"

    def files(self, name: str) -> str:
        """DuckDB's own reader over every data file that the table ever had."""
        return f"read_parquet({quoted(self.path(name) / '**' / 'data-*.parquet')})"

    def _make(self, name: str) -> None:
        if missing := [program for program in ("java", "javac", "mvn") if not shutil.which(program)]:
            raise CannotMakeError(
                f"{self.database} lacks the table {name}. Making it needs JDK 17 and Maven, which brings Java Paimon;"
                f" not found: {', '.join(missing)}."
            )
        recipe = RECIPES / f"{name}.recipe"
        for source in re.findall(r"(?:^link |FROM ')(\w+)", recipe.read_text(), re.MULTILINE):
            self.path(source)
        print(f"making {name} in {self.database}", file=sys.stderr, flush=True)
        self.database.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.warehouse) as unfinished:
            if subprocess.run([ORACLE, "make", unfinished, recipe], cwd=self.database, stdout=sys.stderr).returncode:
                raise CannotMakeError(
                    f"Java could not make {name}. It needs JDK 17, Maven's and pip's packages, and 3 GB of disk."
                )
            table = Path(unfinished, name, "table")
            if name in INDEXES:
                with Session(self.extension) as session:
                    session.run(f"CALL paimon_create_index({quoted(table)}, '{INDEXES[name]}')")
            table.rename(self.database / name)


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"
