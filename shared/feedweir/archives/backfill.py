"""The backfill job. It takes what the feed's own payloads still hold, and then the feed's archive pages.

Each step is safe to repeat, and the cursor is saved after it.
"""

from datetime import datetime, timedelta
from hashlib import blake2b
from itertools import islice

from feedweir.archives import BACKFILL, progress
from feedweir.archives.progress import BackfillCursor, EndReason
from feedweir.entries import documents, ingest
from feedweir.errors import PublisherError
from feedweir.fetching import budgets
from feedweir.fetching.policy import RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.fetching.responses import response_error
from feedweir.identity import archive
from feedweir.identity.first_sync import Listing
from feedweir.identity.seen import entry_uid
from feedweir.identity.signals import signals_of
from feedweir.model.documents import Document
from feedweir.model.feeds import Health
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.values import replace
from feedweir.parsing.plain_text import clip
from feedweir.poll.poll import poll_now
from feedweir.poll.rules import Rule
from feedweir.poll.source import MAX_MESSAGE_LENGTH
from feedweir.ports import Context
from feedweir.settings import FEED, Settings
from feedweir.store import entries, feeds, payloads, records, seen
from feedweir.store.feeds import StoredFeed

_TIME_SLICE = 30  # Seconds of one run. Other chores are waiting.
_FREE_SLOT_ONLY = RequestPolicy(max_wait=0)  # It takes a host slot that is free now, and never queues for one.
_MAX_SLEEP = 5  # Seconds.
_MAX_ENTRIES = 50_000
_MAX_ATTEMPTS = 3
# Some servers answer every page number with the same items, and a link to the next number. A single repeat is no sign
# of that: a page's worth of new items shifts every page by one.
_MAX_REPEATS = 2
_MAX_ADDRESS_BYTES, _MAX_AHEAD = 2000, 20  # The cursor must fit in a record.


class BackfillRule(Rule):
    """Starts the backfill after a feed's first successful poll."""

    def jobs(self, before: StoredFeed, after: StoredFeed, settings: Settings) -> list[str]:
        is_first_success = after.state.successes and not before.state.successes
        return [BACKFILL] if settings.source == FEED and is_first_success else []


RULE = BackfillRule()


def run(ctx: Context, job: Job) -> Again | Done:
    until = ctx.clock.time() + _TIME_SLICE
    while ctx.clock.time() < until:
        feed = feeds.read(ctx.table, job.key)
        if feed is None or feed.removed:
            return Done()
        cursor = progress.read(ctx.table, feed.id) or BackfillCursor()
        if cursor.ended:
            return Done()
        if feed.profile.push_only:  # It left nothing out, and no poll will come.
            progress.write(ctx.table, feed.id, replace(cursor, ended=EndReason.COMPLETE))
            return Done()
        if feed.state.health is Health.PAUSED or not feed.state.successes:
            now = ctx.clock.now()
            return Again(max(feed.job.due_at or now + timedelta(hours=1), now) + timedelta(minutes=1))
        after = _step(ctx.for_feed(feed.profile), feed, cursor)
        if after is None or not progress.write(ctx.table, feed.id, after):
            break  # Another worker has this backfill.
        if after.ended:
            return Done()
        if after.failures > cursor.failures:
            return Again(ctx.clock.now() + timedelta(seconds=3**after.failures))
        if after.pages > cursor.pages and after.ahead:
            # Every other slot at the host stays free.
            rest = 2 / budgets.budget_of(budgets.host_of(after.ahead[0], ctx.rules), ctx.rules, ctx.settings).rps
            if rest > _MAX_SLEEP:
                return Again(ctx.clock.now() + timedelta(seconds=round(rest)))
            ctx.clock.sleep(rest)
    return Again(ctx.clock.now() + timedelta(seconds=1))


def _step(ctx: Context, feed: StoredFeed, cursor: BackfillCursor) -> BackfillCursor | None:
    """Do the next piece of work. Returns None if another worker has moved the cursor."""
    if not cursor.prepared:
        _add_entries_to_ledger(ctx, feed)
        return replace(cursor, prepared=True)
    if not cursor.walking:
        return _search_payloads(ctx, feed, cursor)
    # A page that is begun is finished, whatever the limits say now.
    if not cursor.fetch_id:
        ended = _end_reason(cursor, ctx.settings.backfill_pages, seen.archived_count(ctx, feed.id))
        if ended:
            return replace(cursor, ended=ended)
    return _read_archive_page(ctx, feed, cursor)


def _add_entries_to_ledger(ctx: Context, feed: StoredFeed) -> None:
    """Record the entries that the seen-set has forgotten, since an archive will list them again."""
    stored = seen.read(ctx, feed.id, seen.LEDGER)
    own = {entry_uid(feed.id, known.seed) for known in stored.seen.present}
    uids = (uid for uid in entries.uids(ctx.table, feed.id) if uid not in own)
    signals = []
    while keys := [entries.key_of(uid) for uid in islice(uids, 100)]:
        articles = (entries.from_record(ctx.blobs, record).article for record in ctx.table.get(keys) if record)
        signals += [signals_of(article, feed.profile.channel.site_url) for article in articles]
    if not seen.write(ctx, feed.id, stored, archive.with_entries(stored.seen, signals), seen.LEDGER):
        raise records.contention_error(seen.key_of(feed.id, seen.LEDGER))


