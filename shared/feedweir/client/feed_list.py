"""The part of `client.feeds` that lists, sorts, counts and exports feeds."""

import math
from collections.abc import Iterable, Iterator

from feedweir.client import feed_counts, feed_export, feed_order, paging
from feedweir.client.base import Api
from feedweir.client.feed_counts import FeedCount, Tag, TagPage
from feedweir.client.feed_export import OpmlExport
from feedweir.client.feed_filter import FeedFilter, parse_search
from feedweir.client.feed_order import FeedSort
from feedweir.client.feed_views import feed_view
from feedweir.client.results import Feed, Page
from feedweir.errors import InvalidInput
from feedweir.feeds.search import Catalogue
from feedweir.model.feeds import Health
from feedweir.model.values import replace
from feedweir.store.feeds import StoredFeed
from feedweir.wiring.backend import Backend

_ID = "[0-9a-f-]{36}"


class FeedListApi(Api):
    """The methods of `client.feeds` that read many feeds by a filter."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self._catalogue = Catalogue()

    def list(
        self,
        *,
        health: Health | str | None = None,
        tag: str | None = None,
        host: str | None = None,
        tenant_id: str | None = None,
        q: str | None = None,
        sort: FeedSort | str | None = None,
        reverse: bool = False,
    ) -> Iterator[Feed]:
        """Yield the feeds that match every filter, in the order of `sort` or else of their ids.

        `host` includes its subdomains. Each word of `q` must be part of the title, the address or a tag, unless `q` is
        the feed's id or address.
        """
        chosen = self._filter(health, tag, host, tenant_id, q)
        found = self._candidates(chosen, sort, reverse, None, limited=False)
        return (self._view(feed) for _, feed in found if chosen.matches(feed))

    def page(
        self,
        *,
        limit: int = 100,
        cursor: str | None = None,
        health: Health | str | None = None,
        tag: str | None = None,
        host: str | None = None,
        tenant_id: str | None = None,
        q: str | None = None,
        sort: FeedSort | str | None = None,
        reverse: bool = False,
    ) -> Page[Feed]:
        """Return one page of what `list` yields. Any `sort` but the title is refused if over 5,000 feeds may match."""
        chosen = self._filter(health, tag, host, tenant_id, q)
        found = self._candidates(chosen, sort, reverse, cursor, limited=True)
        views = ((paging.encode_cursor(at), self._view(feed) if chosen.matches(feed) else None) for at, feed in found)
        return paging.page_of(views, limit)

    def count(
        self,
        *,
        health: Health | str | None = None,
        tag: str | None = None,
        host: str | None = None,
        tenant_id: str | None = None,
        q: str | None = None,
    ) -> FeedCount:
        """Count the feeds that `list` yields. Over 5,000, any filter but `health` gives only an upper bound."""
        return feed_counts.count(self._backend, self._catalogue, self._filter(health, tag, host, tenant_id, q))

    def tags(self, *, tenant_id: str | None = None) -> Iterator[Tag]:
        """Yield the tags that are in use, in alphabetical order. It reads every feed."""
        return iter(feed_counts.tags(self._backend, tenant_id, limited=False).items)

    def tag_page(self, *, limit: int = 100, cursor: str | None = None, tenant_id: str | None = None) -> TagPage:
        """Return one page of what `tags` yields. Of over 5,000 feeds it reads a sample, and is not `complete`."""
        whole = feed_counts.tags(self._backend, tenant_id, limited=True)
        page = paging.sorted_page(whole.items, feed_counts.tag_order, limit, cursor)
        return replace(whole, items=page.items, next_cursor=page.next_cursor)

    def export_opml(
        self,
        *,
        health: Health | str | None = None,
        tag: str | None = None,
        host: str | None = None,
        tenant_id: str | None = None,
        q: str | None = None,
        within: float = math.inf,
    ) -> OpmlExport:
        """Export the feeds that `list` yields as OPML. Importing it restores everything but their logins.

        It raises `InvalidInput` if the feeds cannot all be read in `within` seconds.
        """
        ctx, chosen = self._backend.context(), self._filter(health, tag, host, tenant_id, q)
        return feed_export.export_opml(chosen.candidates(ctx, self._catalogue), chosen, ctx.clock, within)

    def _filter(
        self, health: Health | str | None, tag: str | None, host: str | None, tenant_id: str | None, q: str | None
    ) -> FeedFilter:
        return FeedFilter(health, tag, host, tenant_id, parse_search(self._backend.base.table, q, tenant_id))

    def _candidates(
        self, chosen: FeedFilter, sort: FeedSort | str | None, reverse: bool, cursor: str | None, *, limited: bool
    ) -> Iterable[tuple[str, StoredFeed]]:
        """Return the feeds after a cursor that may match, each with the position that a cursor to it would hold."""
        ctx = self._backend.context()
        if sort is None:
            if reverse:
                raise InvalidInput("it needs a sort to reverse", "reverse")
            found = chosen.candidates(ctx, self._catalogue, paging.decode_cursor(cursor, _ID))
            return ((feed.id, feed) for feed in found)
        sort = feed_order.checked_sort(sort)
        order = f"{'-' if reverse else ''}{sort}:"  # A cursor names its order, since it means nothing in another.
        position = paging.decode_cursor(cursor, f"{order}.*\0{_ID}")
        keys = feed_order.sort_keys(self._backend, self._catalogue, chosen, sort, limited=limited)
        if position:
            last = position.removeprefix(order)
            keys = [key for key in keys if (key < last if reverse else key > last)]
        in_order = feed_order.read_in_order(ctx.table, sorted(keys, reverse=reverse))
        return ((order + key, feed) for key, feed in in_order)

    def _view(self, feed: StoredFeed) -> Feed:
        return feed_view(self._backend.context(), feed)
