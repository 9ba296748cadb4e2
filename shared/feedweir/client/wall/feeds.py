"""What a tenant may do with feeds: its own, the lists that it imports, and its searches for new ones."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from feedweir.client.feed_check import check_edits
from feedweir.client.feed_import import Imported
from feedweir.client.feed_views import feed_view
from feedweir.client.results import Feed, Page
from feedweir.client.wall.feed_settings import allowed_settings
from feedweir.client.wall.rules import BoundTenant, as_filter, as_owner, changes, reads
from feedweir.errors import Forbidden, InvalidInput
from feedweir.feeds import identifiers, updates
from feedweir.feeds.feed_input import FeedEdits
from feedweir.model.feeds import Health
from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.parsing.lists.rows import Listed
from feedweir.store import feeds
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import pace

_EDITED_FIELDS = "url tags add_tags remove_tags login"


def own_feed(tenant: BoundTenant, name: str) -> str:
    """Return the id of the tenant's feed with this id, prefix or address. Nobody else's feeds are looked among."""
    return _find(tenant, name).id


def own_feed_if_any(tenant: BoundTenant, name: str | None) -> str | None:
    return own_feed(tenant, name) if name else None


def _find(tenant: BoundTenant, name: str) -> StoredFeed:
    return identifiers.find_feed(tenant.table, name, tenant_id=tenant.id, removed_too=True)


def _own_feed_to_poll(tenant: BoundTenant, name: str) -> str:
    """Refuse a poll on demand within the shortest interval, or one tenant could spend a host's whole budget."""
    feed, ctx = _find(tenant, name), tenant.ctx
    if feed.profile.shortest_interval:  # The tenant's quota makes its own refusal.
        return feed.id
    rest = timedelta(seconds=ctx.for_feed(feed.profile).settings.min_interval)
    if feed.state.fetched and ctx.clock.now() < feed.state.fetched + rest:
        raise Forbidden(f"the feed was polled lately, and can be polled again at {rfc3339(feed.state.fetched + rest)}")
    return feed.id


def _resume(tenant: BoundTenant, feed: str) -> Feed:
    """Resume a feed. Its poll waits for the shortest interval, or this would get round the limit on a refetch."""
    ctx = tenant.ctx

    def resumed(stored: StoredFeed) -> StoredFeed | None:
        if stored.removed or stored.state.health is not Health.PAUSED:
            return None
        return pace.held_to_min_interval(ctx, stored, updates.resumed(stored, ctx.clock.now()))

    feeds.change(ctx, _find(tenant, feed), resumed)
    return tenant.operator.feeds.get(feed)


def _refetch(tenant: BoundTenant, feed: str) -> Feed:
    """Ask for a poll, unless one is asked for already, since each message could make a request."""
    job = _find(tenant, feed).job
    is_asked_for = job.wakes and job.due_at and job.due_at <= tenant.ctx.clock.now()
    return tenant.operator.feeds.get(feed) if is_asked_for else tenant.operator.feeds.refetch(feed)


def _edit(tenant: BoundTenant, feed: str, *, check: bool, within: float | None, **given: Any) -> Feed:
    """Edit a feed. The poll that this asks for waits for the shortest interval, as a resumed feed's does."""
    stored = identifiers.find_feed(tenant.table, feed, tenant_id=tenant.id)
    fields = {name: given.pop(name) for name in _EDITED_FIELDS.split()}
    # A proxy that the operator gave for one address may reach others that the address guard cannot see.
    if fields["url"] is not None and "proxy" in stored.profile.settings:
        raise Forbidden("url: the feed has a proxy, so only the operator can change its address")
    ctx, edits = tenant.ctx, FeedEdits(**fields, settings=given)
    if check:
        check_edits(ctx, stored.profile, edits, within)
    return feed_view(ctx, updates.apply_edits(ctx, stored, edits, paced=True))


def _own_rows(tenant: BoundTenant, rows: Iterable[Listed]) -> Iterator[Listed]:
    for row in rows:
        try:
            allowed_settings(tenant, row.settings)
        except (Forbidden, InvalidInput) as problem:
            yield replace(row, tenant_id=tenant.id, settings={}, error=row.error or str(problem))
        else:
            yield replace(row, tenant_id=tenant.id)


def _without_warnings(_: BoundTenant, results: Iterable[Imported]) -> Iterator[Imported]:
    """Drop an import's warnings about spellings, since they may quote other tenants' tags and names."""
    return (replace(result, warnings=()) for result in results)


def _page_without_warnings(tenant: BoundTenant, page: Page[Imported]) -> Page[Imported]:
    return replace(page, items=tuple(_without_warnings(tenant, page.items)))


_NEW: dict[str, Any] = {"tenant_id": as_owner, "settings": allowed_settings}

RULES = {
    "feeds.add": changes("url tags login check", **_NEW),
    "feeds.subscribe": changes("url tags login check within", **_NEW),
    "feeds.add_many": changes("addresses tags", **_NEW),
    "feeds.import_rows": changes("tags dry_run", rows=_own_rows, shown=_without_warnings, **_NEW),
    "feeds.sync_rows": changes("tags complete dry_run", rows=_own_rows, shown=_without_warnings, **_NEW),
    "feeds.import_page": changes(
        "within cursor sync tags dry_run", rows=_own_rows, tenant_id=as_owner, shown=_page_without_warnings
    ),
    "feeds.export_opml": reads("health tag host q within", tenant_id=as_filter),
    "feeds.list": reads("health tag host q sort reverse", tenant_id=as_filter),
    "feeds.page": reads("health tag host q sort reverse limit cursor", tenant_id=as_filter),
    "feeds.count": reads("health tag host q", tenant_id=as_filter),
    "feeds.tags": reads(tenant_id=as_filter),
    "feeds.tag_page": reads("limit cursor", tenant_id=as_filter),
    "feeds.get": reads(feed=own_feed, tenant_id=as_filter),
    "feeds.id_of": reads(feed=own_feed, tenant_id=as_filter),
    "feeds.revival": reads(feed=own_feed),
    "feeds.edit": changes(f"{_EDITED_FIELDS} check within", feed=own_feed, settings=allowed_settings, instead=_edit),
    "feeds.poll": changes(feed=_own_feed_to_poll),
    "feeds.refetch": changes(feed=_own_feed_to_poll, instead=_refetch),
    "feeds.pause": changes(feed=own_feed),
    "feeds.resume": changes(feed=own_feed, instead=_resume),
    "feeds.remove": changes("purge within", feed=own_feed),
    "archives.backfill": changes(feed=own_feed),
    "archives.progress": reads(feed=own_feed),
    "full_text.fetch": changes("again", feed=own_feed),
    "full_text.fetch_some": changes("again cursor", feed=own_feed),
    "push.add": changes("name tags", tenant_id=as_owner),
    "push.rotate": changes(feed=own_feed),
    "discovery.discover": changes("url login within", tenant_id=as_owner),
    "discovery.find_articles": changes("url login within", tenant_id=as_owner),
    "discovery.cancel": changes("search_id", tenant_id=as_filter),
    "discovery.get": reads("search_id", tenant_id=as_filter),
    "directory.search": reads("query limit cursor", tenant_id=as_filter),
}
