"""The Secrets port on a JSON file that only its owner can read.

A new secret is written over the closing brace, on a line of its own, so that an import does not write the whole file
for every row. Any other change replaces the file.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from feedweir.backends.embedded import locks
from feedweir.backends.embedded.failures import reporting
from feedweir.backends.embedded.files import make_folder, write_atomically
from feedweir.errors import BackendError

_Stamp = tuple[int, int, int]


class FileSecrets:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._lock = threading.RLock()
        self._known: dict[str, str] = {}
        self._stamp: _Stamp | None = None  # of the file when it held just those, and could be added to

    def get(self, name: str) -> str | None:
        with reporting(self._path), self._lock:
            if name not in self._known or not self._is_as_known():
                self._load()
            return self._known.get(name)

    def put(self, name: str, value: str) -> None:
        with self._editing():
            if not self._is_as_known():
                self._load()
            if self._stamp and name not in self._known:
                self._append(name, value)
            else:
                self._rewrite({**self._load(), name: value})

    def delete(self, name: str) -> None:
        if self.get(name) is not None:
            with self._editing():
                self._rewrite({other: value for other, value in self._load().items() if other != name})

    @contextmanager
    def _editing(self) -> Iterator[None]:
        with reporting(self._path), self._lock:
            make_folder(self._path.parent)
            with locks.holding(self._path.with_name(f"{self._path.name}.lock")):
                yield

    def _append(self, name: str, value: str) -> None:
        self._stamp = None  # in case the write fails
        with self._path.open("r+b") as file:
            file.seek(-1, os.SEEK_END)
            file.write(b"\n," + msgspec.json.encode({name: value}).removeprefix(b"{"))
            file.flush()
            os.fsync(file.fileno())
        self._known[name] = value
        self._stamp = self._stamp_now()

    def _rewrite(self, secrets: dict[str, str]) -> None:
        self._stamp = None
        write_atomically(self._path, msgspec.json.encode(secrets), drafts=self._path.parent)

    def _load(self) -> dict[str, str]:
        stamp = self._stamp_now()  # first, so that a write during the read shows as a change
        text = self._path.read_bytes() if stamp else b"{}"
        whole = _decoded(text)
        secrets = _before_a_torn_line(text) if whole is None else whole
        if secrets is None:
            raise BackendError(f"{self._path}: not a JSON object of secrets; repair or remove it")
        self._known, self._stamp = secrets, stamp if whole and text.endswith(b"}") else None
        return secrets

    def _is_as_known(self) -> bool:
        return self._stamp is not None and self._stamp == self._stamp_now()

    def _stamp_now(self) -> _Stamp | None:
        with suppress(FileNotFoundError):
            status = self._path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None


def _before_a_torn_line(text: bytes) -> dict[str, str] | None:
    """A full disk or a power cut can leave part of an added line. Nothing refers to its secret yet."""
    before, _, line = text.rpartition(b"\n")
    return _decoded(before + b"}") if line[:1] in (b"", b",", b"\0") else None


def _decoded(text: bytes) -> dict[str, str] | None:
    try:
        return msgspec.json.decode(text, type=dict[str, str])
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
