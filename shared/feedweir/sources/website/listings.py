"""The stored record of a website's listing pages: what each last said, and which to read next."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import msgspec

from feedweir import urls
from feedweir.errors import NotFound
from feedweir.model.scrapers import Scraper
from feedweir.model.values import replace
from feedweir.ports import FORMAT, Blobs
from feedweir.sources.website.traps import shape_of
from feedweir.store import records, spill

_NAME = "listings"
_MAX_QUEUED = 2000
_MAX_BARREN = 3  # After so many barren pages of one shape, no more of that shape are read.
_MAX_FAILURES, _MAX_FAILURES_IN_OUTAGE = 5, 1000


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    title: str | None = None
    published: datetime | None = None  # The date that its row shows.
    summary: str | None = None  # Its row's teaser, as plain text.


@dataclass(frozen=True, slots=True)
class SeenRow:
    """A row of an automatic list, as it was last shown."""

    url: str
    title: str | None = None
    published: datetime | None = None
    was_low: bool = False  # It stood in the lower half of its page, where pinned rows do not.


@dataclass(frozen=True, slots=True)
class Links:
    articles: tuple[Link, ...] = ()
    onward: tuple[str, ...] = ()  # Other listing pages.


@dataclass(frozen=True, slots=True)
class CachedPage:
    """Enough of a page to do without its body after a 304."""

    url: str  # After redirects.
    etag: str | None = None
    modified: str | None = None
    hash: str | None = None
    links: Links = Links()
    fetch_id: str | None = None  # The payload that the links were read from.


@dataclass(frozen=True, slots=True)
class QueuedPage:
    url: str
    depth: int = 0
    initial: bool = False  # What it lists belongs to the first sync.
    failures: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Round:
    """One pass over a site's listing pages. On a slow host it takes several polls."""

    ahead: tuple[QueuedPage, ...] = ()
    visited: tuple[str, ...] = ()
    barren: tuple[str, ...] = ()  # Visited pages that listed no article that the others had not.
    owed: tuple[QueuedPage, ...] = ()  # Pages that failed, and join the next round.

    def next_page(self) -> QueuedPage:
        """Choose the page to read. A new shape comes first, so that page numbers do not crowd out the sections."""
        seen = Counter(map(shape_of, self.visited))
        return min(self.ahead, key=lambda page: (seen[shape_of(page.url)], page.depth))

    def advance(
        self, page: QueuedPage, final_url: str, onward: Sequence[str], scraper: Scraper, *, is_barren: bool
    ) -> "Round":
        """Mark the page visited, and queue the pages that it links to, within the scraper's limits."""
        visited, is_spider = (*self.visited, page.url), scraper.mode == "spider"
        barren = (*self.barren, page.url) if is_barren and is_spider else self.barren
        exhausted = {shape for shape, count in Counter(map(shape_of, barren)).items() if count >= _MAX_BARREN}
        max_depth = scraper.spider.max_depth if is_spider else scraper.list.max_pages - 1
        linked = [QueuedPage(url, page.depth + 1, page.initial) for url in onward if page.depth < max_depth]
        done = {urls.normalise(url) for url in (*visited, final_url)}
        ahead: dict[urls.Normalised, QueuedPage] = {}
        for each in (*self.ahead, *linked):
            key = urls.normalise(each.url)
            if key not in done and shape_of(each.url) not in exhausted:
                earlier = ahead.get(key, each)
                ahead[key] = replace(earlier, depth=min(earlier.depth, each.depth))
        room = 0 if is_spider and len(visited) >= scraper.spider.max_pages else _MAX_QUEUED
        return replace(self, ahead=tuple(ahead.values())[:room], visited=visited, barren=barren)

    def retry_later(self, page: QueuedPage, *, is_outage: bool) -> "Round":
        """Keep a page that failed for the next round. Nothing else leads a list back to a later page."""
        page = replace(page, failures=page.failures + 1)
        limit = _MAX_FAILURES_IN_OUTAGE if is_outage else _MAX_FAILURES
        return replace(self, owed=(*self.owed, page)) if page.failures < limit else self


@dataclass(frozen=True, slots=True, kw_only=True)
class Listings:
    """The stored record. `copies` has each page's cached reading, by the address that was requested."""

    recipe: str = ""  # The repr of a tuple of the address and the scraper with which the pages were read.
    copies: Mapping[str, CachedPage] = field(default_factory=dict)
    round: Round = Round()
    edited: Literal["address", "scraper"] | None = None  # The edit that replaced the last recipe, if there was one.
    synced: int = 0  # How many articles the first sync has come across.
    seen: tuple[SeenRow, ...] = ()  # An automatic list's latest rows, by which it is known after a redesign.
    outside: tuple[str, ...] = ()  # Marks of the other links on its first page.
    format: int = FORMAT

    def were_read_at(self, url: str) -> bool:
        """Whether they were read when the feed had that address."""
        return self.recipe.startswith(f"({url!r},")


def resume(stored: Listings | None, url: str, scraper: Scraper, *, is_first: bool) -> Listings:
    """Return what to go on from, with a round under way. Pages that were read with another recipe are read afresh."""
    recipe = _recipe(url, scraper)
    if stored and stored.recipe == recipe:
        next_round = Round(ahead=(QueuedPage(url), *stored.round.owed))
        return stored if stored.round.ahead else replace(stored, round=next_round)
    fresh = Listings(recipe=recipe, round=Round(ahead=(QueuedPage(url, initial=True),)))
    if is_first:
        return fresh
    return replace(fresh, edited="address" if stored and not stored.were_read_at(url) else "scraper")


def _recipe(url: str, scraper: Scraper) -> str:
    """Spell out what decides which links are found. It is stored, so another spelling would pass for an edit."""
    names = ("article_selector", "pagination_selector", "max_pages")
    listing = ", ".join(f"{name}={getattr(scraper.list, name)!r}" for name in names)
    return f"({url!r}, {scraper.mode!r}, Listing({listing}), {scraper.spider!r})"


def read(blobs: Blobs, feed_id: str) -> Listings | None:
    try:
        stored = msgspec.json.decode(spill.get(blobs, f"{spill.folder(feed_id)}{_NAME}.gz"), type=Listings)
    except NotFound:
        return None
    records.check_format(stored.format)
    return stored


def write(blobs: Blobs, feed_id: str, old: Listings | None, new: Listings) -> None:
    if new != old:
        spill.put(blobs, feed_id, _NAME, msgspec.json.encode(new))
