"""The base of sources that list the addresses of pages, which the frontier then fetches.

A poll submits the addresses, then remembers them, then saves what lets the next poll skip pages. Each step is safe to
repeat, so after a crash the next poll finds whatever was not submitted, and `replay` finds what has left a listing.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import groupby

from feedweir import urls
from feedweir.entries.ingest import has_expired
from feedweir.errors import Cause, PublisherError
from feedweir.fetching.policy import RequestPolicy
from feedweir.frontier import enqueue, selector_trouble
from feedweir.frontier.model import Row, Submission, Want
from feedweir.frontier.row_entries import RowEntries
from feedweir.model.documents import Channel
from feedweir.model.entries import Payload
from feedweir.model.values import replace
from feedweir.poll.source import DIRTY_GRACE, Addresses, Attempt, Findings, ReparseResult, ReplayResult, Source
from feedweir.poll.superseded import Superseded, ensure_not_removed
from feedweir.ports import Context
from feedweir.settings import Settings
from feedweir.sources import packed_record
from feedweir.sources.admission import Admission, admit
from feedweir.sources.known_addresses import KnownAddresses, before_first_poll, short_hash, unpack_hashes
from feedweir.sources.scan import Guess, Scan, Sync
from feedweir.store import feeds, payloads
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed
from feedweir.store.seen import page_key

_RECORD = "addresses"
# Such a poll has its worker to itself, makes many requests, and may have to keep a Crawl-delay.
_WORKER_POLICY = RequestPolicy(max_wait=10, in_batch=False)
_BATCH_SIZE = 100  # So many addresses are submitted between checks that the feed is still there.


class AddressSource(Source):
    """A source of addresses. A subclass finds them, and this class submits those that are new and remembers them."""

    @abstractmethod
    def scan(self, ctx: Context, feed: StoredFeed, policy: RequestPolicy, sync: Sync) -> Scan:
        """Fetch, store and read the site's listings. Raises HostBusy if it could make no request, and Superseded."""

    @abstractmethod
    def scan_stored(self, ctx: Context, feed: StoredFeed, stored: Iterable[Payload], sync: Sync) -> Scan:
        """Read the listings that an earlier poll stored."""

    def is_partial(self, feed: StoredFeed, payload: Payload) -> bool:
        """Whether the payload is one of several that make up a listing, and says too little alone to begin a sync."""
        return False

    def read(self, ctx: Context, feed: StoredFeed, attempt: Attempt) -> Findings:
        if attempt.ticket:
            return self._poll(ctx, feed, _WORKER_POLICY)
        mark = payloads.new_id(feed.id, feed.job.revision, ctx.clock.now())
        feeds.mark_dirty(ctx, feed, mark)
        return replace(self._poll(ctx, feed, attempt.policy), settled=frozenset([mark]))

    def replay(self, ctx: Context, feed: StoredFeed, revision: int | None) -> ReplayResult:
        # One poll stores many payloads, so a dirty mark stands for all those of its revision.
        revisions = {payloads.order_of(mark)[0] for mark in feed.state.dirty} | ({revision} - {None})
        added = self._replay(ctx, feed, (each for one in revisions for each in payloads.ids(ctx.blobs, feed.id, one)))
        now = ctx.clock.now()
        settled = (mark for mark in feed.state.dirty if now - payloads.time_of(mark) >= DIRTY_GRACE)
        return ReplayResult(added, frozenset(settled))

    def reparse(self, ctx: Context, feed: StoredFeed) -> ReparseResult:
        """Replay one poll at a time, to bound the memory. Page workers then fetch the addresses that were missed."""
        stored = payloads.ids(ctx.blobs, feed.id)
        kept = [each for each in stored if not payloads.is_archive(each) and not has_expired(ctx, each)]
        polls = groupby(kept, key=lambda fetch_id: payloads.order_of(fetch_id)[0])
        added = sum(len(self._replay(ctx, feed, fetch_ids)) for _, fetch_ids in polls)
        return ReparseResult(feed_id=feed.id, payloads=len(kept), added=added)

    def _poll(self, ctx: Context, feed: StoredFeed, policy: RequestPolicy) -> Findings:
        settings, now = ctx.settings, ctx.clock.now()
        record = packed_record.read(ctx, feed.id, _RECORD, KnownAddresses())
        known, sync = _begin_poll(feed, settings, record.value, now)
        if not sync.is_first and known.basis != record.value.basis:  # The selector may have been mended.
            selector_trouble.write(ctx.table, feed.id, None)

        scan = self.scan(ctx, feed, policy, sync)
        trouble = selector_trouble.read(ctx.table, feed.id) if settings.scraper else None
        error = scan.error or (PublisherError(Cause.SELECTOR, trouble) if trouble else None)

        admitted = admit(known, scan, sync, partial(_page_hash, settings), settings.first_sync_limit)
        admissions = admitted.new + admitted.sampled
        rows, entered = _submit(ctx, feed, admissions)

        has_more = scan.has_more or admitted.has_more
        has_read = bool(scan.addresses or scan.added or not scan.error)
        if has_read or known == record.value:  # A sync, or an outage's end, waits for a poll that reads something.
            known = admitted.known
            if has_read and not has_more:
                known = replace(known, resumed=None, resumed_news=0)
            if error and error.cause is Cause.SELECTOR:
                known = known.note_selector_failure(now)
            if packed_record.write(ctx, feed.id, _RECORD, record, known) and not admitted.has_more:
                scan.save_progress()

        queued = [each for each in admissions if not each.only_if_news] if rows else []
        dates = [each.published or each.date for each in scan.addresses]
        addresses = Addresses(
            channel=_channel(feed, settings, scan),
            new=tuple(each.address.published or each.address.date for each in queued),
            pages=tuple(row.key for row in rows),
            dates=tuple(sorted((date for date in dates if date and date <= now), reverse=True)[:200]),
            warning=scan.warning,
            more=has_more,
        )
        added = (*scan.added, *entered)
        return Findings(
            response=scan.response, error=error, addresses=addresses, added=added, skipped=admitted.known.skipped
        )

    def _replay(self, ctx: Context, feed: StoredFeed, fetch_ids: Iterable[str]) -> tuple[StoredEntry, ...]:
        """Submit what is new in these payloads. Returns the entries that needed no page to be fetched."""
        stored = (payloads.get(ctx.blobs, each) for each in sorted(fetch_ids) if not payloads.is_archive(each))
        added: list[StoredEntry] = []
        for is_partial, run in groupby(stored, partial(self.is_partial, feed)):
            # Whole listings go one at a time, since a later copy holds news if an earlier one was the first sync.
            for listing in [run] if is_partial else ([payload] for payload in run):
                added += self._replay_listing(ctx, feed, listing, may_begin_sync=not is_partial)
        return tuple(added)

    def _replay_listing(
        self, ctx: Context, feed: StoredFeed, stored: Iterable[Payload], *, may_begin_sync: bool
    ) -> tuple[StoredEntry, ...]:
        """Submit what is new in one stored listing, and return the entries that needed no page to be fetched.

        Nothing is remembered unless this begins the first sync, which separates the site's past from its news.
        """
        settings, record = ctx.settings, packed_record.read(ctx, feed.id, _RECORD, KnownAddresses())
        known, sync = _begin_poll(feed, settings, record.value, ctx.clock.now())
        scan = self.scan_stored(ctx, feed, stored, sync)
        has_more, added = True, list(scan.added)
        while has_more:  # No later poll would come back for what is left over.
            admitted = admit(known, scan, sync, partial(_page_hash, settings), settings.first_sync_limit)
            admissions = admitted.new + admitted.sampled if sync.is_first else admitted.new
            try:
                _, entered = _submit(ctx, feed, admissions)
            except Superseded:
                return ()
            added += entered
            known, has_more = admitted.known, admitted.has_more
        if may_begin_sync and sync.is_first and scan.addresses:
            packed_record.write(ctx, feed.id, _RECORD, record, known)
        return tuple(added)


