"""Locks between processes, which also show which processes are alive.

A lock is SQLite's lock on an empty file. The system frees it when its holder dies, and it works alike on every
platform, and between threads too.
"""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from feedweir.backends.embedded.errors import is_busy, translate_errors
from feedweir.backends.embedded.files import make_folder

LOCK_TIMEOUT = 30  # Seconds to wait for another process.
_TRY_TIMEOUT = 0.02  # In seconds. With no wait at all, two that ask at once may both be refused.
_PRESENCE_FOLDER = "presence"
_SUFFIX = ".alive"
# This lock guards creating and removing presence files, since one not yet locked looks like a dead process's.
_FOLDER_LOCK = "door.lock"


@contextmanager
def hold(path: Path, timeout: float = LOCK_TIMEOUT) -> Iterator[None]:
    with closing(sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def try_hold(folder: Path, name: str) -> Iterator[bool]:
    """Hold the named lock if it is free, and yield whether it was."""
    path = folder / f"{name}.lock"
    with ExitStack() as held:
        with translate_errors(path):
            make_folder(folder)
            try:
                held.enter_context(hold(path, _TRY_TIMEOUT))
                acquired = True
            except sqlite3.OperationalError as error:
                if not is_busy(error):
                    raise
                acquired = False
        yield acquired


def _is_held(path: Path) -> bool:
    # This only reads, so that two processes asking at once do not take each other for the holder.
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=0)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        if is_busy(error):
            return True
        if path.exists():
            raise
    return False


class Presence:
    """Marks this process as alive for a `with` block by locking a file. A pid gets reused, but a lock dies with it."""

    def __init__(self, folder: Path, role: str) -> None:
        self.id = f"{role}-{os.getpid()}-{secrets.token_hex(4)}"
        self._path = folder.absolute() / _PRESENCE_FOLDER / f"{self.id}{_SUFFIX}"
        self._held = ExitStack()

    def __enter__(self) -> Self:
        with translate_errors(self._path):
            make_folder(self._path.parent)
            with hold(self._path.with_name(_FOLDER_LOCK)):
                self._held.enter_context(hold(self._path))
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()
        _discard(self._path)


def list_live_processes(folder: Path, role: str | None = None) -> set[str]:
    """Return the ids of the live processes, or of those in one role. The files of dead ones are removed."""
    with translate_errors(folder / _PRESENCE_FOLDER):
        alive = [path.stem for path in (folder / _PRESENCE_FOLDER).glob(f"*{_SUFFIX}") if _check_alive(path)]
    return {id_ for id_ in alive if role in (None, id_.rsplit("-", 2)[0])}


def _check_alive(path: Path) -> bool:
    """Return whether the file's process is alive, and remove the file if it is not."""
    if _is_held(path):
        return True
    with hold(path.with_name(_FOLDER_LOCK)):
        if _is_held(path):
            return True
        _discard(path)
    return False


def _discard(path: Path) -> None:
    # Windows refuses while another process is looking at it; the next to look removes it.
    with suppress(FileNotFoundError, PermissionError):
        path.unlink()
