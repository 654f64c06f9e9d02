"""The extension as a guest in a Python process: beside other native libraries, across forks and under Ctrl-C."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ORDERS = 20111  # rows, by Java's count

PRELUDE = """
import os, signal, threading, time
import duckdb, duckdb_paimon

ORDERS = "paimon_scan('testdata/demo-orders/table')"

def connect():
    return duckdb_paimon.connect(config={"autoinstall_known_extensions": False, "threads": 4})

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
        db.execute(query).fetchall()
    except (KeyboardInterrupt, RuntimeError, duckdb.Error) as error:
        return "interrupt" in repr(error).lower() or repr(error)
    return False

def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)

# A process started in the background inherits SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def printed(root: Path, script: str, first: str = "") -> list[str]:
    """Runs a script in a process of its own, which must also exit cleanly."""
    program = first + PRELUDE + textwrap.dedent(script)
    done = subprocess.run([sys.executable, "-uc", program], cwd=root, stdout=subprocess.PIPE, text=True, timeout=120)
    assert done.returncode == 0
    return done.stdout.splitlines()


def test_loads_after_numpy_and_pyarrow(root: Path) -> None:
    # They take some of the static thread-local storage that Go needs too.
    script = """
        rows = connect().sql(f"FROM {ORDERS}")
        print(rows.to_arrow_table().num_rows, len(rows.fetchnumpy()["order_id"]))
    """
    assert printed(root, script, first="import numpy, pyarrow") == [f"{ORDERS} {ORDERS}"]


def test_load_before_a_fork_is_harmless(root: Path) -> None:
    script = """
        db = connect()
        in_fork(lambda: count(connect()))
        print(count(db))
    """
    assert printed(root, script) == [str(ORDERS)] * 2


def test_use_on_both_sides_of_a_fork_names_spawn(root: Path) -> None:
    script = """
        db = connect()
        count(db)
        in_fork(lambda: count(connect()))
        print(count(db))
    """
    child, *_, parent = printed(root, script)
    assert "get_context('spawn')" in child
    assert parent == str(ORDERS)


def test_sigint_ends_a_long_scan(root: Path) -> None:
    script = """
        db = connect()
        count(db)
        scans = " UNION ALL ".join([f"FROM {ORDERS}"] * 200)
        threading.Timer(1, ctrl_c).start()
        print(interrupted(db, f"SELECT max(sha256(repeat(order_id::VARCHAR, 1000))) FROM ({scans})"), count(db))
    """
    assert printed(root, script) == [f"True {ORDERS}"]


@pytest.mark.parametrize("stalling", ["/manifest/", "/bucket-"], ids=["planning", "reading"])
def test_sigint_ends_a_scan_of_slow_storage(root: Path, stalling: str) -> None:
    script = f"""
        from fsspec.implementations.local import LocalFileSystem

        first = threading.Lock()

        class Slow(LocalFileSystem):
            protocol = "slow"

            @classmethod
            def _strip_protocol(cls, path):
                return path.removeprefix("slow://")

            def _open(self, path, *args, **kwargs):
                if "{stalling}" in path:
                    if first.acquire(blocking=False):
                        ctrl_c()
                    time.sleep(0.2)
                return super()._open(path, *args, **kwargs)

        db = connect()
        db.register_filesystem(Slow())
        print(interrupted(db, "FROM paimon_scan('slow://{root}/testdata/demo-orders/table')"), count(db))
    """
    assert printed(root, script) == [f"True {ORDERS}"]
