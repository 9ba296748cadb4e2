"""The share job, which ends a share that has fewer than two active members, so that the last one polls alone."""

from datetime import timedelta

from feedweir.jobs import changes
from feedweir.model.feeds import ShareCursor
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.values import replace
from feedweir.poll.feed_state import with_share
from feedweir.ports import Context
from feedweir.sharing import copies, members, request, storage
from feedweir.sharing.storage import StoredShare
from feedweir.store import feeds
from feedweir.store.departures import Departure
from feedweir.store.feeds import StoredFeed

_SOON, _DAILY = timedelta(minutes=5), timedelta(days=1)


def run(ctx: Context, job: Job) -> Again | Done:
    stored, now = storage.read(ctx, job.key), ctx.clock.now()
    if stored.version is None:
        return Done()
    if stored.share.lease:
        if not storage.is_leased(stored.share, ctx.clock.time()):
            request.recover(ctx, stored)
        return Again(now + _SOON)
    held = storage.write(ctx, stored, replace(stored.share, lease=storage.new_lease(ctx, stored.share)))
    if held is None:
        return Again(now + _SOON)
    found = members.find(ctx, held.share.url, job.key)
    active = [feed for feed in found if members.is_active(feed)]
    if len(active) > 1 or any(_is_behind(feed, held) for feed in active):
        storage.delete_strays(ctx, held)
        storage.release(ctx, held)
        return Again(now + _DAILY)
    return Done() if _end(ctx, held, found) else Again(now + _SOON)


def erase_tenant(ctx: Context, departure: Departure) -> None:
    """Wake the job of each share that the tenant has left. None of them names it, but some may have to end."""
    for feed in feeds.read_many(ctx.table, departure.feed_ids):
        if feed.state.share and feed.state.share.taken:
            changes.wake(ctx, request.SHARE, feed.state.share.key)


def _is_behind(feed: StoredFeed, held: StoredShare) -> bool:
    return bool(copies.missed_by(feed, members.taken_by(feed, held.key), held.share.bodies))


def _end(ctx: Context, held: StoredShare, found: list[StoredFeed]) -> bool:
    """Let the members go, then empty the record, delete the bodies and delete the record."""

    def alone(feed: StoredFeed) -> StoredFeed:
        return with_share(feed, ShareCursor(held.key, apart=True) if members.is_active(feed) else None)

    for feed in found:
        copies.hand_over(ctx, feed, held.key, held.share.bodies)
        feeds.change(ctx, feed, alone)
    emptied = storage.write(ctx, held, replace(held.share, answer=None, bodies=(), etag=None, modified=None))
    if emptied is None:
        return False
    storage.delete_strays(ctx, emptied)
    return storage.delete(ctx, emptied)
