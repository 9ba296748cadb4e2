"""The purge job, which deletes all that a removed feed left behind. Its events stay until the log is trimmed."""

from itertools import islice

from feedweir.jobs import recurring
from feedweir.model.jobs import Again, Done, Job
from feedweir.ports import Context
from feedweir.store import enclosures, entries, feeds, page_lists, payloads, spill
from feedweir.store.departures import LATE_WRITE_WINDOW
from feedweir.store.entry_deletion import delete_entries
from feedweir.tenants import meters

BATCH = 50
SECONDS = 120  # One run must stay within a Lambda's timeout.


def run(ctx: Context, job: Job) -> Again | Done:
    """Purge until a run finds no payload. Where there was one, an index may not have shown its entries yet."""
    feed = feeds.read(ctx.table, job.key)
    if feed and not feed.removed:
        return Done()
    had_payloads = any(payloads.ids(ctx.blobs, job.key))
    if not purge(ctx, job.key, until=ctx.clock.time() + SECONDS):
        return Again(ctx.clock.now())
    return Again(ctx.clock.now() + LATE_WRITE_WINDOW) if had_payloads else Done()


def purge(ctx: Context, feed_id: str, until: float = float("inf")) -> bool:
    """Delete the entries, then the payloads that they point to, then the feed. Return whether it finished in time."""
    feed = feeds.read(ctx.table, feed_id)
    if feed and not feed.removed:  # The removal that asked for this did not go through.
        return True
    if feed:
        meters.before_purging(ctx.table, feed)
    uids = entries.uids(ctx.table, feed_id)
    while batch := list(islice(uids, BATCH)):
        delete_entries(ctx, batch)
        if ctx.clock.time() > until:
            return False
    recurring.wake_after_deletes(ctx)
    for folder in (spill.folder(feed_id), enclosures.folder(feed_id), payloads.folder(feed_id)):
        ctx.blobs.delete(list(ctx.blobs.list(folder)))
    if feed and feed.profile.tenant_id:
        page_lists.delete(ctx.table, feed_id)
    if feed:
        feeds.release_addresses(ctx.table, feed)
    ctx.table.delete(list(ctx.table.query(feeds.partition(feed_id))))
    return True
