"""An installed portable wheel on the oldest system that it is for. `make test-portable` provides that host."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import rest_server
from hosts import HOST, ORDERS, printed


def run(program: str, *arguments: str | Path, cwd: Path) -> str:
    assert HOST
    command = [HOST / "bin" / program, *arguments]
    env = {"HOME": str(cwd), "PATH": os.defpath}  # none of this user's proxies, keys or caches
    done = subprocess.run(command, cwd=cwd, env=env, input="", capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def home(root: Path, tmp_path: Path) -> Path:
    """A folder outside the checkout that has only the test data."""
    shutil.copytree(root / "testdata", tmp_path / "testdata", symlinks=True)
    return tmp_path


def test_the_host_has_the_glibc_and_the_processor_of_the_wheels_tag(tmp_path: Path) -> None:
    script = """
        import importlib.metadata, platform
        glibc = os.confstr("CS_GNU_LIBC_VERSION").split()[1].replace(".", "_")
        print(f"Tag: py3-none-manylinux_{glibc}_{platform.machine()}")
        print(duckdb_paimon.extension_path())
        print(importlib.metadata.distribution("duckdb-paimon-go").read_text("WHEEL"))
    """
    tag, extension, *wheel = printed(tmp_path, script)
    assert tag in wheel
    assert HOST and Path(extension).is_relative_to(HOST.resolve())
    assert "libstdc++" in Path(extension).with_name("THIRD_PARTY_LICENSES.txt").read_text(errors="replace")


def local_examples(readme: str, language: str, catalog: str) -> str:
    """The examples of one language, with the stand-ins that sql/test/docs_test.go has for a bucket and a service."""
    text = "\n".join(re.findall(rf"(?s)```{language}\n(.*?)```", readme))
    assert text, f"README.md has no {language}"
    text = re.sub(r"CREATE [\w ]*SECRET[\w ]*\(\s*TYPE s3[^)]*\)", "SELECT 'needs httpfs'", text)
    text = text.replace("s3://bucket/lake", "testdata/warehouse").replace("'...'", f"'{rest_server.TOKEN}'")
    assert not re.findall(r"\w+://\S*", text.replace("https://catalog.example", "")), "nothing stands in for these"
    return text.replace("https://catalog.example", catalog)


def test_readme_examples(root: Path, home: Path) -> None:
    """The SQL runs in one session of the command, and then the Python in one process."""
    readme = (root / "README.md").read_text()
    command = ["duckdb-paimon", "-bail", "-cmd", "SET autoinstall_known_extensions = false", "-f"]
    with rest_server.serve(home / "testdata/demo-orders/table") as server:
        for language, program in (("sql", command), ("python", ["python"])):
            script = home / f"examples.{language}"
            script.write_text(local_examples(readme, language, server.uri))
            print(shown := run(*program, script, cwd=home))
            assert shown


def test_reads_what_java_read_after_numpy_and_pyarrow(root: Path) -> None:
    # They take some of the static thread-local storage that Go needs too, of which an old glibc has less.
    script = """
        db = connect()
        ours = db.sql(f"FROM {ORDERS} ORDER BY order_id").fetchall()
        javas = db.sql("FROM 'testdata/demo-orders/expected/latest.parquet' ORDER BY order_id").fetchall()
        print(len(ours), ours == javas)
    """
    assert printed(root, script, first="import numpy, pyarrow") == [f"{ORDERS} True"]


ERRORS = {
    "the core's": ("FROM paimon_scan('nowhere')", "InvalidInputException", "nowhere is not"),
    "the shell's": ("ATTACH 'testdata/warehouse' AS w (TYPE paimon); CREATE SEQUENCE w.shop.s", "Error", "Paimon"),
    "DuckDB's, through the core": (
        "SET enable_external_access = false; FROM paimon_scan('testdata/demo-orders/table')",
        "PermissionException",
        "disabled",
    ),
    "DuckDB's, in a scan": (
        "FROM paimon_scan('testdata/demo-orders/table') WHERE status::INT = 1",
        "ConversionException",
        "Could not convert",
    ),
}


@pytest.mark.parametrize("whose", ERRORS)
def test_an_error_crosses_from_one_libstdcxx_to_the_other(root: Path, whose: str) -> None:
    statements, kind, text = ERRORS[whose]
    script = f"""
        import ctypes
        try:
            connect(threads=1).execute({statements!r}).fetchall()
        except duckdb.Error as error:
            print(isinstance(error, duckdb.{kind}) and {text!r} in str(error) or repr(error))
        uncaught_exceptions = ctypes.CDLL("libstdc++.so.6")._ZSt19uncaught_exceptionsv
        print(uncaught_exceptions(), count(connect()))
    """
    assert printed(root, script) == ["True", f"0 {ORDERS}"]


def test_the_command_reports_an_error(tmp_path: Path) -> None:
    with pytest.raises(AssertionError, match="Error: nowhere is not a Paimon table"):
        run("duckdb-paimon", "-c", "FROM paimon_scan('nowhere')", cwd=tmp_path)
