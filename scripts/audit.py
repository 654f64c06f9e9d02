"""Checks that a wheel needs no more of a system than its manylinux tag says.

auditwheel judges the extension. To it the embedded core is mere data, so that is judged here by its own symbols.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

GLIBC_LIBRARIES = re.compile(r"(lib(c|dl|m|pthread|resolv|rt)|ld-linux-[\w-]+)\.so\.\d+")
LARGEST_PAGE = {"x86_64": 4 << 10, "aarch64": 64 << 10}

Version = tuple[int, ...]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def parse_tag(text: str) -> tuple[Version, str] | None:
    """The glibc and the processor of the manylinux tag in a text."""
    tag = re.search(r"manylinux_(\d+)_(\d+)_(\w+)", text)
    return ((int(tag[1]), int(tag[2])), tag[3]) if tag else None


def loading_problems(name: str, elf: str, machine: str) -> Iterator[str]:
    if re.search(r"\((RPATH|RUNPATH)\)", elf):
        yield f"{name} looks for libraries in a folder of this machine"
    if min(int(align, 16) for align in re.findall(r"(?m)^ +LOAD .* (0x\w+)$", elf)) < LARGEST_PAGE[machine]:
        yield f"{name} is not aligned for pages of {LARGEST_PAGE[machine]} bytes"


def core_problems(elf: str, glibc: Version) -> Iterator[str]:
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", elf):
        if not GLIBC_LIBRARIES.fullmatch(library):
            yield f"the core needs {library}"
    needs = set(re.findall(r"Name: (\S+) +Flags:", elf))
    if not needs:
        yield "readelf lists no symbol versions for the core"
    for need in sorted(needs):
        version = re.fullmatch(r"GLIBC_([\d.]+)", need)
        if not version or tuple(map(int, version[1].split("."))) > glibc:
            yield f"the core needs {need}"


def problems(wheel: Path, core: Path, readelf: str) -> Iterator[str]:
    if not (claimed := parse_tag(wheel.name)):
        yield "it has no manylinux tag"
        return
    glibc, machine = claimed
    verdict = json.loads(output(sys.executable, "-m", "auditwheel", "show", "--json", wheel))["overall_tag"]
    if not (rated := parse_tag(verdict)) or rated[0] > glibc or rated[1] != machine:
        yield f"auditwheel rates it {verdict}"

    describe = ("env", "LC_ALL=C", readelf, "--wide", "--dynamic", "--segments", "--version-info")
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as folder:
        extension = Path(archive.extract("duckdb_paimon/paimon.duckdb_extension", folder))
        if core.read_bytes() not in extension.read_bytes():
            yield f"it does not embed {core}"
        yield from loading_problems("the extension", output(*describe, extension), machine)
    elf = output(*describe, core)
    yield from loading_problems("the core", elf, machine)
    yield from core_problems(elf, glibc)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readelf", default="readelf")
    parser.add_argument("--core", type=Path, required=True, help="the core that the wheel's extension embeds")
    parser.add_argument("wheel", type=Path)
    args = parser.parse_args()
    if found := list(problems(args.wheel, args.core, args.readelf)):
        sys.exit(f"{args.wheel.name} is not portable: {'; '.join(found)}")
