"""The wheel's build hook: runs `make`, and packs the extension that it built.

`make dist-portable` has built one already. It names the folder in PAIMON_BUILT, and the tag in PAIMON_WHEEL_PLATFORM.
"""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SHIPPED = ("paimon.duckdb_extension", "THIRD_PARTY_LICENSES.txt")


def make(root: str) -> None:
    # By way of PATH, since make would split a folder's name at its spaces.
    folder, python = os.path.split(sys.executable)
    env = os.environ | {"PATH": os.pathsep.join([folder, *os.get_exec_path()])}
    try:
        status = subprocess.run(["make", f"PYTHON={python}", "shipped"], cwd=root, env=env).returncode
    except FileNotFoundError:
        sys.exit("Building the extension needs make, Go and a C++17 compiler, but `make` was not found.")
    if status:
        sys.exit("`make` could not build the extension. Its messages are above.")


class MakeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux":
            sys.exit(f"The extension is for Linux on x86-64 or arm64, but this is {sysconfig.get_platform()}.")
        if built := os.environ.get("PAIMON_BUILT"):
            platform = os.environ["PAIMON_WHEEL_PLATFORM"]
        else:
            make(self.root)
            built, platform = "build", sysconfig.get_platform().replace("-", "_")
        # The extension links to no Python, so one wheel serves every version.
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        if version != "editable":
            for name in SHIPPED:
                build_data["force_include"][str(Path(self.root, built, name))] = f"duckdb_paimon/{name}"
