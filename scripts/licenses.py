"""Prints the licences and notices of all that is linked into the extension or embedded in it."""

import argparse
import gzip
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

GO = os.environ.get("GO", "go")
LEGAL = re.compile(r"(LICEN[CS]E|COPYING|NOTICES?|PATENTS)([-.].*)?(?<!\.go)", re.IGNORECASE)

Notice = tuple[str, bytes]  # a heading and a text


def go(*arguments: str) -> str:
    return subprocess.run([GO, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def legal_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.is_file() and LEGAL.fullmatch(file.name))


def go_runtime() -> Iterator[Notice]:
    # Some distributions move Go's licence out of GOROOT. Go's own modules have the same.
    files = legal_files(Path(go("env", "GOROOT")))
    for file in files or legal_files(Path(go("list", "-m", "-f", "{{.Dir}}", "golang.org/x/sys"))):
        yield f"The runtime and standard library of {go('env', 'GOVERSION')}: {file.name}", file.read_bytes()


def go_modules() -> Iterator[Notice]:
    """A package may have a licence of its own, as may each folder between it and its module."""
    template = "{{if and .Module (not .Module.Main)}}{{.Module}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
    found: dict[str, bytes] = {}
    for line in go("list", "-deps", "-f", template, "./bridge").splitlines():
        module, root, package = line.split("\t")
        folders = [folder for folder in (Path(package), *Path(package).parents) if folder.is_relative_to(root)]
        files = [file for folder in folders for file in legal_files(folder)]
        if not files:
            sys.exit(f"{module} has no licence file")
        found |= {f"{module}: {file.relative_to(root)}": file.read_bytes() for file in files}
    yield from sorted(found.items())


def duckdb(folder: Path) -> Iterator[Notice]:
    yield "DuckDB: LICENSE", (folder / "LICENSE").read_bytes()
    for file in sorted(folder.glob("*/**/*")):
        if file.is_file():
            yield f"Bundled with DuckDB: {file.relative_to(folder)}", file.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duckdb", type=Path, required=True, help="the folder of `fetch.py licenses`")
    parser.add_argument("--lexicon", type=Path, required=True, help="the licences that make/lexicon.mk packs")
    parser.add_argument("--libstdcxx", type=Path, help="GCC's runtime library exception, if libstdc++ is linked in")
    args = parser.parse_args()

    word_lists = "jieba's dictionary, from CppJieba, and Snowball's stop words, from Bleve (see also snowballstem)"
    notices = [*go_runtime(), *go_modules(), (word_lists, gzip.decompress(args.lexicon.read_bytes()))]
    notices += duckdb(args.duckdb)
    if args.libstdcxx:
        notices.append(("GCC's libstdc++: GPL-3.0-or-later, with this exception", args.libstdcxx.read_bytes()))
    rule = "=" * 100
    for heading, text in notices:
        sys.stdout.buffer.write(f"{rule}\n{heading}\n{rule}\n\n".encode() + text.rstrip() + b"\n\n")


if __name__ == "__main__":
    main()
