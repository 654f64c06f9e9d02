"""Measures how soon Ctrl-C ends long queries on the benchmark's tables: build/python bench/interrupts.py FOLDER.

Each query is interrupted at points spread over its run, with a cold cache, by SIGINT and by `interrupt()` in Python and
by Ctrl-C on the CLI's terminal. Other clients, such as duckdb-go, do what `interrupt()` does.
"""

import argparse
import contextlib
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

import duckdb_paimon

GOAL_MS = 200
LONGEST_SECONDS = 5.0
CLI = Path(__file__).resolve().parents[1] / "build" / "duckdb"
VECTOR = "[(x * 37 % 11 + {seed}) / 11 FOR x IN range({dimension})]"

QUERIES = {
    "scan": "SELECT max(hash(COLUMNS(*))) FROM paimon_scan('{events_x10}')",
    "scan, no row passes": "FROM paimon_scan('{events_x10}') WHERE payload LIKE '%no such text%'",
    "scan of ORC": "SELECT max(hash(COLUMNS(*))) FROM paimon_scan('{lineitem_orc}')",
    "scan of Avro": "SELECT max(hash(COLUMNS(*))) FROM paimon_scan('{lineitem_avro}')",
    "planning many files": "SELECT sum(amount) FROM paimon_scan('{many_files_x10}') WHERE product IS NULL",
    "listing many files": "SELECT max(COLUMNS(*)) FROM paimon_files('{many_files_x10}')",
    "index, wide range": "SELECT sum(amount) FROM paimon_scan('{events_x10}') WHERE event_id BETWEEN 0 AND 20000000",
    "index, join keys": "SELECT max(payload) FROM paimon_scan('{events_x10}') JOIN range(0, 60000000, 1000) r(event_id)"
    " USING (event_id)",
    "index, top": "FROM paimon_scan('{events_de}') WHERE hash(payload) = 0 ORDER BY event_id LIMIT 100000",
    "merge": "SELECT max(hash(COLUMNS(*))) FROM paimon_scan('{orders_x10}')",
    "merge, no row passes": "FROM paimon_scan('{orders_one_bucket}') WHERE status LIKE '%no such text%'",
    "diff": "SELECT count(*) FROM paimon_changes('{orders_one_bucket}', 3, 4, mode := 'diff')",
    "exact search": "SELECT id FROM paimon_vector_search('{vectors_pk}', 'embedding', {vector}, use_index := false)",
    "search, huge k": "SELECT max(id) FROM paimon_vector_search('{vectors_pk}', 'embedding', {vector}, 1000000)",
    "search, all lists": "SELECT max(hash(embedding))"
    " FROM paimon_vector_search('{vectors_de}', 'embedding', {vector}, 50000, nprobe := 4096)",
    "lateral searches": "FROM range(1000000) t(i), paimon_vector_search('{vectors_pk}', 'embedding', {varying})"
    " WHERE _distance < 0",
    "lateral exact searches": "FROM range(100000) t(i), paimon_vector_search('{vectors_pk}', 'embedding', {varying},"
    " use_index := false) WHERE _distance < 0",
    "btree build": "CALL paimon_create_index('{copy}', 'payload')",
    "btree build, spilling": "SET memory_limit = '100MB'; CALL paimon_create_index('{copy}', 'payload')",
    "bitmap build": "CALL paimon_create_index('{copy}', 'item_number', type := 'bitmap')",
}

# A host runs a query and interrupts it after a delay. It returns how long the query then took to end, which is
# negative if it had ended already.
Host = Callable[[str, float], float]


def in_python(query: str, delay: float, *, by_signal: bool) -> float:
    with duckdb_paimon.connect(config={"autoinstall_known_extensions": False}) as db:
        db.execute("SET enable_progress_bar = false")
        timer = threading.Timer(delay, partial(os.kill, os.getpid(), signal.SIGINT) if by_signal else db.interrupt)
        due = time.perf_counter() + delay
        with contextlib.suppress(KeyboardInterrupt):
            timer.start()
            try:
                db.execute(query).fetchall()
            except (RuntimeError, duckdb.Error) as error:
                if "interrupt" not in repr(error).lower():
                    raise
            finally:
                timer.cancel()
                ended = time.perf_counter()
                timer.join()
        return ended - due


def in_cli(query: str, delay: float) -> float:
    terminal, other_end = pty.openpty()
    load = f"SET autoinstall_known_extensions = false; LOAD '{duckdb_paimon.extension_path()}'"

    def prompts_within(seconds: float) -> bool:
        seen, deadline = b"", time.perf_counter() + seconds
        while not re.search(rb" D $", seen):
            if not select.select([terminal], [], [], max(deadline - time.perf_counter(), 0))[0]:
                return False
            seen += os.read(terminal, 1 << 16)
        return True

    command = ["setsid", "--ctty", str(CLI), "-no-init", "-unsigned", "-csv", "-cmd", load]
    environment = os.environ | {"TERM": "dumb"}
    with subprocess.Popen(command, env=environment, stdin=other_end, stdout=other_end, stderr=other_end) as cli:
        try:
            prompts_within(60)
            os.write(terminal, f"{query};\n".encode())
            due = time.perf_counter() + delay
            if not prompts_within(delay):
                os.write(terminal, b"\x03")
                prompts_within(60)
            return time.perf_counter() - due
        finally:
            cli.kill()
            os.close(terminal)
            os.close(other_end)


HOSTS: dict[str, Host] = {
    "SIGINT": partial(in_python, by_signal=True),
    "interrupt()": partial(in_python, by_signal=False),
    "CLI": in_cli,
}


def attempt(host: Host, template: str, folder: Path, delay: float) -> float:
    tables = {path.name: path for path in folder.iterdir()}
    vector, varying = (VECTOR.format(seed=seed, dimension=128) for seed in (0, "i"))
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "table")
        if "{copy}" in template:
            # A build adds files, so only the data can be shared.
            shutil.copytree(tables["events_de"], copy, copy_function=link_data)
        return host(template.format(**tables, copy=copy, vector=vector, varying=varying), delay)


def link_data(source: str, target: str) -> None:
    (shutil.copy if "/snapshot/" in source else os.symlink)(source, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the database that holds the tables")
    parser.add_argument("--only", default="", help="a pattern for the names of queries")
    parser.add_argument("--points", type=int, default=5, help="interruptions for each query and host")
    parser.add_argument("--longest", type=float, default=LONGEST_SECONDS, help="the latest interruption, in seconds")
    args = parser.parse_args()
    folder, slowest = args.folder.resolve(), 0.0
    signal.signal(signal.SIGINT, signal.default_int_handler)
    print("| Query | Runs for, ms | " + " | ".join(HOSTS) + " |\n|---|--:|" + "--:|" * len(HOSTS))
    for name, template in QUERIES.items():
        if not re.search(args.only, name):
            continue
        length = args.longest + min(attempt(HOSTS["interrupt()"], template, folder, args.longest), 0)
        worst = []
        for turn, host in enumerate(HOSTS.values(), 1):
            delays = (length * (i + turn / (len(HOSTS) + 1)) / args.points for i in range(args.points))
            worst.append(1000 * max(0, *(attempt(host, template, folder, delay) for delay in delays)))
        slowest = max(slowest, *worst)
        print(f"| {name} | {1000 * length:.0f} | " + " | ".join(f"{ms:.0f}" for ms in worst) + " |", flush=True)
    if slowest > GOAL_MS:
        raise SystemExit(f"The slowest took {slowest:.0f} ms, and the goal is {GOAL_MS}.")


if __name__ == "__main__":
    main()
