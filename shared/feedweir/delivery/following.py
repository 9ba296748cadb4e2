"""Reading the log for a subscriber that may have fallen behind its retention."""

from collections.abc import Callable, Iterator

from feedweir.errors import CursorExpired
from feedweir.model.events import Event
from feedweir.ports import Log

_PAGE = 200


def events_after(source: Log, cursor: str | None, on_gap: Callable[[str], None] | None = None) -> Iterator[Event]:
    """It goes on past events that have expired, and tells `on_gap` the cursor of the last of them."""
    while True:
        try:
            page = source.read(cursor, _PAGE)
        except CursorExpired as gap:  # nothing ran for longer than the log is kept
            cursor = gap.resume_after
            if on_gap:
                on_gap(cursor)
            continue
        yield from page
        if len(page) < _PAGE:
            return
        cursor = page[-1].cursor


def has_events_after(source: Log, cursor: str | None) -> bool:
    """Events that have expired count, as the reader has yet to learn of them."""
    try:
        return bool(source.read(cursor, 1))
    except CursorExpired:
        return True
