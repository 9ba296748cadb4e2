"""Builds one page of an outlet: how many entries go on it, which of them as excerpts, and its links.

Most feed readers fetch only the first page, so that page has to reach back to their last visit.
"""

import base64
import heapq
import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from hashlib import sha256
from urllib.parse import quote

from feedweir.delivery.outlets import atom, jsonfeed, posts, selection
from feedweir.delivery.outlets.selection import ListedEntry
from feedweir.delivery.outlets.storage import StoredOutlet
from feedweir.delivery.outlets.values import OutletFormat, OutletPage
from feedweir.errors import InvalidInput
from feedweir.ports import Context
from feedweir.store import entries, feeds

_PLACE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ#[0-9a-f]{13,20}#[\w-]{1,64}", re.ASCII)
MAX_ENTRIES = 50  # Recent entries may exceed this.
MAX_PAGE_BYTES = 1_800_000  # For all of a page's entries together.
MAX_ENTRY_BYTES = 500_000  # One entry must not push all others off the page.
MAX_TOMBSTONES = 500
MAX_EXAMINED = 2000  # At most this many entries are read for one page.
MAX_EXAMINED_UNREAD = 10_000  # The limit is higher while they are younger than UNREAD.

UNREAD = timedelta(minutes=75)
"""An hourly reader may not have seen entries this young, so others are cut to excerpts to make room for them."""

RECENT = timedelta(hours=3)
"""Entries this young stay on the first page while there is room, for a reader that has missed a visit."""


def page_url(base_url: str, token: str, form: OutletFormat, cursor: str | None = None) -> str:
    # The base may come from a request, and goes into a header.
    base = quote(base_url.rstrip("/"), safe="%/:@[]!$&'()*+=", errors="replace")
    return f"{base}/outlets/{token}/feed.{form}" + (f"?cursor={cursor}" if cursor else "")


def render_page(
    ctx: Context, outlet: StoredOutlet, token: str, form: OutletFormat, base_url: str, cursor: str | None
) -> OutletPage:
    writer = atom if form == "atom" else jsonfeed
    listing = selection.list_entries(ctx, outlet, _place_at(cursor) if cursor else None)
    page = _Page(writer.item)
    stopped_at = page.fill(listing, first_page_at=None if cursor else ctx.clock.now())
    head = posts.PageHead(
        id=f"urn:uuid:{outlet.id}",
        title=_title(ctx, outlet),
        updated=max(page.dates, default=outlet.added_at),
        self_url=page_url(base_url, token, form, cursor),
        first_url=page_url(base_url, token, form),
        next_url=stopped_at and page_url(base_url, token, form, _cursor_at(stopped_at)),
        removed=tuple(page.removed),
    )
    body = writer.document(head, page.items)
    links = {"self": head.self_url, "first": head.first_url, "next": head.next_url}
    header = ", ".join(f'<{url}>; rel="{relation}"' for relation, url in links.items() if url)
    return OutletPage(body, f"{writer.MEDIA_TYPE}; charset=utf-8", header, f'"{sha256(body).hexdigest()[:32]}"')


def _title(ctx: Context, outlet: StoredOutlet) -> str:
    if given := outlet.title or outlet.tag or outlet.watch:
        return posts.xml_safe(given)
    feed = feeds.read(ctx.table, outlet.feed_id) if outlet.feed_id else None
    return posts.source_of(feed.id, feed.profile).title if feed else "Removed feed"


def _cursor_at(place: str) -> str:
    return base64.urlsafe_b64encode(place.encode()).decode().rstrip("=")


def _place_at(cursor: str) -> str:
    try:
        place = base64.urlsafe_b64decode(cursor[:200] + "==").decode()
    except ValueError:
        place = ""
    if not _PLACE.fullmatch(place) or _cursor_at(place) != cursor:
        raise InvalidInput("expected the one in a page's next link", "cursor")
    return place


class _Page:
    """The written entries of a page, which are kept within MAX_PAGE_BYTES."""

    def __init__(self, write: Callable[[posts.Post], bytes]) -> None:
        self.items: list[bytes] = []
        self.dates: list[datetime] = []
        self.removed: list[tuple[str, datetime]] = []
        self._write, self._bytes = write, 0
        self._unabridged: list[tuple[int, int, posts.Post]] = []  # A heap of unabridged entries, largest first.

    def fill(self, listing: Iterable[ListedEntry], *, first_page_at: datetime | None) -> str | None:
        """Write entries until the page is full. If more follow, return the last place that was dealt with.

        `first_page_at` is the time of the request, if it is for the first page.
        """
        last = None
        for examined, listed in enumerate(listing):
            is_unread = first_page_at is not None and listed.is_since(first_page_at - UNREAD)
            is_recent = first_page_at is not None and listed.is_since(first_page_at - RECENT)
            if examined >= (MAX_EXAMINED_UNREAD if is_unread else MAX_EXAMINED):
                return last
            if listed.shown:
                post = posts.post_of(*listed.shown)
                is_full = len(self.items) >= MAX_ENTRIES and not is_recent
                if is_full or not self._add(post, make_room=is_unread):
                    return last
                self.dates.append(max(listed.listed_at, post.updated))  # An old article may be new here.
            elif listed.removed_at and len(self.removed) < MAX_TOMBSTONES:
                self.removed.append((posts.post_id(entries.uid_at(listed.place)), listed.removed_at))
                self.dates.append(listed.removed_at)
            last = listed.place
        return None

    def _add(self, post: posts.Post, *, make_room: bool) -> bool:
        """Add an entry, and return whether it fitted. One that does not fit ends the page."""
        item = self._write(post)
        if len(item) > MAX_ENTRY_BYTES:
            item = self._write(posts.abridged(post))
        else:
            heapq.heappush(self._unabridged, (-len(item), len(self.items), post))
        self.items.append(item)
        self._bytes += len(item)
        while make_room and self._unabridged and self._bytes > MAX_PAGE_BYTES:
            self._abridge_largest()
        if self._bytes > MAX_PAGE_BYTES and len(self.items) > 1:
            self.items.pop()
            return False
        return True

    def _abridge_largest(self) -> None:
        _, index, post = heapq.heappop(self._unabridged)
        shorter = min(self.items[index], self._write(posts.abridged(post)), key=len)
        self._bytes -= len(self.items[index]) - len(shorter)
        self.items[index] = shorter
