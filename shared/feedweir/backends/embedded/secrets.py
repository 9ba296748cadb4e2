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
from feedweir.backends.embedded.errors import translate_errors
from feedweir.backends.embedded.files import commit_draft, make_folder, write_draft
from feedweir.errors import BackendError

_Stamp = tuple[int, int, int]  # A file's inode, size and time of change.


class FileSecrets:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._lock = threading.RLock()
        self._cache: dict[str, str] = {}
        self._stamp: _Stamp | None = None  # It is set only if the file matched the cache and can be appended to.

    def get(self, name: str) -> str | None:
        with translate_errors(self._path), self._lock:
            if name not in self._cache or not self._is_cache_current():
                self._load()
            return self._cache.get(name)

    def put(self, name: str, value: str) -> None:
        with self._write_lock():
            if not self._is_cache_current():
                self._load()
            if self._stamp and name not in self._cache:
                self._append(name, value)
            else:
                self._rewrite({**self._load(), name: value})

    def delete(self, name: str) -> None:
        if self.get(name) is not None:
            with self._write_lock():
                self._rewrite({other: value for other, value in self._load().items() if other != name})

    def names(self) -> Iterator[str]:
        with translate_errors(self._path), self._lock:
            return iter(list(self._load()))

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        with translate_errors(self._path), self._lock:
            make_folder(self._path.parent)
            with locks.hold(self._path.with_name(f"{self._path.name}.lock")):
                yield

    def _append(self, name: str, value: str) -> None:
        self._stamp = None  # The write may fail.
        with self._path.open("r+b") as file:
            file.seek(-1, os.SEEK_END)
            file.write(b"\n," + msgspec.json.encode({name: value}).removeprefix(b"{"))
            file.flush()
            os.fsync(file.fileno())
        self._cache[name] = value
        self._stamp = self._read_stamp()

    def _rewrite(self, secrets: dict[str, str]) -> None:
        self._stamp = None
        with write_draft([msgspec.json.encode(secrets)], self._path.parent) as draft:
            commit_draft(draft, self._path)

    def _load(self) -> dict[str, str]:
        stamp = self._read_stamp()  # It is read first, so that a write during the read shows as a change.
        text = self._path.read_bytes() if stamp else b"{}"
        whole = _decode(text)
        secrets = _decode_before_torn_line(text) if whole is None else whole
        if secrets is None:
            raise BackendError(f"{self._path}: not a JSON object of secrets; repair or remove it")
        self._cache = secrets
        self._stamp = stamp if whole and text.endswith(b"}") else None
        return secrets

    def _is_cache_current(self) -> bool:
        return self._stamp is not None and self._stamp == self._read_stamp()

    def _read_stamp(self) -> _Stamp | None:
        with suppress(FileNotFoundError):
            status = self._path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None


def _decode_before_torn_line(text: bytes) -> dict[str, str] | None:
    """Decode all but a partial last line, as a full disk or power cut leaves. Nothing refers to its secret yet."""
    before, _, line = text.rpartition(b"\n")
    return _decode(before + b"}") if line[:1] in (b"", b",", b"\0") else None


def _decode(text: bytes) -> dict[str, str] | None:
    try:
        return msgspec.json.decode(text, type=dict[str, str])
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
