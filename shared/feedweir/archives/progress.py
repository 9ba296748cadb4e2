"""Stores how far a feed's backfill has come."""

from dataclasses import dataclass
from enum import StrEnum

from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import feeds, records


class EndReason(StrEnum):
    COMPLETE = "complete"
    LOOP = "loop"
    PAGE_LIMIT = "page_limit"
    ENTRY_LIMIT = "entry_limit"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, kw_only=True)
class BackfillCursor:
    """The stored place of a backfill, which searches the feed's live payloads and then walks its archive pages."""

    prepared: bool = False  # The ledger knows the feed's entries.
    searched_back_to: str | None = None  # The oldest live payload that was searched for items left out.
    walking: bool = False  # Every live payload has been searched.
    ahead: tuple[str, ...] = ()  # The addresses of the pages to read.
    visited: bytes = b""  # Hashes of the addresses that were read.
    last_contents: bytes = b""  # The hash of the latest page's items.
    repeats: int = 0  # Pages in a row that had the items of the one before.
    fetch_id: str | None = None  # The first page ahead is, or is about to be, stored under this id.
    failures: int = 0  # How often that page has failed.
    pages: int = 0
    looped: bool = False
    ended: EndReason | None = None
    error: str | None = None
    version: str | None = None


class BackfillState(StrEnum):
    NONE = "none"  # No backfill was ever requested.
    RUNNING = "running"
    ENDED = "ended"


@dataclass(frozen=True, slots=True, kw_only=True)
class Backfill:
    """A backfill's progress, as users get it."""

    feed_id: str
    state: BackfillState
    pages: int
    entries: int
    ended: EndReason | None
    error: str | None


def reopen(cursor: BackfillCursor) -> BackfillCursor:
    """Let an ended backfill go on. It keeps its place, so no page is read twice."""
    return BackfillCursor(ahead=cursor.ahead, visited=cursor.visited, pages=cursor.pages, version=cursor.version)


def read(table: Table, feed_id: str) -> BackfillCursor | None:
    record = records.read(table, _key(feed_id))
    return replace(records.decode(BackfillCursor, record), version=record.version) if record else None


def write(table: Table, feed_id: str, cursor: BackfillCursor) -> BackfillCursor | None:
    """Store the cursor and return it as stored, or None if another worker has written since it was read."""
    [written] = table.put([Record(_key(feed_id), records.encode(replace(cursor, version=None)), cursor.version)])
    return replace(cursor, version=written.version) if written else None


def _key(feed_id: str) -> Key:
    return Key(feeds.partition(feed_id), "backfill")
