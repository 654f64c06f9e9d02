"""Runs SeaweedFS's S3 server on loopback."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import s3fs

HOST = "127.0.0.1"
KEY, SECRET = "test-key", "test-secret"
BUCKET = "tables"
PARTS = ("master", "volume", "filer", "s3")


def client(endpoint: str, secret: str = SECRET) -> s3fs.S3FileSystem:
    """s3fs as docs/storage.md advises."""
    return s3fs.S3FileSystem(
        endpoint_url=endpoint,
        key=KEY,
        secret=secret,
        client_kwargs={"region_name": "us-east-1"},
        config_kwargs={"max_pool_connections": 32, "proxies": {}},
        skip_instance_cache=True,
        default_cache_type="none",
    )


def free_ports(names: list[str]) -> dict[str, int]:
    with ExitStack() as stack:
        return {name: stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for name in names}


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def serve(weed: str, folder: Path) -> Iterator[str]:
    """Gives the endpoint of a server that has BUCKET."""
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = free_ports([f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")])
    command = [weed, "server", f"-dir={folder}", f"-ip={HOST}", f"-ip.bind={HOST}", "-s3", "-s3.config=s3.json"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-master.peers=none", "-s3.port.iceberg=0"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-volume.minFreeSpace=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    log = folder / "log"
    with log.open("w") as out, subprocess.Popen(command, cwd=folder, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_listening(ports["s3.port"]):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            endpoint = f"http://{HOST}:{ports['s3.port']}"
            client(endpoint).mkdir(BUCKET)
            # The master takes some seconds to warm up. One write waits for it, where several at once would fail.
            for _ in range(2):
                client(endpoint).pipe_file(f"{BUCKET}/warm-up", bytes(4096))
            yield endpoint
        finally:
            server.kill()
            for part in PARTS:  # no option moves these
                Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)
