"""Ingesting the pages of a feed's walks, and keeping the walks that are unfinished.

A walk is stored as it began before any of its pages is ingested, and as it ended only afterwards. So a crash cannot
leave known items above a page that nobody will read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from feedweir.entries import ingest
from feedweir.identity.seen import SeenSet
from feedweir.model.entries import Payload
from feedweir.model.scrapers import JsonPaths, Scraper
from feedweir.model.values import replace
from feedweir.poll import superseded
from feedweir.ports import Context
from feedweir.sources import packed_record
from feedweir.sources.json.pages import Page, read_page
from feedweir.sources.json.walk import Actions, Rules, Walk, digest, known_items, lasting_signal, take
from feedweir.store import records, seen
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

_RECORD = "json"
_MAX_WALKS = 8
_NEWS_AFTER_A_GAP = 20  # This stands in for a first-sync limit of 0, which would leave nothing as news.


@dataclass(frozen=True, slots=True)
class Progress:
    """The stored record of an API's unfinished walks."""

    reading: bytes = b""  # This is a digest of the address and the scraper that were last read with.
    walks: tuple[Walk, ...] = ()  # The newest comes first.
    page_size: int = 0  # The first page had this many items when it last had a next page.


class StoredPage(NamedTuple):
    payload: Payload
    page: Page

    @classmethod
    def of(cls, ctx: Context, payload: Payload) -> "StoredPage":
        """Read a stored page with the feed's scraper. Raises ParseError."""
        return cls(payload, read_page(payload.body, ctx.settings, payload.fetch.url, payload.fetch.response_headers))


@dataclass(slots=True)
class Leg:
    """The part of a walk that one poll covers."""

    start: Walk
    rest: Walk | None  # This is None once the walk is over.
    pages: list[StoredPage] = field(default_factory=list)
    actions: list[Actions] = field(default_factory=list)

    @classmethod
    def of(cls, walk: Walk) -> "Leg":
        return cls(walk, walk.resumed())

    def add(self, stored: StoredPage, rules: Rules) -> None:
        assert self.rest
        actions, self.rest = take(self.rest, stored.page, rules)
        self.pages.append(stored)
        self.actions.append(actions)


