"""Installs a wheel outside the checkout, and runs a command with PAIMON_HOST naming the folder.

There bin/python, bin/duckdb and bin/duckdb-paimon start through a launcher: an old glibc's loader, or an emulator.
The wheel may be for another processor. extension/python/tests/hosts.py gives these programs to the tests.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

TEST_REQUIREMENTS = Path(__file__).with_name("test-requirements.txt")
IMPORTED_BY_TESTS = ("fsspec", "numpy", "pyarrow")


def install(wheel: Path, python_version: str, site: Path) -> None:
    # pip takes no older tag for granted when it is given one.
    _, major, minor, machine = wheel.stem.rpartition("-")[2].split("_", 3)
    platforms = [f"--platform=manylinux_{major}_{older}_{machine}" for older in range(17, int(minor) + 1)]
    command: list[str | Path] = [
        *(sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"),
        *("--only-binary=:all:", f"--python-version={python_version}", *platforms, f"--target={site}"),
        *(f"--constraint={TEST_REQUIREMENTS}", wheel, *IMPORTED_BY_TESTS),
    ]
    subprocess.run(command, check=True)


def write_script(path: Path, *command: str | Path) -> None:
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)


def write_programs(host: Path, launcher: list[str], python: Path) -> None:
    site, programs = host / "site", host / "bin"
    programs.mkdir()
    write_script(programs / "python", "env", f"PYTHONPATH={site}", "PYTHONNOUSERSITE=1", *launcher, python)
    write_script(programs / "duckdb-paimon", programs / "python", site / "bin/duckdb-paimon")
    # That command replaces itself by the CLI, which would leave the launcher behind.
    cli = site / "duckdb_cli/duckdb"
    write_script(programs / "duckdb", *launcher, cli.rename(cli.with_name("duckdb.elf")))
    cli.symlink_to(programs / "duckdb")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launcher", type=shlex.split, required=True, help="the words before a program's path")
    parser.add_argument("--python", type=Path, required=True, help="for the wheel's processor, named as python3.11 is")
    parser.add_argument("wheel", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="paimon-host-") as folder:
        install(args.wheel, args.python.name.removeprefix("python"), Path(folder, "site"))
        write_programs(Path(folder), args.launcher, args.python)
        sys.exit(subprocess.run(args.command, env=os.environ | {"PAIMON_HOST": folder}).returncode)
