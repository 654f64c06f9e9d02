"""Borrows other readers, and faiss, from the comparative benchmark, which is not part of this repository."""

import runpy
import subprocess
import sys
from pathlib import Path

from sessions import WrongAnswerError
from tables import Tables

ROUNDS = 3


class Peers:
    def __init__(self, folder: Path, tables: Tables) -> None:
        sys.dont_write_bytecode = True  # the folder is not ours
        sys.path.append(str(folder))
        self._bench = runpy.run_path(str(folder / "bench"))
        self._tables = tables

    def scan_ms(self, engine: str, workload: str, table: str) -> float:
        """The warm time of one of lineitem_append's workloads on a table of the same rows."""
        bench, original = self._bench, self._tables.path("lineitem_append")
        cases = bench["load_cases"](original, workload)[:ROUNDS]
        queries = [case.query for case in cases]
        job = bench["Job"](engine, self._tables.path(table), queries, bench["scratch_folder"](original), None)
        timings, _, _ = bench["run_worker"](self._python(engine), job)
        if mistake := next(filter(None, map(bench["mistake"], cases, timings)), ""):
            raise WrongAnswerError(f"{engine} gave {mistake}")
        return float(bench["median_ms"](timings[1:]))

    def faiss_ms(self) -> float:
        """The warm time of one search of vectors_pk, in an index of the same kind that is held in memory."""
        result = self._bench["measure"]("ann_pk", "faiss", self._python("faiss"), self._tables.warehouse, None)
        if result.status != "ok":
            raise WrongAnswerError(f"faiss {result.status}: {result.detail}")
        return float(result.warm_ms)

    def rust_load_ms(self, warehouse: Path, table: str, files: list[Path]) -> float:
        script = Path(__file__).with_name("rust_load.py")
        return float(subprocess.check_output([self._python("rust"), script, warehouse, table, *map(str, files)]))

    def _python(self, engine: str) -> Path:
        return Path(self._bench["python_with"](self._bench["ENGINES"][engine].packages))
