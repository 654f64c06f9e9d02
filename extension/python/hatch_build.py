"""The wheel's build hook: runs `make`, and packs the extension that it built."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

EXTENSION = Path("build/paimon.duckdb_extension")


class MakeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # By way of PATH, since make would split a folder's name at its spaces.
        folder, python = os.path.split(sys.executable)
        env = os.environ | {"PATH": os.pathsep.join([folder, *os.get_exec_path()])}
        try:
            status = subprocess.run(["make", f"PYTHON={python}", EXTENSION], cwd=self.root, env=env).returncode
        except FileNotFoundError:
            sys.exit("Building the extension needs make, Go and a C++17 compiler, but `make` was not found.")
        if status:
            sys.exit("`make` could not build the extension. Its messages are above.")
        # The extension links to no Python, so one wheel serves every version.
        build_data.update(pure_python=False, tag="py3-none-" + sysconfig.get_platform().replace("-", "_"))
        if version != "editable":
            build_data["force_include"][str(self.root / EXTENSION)] = f"duckdb_paimon/{EXTENSION.name}"
