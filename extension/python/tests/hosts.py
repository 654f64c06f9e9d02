"""Processes of their own for the tests that signal, fork or end their host."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import duckdb_paimon

# An installed wheel to test in place of the checkout's build: see scripts/wheel_host.py.
HOST = Path(os.environ["PAIMON_HOST"]) if "PAIMON_HOST" in os.environ else None

ORDERS = 20111  # rows, by Java's count

# Many minutes of searches, of which no row comes out.
ENDLESS = (
    "FROM range(1000000) t(i), paimon_vector_search('testdata/demo-products/table', 'embedding', "
    "[i, 0, 0, 0, 0, 0, 0, 0], 4000, use_index := false) WHERE _distance < 0"
)

PRELUDE = """
import os, signal, threading, time
import duckdb, duckdb_paimon

ORDERS = "paimon_scan('testdata/demo-orders/table')"

def connect(threads=4):
    db = duckdb_paimon.connect(config={"autoinstall_known_extensions": False, "threads": threads})
    return db.execute("SET enable_progress_bar = false")

def count(db):
    return db.sql(f"SELECT count(DISTINCT order_id) FROM {ORDERS}").fetchall()[0][0]

def in_fork(work):
    if (child := os.fork()) == 0:
        try:
            print(work(), flush=True)
        except duckdb.Error as error:
            print(error, flush=True)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def interrupted(db, query):
    try:
        try:
            db.execute(query).fetchall()
        except (RuntimeError, duckdb.Error) as error:
            return "interrupt" in repr(error).lower() or repr(error)
    except KeyboardInterrupt:
        return True
    return False

def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)

# A process started in the background inherits SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def command(script: str, first: str = "") -> list[str]:
    python = str(HOST / "bin/python") if HOST else sys.executable
    return [python, "-uc", f"ENDLESS = {ENDLESS!r}\n{first}" + PRELUDE + textwrap.dedent(script)]


def printed(root: Path, script: str, first: str = "") -> list[str]:
    """Runs a script in a process of its own, which must also exit cleanly."""
    done = subprocess.run(command(script, first), cwd=root, stdout=subprocess.PIPE, text=True, timeout=120)
    assert done.returncode == 0
    return done.stdout.splitlines()


def cli(root: Path, *arguments: str) -> list[str]:
    """DuckDB's CLI with the extension loaded."""
    offline = "SET autoinstall_known_extensions = false"
    if HOST:
        return [str(HOST / "bin/duckdb-paimon"), "-no-init", "-cmd", offline, *arguments]
    load = f"{offline}; LOAD '{duckdb_paimon.extension_path()}'"
    return [str(root / "build" / "duckdb"), "-no-init", "-unsigned", "-cmd", load, *arguments]
