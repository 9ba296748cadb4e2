"""Cursors, which record how far each reader of the event log has got."""

from collections.abc import Callable
from datetime import datetime

from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import records


def read(table: Table, reader: str) -> str | None:
    record = records.read(table, Key("cursors", reader))
    return record.data["cursor"] if record else None


def write(table: Table, reader: str, cursor: str, version: str | None = None) -> str | None:
    """Store the cursor and return the record's version. Passing that to the next write saves it a read."""
    key, data = Key("cursors", reader), {"cursor": cursor}
    written = table.put([Record(key, data, version)])[0] if version else None
    written = written or records.update(table, key, lambda record: replace(record, data=data))
    return written.version if written else None


def create(table: Table, reader: str, cursor: str) -> str:
    """Write the cursor unless the reader has one. Returns the one that is stored."""
    table.put([Record(Key("cursors", reader), {"cursor": cursor})])
    return read(table, reader) or ""


def renew(table: Table, reader: str, first: str) -> None:
    """Give the reader the cursor `first` unless it has one. It always writes, so that a `delete_if` under way fails."""
    records.update(table, Key("cursors", reader), lambda record: replace(record, data=record.data or {"cursor": first}))


def delete_if(table: Table, reader: str, is_unneeded: Callable[[], bool]) -> bool:
    """Delete the cursor if it is unneeded and nobody writes it meanwhile. Return whether the reader now has none."""
    record = records.read(table, Key("cursors", reader))
    return record is None or (is_unneeded() and table.delete([record])[0])


def advance(table: Table, reader: str, cursor: str) -> None:
    """Store the cursor unless that would move it backwards."""

    def advanced(record: Record) -> Record | None:
        return None if record.version and record.data["cursor"] >= cursor else replace(record, data={"cursor": cursor})

    records.update(table, Key("cursors", reader), advanced)


def trimmed_before(table: Table) -> datetime | None:
    """Return the time before which events may have been trimmed from the log."""
    text = read(table, "trim")
    return datetime.fromisoformat(text) if text else None


def record_trim(table: Table, moment: datetime) -> None:
    write(table, "trim", rfc3339(max(moment, trimmed_before(table) or moment)))
