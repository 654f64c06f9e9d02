"""The Python environment of the libraries that builds and searches are compared with."""

import os
import shutil
import subprocess
import venv
from pathlib import Path

import duckdb
from sessions import THREADS

PACKAGES = (
    "faiss-cpu==1.16.1",
    "lancedb==0.42.1",
    "paimon-ftindex==0.1.0",
    "paimon-vindex==0.5.0",
    f"duckdb=={duckdb.__version__}",
)
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "LANCE_CPU_THREADS")


def interpreter(warehouse: Path) -> Path:
    """The environment is made once."""
    folder = warehouse / "libraries"
    python, installed = folder / "bin/python", folder / "installed"
    if not installed.exists() or installed.read_text() != str(PACKAGES):
        shutil.rmtree(folder, ignore_errors=True)
        venv.create(folder, symlinks=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *PACKAGES], check=True)
        installed.write_text(str(PACKAGES))
    return python


def run(warehouse: Path, *arguments: object) -> bytes:
    """Runs a script there, with as many threads as we have, and returns its output."""
    command = [str(part) for part in (interpreter(warehouse), *arguments)]
    return subprocess.check_output(command, env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(THREADS)))
