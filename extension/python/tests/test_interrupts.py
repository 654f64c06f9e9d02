"""Ctrl-C. Each query here would far outlast its test; bench/interrupts.py measures how soon they end."""

import os
import pty
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from hosts import ENDLESS, ORDERS, cli, printed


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


@pytest.mark.parametrize("closing", ["/snapshot/", "/bucket-"], ids=["binding", "reading"])
def test_sigint_while_a_file_closes_is_not_lost(root: Path, closing: str) -> None:
    script = f"""
        from fsspec.implementations.local import LocalFileOpener, LocalFileSystem

        first = threading.Lock()

        class Store(LocalFileSystem):
            protocol = "store"

            @classmethod
            def _strip_protocol(cls, path):
                return path.removeprefix("store://")

        def close(file):
            on_main = threading.current_thread() is threading.main_thread()
            if "{closing}" in file.path and on_main and first.acquire(blocking=False):
                signal.raise_signal(signal.SIGINT)
            file.f.close()

        LocalFileOpener.close = close
        db = connect(1)
        db.register_filesystem(Store())
        print(interrupted(db, "FROM paimon_scan('store://{root}/testdata/demo-orders/table')"), first.locked())
    """
    assert printed(root, script) == ["True True"]


@pytest.mark.parametrize(("how", "threads"), [("ctrl_c", 1), ("ctrl_c", 4), ("db.interrupt", 4)])
def test_lateral_search_ends(root: Path, how: str, threads: int) -> None:
    script = f"""
        db = connect({threads})
        count(db)
        threading.Timer(0.5, {how}).start()
        print(interrupted(db, ENDLESS), count(db))
    """
    assert printed(root, script) == [f"True {ORDERS}"]


def test_ctrl_c_is_no_database_error(root: Path) -> None:
    script = """
        db = connect(1)
        count(db)
        threading.Timer(0.5, ctrl_c).start()
        try:
            try:
                db.execute(ENDLESS).fetchall()
            except duckdb.Error:
                time.sleep(1)
            print("swallowed")
        except (KeyboardInterrupt, RuntimeError):
            print("stopped")
    """
    assert printed(root, script) == ["stopped"]


def test_ctrl_c_on_a_terminal_ends_the_query_and_not_the_cli(root: Path) -> None:
    terminal, other_end = pty.openpty()
    seen = b""

    def wait_for(text: str, meanwhile: bytes = b"") -> None:
        nonlocal seen
        deadline = time.monotonic() + 60
        while text.encode() not in seen:
            assert time.monotonic() < deadline, seen
            if select.select([terminal], [], [], 1)[0]:
                seen += os.read(terminal, 65536)
            else:
                os.write(terminal, meanwhile)

    with subprocess.Popen(
        ["setsid", "--ctty", *cli(root, "-csv", "-cmd", ".print ready")],
        cwd=root,
        env=os.environ | {"TERM": "dumb"},
        stdin=other_end,
        stdout=other_end,
        stderr=other_end,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            wait_for("ready")
            os.write(terminal, f"{ENDLESS};\n".encode())
            wait_for(",_distance")  # the heading, which comes as the query starts
            seen = b""
            wait_for(" D ", meanwhile=b"\x03")  # the prompt
            os.write(terminal, b"SELECT count(status) FROM paimon_scan('testdata/demo-orders/table');\n")
            wait_for(str(ORDERS))
        finally:
            child.kill()
            os.close(terminal)
            os.close(other_end)


@pytest.mark.parametrize(
    ("file", "rest", "outcome"),
    [
        ("/manifest/index-manifest-", "", "True 0"),
        ("/snapshot/snapshot-", "", "False 1"),
        ("/snapshot/snapshot-", ", range(1000000000000) WHERE hash(range, files) = 0", "True 1"),
    ],
    ids=["before", "too late", "in a longer query"],
)
def test_interruption_of_a_commit(root: Path, tmp_path: Path, file: str, rest: str, outcome: str) -> None:
    table = shutil.copytree(root / "testdata" / "demo-products" / "table", tmp_path / "table")
    script = f"""
        from fsspec.implementations.local import LocalFileSystem

        class Interrupting(LocalFileSystem):
            protocol = "test"

            @classmethod
            def _strip_protocol(cls, path):
                return path.removeprefix("test://")

            def _open(self, path, mode="rb", **kwargs):
                if "w" in mode and "{file}" in path:
                    db.interrupt()
                    time.sleep(0.2)
                return super()._open(path, mode, **kwargs)

        db = connect()
        db.register_filesystem(Interrupting())
        latest = lambda: db.sql("SELECT max(snapshot_id) FROM paimon_snapshots('{table}')").fetchall()[0][0]
        before = latest()
        call = "FROM paimon_create_index('test://{table}', 'name', assume_exclusive := true){rest}"
        print(interrupted(db, call), latest() - before)
    """
    assert printed(root, script) == [outcome]
