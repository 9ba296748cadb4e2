"""The Table port on SQLite."""

import os
import sqlite3
import sys
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random

from feedweir.backends.embedded.database import Database, Row, from_json, insert_rows
from feedweir.backends.embedded.log import append_in_transaction
from feedweir.backends.embedded.rows import COLUMNS, from_row, to_row
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import EVERYTHING, Clock, Index, IndexItem, Key, KeyRange, Record, Tracer

_PAGE_ROWS = 200
_RECORD = ", ".join(COLUMNS)
_SELECT = f"SELECT {_RECORD} FROM records WHERE pk = ? AND sk = ?"
_IF_ABSENT = "ON CONFLICT (pk, sk) DO NOTHING"
_CREATE = f"INSERT INTO records ({_RECORD}) VALUES ({', '.join('?' * len(COLUMNS))}) {_IF_ABSENT}"
_ASSIGNMENTS = ", ".join(f"{column} = ?" for column in COLUMNS[2:])
_REPLACE = f"UPDATE records SET {_ASSIGNMENTS} WHERE pk = ? AND sk = ? AND version = ?"

_versions = Random()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_versions.seed)


class SqliteTable:
    def __init__(
        self,
        database: Database,
        events_for: Callable[[Record | None, Record], Sequence[Event]],
        clock: Clock | None = None,
        tracer: Tracer | None = None,
    ) -> None:
        self._database, self._clock = database, clock or Clock()
        self._events_for, self._tracer = events_for, tracer or Tracer()

    def get(self, keys: Sequence[Key]) -> list[Record | None]:
        found = (self._database.read(_SELECT, key) for key in keys)
        return [from_row(rows[0]) if rows else None for rows in found]

    def put(self, records: Sequence[Record]) -> list[Record | None]:
        if not records:
            return []
        # The rows are encoded beforehand, to hold the write lock for less time.
        version = _new_version()  # It need differ only from the same record's earlier versions.
        versioned = [_with_version(record, version) for record in records]
        rows = [to_row(record) for record in versioned]
        if len(records) == 1 and not records[0].announce:
            return [versioned[0] if self._database.write(*_conditional_write(records[0], rows[0])) else None]
        with self._database.transaction() as connection:
            replaced = [_read_if_announced(connection, record) for record in records]
            written = _write_all(connection, records, rows)
            events = [
                event
                for record, old, new, succeeded in zip(records, replaced, versioned, written, strict=True)
                if succeeded and record.announce
                for event in self._events_for(old, new)
            ]
            if events:
                with self._tracer.span("announce"):
                    append_in_transaction(connection, events, self._clock.time())
        return [new if succeeded else None for new, succeeded in zip(versioned, written, strict=True)]

    def delete(self, records: Sequence[Record]) -> list[bool]:
        if not records:
            return []
        with self._database.transaction() as connection:
            return [_delete(connection, record) for record in records]

    def delete_lazily(self, records: Sequence[Record], now: int) -> list[bool]:
        return self.delete(records)  # Waiting would save nothing here.

    def query(self, partition: str, span: KeyRange = EVERYTHING) -> Iterator[Record]:
        for row in self._query_rows("pk", partition, span, order=("sk",), columns=_RECORD):
            yield from_row(row[1:])

    def lookup(self, index: Index, partition: str, span: KeyRange = EVERYTHING) -> Iterator[IndexItem]:
        order, projected = (f"{index}_sk", "pk", "sk"), "job" if index == Index.DUE else "NULL"
        for sort, pk, sk, job in self._query_rows(f"{index}_pk", partition, span, order=order, columns=projected):
            yield IndexItem(Key(pk, sk), sort, None if job is None else from_json(job))

    def count(self, index: Index, partition: str, span: KeyRange = EVERYTHING) -> int:
        conditions = {f"{index}_pk = ?": partition, f"{index}_sk >= ?": span.low, f"{index}_sk <= ?": span.high}
        given = {condition: value for condition, value in conditions.items() if value is not None}
        [(found,)] = self._database.read(f"SELECT count(*) FROM records WHERE {' AND '.join(given)}", [*given.values()])
        return int(found)

    def increment(self, key: Key, amounts: Mapping[str, int], expires_at: int | None = None) -> Mapping[str, int]:
        with self._database.transaction() as connection:
            old = _read_record(connection, key) or Record(key, {})
            counters = {**old.data, **{name: old.data.get(name, 0) + amount for name, amount in amounts.items()}}
            expiry = old.expires_at if expires_at is None else expires_at
            row = to_row(replace(old, data=counters, version=_new_version(), expires_at=expiry))
            connection.execute(*_conditional_write(old, row))
        return counters

    def scan(self) -> Iterator[Record]:
        page = f"SELECT {_RECORD} FROM records WHERE (pk, sk) > (?, ?) ORDER BY pk, sk LIMIT {_PAGE_ROWS}"
        after: Row = ("", "")
        while rows := self._database.read(page, after):
            yield from map(from_row, rows)
            after = rows[-1][:2]

    def misfit(self, record: Record) -> str | None:
        return None

    def expire(self, now: float) -> int:
        """Delete the records whose time has passed, as DynamoDB's TTL does, and return their number."""
        expired, total = f"SELECT rowid FROM records WHERE expires_at < ? LIMIT {_PAGE_ROWS}", 0
        while self._database.read(expired, (now,)):
            total += self._database.write(f"DELETE FROM records WHERE rowid IN ({expired})", (now,))
        return total

    def _query_rows(
        self, column: str, partition: str, span: KeyRange, order: Sequence[str], columns: str
    ) -> Iterator[Row]:
        """Yield rows of `order` and then `columns`. Each page resumes from a key, so writes do not upset the paging."""
        start, stop = (span.high, span.low) if span.descending else (span.low, span.high)
        onward, backward, direction = ("<", ">", "DESC") if span.descending else (">", "<", "ASC")
        order_columns = ", ".join(order)
        select = f"SELECT {order_columns}, {columns} FROM records WHERE {column} = ?"
        fixed = [partition]
        if stop is not None:
            select += f" AND {order[0]} {backward}= ?"
            fixed.append(stop)
        ordering = ", ".join(f"{name} {direction}" for name in order)
        resume, resume_values = ("", []) if start is None else (f"AND {order[0]} {onward}= ?", [start])
        wanted = sys.maxsize if span.limit is None else span.limit
        while wanted > 0:
            values = (*fixed, *resume_values, min(wanted, _PAGE_ROWS))
            rows = self._database.read(f"{select} {resume} ORDER BY {ordering} LIMIT ?", values)
            yield from rows
            if len(rows) < _PAGE_ROWS:
                return
            wanted -= len(rows)
            resume = f"AND ({order_columns}) {onward} ({', '.join('?' * len(order))})"
            resume_values = list(rows[-1][: len(order)])


