"""Signs the extension and lays it out as a DuckDB extension repository, which any file or web server can serve.

    .well-known/duckdb-extension-repo.json          the public key
    v2.0.1/linux_amd64/paimon.duckdb_extension.gz
    v2.0.1/linux_amd64/THIRD_PARTY_LICENSES.txt

An extension's last 256 bytes are an RSA signature of the SHA-256 of the SHA-256s of the rest, in chunks of 1 MiB.
"""

import argparse
import gzip
import hashlib
import json
import subprocess
import sys
from pathlib import Path

SIGNATURE_BYTES = 256
CHUNK_BYTES = 1 << 20
KEY_HELP = "an RSA-2048 private key in PEM form, as from `openssl genrsa -out private.pem 2048`"


def openssl(*arguments: str | Path, data: bytes = b"") -> bytes:
    try:
        return subprocess.run(["openssl", *arguments], input=data, stdout=subprocess.PIPE, check=True).stdout
    except FileNotFoundError:
        sys.exit("signing needs `openssl`, which was not found")
    except subprocess.CalledProcessError:
        sys.exit(f"the key must be {KEY_HELP}")


def signed(extension: bytes, key: Path) -> bytes:
    body = extension[:-SIGNATURE_BYTES]
    sums = b"".join(hashlib.sha256(body[at : at + CHUNK_BYTES]).digest() for at in range(0, len(body), CHUNK_BYTES))
    signature = openssl("dgst", "-sha256", "-sign", key, data=sums)
    if len(signature) != SIGNATURE_BYTES:
        sys.exit(f"the key must be {KEY_HELP}")
    return body + signature


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--key", type=Path, required=True, help=KEY_HELP)
    parser.add_argument("--duckdb", required=True, help="the version that the extension was built for")
    parser.add_argument("--platform", required=True, help="DuckDB's name for it, such as linux_amd64")
    parser.add_argument("--licenses", type=Path, required=True, help="a file to put beside the extension")
    parser.add_argument("extension", type=Path)
    parser.add_argument("repository", type=Path)
    args = parser.parse_args()

    key = args.key.expanduser()
    content = signed(args.extension.read_bytes(), key)
    metadata = {"signature_keys": [openssl("pkey", "-in", key, "-pubout").decode()]}
    write(args.repository / ".well-known/duckdb-extension-repo.json", json.dumps(metadata).encode())
    folder = args.repository / f"v{args.duckdb}" / args.platform
    write(folder / f"{args.extension.name}.gz", gzip.compress(content, compresslevel=6, mtime=0))
    write(folder / args.licenses.name, args.licenses.read_bytes())
