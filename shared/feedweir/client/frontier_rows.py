"""Choosing the frontier's rows by the filters that a user gives: status, host, feed, tenant and ids."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from feedweir import urls
from feedweir.client.paging import decode_cursor, encode_cursor, page_of
from feedweir.client.results import Page
from feedweir.errors import InvalidInput
from feedweir.feeds import identifiers
from feedweir.fetching import budgets
from feedweir.frontier import given_up, page_states, page_store, tenant_pages
from feedweir.frontier.model import (
    PageStatus,
    Row,
)
from feedweir.ports import Context
from feedweir.store.labels import ids_of_tenant

RETRY_BATCH = 200
_RETRIABLE = (PageStatus.FAILED, PageStatus.DEAD)
_ID_PATTERN = "[0-9a-f]{32}"
_CURSOR_PATTERN = rf"(?:{'|'.join(PageStatus)})#[^#]{{1,253}}#{_ID_PATTERN}"


def matching(
    ctx: Context,
    statuses: Iterable[PageStatus],
    host: str | None,
    feed: str | None,
    cursor: str | None,
    tenant_id: str | None = None,
) -> Iterator[tuple[str, Row | None]]:
    """Yield each row with the cursor that follows it. A row of another feed, or whose status has changed, is None."""
    wanted, have_lists = _wanted_feeds(ctx, feed, tenant_id)
    reached, _, after = (decode_cursor(cursor, _CURSOR_PATTERN) or f"{PageStatus.PENDING}#").partition("#")
    host, order = _parse_host(ctx, host), list(PageStatus)
    remaining = [each for each in statuses if order.index(each) >= order.index(PageStatus(reached))]
    if wanted is not None and have_lists:
        own = (row for row in tenant_pages.rows(ctx, wanted) if row.status in remaining and host in (None, row.host))
        placed = {(order.index(row.status), f"{row.host}#{row.key}"): row for row in own}
        for place in sorted(each for each in placed if each > (order.index(PageStatus(reached)), after)):
            yield encode_cursor(f"{placed[place].status}#{place[1]}"), placed[place]
        return
    for status in remaining:
        sort_keys = page_store.list_by_status(ctx.table, status, host, after if status == reached else None)
        while batch := list(islice(sort_keys, 100)):
            rows = page_store.read(ctx.table, [sort_key.rpartition("#")[2] for sort_key in batch])
            for sort_key, row in zip(batch, rows, strict=True):
                fits = row and row.status is status and (wanted is None or not wanted.isdisjoint(row.feed_ids))
                yield encode_cursor(f"{status}#{sort_key}"), row if fits else None


def hosts_by_status(ctx: Context, host: str | None, tenant_id: str | None) -> dict[PageStatus, Iterator[str]]:
    """Return each page's host, by status. The index has that, but only a row says whose the page is."""
    if tenant_id is not None:
        own = [(row.status, row.host) for _, row in matching(ctx, PageStatus, host, None, None, tenant_id) if row]
        return {status: iter([name for its, name in own if its is status]) for status in PageStatus}
    indexed = {status: page_store.list_by_status(ctx.table, status, _parse_host(ctx, host)) for status in PageStatus}
    return {status: (key.partition("#")[0] for key in keys) for status, keys in indexed.items()}


def retriable(
    ctx: Context, status: str | None, host: str | None, feed: str | None, ids: Sequence[str] | None
) -> Iterator[Row]:
    """Yield the failed and dead rows that match, and with no `status` the skipped ones too."""
    statuses = parse_statuses(status, _RETRIABLE)
    if ids is None:
        yield from (row for _, row in matching(ctx, statuses, host, feed, None) if row)
    else:
        wanted, _ = _wanted_feeds(ctx, feed, None)
        on_host = _parse_host(ctx, host)
        rows = (row for row in _with_ids(ctx, ids) if row.status in statuses and on_host in (None, row.host))
        yield from (row for row in rows if not wanted or not wanted.isdisjoint(row.feed_ids))
    if not status:
        yield from _skipped(ctx, host, feed, ids)


def _with_ids(ctx: Context, ids: Sequence[str]) -> list[Row]:
    if len(ids) > RETRY_BATCH or not all(re.fullmatch(_ID_PATTERN, each) for each in ids):
        raise InvalidInput(f"expected up to {RETRY_BATCH} whole ids, as the list of pages gives them", "ids")
    return [row for row in page_store.read(ctx.table, [*dict.fromkeys(ids)]) if row]


def retriable_page(
    ctx: Context, status: str | None, host: str | None, feed: str | None, cursor: str | None
) -> Page[Row]:
    """Return one batch of what `retriable` yields. The skipped rows all come with the last."""
    page = page_of(matching(ctx, parse_statuses(status, _RETRIABLE), host, feed, cursor), RETRY_BATCH)
    if status or page.next_cursor:
        return page
    return Page((*page.items, *_skipped(ctx, host, feed, None)), None)


def _skipped(ctx: Context, host: str | None, feed: str | None, ids: Sequence[str] | None) -> Iterator[Row]:
    yield from (row for row in without_entry(ctx, host, feed, ids) if row.status is PageStatus.FETCHED)


def without_entry(ctx: Context, host: str | None, feed: str | None, ids: Sequence[str] | None) -> Iterator[Row]:
    """Return the rows that match, and that left a feed without an entry."""
    wanted, have_lists = _wanted_feeds(ctx, feed, None)
    host = _parse_host(ctx, host)
    if ids is not None:
        found: Iterable[Row] = filter(page_states.left_without_entry, _with_ids(ctx, ids))
    else:
        found = tenant_pages.rows(ctx, wanted) if wanted and have_lists else given_up.rows(ctx)
    rows = (row for row in found if host in (None, row.host))
    return (row for row in rows if not wanted or not wanted.isdisjoint(page_states.left_without_entry(row)))


def _wanted_feeds(ctx: Context, feed: str | None, tenant_id: str | None) -> tuple[set[str] | None, bool]:
    """Return the feeds whose pages are wanted, or None for all, and whether their own lists have all those pages."""
    if feed:
        found = identifiers.find_feed(ctx.table, feed, tenant_id=tenant_id, removed_too=True)
        return {found.id}, found.profile.tenant_id is not None and tenant_pages.are_listed(ctx)
    if tenant_id is None:
        return None, False
    feed_ids = set(ids_of_tenant(ctx.table, tenant_id))
    return feed_ids, not feed_ids or tenant_pages.are_listed(ctx)


def parse_statuses(typed: str | None, allowed: tuple[PageStatus, ...] = tuple(PageStatus)) -> tuple[PageStatus, ...]:
    if typed and typed not in allowed:
        raise InvalidInput(f"expected one of {', '.join(allowed)}", "status")
    return (PageStatus(typed),) if typed else allowed


def _parse_host(ctx: Context, typed: str | None) -> str | None:
    if not typed:
        return None
    try:
        name = urls.domain_pattern(typed)
    except ValueError:
        name = ""
    if not name or "*" in name or "=" in name:
        raise InvalidInput("expected a host such as example.org", "host")
    return name if ":" in name else budgets.host_of(f"//{name}", ctx.rules)
