"""Runs the Go fuzz targets, each on one worker, and prints a line of figures for each.

A finding ends only its own target. Go leaves the input in the package's testdata/fuzz, where `go test` replays it.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
GO = os.environ.get("GO", "go")
# Go reserves a little over 1 GiB for itself. With the rest so small, a huge allocation is a finding.
ADDRESS_SPACE_KIB = 2 << 20


class Target(NamedTuple):
    """A fuzz function and the folder of its package."""

    package: Path
    function: str

    def __str__(self) -> str:
        return f"{self.package.relative_to(ROOT)}:{self.function}"


def go(*arguments: str) -> str:
    """Returns what a go command prints."""
    return subprocess.run([GO, *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def find_targets(pattern: str) -> list[Target]:
    """Returns the targets whose `package:function` matches."""
    targets = [
        Target(package, function)
        for package in map(Path, go("list", "-find", "-f", "{{.Dir}}", "./...").splitlines())
        for file in sorted(package.glob("*_test.go"))
        for function in re.findall(r"^func (Fuzz\w*)\(", file.read_text(), re.MULTILINE)
    ]
    return [target for target in targets if re.search(pattern, str(target))]


def fuzz(target: Target, duration: str) -> bool:
    """Runs one target, and tells whether it found nothing."""
    with tempfile.TemporaryDirectory() as folder:
        binary = f"{folder}/fuzz.test"
        # Unlike `go test -fuzz`, this steers by the branches of our own code only, and compiles no library again.
        go("test", "-c", "-vet=off", "-gcflags=./...=-d=libfuzzer", "-o", binary, str(target.package))
        corpus = Path(go("env", "GOCACHE"), "fuzz", go("list", "-find", str(target.package)))
        command = [
            *("sh", "-c", f'ulimit -v {ADDRESS_SPACE_KIB} && exec "$@"', "sh", binary),
            *("-test.run=^$", f"-test.fuzz=^{target.function}$", f"-test.fuzztime={duration}", "-test.parallel=1"),
            *("-test.fuzzminimizetime=20x", f"-test.fuzzcachedir={corpus}"),
        ]
        environment = os.environ | {"GOMAXPROCS": "1", "MALLOC_ARENA_MAX": "1"}
        log, start = Path(folder, "log"), time.monotonic()
        with log.open("w") as out:
            process = subprocess.Popen(command, cwd=target.package, env=environment, stdout=out, stderr=out)
            _, process.returncode, usage = os.wait4(process.pid, 0)
        output = log.read_text(errors="replace")
    executions = ["0", *re.findall(r"execs: (\d+)", output)][-1]
    seconds = f"{time.monotonic() - start:.0f}\t{usage.ru_utime + usage.ru_stime:.0f}"
    clean = process.returncode == 0
    print(f"{target}\t{seconds}\t{executions}\t{'ok' if clean else 'FAILED'}", flush=True)
    if not clean:
        print(re.sub(r"(?m)^fuzz: elapsed.*\n", "", output), file=sys.stderr, flush=True)
    return clean


def main() -> None:
    """Runs the targets that the arguments name."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", default="5m", help="for each target, as Go's -fuzztime")
    parser.add_argument("--jobs", type=int, default=1, help="targets at a time")
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for package:function")
    arguments = parser.parse_args()
    targets = find_targets(arguments.pattern)
    if not targets:
        sys.exit(f"No fuzz target matches {arguments.pattern}")
    print("target\twall s\tCPU s\texecutions\tresult", flush=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        clean = list(pool.map(lambda target: fuzz(target, arguments.time), targets))
    sys.exit(0 if all(clean) else 1)


if __name__ == "__main__":
    main()
