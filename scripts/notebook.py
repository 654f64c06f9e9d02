"""Runs the notebook's tests in a new environment, which the install line that its reader sees has filled."""

import json
import os
import subprocess
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTS = "extension/python/tests/notebook"


def install_line() -> str:
    cells = json.loads((ROOT / "docs/semantic-search.ipynb").read_text())["cells"]
    [line] = [line for cell in cells for line in cell["source"] if line.startswith("pip install ")]
    return str(line).strip()


def main() -> None:
    # An environment that was kept would not show that a new release breaks the line.
    with tempfile.TemporaryDirectory(prefix="paimon-notebook-") as folder:
        venv.create(folder, symlinks=True, with_pip=True)
        env = os.environ | {
            "PATH": os.pathsep.join([f"{folder}/bin", *os.get_exec_path()]),
            "PIP_COMPILE": "0",
            "PIP_QUIET": "1",
        }
        env.pop("PYTHONPATH", None)
        for command in (
            install_line(),
            "jupyter lab --version",
            "pip install --no-deps -r scripts/notebook-requirements.txt",
            f"python -m pytest {TESTS}/test_notebook.py",
            # Only now, since they bring packages that the notebook must do without.
            "pip install -r scripts/paimon-requirements.txt",
            f"python -m pytest {TESTS} --ignore {TESTS}/test_notebook.py",
        ):
            print(command, flush=True)
            if status := subprocess.run(command, shell=True, cwd=ROOT, env=env).returncode:
                raise SystemExit(status)


if __name__ == "__main__":
    main()
