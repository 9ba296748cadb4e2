"""Pages that say when entries first left their feed. Entries that came at about the same time share one.

A page takes one write for all that a poll adds to it, and one deletion. A record for each entry would take both each.
"""

import struct
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from feedweir.model.time import from_epoch
from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import feeds, records

_PREFIX = "absence#"  # It sorts before "feed", so no poll's query pays for the pages.
_POLLS = 64  # A page is for the entries that so many polls in a row brought.
_ROW = struct.Struct("<8sII")
_ROWS_A_KILOBYTE = 54  # Writes are billed by the kilobyte. This leaves room for the record's key.
_MAX_KILOBYTES = 4  # So much is one read.


class Row(NamedTuple):
    last_poll: int
    last_seen: datetime | None


def key_of(entry: Record) -> Key:
    """Return the key of the page for an entry."""
    return Key(feeds.partition(entry.data["feed_id"]), f"{_PREFIX}{entry.data['first_poll'] // _POLLS:x}")


def is_page(record: Record) -> bool:
    return record.key.sort.startswith(_PREFIX)


def name_of(entry: Record) -> bytes:
    """Return what a page calls an entry."""
    return bytes.fromhex(records.digest(entry.data["uid"])[:16])


def rows_of(page: Record | None) -> dict[bytes, Row]:
    packed = _ROW.iter_unpack(page.data.get("rows", b"") if page else b"")
    return {name: Row(poll, from_epoch(at) if at else None) for name, poll, at in packed}


def add(table: Table, key: Key, names: Collection[bytes], row: Row) -> set[bytes]:
    """Give the row to those of the entries that have none, and return their names.

    It adds none if the page would then cost more than a write for each of them.
    """
    new: set[bytes] = set()

    def extended(page: Record) -> Record | None:
        nonlocal new
        rows = rows_of(page)
        new = set(names) - rows.keys()
        has_room = len(rows) + len(new) <= _ROWS_A_KILOBYTE * min(len(new), _MAX_KILOBYTES)
        return _with_rows(page, rows | dict.fromkeys(sorted(new), row)) if new and has_room else None

    return new if records.update(table, key, extended) else set()


def remove(table: Table, key: Key, names: Collection[bytes]) -> None:
    """Take the entries out of a page, and delete it with the last."""
    for _ in range(records.ATTEMPTS):
        page = records.read(table, key)
        rows = rows_of(page)
        if not page or rows.keys().isdisjoint(names):
            return
        kept = {name: row for name, row in rows.items() if name not in names}
        [written] = table.put([_with_rows(page, kept)]) if kept else table.delete([page])
        if written:
            return
    raise records.contention_error(key)


def merge(table: Table, offered: Record) -> bool:
    """Take in another store's page. The rows that it lacks stay, since that store may have pruned their entries."""

    def merged(page: Record) -> Record | None:
        rows = rows_of(page) | rows_of(offered)
        return _with_rows(page, rows) if rows != rows_of(page) else None

    return records.update(table, offered.key, merged) is not None


def _with_rows(page: Record, rows: Mapping[bytes, Row]) -> Record:
    packed = (_ROW.pack(name, poll, int(at.timestamp()) if at else 0) for name, (poll, at) in rows.items())
    return replace(page, data={"rows": b"".join(packed)})