def _new_version() -> str:
    """Make a random version. `secrets` would ask the system for the bytes, and give up the GIL to do so."""
    return urlsafe_b64encode(_versions.randbytes(6)).decode()


def _write_all(connection: sqlite3.Connection, records: Sequence[Record], rows: Sequence[Row]) -> list[bool]:
    """Write the records conditionally, and say of each whether it was written. New ones share a statement."""
    if any(record.version is not None for record in records) or len({each.key for each in records}) < len(records):
        return [connection.execute(*_conditional_write(*each)).rowcount > 0 for each in zip(records, rows, strict=True)]
    if insert_rows(connection, "records", COLUMNS, rows, _IF_ABSENT) == len(rows):
        return [True] * len(rows)
    # Some were there already, and those have another version than ours.
    return [_read_version(connection, (pk, sk)) == version for pk, sk, version, *_ in rows]


def _conditional_write(record: Record, row: Row) -> tuple[str, Row]:
    """Return one statement that both checks and writes, since each statement has to take the GIL again."""
    return (_CREATE, row) if record.version is None else (_REPLACE, (*row[2:], *record.key, record.version))


def _read_record(connection: sqlite3.Connection, key: Key) -> Record | None:
    row = connection.execute(_SELECT, key).fetchone()
    return from_row(row) if row else None


def _read_if_announced(connection: sqlite3.Connection, record: Record) -> Record | None:
    """Return what the record is to replace, if its events depend on that."""
    return _read_record(connection, record.key) if record.announce and record.version is not None else None


def _read_version(connection: sqlite3.Connection, key: tuple[str, str]) -> str | None:
    row = connection.execute("SELECT version FROM records WHERE pk = ? AND sk = ?", key).fetchone()
    return row[0] if row else None


def _delete(connection: sqlite3.Connection, record: Record) -> bool:
    if record.version != _read_version(connection, record.key):
        return False
    connection.execute("DELETE FROM records WHERE pk = ? AND sk = ?", record.key)
    return True


def _with_version(record: Record, version: str) -> Record:
    return Record(record.key, record.data, version, record.indexes, record.job, record.expires_at, format=record.format)
