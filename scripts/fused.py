"""Fails where Go, compiling the core for arm64, fuses a multiplication with an addition.

That rounds once where x86-64, Java and DuckDB round twice. Converting the product, as in float64(x*y) + z, forbids it.
"""

import os
import re
import subprocess
import sys

GO = os.environ.get("GO", "go")
# Its estimates and codes may differ in rounding, and its tests compare the bits of true distances.
MAY_FUSE = re.compile(r"[^/]+/vectorsearch(/|$)")


def go(*arguments: str) -> str:
    return subprocess.run([GO, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    template = "{{if and .Module .Module.Main}}{{.ImportPath}} {{.Export}}{{end}}"
    fused = set()
    for line in go("list", "-deps", "-export", "-f", template, "./bridge").splitlines():
        package, archive = line.split(" ", 1)
        listing = go("tool", "objdump", archive)
        fused |= {(package, at) for at in re.findall(r"(?m)^ +(\S+:\d+)\s+\w+\s+\w+\s+FN?M(?:ADD|SUB)[SD] ", listing)}
    if not fused:
        sys.exit("Not even vector search has a fused instruction. Is GOARCH arm64?")
    if wrong := sorted(f"{package}: {at}" for package, at in fused if not MAY_FUSE.match(package)):
        sys.exit("\n".join([f"{__doc__}", *wrong]))


if __name__ == "__main__":
    main()
