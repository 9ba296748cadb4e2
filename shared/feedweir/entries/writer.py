"""The one place that builds an entry, puts a new one and applies a publisher's edit to one."""

from collections.abc import Callable, Mapping, Sequence
from datetime import time
from typing import NamedTuple

from feedweir.entries import cross_feed
from feedweir.entries.cross_feed import DuplicateKeys
from feedweir.entries.hooks import hooks_for
from feedweir.model.diffs import Diff
from feedweir.model.documents import Item
from feedweir.model.entries import RawRef
from feedweir.model.metrics import Metric
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.parsing.html.sanitiser import sanitise_item, sanitise_items
from feedweir.ports import Context
from feedweir.store import entries, payloads
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

_LONGEST_DELAY = 7 * DAY  # An older date is a backdated or republished post's, and a few would swamp the mean.


class NewItem(NamedTuple):
    """An item that is to become an entry."""

    uid: str
    item: Item
    initial: bool
    order: int = 0


def build(feed: StoredFeed, uid: str, item: Item, fetch_id: str, *, poll: int, initial: bool) -> StoredEntry:
    """Build the entry for an item of the payload `fetch_id`. `poll` counts the feed's successful polls."""
    return build_all(feed, [NewItem(uid, item, initial)], fetch_id, poll=poll, feed_title=feed.profile.channel.title)[0]


def build_all(
    feed: StoredFeed, new: Sequence[NewItem], fetch_id: str, *, poll: int, feed_title: str | None
) -> list[StoredEntry]:
    """Build the entries for several items of one payload, which takes less time than one by one."""
    articles, first_seen = sanitise_items([each.item for each in new]), payloads.time_of(fetch_id)
    return [
        StoredEntry(
            uid=uid,
            feed_id=feed.id,
            article=article,
            content_hash=entries.content_hash(article),
            first_seen=first_seen,
            first_poll=poll,
            order=order,
            raw_refs=(RawRef(fetch_id, item.offset, item.length),),
            initial=initial,
            tenant_id=feed.profile.tenant_id,
            tags=feed.profile.tags,
            feed_title=feed_title,
        )
        for (uid, item, initial, order), article in zip(new, articles, strict=True)
    ]


def add(ctx: Context, new: Sequence[StoredEntry], keys: Mapping[str, DuplicateKeys]) -> list[StoredEntry]:
    """Put each entry unless it exists or is dropped as another feed's duplicate. Returns those that were put."""
    added = cross_feed.add(ctx, new, keys)
    ctx.metrics.record(Metric.NEW_ENTRIES, len(added))
    if delays := [delay for entry in added if (delay := _detection_delay(entry)) is not None]:
        ctx.metrics.record(Metric.TIMED_ENTRIES, len(delays))
        ctx.metrics.record(Metric.DETECTION_DELAY_SECONDS, sum(delays))
    return added


def _detection_delay(entry: StoredEntry) -> float | None:
    published = entry.article.published
    if entry.initial or published is None or published.time() == time.min:  # Midnight means a date with no time.
        return None
    delay = (entry.first_seen - published).total_seconds()
    return delay if 0 <= delay <= _LONGEST_DELAY else None


def revise(
    ctx: Context,
    feed: StoredFeed,
    uid: str,
    fetch_id: str,
    item: Item,
    *,
    compare: Callable[[StoredEntry], Diff | None] | None = None,
) -> bool:
    """Update the entry from the item, unless the entry holds a later version. Returns whether it changed.

    With `compare`, the edit is made only if that finds a difference, which its event then carries.
    """
    article = sanitise_item(item)

    def revised(entry: StoredEntry) -> StoredEntry | None:
        latest, was, now = entry.raw_refs[-1].fetch_id, entry.article.updated, ctx.clock.now()
        if payloads.order_of(latest) > payloads.order_of(fetch_id):
            return None
        overwritten = {ref.fetch_id for ref in entry.raw_refs[:-1]}
        if fetch_id in overwritten and payloads.order_of(latest) == payloads.order_of(fetch_id):
            return None  # Both payloads came in the same second, and this one has been overwritten already.
        if latest != fetch_id and was and article.updated and article.updated < was <= now:  # A stale mirror served it.
            return None
        diff = compare(entry) if compare else None
        if compare and not diff:
            return None
        earlier = [ref for ref in entry.raw_refs if ref.fetch_id != fetch_id]
        first, recent = earlier[:1], earlier[1:][-(entries.MAX_RAW_REFS - 2) :]
        refs = (*first, *recent, RawRef(fetch_id, item.offset, item.length))
        edited = replace(entry, article=article, raw_refs=refs, tags=feed.profile.tags, diff=diff)
        for hooks in hooks_for(ctx, entry):
            edited = hooks.carried_over(entry, edited, ctx.settings)
        return edited

    changed = entries.change(ctx, uid, revised)
    for hooks in hooks_for(ctx):  # This runs even if nothing changed, since a run that died may have made the change.
        hooks.start(ctx, feed, entries.read(ctx, [uid]))
    return changed
