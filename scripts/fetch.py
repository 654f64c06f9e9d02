"""Downloads a pinned file from pip's configured sources, checks its sum and unpacks what the build needs of it.

`pip download` cannot do this, since it builds a source archive to learn its metadata.
"""

import argparse
import ast
import base64
import hashlib
import html
import os
import re
import shutil
import ssl
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

DEFAULT_INDEX = "https://pypi.org/simple"
TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Pin:
    project: str
    file: str
    sha256: str
    root: str  # the folder of the archive that becomes the destination
    wanted: str = ""  # a pattern for the paths below it


DUCKDB_SOURCES = Pin(
    "duckdb",
    "duckdb-2.0.1.tar.gz",
    "5b3f493140e35b75298ee0fc606d98e3065e8601e64fe81b09326de7a6fd68e0",
    "duckdb-2.0.1/external/duckdb/",
)

PINS = {
    "headers": replace(
        DUCKDB_SOURCES, wanted=r"src/include/|third_party/.*\.h(pp)?$|scripts/(append_metadata\.cmake|null\.txt)$"
    ),
    "licenses": replace(DUCKDB_SOURCES, wanted=r"((src|third_party)/.*/)?(LICENSE|NOTICES)$"),
    "cli-linux_amd64": Pin(
        "duckdb-cli",
        "duckdb_cli-2.0.1-py3-none-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
        "44131cf22c717febcb9bb9f1ae117690f1e2ff6947a3154150ddf2ad40d8b31b",
        "duckdb_cli/",
        r"duckdb$",
    ),
    "cli-linux_arm64": Pin(
        "duckdb-cli",
        "duckdb_cli-2.0.1-py3-none-manylinux_2_17_aarch64.manylinux2014_aarch64.whl",
        "0086b3175b3bb7867fcc26558729c1764b61eb86f968fb14a7a4eac66105e028",
        "duckdb_cli/",
        r"duckdb$",
    ),
    "cmake-linux_amd64": Pin(
        "cmake",
        "cmake-4.5.1-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
        "05f9049726eea26e73392069898c454035e0e27b81a0b17bbaab92250e38fe08",
        "cmake/data/",
    ),
    "cmake-linux_arm64": Pin(
        "cmake",
        "cmake-4.5.1-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl",
        "6254189b778313382cc47450733602c4d9865e618a643a675277ac94f62fc300",
        "cmake/data/",
    ),
}


def pip_settings() -> dict[str, str]:
    """pip's settings by name. The environment outranks its files, and is all there is where pip is missing."""
    listed = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True).stdout
    settings = {}
    for section in ("global", "install", "download"):
        for name, value in re.findall(rf"^{section}\.([\w-]+)=(.*)$", listed, re.MULTILINE):
            settings[name] = str(ast.literal_eval(value))
    for name, value in os.environ.items():
        if name.startswith("PIP_"):
            settings[name.removeprefix("PIP_").lower().replace("_", "-")] = value
    return settings


def read(url: str, settings: dict[str, str]) -> bytes:
    parts = urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host, fragment="").geturl())
    if credentials:
        token = base64.b64encode(unquote(credentials).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    proxies = dict.fromkeys(("http", "https"), settings["proxy"]) if "proxy" in settings else None
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler(proxies),
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=settings.get("cert"))),
    )
    with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
        return bytes(response.read())


def places(pin: Pin, settings: dict[str, str]) -> Iterator[str]:
    """URLs of the file itself, or of pages that may link to it."""
    for link in settings.get("find-links", "").split():
        yield link if urlsplit(link).scheme in ("http", "https") else local_url(link, pin.file)
    if settings.get("no-index", "").lower() not in ("1", "true", "yes", "on"):
        for index in [settings.get("index-url", DEFAULT_INDEX), *settings.get("extra-index-url", "").split()]:
            yield f"{index.rstrip('/')}/{pin.project}/"


def local_url(folder: str, file: str) -> str:
    return Path(folder.removeprefix("file://"), file).absolute().as_uri()


def download(pin: Pin) -> bytes:
    settings, problem = pip_settings(), "no configured source lists it"
    for url in places(pin, settings):
        try:
            if not url.endswith(pin.file):
                links = re.findall(r"""href=["']([^"']+)""", read(url, settings).decode(errors="replace"))
                link = next((x for x in map(html.unescape, links) if urlsplit(x).path.endswith(pin.file)), None)
                if link is None:
                    continue
                url = urljoin(url, link)
            data = read(url, settings)
        except OSError as error:
            problem = str(error)
            continue
        if hashlib.sha256(data).hexdigest() == pin.sha256:
            return data
        problem = "its SHA-256 is not the pinned one"
    sys.exit(f"cannot fetch {pin.file}: {problem}")


def members(archive: Path) -> Iterator[tuple[str, int, bytes]]:
    """Each file's path, mode and content."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            for entry in wheel.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.external_attr >> 16, wheel.read(entry)
    else:
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.mode, content.read()


def fetch(pin: Pin, destination: Path) -> None:
    """The destination appears whole or not at all, so an interrupted or concurrent build does no harm."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        archive, unpacked = Path(scratch, pin.file), Path(scratch, "unpacked")
        archive.write_bytes(download(pin))
        for name, mode, content in members(archive):
            if name.startswith(pin.root) and re.match(pin.wanted, name.removeprefix(pin.root)):
                path = unpacked / name.removeprefix(pin.root)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                path.chmod(0o755 if mode & 0o100 or content.startswith(b"\x7fELF") else 0o644)
        if not destination.exists():
            shutil.move(unpacked, destination)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=PINS)
    parser.add_argument("destination", type=Path)
    args = parser.parse_args()
    print(f"fetching {PINS[args.what].file}", file=sys.stderr)
    fetch(PINS[args.what], args.destination)
