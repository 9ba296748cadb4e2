"""The Log port on SQLite. SQLite has one writer at a time, so rows appear in order of id."""

import re
import sqlite3
from collections.abc import Callable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any

import msgspec

from feedweir.backends import invalid_cursor, to_json
from feedweir.backends.embedded.database import Database, insert_rows
from feedweir.errors import CursorExpired
from feedweir.model.event_log import Event
from feedweir.ports import Clock

_NEWEST = "coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0)"  # It outlives the rows.
_TENANT = "json_extract(detail, '$.tenant_id')"
_AS_JSON = "'[' || id || ',' || json_quote(type) || ',' || detail || ']'"
_ROWS = msgspec.json.Decoder(list[tuple[int, str, dict[str, Any]]])


def append_in_transaction(connection: sqlite3.Connection, events: Sequence[Event], now: float) -> None:
    rows = [(int(now), event.type, to_json(event.detail)) for event in events]
    insert_rows(connection, "events", ("at", "type", "detail"), rows)


class SqliteLog:
    def __init__(self, database: Database, clock: Clock | None = None) -> None:
        self._database, self._clock = database, clock or Clock()
        self._has_tenant_index = False

    def append(self, events: Sequence[Event]) -> None:
        if events:
            with self._database.transaction() as connection:
                append_in_transaction(connection, events, self._clock.time())

    def rehearse(self, event: Event) -> None:
        with self._database.transaction() as connection:
            append_in_transaction(connection, [event], self._clock.time())
            connection.rollback()

    def read(self, after: str | None, limit: int, tenant_id: str | None = None) -> list[Event]:
        span = (0 if after is None else self._parse_cursor(after), max(limit, 0))
        where, values = self._events_of(tenant_id)
        events = self._select(f"{where} AND id > ?", (*values, *span))
        # This is checked after the read, in case of a trim meanwhile.
        if after is not None:
            trimmed = self._last_trimmed_id()
            if int(after) < trimmed:
                raise CursorExpired(after, _format_cursor(trimmed))
        return events

    def read_back(self, before: str | None, limit: int, tenant_id: str | None = None) -> list[Event]:
        span = (self._newest_id() + 1 if before is None else self._parse_cursor(before), max(limit, 0))
        where, values = self._events_of(tenant_id)
        return self._select(f"{where} AND id < ?", (*values, *span), newest_first=True)

    def head(self) -> str | None:
        newest = self._newest_id()
        return _format_cursor(newest) if newest else None

    def last_before(self, moment: datetime) -> str | None:
        newest = "SELECT id FROM events WHERE at < ? ORDER BY at DESC, id DESC LIMIT 1"
        rows = self._database.read(newest, (moment.timestamp(),))
        return _format_cursor(rows[0][0]) if rows else None

    def trim(self, moment: datetime, most: int) -> bool:
        last = self.last_before(moment)
        if not last:
            return True
        end = min(int(last), self._last_trimmed_id() + most)
        self._database.write("DELETE FROM events WHERE id <= ?", (end,))
        return end == int(last)

    def erase(self, after: str | None, most: int, chosen: Callable[[Event], bool]) -> str | None:
        """Blank the events. Their rows stay, since a missing first row would look like a trim."""
        events = self._select("WHERE id > ?", (int(after or 0), most))
        erased = [(int(str(event.cursor)),) for event in events if event.type and chosen(event)]
        if erased:
            with self._database.transaction() as connection:
                connection.executemany("UPDATE events SET type = '', detail = '{}' WHERE id = ?", erased)
        return events[-1].cursor if len(events) == most else None

    def _events_of(self, tenant_id: str | None) -> tuple[str, tuple[str, ...]]:
        """Return the clause that chooses a tenant's events, or all that are not erased, and its values."""
        if not tenant_id:
            return "WHERE type != ''", ()
        self._index_tenants()
        return f"INDEXED BY events_by_tenant WHERE {_TENANT} = ?", (tenant_id.encode(errors="replace").decode(),)

    def _select(self, where: str, values: Sequence[object], *, newest_first: bool = False) -> list[Event]:
        """Return the first events that fit, in order. The last of the values is the most to return."""
        chosen = f"SELECT id, type, detail FROM events {where} ORDER BY id {'DESC' if newest_first else 'ASC'} LIMIT ?"
        # They come as one JSON text, since sqlite3 gives up the GIL for each row that it fetches.
        [(joined,)] = self._database.read(f"SELECT coalesce(group_concat({_AS_JSON}), '') FROM ({chosen})", values)
        rows = sorted(_ROWS.decode(f"[{joined}]"), key=itemgetter(0), reverse=newest_first)
        return [Event(type_, detail, _format_cursor(position)) for position, type_, detail in rows]

    def _index_tenants(self) -> None:
        """Make the index when it is first needed, so that a store without tenants never keeps it up."""
        if not self._has_tenant_index:
            self._database.write(
                f"CREATE INDEX IF NOT EXISTS events_by_tenant ON events ({_TENANT}) WHERE {_TENANT} IS NOT NULL"
            )
            self._has_tenant_index = True

    def _newest_id(self) -> int:
        return int(self._database.read(f"SELECT {_NEWEST}")[0][0])

    def _last_trimmed_id(self) -> int:
        return int(self._database.read(f"SELECT coalesce((SELECT min(id) - 1 FROM events), {_NEWEST})")[0][0])

    def _parse_cursor(self, cursor: str) -> int:
        if not re.fullmatch(r"[0-9]{12}", cursor) or int(cursor) > self._newest_id():
            raise invalid_cursor(cursor)
        return int(cursor)


def _format_cursor(position: int) -> str:
    return f"{position:012}"
