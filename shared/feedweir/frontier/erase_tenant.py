"""Takes the feeds of a tenant that leaves out of the frontier, and deletes the pages that only they wanted."""

from collections.abc import Iterator
from itertools import islice

from feedweir.frontier import page_states, page_store
from feedweir.frontier.model import PageStatus, Row
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import page_lists, payloads
from feedweir.store.departures import Departure

_BATCH = 100


def erase(ctx: Context, departure: Departure) -> Iterator[str]:
    """Take the tenant's feeds off their pages. Every row is read, since one may name a feed whose list was purged."""
    resumed_status, _, after = (departure.resume_after or "").partition(" ")
    for status in sorted(PageStatus) if departure.feed_ids else ():
        if status < resumed_status:
            continue
        listed = page_store.list_by_status(ctx.table, status, after=after if status == resumed_status else None)
        while batch := list(islice(listed, _BATCH)):
            for row in filter(None, page_store.read(ctx.table, [each.partition("#")[2] for each in batch])):
                if _feeds_of(row) & departure.feed_ids:
                    _release(ctx, row.key, departure.feed_ids)
            yield f"{status} {batch[-1]}"
    for feed_id in departure.feed_ids:
        page_lists.delete(ctx.table, feed_id)


def _release(ctx: Context, key: str, gone: frozenset[str]) -> None:
    if not page_store.delete_if(ctx.table, key, lambda row: _feeds_of(row) <= gone):
        page_store.change(ctx, key, lambda row: row and _without(row, gone))


def _feeds_of(row: Row) -> set[str]:
    return {*row.feed_ids, *row.served, *row.settled, *(want.feed_id for want in (*row.wants, *row.unmet))}


def _without(row: Row, gone: frozenset[str]) -> Row:
    if row.fetch_id and payloads.key_of(row.fetch_id).split("/")[1] in gone:
        row = replace(row, fetch_id=None, fetched_at=None)
    return replace(
        page_states.with_feed_ids(row, tuple(each for each in row.feed_ids if each not in gone)),
        wants=tuple(want for want in row.wants if want.feed_id not in gone),
        unmet=tuple(want for want in row.unmet if want.feed_id not in gone),
        served=tuple(each for each in row.served if each not in gone),
        settled=tuple(each for each in row.settled if each not in gone),
    )