def _begin_poll(
    feed: StoredFeed, settings: Settings, stored: KnownAddresses, now: datetime
) -> tuple[KnownAddresses, Sync]:
    """Note an outage that has ended, and start a sync if the settings are not those of the last one."""
    if stored.began:
        known = stored.clamp_times(now).note_outage(feed.state, settings.resync_after, now)
    else:
        known = before_first_poll(feed.profile.added_at, feed.state, settings.resync_after, now)
    basis = short_hash(repr((feed.profile.url, settings.source, settings.scraper, settings.sitemap_window))).hex()
    if known.basis != basis:
        known = known.start_sync(basis, feed.state, now)
    hashes = cache(lambda: unpack_hashes(known.taken) | unpack_hashes(known.passed))
    began = known.began or now
    return known, Sync(
        is_first=stored.began is None,
        followed=known.followed or began,
        began=began,
        cut_off=known.cut_off,
        last_success=min(known.last_success(feed.state) or began, now),
        window=timedelta(seconds=settings.sitemap_window),
        is_known=lambda url: _page_hash(settings, url) in hashes(),
    )


def _submit(ctx: Context, feed: StoredFeed, admissions: Sequence[Admission]) -> tuple[list[Row], list[StoredEntry]]:
    """Queue the pages, or make entries at once for a list that fetches none. Returns the rows and the entries."""
    scraper = ctx.settings.scraper
    follows = not scraper or scraper.mode != "list" or scraper.list.follow
    # Entries that are made at once are made oldest first.
    submissions = [_submission(feed, each) for each in (admissions if follows else admissions[::-1])]
    rows: list[Row] = []
    from_rows = RowEntries(ctx, feed)
    for start in range(0, len(submissions), _BATCH_SIZE):
        ensure_not_removed(ctx, feed)
        batch = submissions[start : start + _BATCH_SIZE]
        if follows:
            rows += enqueue.submit(ctx, batch)
        else:
            for each in batch:
                from_rows.enter(each.url, each.want)
    return rows, from_rows.added


def _submission(feed: StoredFeed, admission: Admission) -> Submission:
    address = admission.address
    date = address.published or address.date
    want = Want(
        feed.id,
        initial=admission.initial,
        title=address.title,
        published=date,
        news_since=admission.news_since,
        summary=address.summary,
        listing=address.listing,
        only_if_news=admission.only_if_news,
        unless_undated=address.guess is Guess.UNDATED,
    )
    return Submission(address.url, address.origin, want, address.parent, address.depth)


def _page_hash(settings: Settings, url: str) -> bytes:
    return short_hash(page_key(url, settings))


def _channel(feed: StoredFeed, settings: Settings, scan: Scan) -> Channel:
    old = feed.profile.channel
    new = scan.channel or old
    return replace(
        new,
        type=settings.source,
        title=new.title or old.title or urls.hostname(feed.profile.url),
        site_url=new.site_url or old.site_url or f"{urls.origin(feed.profile.url)}/",
    )
