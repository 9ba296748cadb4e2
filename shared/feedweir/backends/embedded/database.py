"""The one SQLite file, and a pool of connections to it: opening one costs as much as a quiet poll."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from feedweir.backends.embedded import locks, schema
from feedweir.backends.embedded.failures import reporting
from feedweir.errors import BackendError
from feedweir.ports import FORMAT

Row = tuple[Any, ...]


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder.absolute() / "feedweir.db"
        self._idle: list[sqlite3.Connection] = []  # `pop` and `append` are atomic
        weakref.finalize(self, _close_all, self._idle)
        self._closed = False
        # SQLite makes a waiting writer sleep and ask again; a lock hands over at once.
        self._writer = threading.Lock()
        with reporting(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._prepare()
        except BackendError:
            self.close()
            raise

    def read(self, statement: str, values: Sequence[object] = ()) -> list[Row]:
        """All the rows at once: an open cursor would pin its snapshot and keep the WAL growing."""
        with reporting(self.path):
            connection = self._borrow()
            try:
                return connection.execute(statement, values).fetchall()
            finally:
                self._give_back(connection)

    def write(self, statement: str, values: Sequence[object] = ()) -> int:
        """A transaction of one statement. Gives the number of rows changed."""
        with reporting(self.path), self._writer:
            connection = self._borrow()
            try:
                return connection.execute(statement, values).rowcount
            finally:
                self._give_back(connection)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, undone if the block raises."""
        with reporting(self.path), self._writer:
            connection = self._borrow()
            try:
                with connection:
                    # A deferred transaction that reads first fails, rather than waits, when another process writes.
                    connection.execute("BEGIN IMMEDIATE")
                    yield connection
            finally:
                self._give_back(connection)

    def close(self) -> None:
        """Those in use are closed as they come back: closing one under a running statement can crash Python."""
        self._closed = True
        _close_all(self._idle)

    def _borrow(self) -> sqlite3.Connection:
        if self._closed:
            raise BackendError(f"{self.path}: the database has been closed")
        try:
            return self._idle.pop()  # the last one used, whose cache is the likeliest to be valid
        except IndexError:
            connection = sqlite3.connect(
                self.path, timeout=locks.PATIENCE, isolation_level=None, check_same_thread=False
            )
        try:
            connection.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            connection.close()
            raise
        return connection

    def _give_back(self, connection: sqlite3.Connection) -> None:
        if connection.in_transaction:  # even the rollback failed
            connection.close()
            return
        self._idle.append(connection)
        if self._closed:
            _close_all(self._idle)

    def _prepare(self) -> None:
        if not self._format():
            # Processes that switch to WAL together fail instead of waiting, so they take turns.
            with reporting(self.path), locks.holding(self.path.with_suffix(".lock")):
                if not self._format():
                    self._create()
        if (found := self._format()) > FORMAT:
            raise BackendError(f"{self.path}: stored in format {found}, later than our {FORMAT}; upgrade feedweir")
        if found < FORMAT:  # earlier records are read as they are, but an earlier release must not open later ones
            with self.writing() as connection:
                connection.execute(f"PRAGMA user_version = {FORMAT}")

    def _format(self) -> int:
        return int(self.read("PRAGMA user_version")[0][0])

    def _create(self) -> None:
        self.read("PRAGMA journal_mode = WAL")
        with self.writing() as connection:
            for statement in schema.STATEMENTS:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {FORMAT}")


def _close_all(idle: list[sqlite3.Connection]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop().close()
