"""The `duckdb-paimon` command: DuckDB's CLI with the extension loaded. It takes the CLI's own arguments."""

import os
import signal
import sys
from importlib.metadata import distribution
from typing import NoReturn

from duckdb_paimon import extension_path


def main() -> NoReturn:
    # Not the `duckdb` on PATH, which may be of another version.
    cli = str(distribution("duckdb-cli").locate_file("duckdb_cli/duckdb"))
    quoted = extension_path().replace("'", "''")
    # Python ignores these, and so would the program that replaces it.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(cli, [cli, "-unsigned", "-cmd", f"LOAD '{quoted}'", *sys.argv[1:]])
