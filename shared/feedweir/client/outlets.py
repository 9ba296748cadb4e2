"""`client.outlets`: publishing stored entries as feeds."""

import re
import secrets
from collections.abc import Iterator
from itertools import islice

from feedweir.client.base import Api
from feedweir.delivery.outlets import pagination, selection, storage
from feedweir.delivery.outlets.storage import StoredOutlet
from feedweir.delivery.outlets.values import Outlet, OutletFormat, OutletPage, PrivateFeed
from feedweir.directory import privacy
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers
from feedweir.model.values import replace
from feedweir.store.feeds import StoredFeed
from feedweir.store.token_masks import mask_of
from feedweir.watches import watch_store


class OutletsApi(Api):
    """The outlets. Each publishes the entries of a tag, a feed or a watch as Atom and JSON Feed."""

    def add(
        self,
        *,
        tag: str | None = None,
        feed: str | None = None,
        watch: str | None = None,
        tenant_id: str | None = None,
        title: str | None = None,
    ) -> Outlet:
        """Publish a tag, a feed or a watch at secret addresses. Only this result has them.

        A tag or a watch covers the feeds of `tenant_id`, or without it the feeds that have no tenant.
        """
        if (tag, feed, watch).count(None) != 2:
            raise InvalidInput("give either a tag, a feed or a watch", "tag")
        ctx, token = self._backend.context(), secrets.token_urlsafe(32)
        tenant_id = identifiers.checked_tenant(tenant_id)
        source = None if feed is None else identifiers.find_feed(ctx.table, feed, tenant_id=tenant_id)
        followed = None if watch is None else watch_store.find(ctx.table, watch, tenant_id)
        outlet = StoredOutlet(
            token_hash=storage.hash_of(token),
            added_at=ctx.clock.now(),
            tag=None if tag is None else identifiers.checked_label(tag, "tag"),
            feed_id=source.id if source else None,
            watch_id=followed.id if followed else None,
            watch=followed.name if followed else None,
            watch_added_at=followed.added_at if followed else None,
            tenant_id=source.profile.tenant_id if source else tenant_id,
            title=None if title is None else identifiers.checked_label(title, "title"),
        )
        published = selection.published_feeds(ctx.table, outlet)
        private = tuple(_private_feed(it) for it in published if privacy.is_private(it.profile, ctx.settings))
        storage.write(ctx.table, outlet)
        base = ctx.settings.public_url or ""
        atom_url, json_url = pagination.page_url(base, token, "atom"), pagination.page_url(base, token, "json")
        return replace(_view(outlet), token=token, atom_url=atom_url, json_url=json_url, private_feeds=private)

    def list(self, *, tenant_id: str | None = None) -> Iterator[Outlet]:
        """Yield every outlet, or only one tenant's, without its addresses."""
        table, tenant_id = self._backend.base.table, identifiers.checked_tenant(tenant_id)
        return map(_view, storage.of_tenant(table, tenant_id) if tenant_id else storage.list_all(table))

    def remove(self, name: str) -> Outlet:
        """Remove the outlet with this id, or unique prefix of one. Its addresses stop working at once."""
        table, prefix = self._backend.base.table, name.strip().lower()
        found = tuple(islice(storage.list_all(table, prefix), 5)) if re.fullmatch(r"[0-9a-f-]{1,36}", prefix) else ()
        if not found:
            raise NotFound(f'no outlet {name[:200]!r}; "feedweir outlet list" shows their ids')
        if len(found) > 1:
            raise identifiers.ambiguity_error(name, [each.id for each in found], "id")
        storage.delete(table, found[0].id)
        return _view(found[0])

    def page(self, token: str, form: OutletFormat, *, base_url: str, cursor: str | None = None) -> OutletPage:
        """Render the document that a feed reader gets. `base_url` comes before `/outlets/` in its links."""
        if form not in ("atom", "json"):
            raise InvalidInput(f"expected atom or json, not {form!r}", "form")
        ctx = self._backend.context()
        if not (outlet := storage.find_by_token(ctx.table, token)):
            raise NotFound("no outlet has this address; it may have been removed")
        return pagination.render_page(ctx, outlet, token, form, base_url, cursor)


def _private_feed(feed: StoredFeed) -> PrivateFeed:
    mask, title = mask_of(feed.profile), feed.profile.channel.title
    return PrivateFeed(id=feed.id, title=title and mask.hide(title), url=mask.message(feed.profile.url))


def _view(it: StoredOutlet) -> Outlet:
    return Outlet(
        id=it.id,
        tag=it.tag,
        feed_id=it.feed_id,
        watch=it.watch,
        tenant_id=it.tenant_id,
        title=it.title,
        added_at=it.added_at,
    )
