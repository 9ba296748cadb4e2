"""The pages of the log on DynamoDB, and reading them from a cursor in either direction.

A page has a line for each event, and an erased event's line is blank. A trim empties the last page that it reaches,
which then stays as a marker of where the log begins.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from feedweir.backends import invalid_cursor
from feedweir.errors import CursorExpired, FeedweirError
from feedweir.model.event_log import Event
from feedweir.ports import Key, KeyRange, Record, Table

PAGES = "log"
_LAST_NUMBER = 10**12 - 1
_CURSOR = re.compile(r"([0-9]{12})-([0-9]{3})")


class Position(NamedTuple):
    page: int
    line: int

    @property
    def cursor(self) -> str:
        return f"{self.page:012}-{self.line:03}"


END = Position(_LAST_NUMBER, 0)  # It follows every event.


class Pages:
    """Reads the log's pages. Only `DynamoLog` writes them."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._page_end: Position | None = None  # A follower need not pay again for the page it last finished.

    def get(self, number: int) -> Record | None:
        return self._table.get([page_key(number)])[0]

    def last(self, beyond: Record | None = None) -> Record | None:
        """Return the newest page, unless its number is no higher than that of `beyond`."""
        low = page_key(number_of(beyond) + 1).sort if beyond else None
        return next(self._table.query(PAGES, KeyRange(low, descending=True, limit=1)), None)

    def after(self, after: Position | None, count: int, last: int = _LAST_NUMBER) -> Iterator[Record]:
        """Yield every page that may have events after the cursor, and raise if some of those have been trimmed."""
        mid_page = after is not None and after != self._page_end
        first = (after.page if mid_page else after.page + 1) if after else 0
        pages = numbered(self._table, page_key, first, min(last, _LAST_NUMBER), count)
        if after and mid_page:
            cursor_page = next(pages, None)
            if cursor_page is None or number_of(cursor_page) > after.page:
                raise self.cursor_error(after)
            if end_of(cursor_page) < after:
                raise invalid_cursor(after.cursor)
            if is_trimmed(cursor_page) and end_of(cursor_page) > after:
                raise self.cursor_error(after)
            yield cursor_page
        for number, page in enumerate(pages, 1):
            if after and (is_trimmed(page) or number_of(page) != after.page + number):
                raise self.cursor_error(after)
            yield page

    def unpack(self, page: Record, after: Position | None) -> Iterator[Event]:
        self._page_end = end = end_of(page)
        start = after.line + 1 if after and after.page == end.page else 0
        for line, text in enumerate(page.data["events"][start:], start):
            if text:
                yield decode(text, Position(end.page, line))

    def events_before(self, before: Position) -> Iterator[Event]:
        """Yield the events that precede a position, newest first, until a trim's marker or the start of the log."""
        last = before.page if before.line else before.page - 1
        # One page may hold all that is wanted, so few are asked for at first.
        for page in numbered(self._table, page_key, 1, last, 2, descending=True):
            if is_trimmed(page):
                return
            yield from unpack_back(page, before)

    def cursor_error(self, cursor: Position) -> FeedweirError:
        """Build the error for a cursor that leads nowhere: it has expired if a trim's marker lies beyond it."""
        # A trim that is under way has yet to delete what comes before its marker.
        markers = filter(is_trimmed, self._table.query(PAGES, KeyRange(page_key(cursor.page).sort)))
        marker = next((page for page in markers if end_of(page) > cursor), None) if cursor.page else None
        return CursorExpired(cursor.cursor, end_of(marker).cursor) if marker else invalid_cursor(cursor.cursor)


def numbered(
    table: Table, key_of: Callable[[int], Key], first: int, last: int, count: int, *, descending: bool = False
) -> Iterator[Record]:
    """Yield the records numbered from `first` to `last`. It asks for `count` to begin with, and then for more."""
    while first <= last:
        found, low = 0, key_of(first)
        for record in table.query(low.partition, KeyRange(low.sort, key_of(last).sort, descending, limit=count)):
            found += 1
            if descending:
                last = number_of(record) - 1
            else:
                first = number_of(record) + 1
            yield record
        if found < count:
            return
        count *= 4


def unpack_back(page: Record, before: Position) -> Iterator[Event]:
    return decode_back(number_of(page), list(enumerate(page.data["events"])), before)


def decode_back(page: int, lines: Sequence[tuple[int, str]], before: Position) -> Iterator[Event]:
    """Yield the events of a page's numbered lines that precede a position, newest first."""
    for line, text in reversed(lines):
        if text and Position(page, line) < before:
            yield decode(text, Position(page, line))


def page_key(number: int) -> Key:
    return Key(PAGES, f"{number:012}")


def number_of(record: Record) -> int:
    """Return the number of a page, or of the page that a pointer or a seal belongs to."""
    return int(record.key.sort.rpartition("#")[2])


def end_of(page: Record) -> Position:
    """Return the position of the last line. A marker or a seal has only the count of the lines."""
    count = page.data.get("trimmed") or page.data.get("length") or len(page.data["events"])
    return Position(number_of(page), count - 1)


def is_trimmed(page: Record) -> bool:
    return "trimmed" in page.data


def encode(event: Event) -> bytes:
    return msgspec.json.encode({"type": event.type, "detail": event.detail}, enc_hook=dict)


def decode(text: str, position: Position) -> Event:
    return Event(**msgspec.json.decode(text), cursor=position.cursor)


def parse_cursor(cursor: str) -> Position:
    found = _CURSOR.fullmatch(cursor)
    if not found:
        raise invalid_cursor(cursor)
    return Position(int(found[1]), int(found[2]))
