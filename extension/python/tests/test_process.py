"""The extension as a guest in a process: beside other libraries and databases, across forks, and at its end."""

import signal
import subprocess
from pathlib import Path

from hosts import ORDERS, cli, command, printed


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


def test_forked_child_may_close_what_it_inherited_and_exit(root: Path) -> None:
    # DuckDB itself survives this only if it has no threads of its own.
    script = """
        import sys
        db = connect(threads=1)
        db.execute("SET async_threads = 0")
        half_read = db.cursor()
        half_read.execute("SET max_streaming_buffer_size = '10KB'")
        half_read.execute(f"FROM {ORDERS}").fetchone()
        for closes in (False, True):
            if (child := os.fork()) == 0:
                if closes:
                    half_read.close()
                    try:
                        count(db)
                    except duckdb.Error as error:
                        print("spawn" in str(error))
                    db.close()
                sys.exit(7)
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        print(1 + len(half_read.fetchall()))
    """
    assert printed(root, script) == ["7", "True", "7", str(ORDERS)]


def test_fork_while_another_thread_starts_the_core(root: Path) -> None:
    script = """
        first = threading.Thread(target=count, args=[connect(threads=1)])
        db = connect(threads=1)
        first.start()
        def links():
            return [os.path.realpath(entry.path) for entry in os.scandir("/proc/self/fd")]
        while not any("paimon-core" in link for link in links()):
            pass
        in_fork(lambda: count(db))
    """
    assert "get_context('spawn')" in printed(root, script, first="import warnings; warnings.simplefilter('ignore')")[0]


def test_databases_come_and_go_on_several_threads_with_two_copies(root: Path, tmp_path: Path) -> None:
    script = f"""
        import shutil
        from concurrent.futures import ThreadPoolExecutor

        files = [duckdb_paimon.extension_path(), shutil.copy(duckdb_paimon.extension_path(), "{tmp_path}")]

        def visit(n):
            config = dict(autoinstall_known_extensions=False, allow_unsigned_extensions=True, threads=2)
            with duckdb.connect(config=config) as db:
                db.load_extension(str(files[n % 2]))
                return count(db)

        def descriptors():
            return [os.path.realpath(entry.path) for entry in os.scandir("/proc/self/fd")]

        with ThreadPoolExecutor(4) as pool:
            print(set(pool.map(visit, range(8))))
            before = len(descriptors())
            print(set(pool.map(visit, range(16))))
        print(len(descriptors()) - before, sum("paimon-core" in name for name in descriptors()))
    """
    assert printed(root, script) == [str({ORDERS}), str({ORDERS}), "0 2"]


def test_exit_while_a_query_runs(root: Path) -> None:
    # By C's exit, since DuckDB's client may abort, also without us, if Python is finalized under a query's thread.
    script = """
        import ctypes
        db = connect()
        count(db)
        threading.Timer(0.5, ctypes.CDLL(None).exit, [7]).start()
        db.execute(ENDLESS).fetchall()
    """
    assert subprocess.run(command(script), cwd=root, timeout=120).returncode == 7


def test_exit_with_a_half_read_result(root: Path) -> None:
    script = """
        db = connect().execute("SET max_streaming_buffer_size = '10KB'")
        print(len(db.execute(f"FROM {ORDERS}").fetchmany(3)))
    """
    assert printed(root, script) == ["3"]


def after_first_line(root: Path, arguments: list[str]) -> tuple[int, str]:
    """How a program ends if its reader leaves, as `head` does."""
    with subprocess.Popen(arguments, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        assert child.stdout and child.stderr and child.stdout.readline()
        child.stdout.close()
        return child.wait(120), child.stderr.read()


def test_closed_pipe_ends_the_cli_as_it_does_without_us(root: Path) -> None:
    ours = after_first_line(root, cli(root, "-csv", "-c", "FROM paimon_scan('testdata/demo-orders/table')"))
    assert ours == after_first_line(root, cli(root, "-csv", "-c", "FROM range(1000000)")) == (-signal.SIGPIPE, "")


def test_closed_pipe_is_an_exception_in_python(root: Path) -> None:
    script = """
        db = connect()
        try:
            for row in db.sql(f"FROM {ORDERS}").fetchall():
                print(row)
        except BrokenPipeError:
            os._exit(7 if count(db) else 1)
    """
    assert after_first_line(root, command(script)) == (7, "")
