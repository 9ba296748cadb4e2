"""`client.frontier`: listing, adding and retrying the pages that feeds want fetched."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from feedweir import url_tokens, urls
from feedweir.client.base import Api
from feedweir.client.paging import MAX_LIMIT, decode_cursor, encode_cursor, page_of
from feedweir.client.results import Page, copy_fields
from feedweir.errors import InvalidInput
from feedweir.feeds import identifiers
from feedweir.fetching import budgets
from feedweir.frontier import given_up, page_states, page_store, tenant_pages
from feedweir.frontier.enqueue import submit, wake_crawl
from feedweir.frontier.model import (
    FrontierCount,
    FrontierCounts,
    FrontierPage,
    PageOrigin,
    PageStatus,
    RetryResult,
    Row,
    Submission,
    Want,
)
from feedweir.ports import Context
from feedweir.store.labels import ids_of_tenant
from feedweir.store.token_masks import Masks

MAX_ADDED = 100
_MAX_COUNTED = 20_000  # At most this many pages of each status are counted.
_RETRY_BATCH = 200
_RETRIABLE = (PageStatus.FAILED, PageStatus.DEAD)
_ID_PATTERN = "[0-9a-f]{32}"
_CURSOR_PATTERN = rf"(?:{'|'.join(PageStatus)})#[^#]{{1,253}}#{_ID_PATTERN}"


class FrontierApi(Api):
    """The frontier: the queue of web pages that are fetched for feeds, with the state of each."""

    def add(self, *addresses: str, feed: str) -> tuple[FrontierPage, ...]:
        """Queue pages to be fetched, each as an entry of `feed`. If one address is bad, none is added."""
        if not 1 <= len(addresses) <= MAX_ADDED:
            raise InvalidInput(f"expected 1 to {MAX_ADDED} addresses", "urls")

        ctx = self._backend.context()
        found = identifiers.find_feed(ctx.table, feed)
        pages = [urls.feed_address(address) for address in addresses]
        for page in pages:
            if objection := budgets.block_reason(page, ctx.rules, ctx.settings):
                raise InvalidInput(objection, "url")
        submissions = [Submission(page, PageOrigin.MANUAL, Want(found.id)) for page in pages]
        masks = Masks(ctx.table)
        return tuple(_view(row, masks) for row in submit(ctx.for_feed(found.profile), submissions))

    def list(
        self,
        *,
        status: str | None = None,
        host: str | None = None,
        feed: str | None = None,
        tenant_id: str | None = None,
    ) -> Iterator[FrontierPage]:
        """Yield the pages that match every filter, ordered by status and then by host."""
        ctx = self._backend.context()
        masks = Masks(ctx.table)
        rows = _rows(ctx, _parse_statuses(status), host, feed, None, tenant_id)
        return (_view(row, masks) for _, row in rows if row)

    def page(
        self,
        *,
        status: str | None = None,
        host: str | None = None,
        feed: str | None = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> Page[FrontierPage]:
        """Return one page of the results that `list` yields."""
        rows = _rows(self._backend.context(), _parse_statuses(status), host, feed, cursor)
        masks = Masks(self._backend.base.table)
        return page_of(((after, _view(row, masks) if row else None) for after, row in rows), limit)

    def counts(self, *, host: str | None = None, tenant_id: str | None = None) -> FrontierCounts:
        """Count the pages by status and host. Within a status, the largest count is first."""
        ctx = self._backend.context()
        counts: list[FrontierCount] = []
        capped = []
        for status, listed in _hosts_of_pages(ctx, host, tenant_id).items():
            hosts = Counter(islice(listed, _MAX_COUNTED))
            counts += [FrontierCount(status, name, pages) for name, pages in hosts.most_common(MAX_LIMIT)]
            if len(hosts) > MAX_LIMIT or next(listed, None):
                capped.append(status)
        return FrontierCounts(tuple(counts), tuple(capped))

    def retry(
        self,
        *addresses: str,
        status: str | None = None,
        host: str | None = None,
        feed: str | None = None,
        ids: Sequence[str] | None = None,
    ) -> Iterator[FrontierPage]:
        """Make failed, dead and skipped pages pending again as you iterate.

        It takes all that match the filters, or only those of them that are at `addresses` or have `ids`.
        """
        ctx, named = self._backend.context(), {urls.normalise(urls.feed_address(each)) for each in addresses}
        rows = _retriable(ctx, status, host, feed, ids)
        while batch := tuple(islice(rows, _RETRY_BATCH)):
            yield from _retry(ctx, [row for row in batch if not named or urls.normalise(row.url) in named])

    def retry_some(
        self,
        *,
        status: str | None = None,
        host: str | None = None,
        feed: str | None = None,
        ids: Sequence[str] | None = None,
        cursor: str | None = None,
    ) -> RetryResult:
        """Do `retry` for up to 200 pages. Pass the result's `next_cursor` as `cursor` to continue."""
        ctx = self._backend.context()
        if ids is not None:
            return RetryResult(len(_retry(ctx, _retriable(ctx, status, host, feed, ids))), None)
        page = _retriable_rows(ctx, status, host, feed, cursor)
        return RetryResult(len(_retry(ctx, page.items)), page.next_cursor)

    def dismiss(
        self, *addresses: str, host: str | None = None, feed: str | None = None, ids: Sequence[str] | None = None
    ) -> tuple[FrontierPage, ...]:
        """Stop `status` reporting pages that became no entry: all that match, or those at `addresses` or with `ids`."""
        ctx, named = self._backend.context(), {urls.normalise(urls.feed_address(each)) for each in addresses}
        feed_id = identifiers.find_feed(ctx.table, feed, removed_too=True).id if feed else None

        def dismissed(row: Row | None) -> Row | None:
            return row and page_states.settle(row, [feed_id] if feed_id else page_states.left_without_entry(row))

        rows = [row for row in _given_up(ctx, host, feed, ids) if not named or urls.normalise(row.url) in named]
        for row in rows:
            page_store.change(ctx, row.key, dismissed)
        masks = Masks(ctx.table)
        return tuple(_view(row, masks) for row in rows)


