"""How many entries go on a page, and which of them as excerpts.

Most feed readers fetch only the first page, so that one has to reach back to their last visit.
"""

import heapq
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from feedweir.delivery.outlets import posts
from feedweir.delivery.outlets.choosing import Step

MOST_ENTRIES = 50  # unless they are recent
MOST_BYTES = 1_800_000  # of a page's entries
MOST_ENTRY_BYTES = 500_000  # so that one entry cannot push all others off the page
MOST_EXAMINED = 2000  # entries read for one page
MOST_EXAMINED_UNREAD = 10_000

UNREAD = timedelta(minutes=75)
"""An hourly reader may not have seen entries this young, so others are cut to excerpts to make room for them."""

RECENT = timedelta(hours=3)
"""Entries this young stay on the first page while there is room, for a reader that has missed a visit."""

Write = Callable[[posts.Post], bytes]


class Filling(NamedTuple):
    items: list[bytes]
    dates: list[datetime]
    stopped_at: str | None  # the last place dealt with, if more follow


def fill(steps: Iterable[Step], write: Write, *, first_page_at: datetime | None) -> Filling:
    """`first_page_at` is the time of the request, if it is for the first page."""
    page, last = _Items(write), None
    dates: list[datetime] = []
    for examined, step in enumerate(steps):
        is_unread = first_page_at is not None and step.is_since(first_page_at - UNREAD)
        is_recent = first_page_at is not None and step.is_since(first_page_at - RECENT)
        if examined >= (MOST_EXAMINED_UNREAD if is_unread else MOST_EXAMINED):
            return Filling(page.items, dates, last)
        if step.shown:
            post = posts.post_of(*step.shown)
            is_full = len(page.items) >= MOST_ENTRIES and not is_recent
            if is_full or not page.add(post, make_room=is_unread):
                return Filling(page.items, dates, last)
            dates.append(max(step.shown[0].first_seen, post.updated))  # an old article may be new here
        last = step.place
    return Filling(page.items, dates, None)


class _Items:
    """The written entries of a page, within MOST_BYTES."""

    def __init__(self, write: Write) -> None:
        self.items: list[bytes] = []
        self._write, self._bytes = write, 0
        self._whole: list[tuple[int, int, posts.Post]] = []  # a heap, with the largest first

    def add(self, post: posts.Post, *, make_room: bool) -> bool:
        """False if it does not fit, which ends the page."""
        item = self._write(post)
        if len(item) > MOST_ENTRY_BYTES:
            item = self._write(posts.abridged(post))
        else:
            heapq.heappush(self._whole, (-len(item), len(self.items), post))
        self.items.append(item)
        self._bytes += len(item)
        while make_room and self._whole and self._bytes > MOST_BYTES:
            self._abridge_largest()
        if self._bytes > MOST_BYTES and len(self.items) > 1:
            self.items.pop()
            return False
        return True

    def _abridge_largest(self) -> None:
        _, index, post = heapq.heappop(self._whole)
        shorter = min(self.items[index], self._write(posts.abridged(post)), key=len)
        self._bytes -= len(self.items[index]) - len(shorter)
        self.items[index] = shorter
