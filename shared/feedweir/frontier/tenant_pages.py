"""Finds the pages of tenants' feeds without reading anyone else's.

Rows that an earlier release or a copy stored are in no feed's list. Each reader lists some more, until none is left.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from feedweir.frontier import page_store
from feedweir.frontier.model import PageStatus, Row
from feedweir.model.values import replace
from feedweir.ports import Context, Record
from feedweir.store import feeds, page_lists, records

_BATCH = 100
_BACKFILL_SECONDS = 5  # The reader may be answering a request.


@dataclass(frozen=True, slots=True)
class _Backfill:
    status: PageStatus = PageStatus.PENDING
    after: str | None = None
    found_unlisted: bool = False  # This pass through the frontier has found a row that was in no list.
    finished: bool = False


def rows(ctx: Context, feed_ids: Iterable[str]) -> Iterator[Row]:
    """Yield each row of these tenants' feeds once, in no order. Some are missing until `are_listed` says yes."""
    wanted = set(feed_ids)
    keys = iter({key for feed_id in wanted for key in page_lists.page_keys(ctx.table, feed_id)})
    while batch := list(islice(keys, _BATCH)):
        yield from (row for row in page_store.read(ctx.table, batch) if row and not wanted.isdisjoint(row.feed_ids))


def are_listed(ctx: Context) -> bool:
    """Go on with the backfill for a few seconds, and return whether it is finished."""
    until = ctx.clock.time() + _BACKFILL_SECONDS
    record = records.read(ctx.table, page_lists.BACKFILL) or Record(page_lists.BACKFILL, {})
    progress = records.decode(_Backfill, record)
    if progress.finished:
        return True
    while not progress.finished and ctx.clock.time() <= until:
        progress = _take_step(ctx, progress)
    ctx.table.put([replace(record, data=records.encode(progress))])
    return progress.finished


def _take_step(ctx: Context, progress: _Backfill) -> _Backfill:
    batch = list(islice(page_store.list_by_status(ctx.table, progress.status, after=progress.after), _BATCH))
    if batch:
        found = _list_pages(ctx, [sort_key.rpartition("#")[2] for sort_key in batch])
        return replace(progress, after=batch[-1], found_unlisted=progress.found_unlisted or found)
    order = list(PageStatus)
    if later := order[order.index(progress.status) + 1 :]:
        return replace(progress, status=later[0], after=None)
    # A row whose status changes can slip behind a pass, so they go on until one finds nothing.
    return _Backfill(finished=not progress.found_unlisted)


def _list_pages(ctx: Context, keys: list[str]) -> bool:
    """List the pages for their tenants' feeds, and return whether any was missing."""
    found = [row for row in page_store.read(ctx.table, keys) if row]
    feed_ids = list({feed_id for row in found for feed_id in row.feed_ids})
    profiles = zip(feed_ids, feeds.read_profiles(ctx.table, feed_ids), strict=True)
    of_tenants = {feed_id for feed_id, profile in profiles if profile and profile.tenant_id}
    unlisted = [row for row in found if of_tenants.intersection(row.feed_ids).difference(row.listed_for)]
    for row in unlisted:
        page_store.change(ctx, row.key, lambda latest: latest, list_for=of_tenants)
    restored = page_store.restore_pointers(ctx.table, [row.key for row in found if row.listed_for], of_tenants)
    return restored or bool(unlisted)
