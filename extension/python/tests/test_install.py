"""Each way to install, used from outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import duckdb
import pytest

import duckdb_paimon

ORDERS = 20111  # rows, by Java's count
LICENSES = "THIRD_PARTY_LICENSES.txt"

USE = """
import sys, duckdb_paimon
db = duckdb_paimon.connect(config={"autoinstall_known_extensions": False})
print(db.sql(sys.argv[1]).fetchall()[0][0])
print(duckdb_paimon.extension_path())
"""


def run(*command: str | Path, cwd: Path, **variables: str) -> str:
    """What a command prints, without this checkout on Python's path or the options of the make that runs the tests."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MAKEFLAGS")}
    done = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, timeout=1800)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return done.stdout


def count_orders(root: Path) -> str:
    return f"SELECT count(DISTINCT order_id) FROM paimon_scan('{root}/testdata/demo-orders/table')"


def check_install(root: Path, home: Path, requirement: str | Path, **variables: str) -> None:
    """Installs into a new environment, and uses the package and the command."""
    venv = home / "user's venv"
    python = venv / "bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=home)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement, cwd=root, **variables)

    rows, extension = run(python, "-c", USE, count_orders(root), cwd=home).splitlines()
    assert rows == str(ORDERS)
    assert Path(extension).is_relative_to(venv)
    assert Path(extension).with_name("py.typed").is_file()

    command = venv / "bin/duckdb-paimon"
    assert (
        run(command, "-list", "-noheader", "my.duckdb", count_orders(root), cwd=home, HOME=str(home)) == f"{ORDERS}\n"
    )
    assert (home / "my.duckdb").is_file()
    with pytest.raises(RuntimeError, match="nowhere"):
        run(command, "-c", "FROM paimon_scan('nowhere')", cwd=home, HOME=str(home))
    shutil.rmtree(venv)


def new_key(folder: Path, bits: int = 2048) -> Path:
    run("openssl", "genrsa", "-out", "private.pem", str(bits), cwd=folder)
    return folder / "private.pem"


def public_key(private: Path) -> str:
    return run("openssl", "pkey", "-in", private, "-pubout", cwd=private.parent)


@pytest.fixture(scope="module")
def dist(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """What `make dist` makes, beside the key that signed it."""
    folder = tmp_path_factory.mktemp("dist")
    run("make", "dist", f"DIST={folder}", f"KEY={new_key(folder)}", f"PYTHON={sys.executable}", cwd=root)
    return folder


def test_pip_installs_the_checkout(root: Path, tmp_path: Path) -> None:
    check_install(root, tmp_path, ".")


def test_pip_installs_the_wheel(root: Path, tmp_path: Path, dist: Path) -> None:
    [wheel] = dist.glob("duckdb_paimon_go-*-py3-none-linux_*.whl")
    check_install(root, tmp_path, wheel)


def test_the_wheel_and_the_repository_have_the_licences(root: Path, dist: Path) -> None:
    [wheel], [published] = dist.glob("*.whl"), dist.glob(f"repository/*/*/{LICENSES}")
    with zipfile.ZipFile(wheel) as archive:
        assert archive.read(f"duckdb_paimon/{LICENSES}") == published.read_bytes()
    text = published.read_text(errors="replace")
    linked = re.findall(r"\tdep\t(\S+)\t(\S+)", run("go", "version", "-m", "build/core.so", cwd=root))
    assert linked
    assert [module for module, version in linked if f"\n{module} {version}: " not in text] == []
    for part in ("standard library of go1", "CppJieba", "Stichting DuckDB Foundation", "third_party/re2/LICENSE"):
        assert part in text


def test_the_extension_says_the_wheels_version(db: duckdb.DuckDBPyConnection, dist: Path) -> None:
    [wheel] = dist.glob("*.whl")
    said = db.sql("SELECT extension_version FROM duckdb_extensions() WHERE extension_name = 'paimon'").fetchall()
    assert said == [(wheel.name.split("-")[1],)]


@pytest.mark.parametrize(("variable", "value"), [("GOOS", "darwin"), ("GOARCH", "riscv64")])
def test_make_refuses_another_platform_in_one_line(root: Path, variable: str, value: str) -> None:
    with pytest.raises(RuntimeError, match=rf"\A.*is for Linux on x86-64 or arm64.*{value}.*\n\Z"):
        run("make", "--no-print-directory", "--dry-run", cwd=root, **{variable: value})


def test_pip_installs_from_git(root: Path, tmp_path: Path) -> None:
    # A repository of its own holds the files as they are now, committed or not.
    repository = tmp_path / "paimon.git"
    git = ("git", f"--git-dir={repository}", f"--work-tree={root}", "-c", "user.name=Test", "-c", "user.email=test")
    run("git", "init", "--bare", repository, cwd=tmp_path)
    run(*git, "add", "--", ".", ":!testdata", cwd=root)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Sources", cwd=root)

    # Compiling pip's clone would take minutes. This make checks that the clone can be built, and copies the result.
    make = tmp_path / "bin/make"
    make.parent.mkdir()
    make.write_text(
        f'#!/bin/sh -e\n"{shutil.which("make")}" --dry-run "$@"\n'
        f'mkdir build\ncp "{duckdb_paimon.extension_path()}" build\ntouch build/{LICENSES}\n'
    )
    make.chmod(0o755)
    check_install(root, tmp_path, f"git+{repository.as_uri()}", PATH=f"{make.parent}:{os.environ['PATH']}")


def stock_cli(root: Path, home: Path, sql: str) -> str:
    """DuckDB's CLI as it comes, with no -unsigned, keeping its extensions under home."""
    offline = "SET autoinstall_known_extensions = false"
    return run(root / "build/duckdb", "-list", "-noheader", "-c", f"{offline}; {sql}", cwd=home, HOME=str(home))


def create_repository(dist: Path, key: str = "") -> str:
    using = f"USING PUBLIC KEY '{key}'" if key else ""
    return (
        "SET allow_extension_repositories = 'allowed';"
        f"CREATE EXTENSION REPOSITORY ours WITH PREFIX '{dist}/repository' {using};"
    )


@pytest.mark.parametrize("key_is_given", [False, True])
def test_duckdb_installs_from_the_repository(root: Path, tmp_path: Path, dist: Path, key_is_given: bool) -> None:
    examples = re.findall(r"(?s)```sql\n(.*?)```", (root / "docs/install.md").read_text())
    install, load = (example for example in examples if "paimon FROM ours" in example)
    using = f" USING PUBLIC KEY '{public_key(dist / 'private.pem')}'" if key_is_given else ""
    stock_cli(root, tmp_path, install.replace("'/path/to/repository'", f"'{dist}/repository'{using}"))
    assert stock_cli(root, tmp_path, load + count_orders(root)) == f"{ORDERS}\n"


def test_another_key_does_not_verify(root: Path, tmp_path: Path, dist: Path) -> None:
    with pytest.raises(RuntimeError, match="valid signature"):
        stock_cli(root, tmp_path, create_repository(dist, public_key(new_key(tmp_path))) + "INSTALL paimon FROM ours")


def test_a_key_that_duckdb_cannot_use_is_refused(root: Path, tmp_path: Path) -> None:
    with pytest.raises(RuntimeError, match="RSA-2048"):
        run("make", "dist", f"DIST={tmp_path}/dist", f"KEY={new_key(tmp_path, 1024)}", cwd=root)
    assert not (tmp_path / "dist").exists()
