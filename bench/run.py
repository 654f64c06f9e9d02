"""Measures the extension, and prints each figure beside its goal. See README.md.

The exit status is 1 if a goal is missed, an answer is wrong or a table cannot be made.
"""

import argparse
import os
import sys
import traceback
from pathlib import Path

from figures import Bench
from measurements import MEASUREMENTS
from peers import Peers
from sessions import ROOT, THREADS
from tables import CannotMakeError, Tables

VERDICTS = {True: "met", False: "MISSED", None: ""}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MEASUREMENT", help=f"all, unless named: {' '.join(MEASUREMENTS)}")
    parser.add_argument("--tables", type=Path, default=Path.home() / "paimon-bench", help="default: ~/paimon-bench")
    parser.add_argument("--extension", type=Path, default=ROOT / "build" / "paimon.duckdb_extension")
    parser.add_argument("--peers", type=Path, metavar="FOLDER", help="of the comparative benchmark")
    args = parser.parse_args()
    if unknown := set(args.names) - set(MEASUREMENTS):
        parser.error(f"no such measurement: {' '.join(sorted(unknown))}; choose from {' '.join(MEASUREMENTS)}")
    if not args.extension.exists():
        parser.error(f"{args.extension} is missing; run make")

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    tables = Tables(args.tables.resolve(), args.extension.resolve())
    bench = Bench(tables, args.peers and Peers(args.peers.resolve(), tables))
    verdicts: list[bool | None] = []
    for name in args.names or MEASUREMENTS:
        try:
            for figure in MEASUREMENTS[name](bench):
                print(f"{name:14}{figure.what:38} {VERDICTS[figure.met]:7}{figure.text}", flush=True)
                verdicts.append(figure.met)
        except CannotMakeError as error:
            sys.exit(str(error))
        except Exception:  # the other measurements are still worth having
            print(f"{name:14}FAILED\n{traceback.format_exc()}", flush=True)
            verdicts.append(False)
    print(f"{verdicts.count(True)} of {len(verdicts) - verdicts.count(None)} goals met")
    return int(False in verdicts)


if __name__ == "__main__":
    sys.exit(main())
