"""The reindex job, which keeps the directory current. It edits the last file, and reads only the feeds it must."""

from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from itertools import islice

from feedweir.directory import privacy, rows, storage
from feedweir.directory.index import Index, Manifest, publish_edit
from feedweir.directory.storage import REINDEX_AFTER
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.time import DAY, from_epoch
from feedweir.model.values import replace
from feedweir.ports import Context, Record
from feedweir.store import entries, feeds, records
from feedweir.store.feeds import StoredFeed

SECONDS = 120  # The time for reading. Publishing needs a share of the Lambda's timeout too.
MIN_FEEDS_PER_DAY = 2000  # Re-read by the sweep, which takes a week for a fleet of over seven times this.
_MAX_QUEUED = 20_000
_FIRST_POLL_SECONDS = 300  # A feed is queued as its first poll starts, and stays queued until that is over.
_BATCH = 50
_CATCH_UP_SECONDS, _CATCH_UP_READS, _CATCH_UP_MAX_FEEDS = 5, 300, 10_000  # Limits on a search's own reindexing.


def run(ctx: Context, job: Job) -> Again | Done:
    if ctx.settings.directory != "on":
        return Done()
    until = ctx.clock.time() + SECONDS
    queued, read = storage.queued_feeds(ctx.table, _MAX_QUEUED), set[str]()

    def edit(index: Index, manifest: Manifest) -> Manifest:
        read.clear()
        _add_seed_lists(ctx, index, until)
        read.update(_reindex_feeds(ctx, index, [record.key.sort for record in queued], until))
        is_sweep_due = manifest.owed or ctx.clock.time() >= manifest.rests_until
        return _sweep(ctx, index, manifest, until) if is_sweep_due else manifest

    began = ctx.clock.time()
    manifest, now = publish_edit(ctx, edit), ctx.clock.now()
    _dequeue(ctx, queued, read, began)
    if manifest.owed or ctx.clock.time() > until:
        return Again(now)
    if storage.queued_feeds(ctx.table, 1):
        return Again(now + REINDEX_AFTER)
    return Again(max(from_epoch(manifest.rests_until), now + timedelta(minutes=1)))


def index_new_seeds(ctx: Context) -> None:
    publish_edit(ctx, lambda index, _: _add_seed_lists(ctx, index, float("inf")))


def catch_up(ctx: Context) -> None:
    """Do as much reindexing as a search can afford to do for itself, since no job may be running."""
    listed = set(islice(feeds.ids(ctx.table), _CATCH_UP_MAX_FEEDS + 1))
    began = ctx.clock.time()
    queued, read = storage.queued_feeds(ctx.table, _CATCH_UP_READS), set[str]()

    def edit(index: Index, manifest: Manifest) -> None:
        until, known = ctx.clock.time() + _CATCH_UP_SECONDS, index.feed_ids()
        _add_seed_lists(ctx, index, until)
        changed = (listed ^ known) | {record.key.sort for record in queued}
        wanted = listed | known if len(listed) <= _CATCH_UP_READS else changed
        read.clear()
        read.update(_reindex_feeds(ctx, index, sorted(wanted, key=known.__contains__), until))

    publish_edit(ctx, edit)
    _dequeue(ctx, queued, read, began)


def is_cheap_to_catch_up(index: Index) -> bool:
    return index.feed_count < _CATCH_UP_MAX_FEEDS


def _dequeue(ctx: Context, queued: Iterable[Record], read: Collection[str], began: float) -> None:
    done = [each for each in queued if each.key.sort in read and each.data["at"] < began - _FIRST_POLL_SECONDS]
    if done:
        ctx.table.delete(done)


def _add_seed_lists(ctx: Context, index: Index, until: float) -> None:
    for key in sorted(set(storage.seed_keys(ctx.blobs)) - index.seed_list_keys()):
        if ctx.clock.time() <= until:
            index.add_seed_list(key, storage.read_seeds(ctx.blobs, key))


def _sweep(ctx: Context, index: Index, manifest: Manifest, until: float) -> Manifest:
    """Reindex the feeds that came or went without being queued, then re-read the day's share of the rest."""
    listed, known = set(feeds.ids(ctx.table)), index.feed_ids()
    if not manifest.owed:
        share = min(len(known), max(MIN_FEEDS_PER_DAY, len(known) // 7 + 1))
        manifest = replace(manifest, owed=share, rests_until=int(ctx.clock.time()) + DAY)
    mismatched = listed ^ known
    if len(list(_reindex_feeds(ctx, index, mismatched, until))) < len(mismatched):
        return replace(manifest, owed=manifest.owed or 1)
    due = sorted(listed & known, key=lambda feed_id: (feed_id <= (manifest.swept or ""), feed_id))[: manifest.owed]
    done = list(_reindex_feeds(ctx, index, due, until))
    return replace(manifest, swept=done[-1] if done else manifest.swept, owed=len(due) - len(done))


def _reindex_feeds(ctx: Context, index: Index, feed_ids: Iterable[str], until: float) -> Iterator[str]:
    """Update the feeds' rows until the time is up, and yield the ids of those that were done."""
    remaining = iter(feed_ids)
    while ctx.clock.time() <= until and (batch := list(islice(remaining, _BATCH))):
        found = {feed.id: feed for feed in feeds.read_many(ctx.table, batch) if not feed.removed}
        for feed_id in batch:
            if feed := found.get(feed_id):
                index.put_feed(feed_id, _current_row(ctx, feed, index.row_of(feed_id)))
            else:
                index.drop_feed(feed_id)
        yield from batch


def _current_row(ctx: Context, feed: StoredFeed, old: rows.Row | None) -> rows.Row | None:
    if not privacy.is_listed(feed, ctx.settings):
        return None
    titles = old.titles if old else ()
    if feed.state.succeeded and not (old and old.titles and old.grew == feed.state.grew):
        keys = [entries.key_of(uid) for uid in entries.newest_uids(ctx.table, feed.id, rows.RECENT_TITLES)]
        articles = (records.decode(entries.StoredEntry, each).article for each in ctx.table.get(keys) if each)
        titles = tuple(filter(None, (rows.one_line(article.title, 120) for article in articles)))
    return rows.row_for_feed(feed, titles, ctx.clock.now())
