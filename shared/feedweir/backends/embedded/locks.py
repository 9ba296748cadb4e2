"""Locks between processes, which the system frees when their holder dies.

They are SQLite's locks on an empty file, because those work alike on every platform, and between threads too.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from feedweir.backends.embedded.failures import is_busy, reporting
from feedweir.backends.embedded.files import make_folder

PATIENCE = 30
"""Seconds to wait for another process."""

_MOMENT = 0.02  # seconds; with no wait at all, two that ask at once may both be refused


@contextmanager
def holding(path: Path, timeout: float = PATIENCE) -> Iterator[None]:
    with closing(sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def attempt(folder: Path, name: str) -> Iterator[bool]:
    """Hold the named lock if it is free, and tell whether it was."""
    path = folder / f"{name}.lock"
    with ExitStack() as held:
        with reporting(path):
            make_folder(folder)
            try:
                held.enter_context(holding(path, _MOMENT))
                ours = True
            except sqlite3.OperationalError as error:
                if not is_busy(error):
                    raise
                ours = False
        yield ours


def is_held(path: Path) -> bool:
    # Only reads, so that two processes asking at once do not take each other for the holder.
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=0)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        if is_busy(error):
            return True
        if path.exists():
            raise
    return False