class Intake:
    """The work of one poll or one replay on a feed's seen-set and its walks."""

    def __init__(self, ctx: Context, feed: StoredFeed) -> None:
        self._ctx, self._feed = ctx, feed
        self._record = packed_record.read(ctx, feed.id, _RECORD, Progress())
        self.paths: JsonPaths = (ctx.settings.scraper or Scraper()).json
        self.rules = Rules(now=ctx.clock.now(), identity=ctx.settings.identity, max_pages=self.paths.max_pages)
        self._reading = digest((feed.profile.url, self.paths))
        self.is_edited = self._record.value.reading != self._reading
        self.page_size = 0 if self.is_edited else self._record.value.page_size
        walks = self._record.value.walks
        # Going down from the top to the oldest walk's end covers all the others.
        must_restart = self.is_edited or len(walks) > _MAX_WALKS
        self.walks = (walks[-1].restarted(),) if walks and must_restart else walks
        self.added: list[StoredEntry] = []
        self.result: ingest.IngestResult | None = None

    @cached_property
    def _seen(self) -> SeenSet:
        return seen.read(self._ctx, self._feed.id).seen

    def from_the_top(self) -> Walk:
        """Return the walk that begins at the first page: one that was left there, or else a new one."""
        return next((walk for walk in self.walks if walk.url is None), None) or self.new_walk()

    def new_walk(self) -> Walk:
        """Return a walk from the first page, limited if it is the first sync or follows a long outage."""
        settings, succeeded = self._ctx.settings, self._feed.state.succeeded
        walk = Walk(known=tuple(row.signals for row in self._seen.rows), since=self._feed.profile.added_at)
        if not (walk.known or self._seen.synced):
            return replace(walk, is_first_sync=True, initial_left=settings.first_sync_limit)
        unread_for = (self.rules.now - succeeded).total_seconds() if succeeded else 0
        if settings.resync_after is not None and unread_for > settings.resync_after:
            limit = settings.first_sync_limit
            return replace(walk, news_left=_NEWS_AFTER_A_GAP if limit == 0 else limit)
        return walk

    def after_edit(self, leg: Leg) -> Leg:
        """Begin afresh if a new scraper or address shows nothing known, since its items may all be old."""
        state, known = self._feed.state, leg.start.known
        if leg.start.is_first_sync or not (self.is_edited and known):
            return leg
        if any(known_items(each.page.document, known, self.rules.identity) for each in leg.pages):
            return leg
        since, limit = state.latest or state.succeeded or leg.start.since, self._ctx.settings.first_sync_limit
        again = Leg.of(replace(leg.start, is_first_sync=True, since=since, initial_left=limit))
        for stored in leg.pages:
            if again.rest:
                again.add(stored, self.rules)
        return again

    def settle(self, legs: Sequence[Leg], others: Sequence[Walk] = (), *, replay: bool = False) -> None:
        """Ingest the legs' pages, oldest first. The legs, and then `others`, replace the stored walks."""
        if self.rules.identity == "auto":
            documents = [stored.page.document for leg in legs for stored in leg.pages]
            identity = lasting_signal(documents, legs[-1].start.known)
            self._ctx = replace(self._ctx, settings=replace(self._ctx.settings, identity=identity))
        pages = [pair for leg in legs for pair in zip(leg.pages, leg.actions, strict=True)]
        rest = (*(leg.rest for leg in legs if leg.rest), *others)
        is_part = len(pages) > 1 or bool(rest)
        if is_part:
            self._save((*(leg.start for leg in legs), *others))
        with self._ctx.ingesting():
            superseded.ensure_not_removed(self._ctx, self._feed)
            if len(pages) > 1:
                self._make_room(sum(len(stored.page.document.items) for stored, _ in pages))
            # A list of one page is a feed like any other, in any order, unless an edit began its sync anew.
            is_resync = legs[0].start.is_first_sync and bool(legs[0].start.known)
            is_feed = not (is_part or is_resync or self.walks or pages[0][0].page.next)
            for stored, actions in reversed(pages):
                self._ingest(stored, None if is_feed else actions, is_part=is_part, replay=replay)
        self._save(rest, reading=None if replay else self._reading)

    def _ingest(self, stored: StoredPage, actions: Actions | None, *, is_part: bool, replay: bool) -> None:
        document = stored.page.document
        if is_part:  # What one page of several does not list has not left.
            document = replace(document, truncated=True)
        self.result = ingest.ingest(self._ctx, self._feed, stored.payload, document, replay=replay, chosen=actions)
        self.added += self.result.added
        # The next page need not take this one's steps again.
        self._feed = replace(self._feed, state=replace(self._feed.state, seen=self.result.seen_version))

    def _make_room(self, count: int) -> None:
        """Have the seen-set keep as many items as if the pages were one document, or it would forget the first's."""
        ctx, feed = self._ctx, self._feed
        for _ in range(records.ATTEMPTS):
            stored = seen.read(ctx, feed.id)
            if stored.seen.widest >= count:
                return
            self.added += ingest.finish_pending(ctx, feed, stored)
            if seen.write(ctx, feed.id, stored, replace(stored.seen, widest=count, pending=None)):
                return
        raise records.contention_error(seen.key_of(feed.id))

    def _save(self, walks: tuple[Walk, ...], reading: bytes | None = None) -> None:
        ctx, feed_id, before = self._ctx, self._feed.id, self._record
        progress = Progress(reading or before.value.reading, walks, self.page_size)
        if progress == before.value:
            return
        is_written = packed_record.write(ctx, feed_id, _RECORD, before, progress)
        self._record = packed_record.read(ctx, feed_id, _RECORD, Progress())
        if not is_written or self._record.value != progress:
            raise superseded.Superseded  # Another worker is polling this feed, and its walks stand.
