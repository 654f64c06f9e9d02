"""An fsspec file system over the local disk on which every call takes a while, as on an object store."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from fsspec import AbstractFileSystem
from fsspec.spec import AbstractBufferedFile

DELAY = 0.05  # seconds; far more than threads that start together can be apart


class Call(NamedTuple):
    wave: int
    action: str
    path: str


class SlowFile(AbstractBufferedFile):  # type: ignore[misc]
    def _fetch_range(self, start: int, end: int) -> bytes:
        with self.fs.call("read", self.path), open(self.path, "rb") as file:
            return os.pread(file.fileno(), end - start, start)


class SlowStore(AbstractFileSystem):  # type: ignore[misc]
    """Like s3fs, it takes one call to open a file, one to tell its size and one for each read."""

    protocol = "slow"
    root_marker = "/"
    cachable = False

    def __init__(self, delay: float = DELAY) -> None:
        super().__init__()
        self.delay = delay
        self.calls: list[Call] = []
        self.unreachable: str | None = None  # the end of a path on which calls fail
        self._lock = threading.Lock()
        self._ends = [0.0]  # of each wave

    @contextmanager
    def call(self, action: str, path: str) -> Iterator[None]:
        # A wave of calls ends together, once none has joined it for a while. Threads that a busy machine starts late
        # then do not look like a series.
        with self._lock:
            now = time.monotonic()
            if now >= self._ends[-1]:
                self._ends.append(now)
            wave, self._ends[-1] = len(self._ends) - 1, now + self.delay
        try:
            while (left := self._ends[wave] - time.monotonic()) > 0:
                time.sleep(left)
            if self.unreachable and path.endswith(self.unreachable):
                raise ConnectionError("the store is unreachable")
            yield
        finally:
            self.calls.append(Call(wave, action, path))

    def take_chain(self) -> list[Call]:
        """Forgets the calls so far, and returns one of each wave."""
        chain, self.calls = {call.wave: call for call in self.calls}, []
        return list(chain.values())

    @staticmethod
    def _describe(path: str) -> dict[str, Any]:
        return {"name": path, "size": os.path.getsize(path), "type": "directory" if os.path.isdir(path) else "file"}

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        path = self._strip_protocol(path)
        with self.call("info", path):
            return self._describe(path)

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        path = self._strip_protocol(path)
        with self.call("list", path):
            paths = [f"{path}/{name}" for name in os.listdir(path)]
            return [self._describe(path) if detail else path for path in paths]

    def _open(self, path: str, mode: str = "rb", **_: Any) -> SlowFile:
        return SlowFile(self, path, mode, cache_type="none")