def _search_payloads(ctx: Context, feed: StoredFeed, cursor: BackfillCursor) -> BackfillCursor:
    """Take what was left out of the next few live payloads. The latest poll says where the archives begin."""
    live = [each for each in payloads.ids(ctx.blobs, feed.id) if not payloads.is_archive(each)]
    reached = cursor.searched_back_to and payloads.key_of(cursor.searched_back_to)
    # The newest come first, so that an item is stored in its latest version.
    batch = [each for each in reversed(live) if not reached or payloads.key_of(each) < reached][:20]
    for fetch_id in batch:
        if found := documents.reread(ctx, fetch_id):
            payload, document = found
            if ingest.has_expired(ctx, fetch_id):  # An entry is as old as its payload, and would be pruned at once.
                payload = payloads.copy(ctx.blobs, payload, payloads.new_archive_id(feed.id, ctx.clock.now()))
            ingest.ingest(ctx, feed, payload, document, past=True)
    if batch:
        return replace(cursor, searched_back_to=batch[-1])
    stored = filter(None, (documents.reread(ctx, each) for each in reversed(live)))
    # A push, which answers no request, need not repeat the feed's links.
    polled = (document for payload, document in stored if payloads.was_polled(payload.fetch))
    return _start_paging(cursor, feed.profile.url, next(polled, None))


def _read_archive_page(ctx: Context, feed: StoredFeed, cursor: BackfillCursor) -> BackfillCursor | None:
    """Fetch, store and ingest the next archive page. Returns None if another worker has moved the cursor.

    A page that a crashed run stored is not asked for again, since it may have shifted.
    """
    url = cursor.ahead[0]
    try:
        found = documents.reread(ctx, cursor.fetch_id) if cursor.fetch_id else None
        if not found:
            response = fetch(ctx, url, _FREE_SLOT_ONLY, credentials=feed.profile.credentials)
            if problem := response_error(response) or response.cut:
                raise problem
            fetch_id = payloads.new_archive_id(feed.id, ctx.clock.now())
            marked = progress.write(ctx.table, feed.id, replace(cursor, fetch_id=fetch_id))
            if not marked:  # Another worker has this backfill.
                return None
            cursor, payload = marked, payloads.put(ctx.blobs, fetch_id, feed.id, response)
            found = payload, documents.read(ctx, payload)
    except PublisherError as error:
        message = clip(f"{clip(url, 200)}: {error}", MAX_MESSAGE_LENGTH)
        cursor = replace(cursor, fetch_id=None, failures=cursor.failures + 1, error=message)
        return replace(cursor, ended=EndReason.FAILED) if cursor.failures >= _MAX_ATTEMPTS else cursor
    payload, document = found
    if not cursor.pages and not _has_telling_dates(document, ctx.clock.now()):
        # News may have shifted on to this page, and then only the feed itself can show that it is news.
        feed = poll_now(ctx, feed, max_wait=_MAX_SLEEP).feed
    ingest.ingest(ctx, feed, payload, document)
    return _after_page(cursor, payload.fetch.url, document)


def _has_telling_dates(page: Document, now: datetime) -> bool:
    """Whether each item's date can show that it came out after the feed was added."""
    listing = Listing.of(page, new=(), known=(), now=now)
    return all(listing.dates) and not listing.stamped_at_once


def _start_paging(cursor: BackfillCursor, feed_url: str, head: Document | None) -> BackfillCursor:
    """Queue the archive links of `head`, the feed's latest polled document."""
    cursor = replace(cursor, walking=True)
    if head is None:
        return cursor
    cursor = replace(_mark_visited(cursor, feed_url), last_contents=_hash_items(head))
    return replace(_queue_links(cursor, head), looped=False)


def _after_page(cursor: BackfillCursor, final_url: str, page: Document) -> BackfillCursor:
    asked, contents = cursor.ahead[0], _hash_items(page)
    repeats = cursor.repeats + 1 if page.items and contents == cursor.last_contents else 0
    cursor = replace(cursor, ahead=cursor.ahead[1:], pages=cursor.pages + 1, fetch_id=None, failures=0, error=None)
    cursor = replace(_mark_visited(cursor, asked, final_url), last_contents=contents, repeats=repeats)
    return replace(cursor, looped=True) if repeats >= _MAX_REPEATS else _queue_links(cursor, page)


def _end_reason(cursor: BackfillCursor, max_pages: int, taken: int) -> EndReason | None:
    if not cursor.ahead:
        return EndReason.LOOP if cursor.looped else EndReason.COMPLETE
    if cursor.pages >= max_pages:
        return EndReason.PAGE_LIMIT
    return EndReason.ENTRY_LIMIT if taken >= _MAX_ENTRIES else None


def _queue_links(cursor: BackfillCursor, page: Document) -> BackfillCursor:
    # An archive may have an empty month, but an empty page of a list is past its end.
    links = (page.links.prev_archive, page.links.next if page.items else None)
    usable = [link.partition("#")[0] for link in links if link and len(link.encode()) <= _MAX_ADDRESS_BYTES]
    ahead = tuple(url for url in dict.fromkeys((*cursor.ahead, *usable)) if _hash(url) not in cursor.visited)
    return replace(cursor, ahead=ahead[:_MAX_AHEAD], looped=cursor.looped or (bool(usable) and not ahead))


def _hash_items(page: Document) -> bytes:
    return _hash(repr([signals_of(item, page.channel.site_url) for item in page.items]))


def _hash(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=8).digest()


def _mark_visited(cursor: BackfillCursor, *urls: str) -> BackfillCursor:
    new = {_hash(url) for url in urls if _hash(url) not in cursor.visited}
    return replace(cursor, visited=cursor.visited + b"".join(new))
