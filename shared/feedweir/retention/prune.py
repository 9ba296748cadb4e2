"""Applies `retention_days`. Each feed's prune job deletes its old entries and payloads; the trim job, old events.

A job does this instead of a TTL on each entry, so that raising the setting protects what is already stored, and so that
a payload can wait for the entries that point to it. TTL only clears away what the job has deleted lazily.
"""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from itertools import islice

from feedweir.entries import ingest
from feedweir.jobs import followers, recurring
from feedweir.model.event_log import EXTRA_RETENTION
from feedweir.model.jobs import Again, Done, Job
from feedweir.ports import Context, Record
from feedweir.retention.purge_feed import BATCH, SECONDS, purge
from feedweir.store import cursors, enclosures, entries, feeds, last_good, payloads, records, spill
from feedweir.store.entry_deletion import delete_entries
from feedweir.store.feeds import StoredFeed
from feedweir.store.seen import remember_pages
from feedweir.tenants import meters

KEPT_PAYLOADS = 3
_TTL_DELAY = timedelta(days=2)  # DynamoDB usually takes no longer to delete an item that has expired.
_MAX_LAZY = 2000  # A run that is cut short meets these keys again, and must have time to get past them.
STEP = 500  # Trimming deletes this many events between checks of the clock.


@dataclass(frozen=True, slots=True, kw_only=True)
class PruneResult:
    entries: int = 0
    payloads: int = 0
    finished: bool = True


def run(ctx: Context, job: Job) -> Again | Done:
    if not (feed := feeds.read(ctx.table, job.key)):
        return Done()
    now, until = ctx.clock.now(), ctx.clock.time() + SECONDS
    settings = ctx.settings.given(feed.profile.settings)
    cutoff = settings.expired_before(now)
    if cutoff and feed.profile.removed_at and feed.profile.removed_at < cutoff:  # All of its data has expired.
        return Done() if purge(ctx, feed.id, until) else Again(now)
    interval = _interval(settings.retention_days)
    # Keys that stay listed would be read again by a next run that comes soon, and keep words in the search index.
    lazily = interval > _TTL_DELAY and not recurring.following_deletes(ctx)
    finished = prune(ctx, feed, until, lazily=lazily).finished
    return Again(now + interval) if finished else Again(now)


def _interval(retention_days: int) -> timedelta:
    """Return the time between runs. It is long, because a run costs about two polls whatever it finds."""
    if 0 < retention_days < 20:
        return timedelta(days=1)
    return timedelta(days=3 if 0 < retention_days < 30 else 5)


def prune(ctx: Context, feed: StoredFeed, until: float = float("inf"), *, lazily: bool = False) -> PruneResult:
    """Delete a feed's expired entries, then its expired payloads.

    One cutoff serves both, because an entry's first payload is exactly as old as the entry and its others are younger.
    """
    if not (cutoff := ctx.settings.given(feed.profile.settings).expired_before(ctx.clock.now())):
        return PruneResult()
    stored = list(payloads.ids(ctx.blobs, feed.id))
    any_expired = any(payloads.time_of(fetch_id) < cutoff for fetch_id in stored)
    if any_expired and not ingest.finish_before_pruning(ctx.for_feed(feed.profile), feed, cutoff):
        return PruneResult()  # The next run tries again.
    meters.before_pruning(ctx.table, feed, cutoff)
    uids, listed, count = entries.uids(ctx.table, feed.id, before=cutoff), 0, 0
    copies = cache(lambda: enclosures.keys_by_entry(ctx.blobs, feed.id))  # A listing costs as much as eight writes.

    def before_deleting(found: list[Record]) -> None:
        """Remember the entries' pages and delete their media. Once an entry is gone, nothing else records either."""
        expired = [records.decode(entries.StoredEntry, record) for record in found]
        remember_pages(ctx.table, expired)
        owners = filter(enclosures.may_have_copies, expired)
        ctx.blobs.delete([key for entry in owners for key in copies().get(entry.uid, ())])

    while batch := list(islice(uids, BATCH)):
        listed += len(batch)
        lazily = lazily and listed <= _MAX_LAZY
        deleted, kept = delete_entries(ctx, batch, before_deleting, before=cutoff, lazily=lazily)
        for spilled in (record for record in deleted if "spilled" in record.data):
            ctx.blobs.delete(list(ctx.blobs.list(f"{spill.folder(feed.id)}entry-{spilled.data['uid']}")))
        count += len(deleted)
        if kept or ctx.clock.time() > until:  # An entry that was just edited must not lose its payload.
            return PruneResult(entries=count, finished=False)
    expired = (fetch_id for fetch_id in stored[:-KEPT_PAYLOADS] if payloads.time_of(fetch_id) < cutoff)
    old = [fetch_id for fetch_id in expired if not ingest.is_unfinished(ctx, feed, fetch_id)]
    if old and feed.state.error:  # Error pages must not push out what the feed last served while it worked.
        good = last_good.find(ctx.blobs, feed.state, stored)
        old = [fetch_id for fetch_id in old if not good or fetch_id != good.fetch_id]
    payloads.delete(ctx.blobs, old)
    return PruneResult(entries=count, payloads=len(old))


def prune_all(ctx: Context) -> PruneResult:
    done = [prune(ctx, feed) for feed in feeds.read_many(ctx.table, feeds.ids(ctx.table))]
    recurring.wake_after_deletes(ctx)
    trim(ctx)
    return PruneResult(
        entries=sum(each.entries for each in done),
        payloads=sum(each.payloads for each in done),
        finished=all(each.finished for each in done),
    )


def run_trim(ctx: Context, job: Job) -> Again:
    recurring.start(ctx)  # A deploy may have turned on another recurring job.
    finished = trim(ctx, until=ctx.clock.time() + SECONDS)
    return Again(ctx.clock.now() + timedelta(days=1 if finished else 0))


def trim(ctx: Context, until: float = float("inf")) -> bool:
    """Delete expired events, later if a follower has yet to read them. Return whether it finished in time."""
    # All feeds share the log, so this is the store's own `retention_days`.
    if not (cutoff := ctx.settings.expired_before(ctx.clock.now())):
        return True
    last = ctx.log.last_before(cutoff) or ""
    if any(cursor < last for cursor in followers.needed_cursors(ctx)):
        cutoff -= EXTRA_RETENTION
    cursors.record_trim(ctx.table, cutoff)
    while not ctx.log.trim(cutoff, STEP):
        if ctx.clock.time() > until:
            return False
    return True