def _hosts_of_pages(ctx: Context, host: str | None, tenant_id: str | None) -> dict[PageStatus, Iterator[str]]:
    """Return each page's host, by status. The index has that, but only a row says whose the page is."""
    if tenant_id is not None:
        own = [(row.status, row.host) for _, row in _rows(ctx, PageStatus, host, None, None, tenant_id) if row]
        return {status: iter([name for its, name in own if its is status]) for status in PageStatus}
    indexed = {status: page_store.list_by_status(ctx.table, status, _parse_host(ctx, host)) for status in PageStatus}
    return {status: (key.partition("#")[0] for key in keys) for status, keys in indexed.items()}


def _retriable(
    ctx: Context, status: str | None, host: str | None, feed: str | None, ids: Sequence[str] | None
) -> Iterator[Row]:
    statuses = _parse_statuses(status, _RETRIABLE)
    if ids is None:
        yield from (row for _, row in _rows(ctx, statuses, host, feed, None) if row)
    else:
        wanted, _ = _wanted_feeds(ctx, feed, None)
        on_host = _parse_host(ctx, host)
        rows = (row for row in _with_ids(ctx, ids) if row.status in statuses and on_host in (None, row.host))
        yield from (row for row in rows if not wanted or not wanted.isdisjoint(row.feed_ids))
    if not status:
        yield from _skipped(ctx, host, feed, ids)


def _with_ids(ctx: Context, ids: Sequence[str]) -> list[Row]:
    if len(ids) > _RETRY_BATCH or not all(re.fullmatch(_ID_PATTERN, each) for each in ids):
        raise InvalidInput(f"expected up to {_RETRY_BATCH} whole ids, as the list of pages gives them", "ids")
    return [row for row in page_store.read(ctx.table, [*dict.fromkeys(ids)]) if row]


def _retriable_rows(
    ctx: Context, status: str | None, host: str | None, feed: str | None, cursor: str | None
) -> Page[Row]:
    page = page_of(_rows(ctx, _parse_statuses(status, _RETRIABLE), host, feed, cursor), _RETRY_BATCH)
    if status or page.next_cursor:
        return page
    return Page((*page.items, *_skipped(ctx, host, feed, None)), None)


def _skipped(ctx: Context, host: str | None, feed: str | None, ids: Sequence[str] | None) -> Iterator[Row]:
    yield from (row for row in _given_up(ctx, host, feed, ids) if row.status is PageStatus.FETCHED)


def _given_up(ctx: Context, host: str | None, feed: str | None, ids: Sequence[str] | None) -> Iterator[Row]:
    wanted, have_lists = _wanted_feeds(ctx, feed, None)
    host = _parse_host(ctx, host)
    if ids is not None:
        found: Iterable[Row] = filter(page_states.left_without_entry, _with_ids(ctx, ids))
    else:
        found = tenant_pages.rows(ctx, wanted) if wanted and have_lists else given_up.rows(ctx)
    rows = (row for row in found if host in (None, row.host))
    return (row for row in rows if not wanted or not wanted.isdisjoint(page_states.left_without_entry(row)))


def _retry(ctx: Context, rows: Iterable[Row]) -> list[FrontierPage]:
    hosts, retried, masks = set(), [], Masks(ctx.table)
    try:
        for row in rows:
            if row.host not in hosts:  # The host is woken before as well as after, in case this is cut short.
                wake_crawl(ctx, [row.host])
                hosts.add(row.host)
            changed = page_store.change(ctx, row.key, lambda latest: latest and page_states.reset_for_retry(latest))
            if changed:
                retried.append(_view(changed, masks))
    finally:
        wake_crawl(ctx, hosts)
    return retried


def _rows(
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


def _wanted_feeds(ctx: Context, feed: str | None, tenant_id: str | None) -> tuple[set[str] | None, bool]:
    """Return the feeds whose pages are wanted, or None for all, and whether their own lists have all those pages."""
    if feed:
        found = identifiers.find_feed(ctx.table, feed, tenant_id=tenant_id, removed_too=True)
        return {found.id}, found.profile.tenant_id is not None and tenant_pages.are_listed(ctx)
    if tenant_id is None:
        return None, False
    feed_ids = set(ids_of_tenant(ctx.table, tenant_id))
    return feed_ids, not feed_ids or tenant_pages.are_listed(ctx)


def _parse_statuses(typed: str | None, allowed: tuple[PageStatus, ...] = tuple(PageStatus)) -> tuple[PageStatus, ...]:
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


def _view(row: Row, masks: Masks) -> FrontierPage:
    texts = {name: getattr(row, name) for name in ("url", "parent", "reason", "final_url", "duplicate_of")}
    masked = url_tokens.map_strings(texts, masks.hider(row.feed_ids))
    missed_by, next_at = tuple(dict.fromkeys(page_states.left_without_entry(row))), row.not_before or row.revive_at
    return copy_fields(FrontierPage, row, id=row.key, missed_by=missed_by, next_attempt_at=next_at, **masked)
