"""The SQLite file: its schema, and a pool of connections, since opening one costs as much as a quiet poll."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from feedweir.backends.embedded import locks
from feedweir.backends.embedded.errors import translate_errors
from feedweir.errors import BackendError
from feedweir.ports import FORMAT, Index

_SCHEMA = (
    f"""CREATE TABLE records (
        pk TEXT NOT NULL,
        sk TEXT NOT NULL,
        version TEXT NOT NULL,
        format INTEGER NOT NULL,
        expires_at INTEGER,
        job TEXT,
        {", ".join(f"{index}_pk TEXT, {index}_sk TEXT" for index in Index)},
        data TEXT NOT NULL,  -- JSON. Late in the row, so that the columns above are read without its overflow pages
        binaries BLOB,  -- the values that JSON cannot hold, as a MessagePack map
        PRIMARY KEY (pk, sk)
    )""",
    *(
        f"CREATE INDEX records_{index} ON records ({index}_pk, {index}_sk, pk, sk) WHERE {index}_pk IS NOT NULL"
        for index in Index
    ),
    "CREATE INDEX records_expiring ON records (expires_at) WHERE expires_at IS NOT NULL",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, since cursors outlive rows
        at INTEGER NOT NULL,  -- epoch seconds
        type TEXT NOT NULL,
        detail TEXT NOT NULL
    )""",
    "CREATE INDEX events_by_time ON events (at)",
    """CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so a late acknowledgement cannot hit another message
        lane TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting',  -- or 'held' or 'dead'
        ready_at REAL NOT NULL,
        receives INTEGER NOT NULL DEFAULT 0,
        owner TEXT,  -- who holds it, or last did
        body TEXT NOT NULL
    )""",
    "CREATE INDEX messages_in_line ON messages (state, lane, ready_at)",
    """CREATE TABLE metrics (
        name TEXT NOT NULL,
        minute INTEGER NOT NULL,  -- epoch seconds, or -1 for the sum over all time
        total REAL NOT NULL,
        PRIMARY KEY (name, minute)
    ) WITHOUT ROWID""",
    "CREATE INDEX metrics_by_age ON metrics (minute)",
)
_MAX_PARAMETERS = 999  # SQLite before 3.32 takes no more in one statement.
_CACHED_STATEMENTS = 256  # `insert_rows` has a statement for each number of rows.
_JSON = msgspec.json.Decoder(dict)
Row = tuple[Any, ...]


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder.absolute() / "feedweir.db"
        self._idle: list[sqlite3.Connection] = []  # It needs no lock, as `pop` and `append` are atomic.
        weakref.finalize(self, _close_all, self._idle)
        self._closed = False
        # SQLite makes a waiting writer sleep and ask again; a lock hands over at once.
        self._write_lock = threading.Lock()
        with translate_errors(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._create_or_upgrade()
        except BackendError:
            self.close()
            raise

    def read(self, statement: str, values: Sequence[object] = ()) -> list[Row]:
        """Return all the rows at once. An open cursor would pin its snapshot and keep the WAL growing."""
        with translate_errors(self.path):
            connection = self._acquire()
            try:
                return connection.execute(statement, values).fetchall()
            finally:
                self._release(connection)

    def write(self, statement: str, values: Sequence[object] = ()) -> int:
        """Run one statement as a transaction, and return the number of rows changed."""
        with translate_errors(self.path), self._write_lock:
            connection = self._acquire()
            try:
                return connection.execute(statement, values).rowcount
            finally:
                self._release(connection)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Run the block as one transaction, which is rolled back if the block raises."""
        with translate_errors(self.path), self._write_lock:
            connection = self._acquire()
            try:
                with connection:
                    # A deferred transaction that reads first fails, rather than waits, when another process writes.
                    connection.execute("BEGIN IMMEDIATE")
                    yield connection
            finally:
                self._release(connection)

    def close(self) -> None:
        """Close the idle connections now and the others on release: closing one mid-statement can crash Python."""
        self._closed = True
        _close_all(self._idle)

    def _acquire(self) -> sqlite3.Connection:
        if self._closed:
            raise BackendError(f"{self.path}: the database has been closed")
        try:
            return self._idle.pop()  # The last one used is the likeliest to have a valid cache.
        except IndexError:
            connection = sqlite3.connect(
                self.path,
                timeout=locks.LOCK_TIMEOUT,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=_CACHED_STATEMENTS,
            )
        try:
            connection.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            connection.close()
            raise
        return connection

    def _release(self, connection: sqlite3.Connection) -> None:
        if connection.in_transaction:  # Even the rollback failed.
            connection.close()
            return
        self._idle.append(connection)
        if self._closed:
            _close_all(self._idle)

    def _create_or_upgrade(self) -> None:
        if not self._read_format():
            # Processes that switch to WAL together fail instead of waiting, so they do it under a lock.
            with translate_errors(self.path), locks.hold(self.path.with_suffix(".lock")):
                if not self._read_format():
                    self._create()
        found = self._read_format()
        if found > FORMAT:
            raise BackendError(f"{self.path}: stored in format {found}, later than our {FORMAT}; upgrade feedweir")
        if found < FORMAT:  # Older records are read as they are, but an older release must not open newer ones.
            self.write(f"PRAGMA user_version = {FORMAT}")

    def _read_format(self) -> int:
        return int(self.read("PRAGMA user_version")[0][0])

    def _create(self) -> None:
        self.read("PRAGMA journal_mode = WAL")
        with self.transaction() as connection:
            for statement in _SCHEMA:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {FORMAT}")


def insert_rows(
    connection: sqlite3.Connection, table: str, columns: Sequence[str], rows: Sequence[Row], on_conflict: str = ""
) -> int:
    """Insert rows within a transaction, and return how many went in.

    Many share a statement, since `executemany` gives up the GIL for each row, and taking it back is the dearer part.
    """
    # OR FAIL spares a journal for each statement. An error rolls back the whole transaction anyway.
    start = f"INSERT OR FAIL INTO {table} ({', '.join(columns)}) VALUES"
    marks = f"({', '.join('?' * len(columns))})"
    size = _MAX_PARAMETERS // len(columns)
    inserted = 0
    for first in range(0, len(rows), size):
        some = rows[first : first + size]
        statement = f"{start} {', '.join([marks] * len(some))} {on_conflict}"
        inserted += connection.execute(statement, [*chain(*some)]).rowcount
    return inserted


def from_json(text: str) -> dict[str, Any]:
    return _JSON.decode(text)


def _close_all(idle: list[sqlite3.Connection]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop().close()
