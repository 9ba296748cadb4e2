"""What a tenant may do with pages. One row serves every feed that wants the page, so a tenant gets only its part."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from feedweir.client import paging
from feedweir.client.frontier_rows import RETRY_BATCH
from feedweir.client.results import Page
from feedweir.client.wall.entries import is_own_payload
from feedweir.client.wall.feeds import own_feed, own_feed_if_any
from feedweir.client.wall.rules import BoundTenant, as_filter, changes, reads
from feedweir.frontier.model import FrontierPage, PageOrigin, PageStatus, RetryResult
from feedweir.model.values import replace
from feedweir.store import feeds, records
from feedweir.store.feeds import StoredFeed
from feedweir.store.labels import ids_labelled


def _own_pages(tenant: BoundTenant, pages: Iterable[FrontierPage]) -> Iterator[FrontierPage]:
    labelled = feeds.read_many(tenant.table, ids_labelled(tenant.table, "tenant", tenant.id))
    own = {feed.id: feed for feed in labelled if feed.profile.tenant_id == tenant.id}
    for page in pages:
        if wanting := [own[feed_id] for feed_id in page.feed_ids if feed_id in own]:
            yield _own_part(tenant, page, wanting)


def _own_part(tenant: BoundTenant, page: FrontierPage, wanting: list[StoredFeed]) -> FrontierPage:
    first = wanting[0]
    if page.feed_ids[0] != first.id:  # The row tells how the first feed to want the page came by it.
        page = replace(
            page,
            origin=PageOrigin.MANUAL,
            parent=None,
            depth=0,
            priority=tenant.ctx.for_feed(first.profile).settings.priority,
            found_at=max(page.found_at, first.profile.added_at),
        )
    fetch_id = page.fetch_id if page.fetch_id and is_own_payload(tenant, page.fetch_id) else None
    feed_ids = tuple(feed.id for feed in wanting)
    missed_by = tuple(feed_id for feed_id in page.missed_by if feed_id in feed_ids)
    return replace(page, feed_ids=feed_ids, missed_by=missed_by, fetch_id=fetch_id, duplicate_of=None)


def _own_page_tuple(tenant: BoundTenant, pages: Iterable[FrontierPage]) -> tuple[FrontierPage, ...]:
    return tuple(_own_pages(tenant, pages))


def _list(tenant: BoundTenant, **filters: Any) -> Iterator[FrontierPage]:
    return _own_pages(tenant, tenant.operator.frontier.list(tenant_id=tenant.id, **filters))


def _page(tenant: BoundTenant, *, limit: int, cursor: str | None, **filters: Any) -> Page[FrontierPage]:
    """Return one page of `_list`. It makes its own cursors, since the operator's can name another tenant's page."""

    def position(page: FrontierPage) -> str:
        return f"{list(PageStatus).index(page.status)}#{page.host}#{records.digest(repr((page.url, page.feed_ids)))}"

    return paging.sorted_page(_list(tenant, **filters), position, limit, cursor)


def _feeds_with_pages(tenant: BoundTenant, host: str | None, feed: str | None) -> list[str]:
    return [feed] if feed else sorted({each for page in _list(tenant, host=host) for each in page.feed_ids})


def _retry_some(
    tenant: BoundTenant,
    *,
    status: str | None,
    host: str | None,
    feed: str | None,
    ids: Sequence[str] | None,
    cursor: str | None,
) -> RetryResult:
    """Retry one feed's pages after another's, so that a cursor holds only the id of a feed of the tenant's."""
    after, pages = paging.decode_cursor(cursor, "[0-9a-f-]{36}") or "", 0
    for feed_id in (each for each in _feeds_with_pages(tenant, host, feed) if each > after):
        pages += sum(1 for _ in tenant.operator.frontier.retry(status=status, host=host, feed=feed_id, ids=ids))
        if pages >= RETRY_BATCH:
            return RetryResult(pages, paging.encode_cursor(feed_id))
    return RetryResult(pages, None)


def _dismiss(
    tenant: BoundTenant, *addresses: str, host: str | None, feed: str | None, ids: Sequence[str] | None
) -> list[FrontierPage]:
    dismiss, feed_ids = tenant.operator.frontier.dismiss, _feeds_with_pages(tenant, host, feed)
    return [*dict.fromkeys(page for each in feed_ids for page in dismiss(*addresses, host=host, feed=each, ids=ids))]


RULES = {
    "frontier.add": changes("addresses", feed=own_feed, shown=_own_page_tuple),
    "frontier.list": reads("status host", feed=own_feed_if_any, tenant_id=as_filter, shown=_own_pages),
    "frontier.page": reads("status host limit cursor", feed=own_feed_if_any, instead=_page),
    "frontier.counts": reads("host", tenant_id=as_filter),
    "frontier.retry_some": changes("status host ids cursor", feed=own_feed_if_any, instead=_retry_some),
    "frontier.dismiss": changes("addresses host ids", feed=own_feed_if_any, instead=_dismiss, shown=_own_page_tuple),
}
