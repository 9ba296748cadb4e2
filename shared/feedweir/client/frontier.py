"""`client.frontier`: listing, adding and retrying the pages that feeds want fetched."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from feedweir import url_tokens, urls
from feedweir.client import frontier_rows
from feedweir.client.base import Api
from feedweir.client.paging import MAX_LIMIT, page_of
from feedweir.client.results import Page, copy_fields
from feedweir.errors import InvalidInput
from feedweir.feeds import identifiers
from feedweir.fetching import budgets
from feedweir.frontier import page_states, page_store
from feedweir.frontier.enqueue import submit, wake_crawl
from feedweir.frontier.model import (
    FrontierCount,
    FrontierCounts,
    FrontierPage,
    PageOrigin,
    RetryResult,
    Row,
    Submission,
    Want,
)
from feedweir.ports import Context
from feedweir.store.token_masks import Masks

MAX_ADDED = 100
_MAX_COUNTED = 20_000  # At most this many pages of each status are counted.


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
        rows = frontier_rows.matching(ctx, frontier_rows.parse_statuses(status), host, feed, None, tenant_id)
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
        rows = frontier_rows.matching(self._backend.context(), frontier_rows.parse_statuses(status), host, feed, cursor)
        masks = Masks(self._backend.base.table)
        return page_of(((after, _view(row, masks) if row else None) for after, row in rows), limit)

    def counts(self, *, host: str | None = None, tenant_id: str | None = None) -> FrontierCounts:
        """Count the pages by status and host. Within a status, the largest count is first."""
        ctx = self._backend.context()
        counts: list[FrontierCount] = []
        capped = []
        for status, listed in frontier_rows.hosts_by_status(ctx, host, tenant_id).items():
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
        rows = frontier_rows.retriable(ctx, status, host, feed, ids)
        while batch := tuple(islice(rows, frontier_rows.RETRY_BATCH)):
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
            return RetryResult(len(_retry(ctx, frontier_rows.retriable(ctx, status, host, feed, ids))), None)
        page = frontier_rows.retriable_page(ctx, status, host, feed, cursor)
        return RetryResult(len(_retry(ctx, page.items)), page.next_cursor)

    def dismiss(
        self, *addresses: str, host: str | None = None, feed: str | None = None, ids: Sequence[str] | None = None
    ) -> tuple[FrontierPage, ...]:
        """Stop `status` reporting pages that became no entry: all that match, or those at `addresses` or with `ids`."""
        ctx, named = self._backend.context(), {urls.normalise(urls.feed_address(each)) for each in addresses}
        feed_id = identifiers.find_feed(ctx.table, feed, removed_too=True).id if feed else None

        def dismissed(row: Row | None) -> Row | None:
            return row and page_states.settle(row, [feed_id] if feed_id else page_states.left_without_entry(row))

        rows = [
            row
            for row in frontier_rows.without_entry(ctx, host, feed, ids)
            if not named or urls.normalise(row.url) in named
        ]
        for row in rows:
            page_store.change(ctx, row.key, dismissed)
        masks = Masks(ctx.table)
        return tuple(_view(row, masks) for row in rows)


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


def _view(row: Row, masks: Masks) -> FrontierPage:
    texts = {name: getattr(row, name) for name in ("url", "parent", "reason", "final_url", "duplicate_of")}
    masked = url_tokens.map_strings(texts, masks.hider(row.feed_ids))
    missed_by, next_at = tuple(dict.fromkeys(page_states.left_without_entry(row))), row.not_before or row.revive_at
    return copy_fields(FrontierPage, row, id=row.key, missed_by=missed_by, next_attempt_at=next_at, **masked)
