"""`client.watches`: standing queries, which name themselves in the EntryReady events of the entries they match."""

import uuid
from collections.abc import Iterator

from feedweir.client.base import Api
from feedweir.client.tenant_room import room_for_watch
from feedweir.delivery.outlets import storage as outlets
from feedweir.delivery.webhooks import storage as webhooks
from feedweir.enrichment import switch
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds.identifiers import checked_label, checked_tenant
from feedweir.model.values import replace
from feedweir.ports import Table
from feedweir.queries.parser import parse
from feedweir.stories import members
from feedweir.watches import preview as previews
from feedweir.watches import watch_store
from feedweir.watches.values import Watch, WatchPreview
from feedweir.watches.watch_store import StoredWatch


class WatchesApi(Api):
    """The watches. Each covers the feeds of its `tenant_id`, or without one the feeds that have no tenant."""

    def add(self, name: str, query: str, *, tenant_id: str | None = None, preview: bool = True) -> Watch:
        """Watch for new entries that match a query. The result's `preview` has what it would have matched lately.

        A name is unique in its tenant, whatever its case. Adding the same name and query again changes nothing.
        """
        parse(query)  # A query that cannot be read is never stored.
        ctx = self._backend.context()
        watch = StoredWatch(
            id=str(uuid.uuid4()),
            name=checked_label(name, "name"),
            query=query.strip(),
            tenant_id=checked_tenant(tenant_id),
            added_at=ctx.clock.now(),
        )
        with room_for_watch(ctx, watch):
            is_new = watch_store.create(ctx.table, watch)
        if not is_new:
            existing = watch_store.find(ctx.table, watch.name, watch.tenant_id)
            if (existing.name, existing.query) != (watch.name, watch.query):
                raise InvalidInput(f"a watch {existing.name!r} exists; edit it, or choose another name", "name")
            watch = existing
        switch.reconsider(ctx)
        return _view(watch, self.preview(query, tenant_id=watch.tenant_id) if preview else None)

    def edit(self, name: str, query: str, *, tenant_id: str | None = None, preview: bool = True) -> Watch:
        """Give a watch another query. Its webhooks and outlets stay, and no stored entry alerts because of it."""
        parse(query)  # A query that cannot be read is never stored.
        ctx = self._backend.context()
        watch = _find(ctx.table, name, tenant_id)
        if watch.query != query.strip():
            watch = replace(watch, query=query.strip(), edited_at=ctx.clock.now())
            if not watch_store.rewrite(ctx.table, watch):
                raise NotFound(f"watch {watch.name!r} has just been removed")
        switch.reconsider(ctx)
        return _view(watch, self.preview(query, tenant_id=watch.tenant_id) if preview else None)

    def preview(self, query: str, *, tenant_id: str | None = None) -> WatchPreview:
        """Try a query on the newest 1,000 entries, and store nothing."""
        return previews.preview(self._backend.context(), query, checked_tenant(tenant_id), members.story_ids)

    def get(self, name: str, *, tenant_id: str | None = None) -> Watch:
        """Return the watch with this name, id or start of an id, or raise `NotFound`."""
        return _view(_find(self._backend.base.table, name, tenant_id))

    def list(self, *, tenant_id: str | None = None) -> Iterator[Watch]:
        """Yield every watch, or only one tenant's, by tenant and name."""
        found = _all_or_own(self._backend.base.table, checked_tenant(tenant_id))
        return map(_view, sorted(found, key=lambda watch: (watch.tenant_id or "", watch.name.casefold())))

    def remove(self, name: str, *, tenant_id: str | None = None) -> Watch:
        """Remove a watch. That is refused while a webhook or an outlet uses it, since it would fall silent."""
        ctx = self._backend.context()
        watch = _find(ctx.table, name, tenant_id)
        if users := ", ".join(_users(ctx.table, watch)):
            raise InvalidInput(f"watch {watch.name!r} is used by {users}; edit or remove that first")
        watch_store.delete(ctx.table, watch)
        switch.reconsider(ctx)
        return _view(watch)


def _find(table: Table, name: str, tenant_id: str | None) -> StoredWatch:
    """Find a watch by its name in the tenant, or else by at least eight characters of its id."""
    tenant_id, prefix = checked_tenant(tenant_id), name.strip().lower()
    try:
        return watch_store.find(table, name, tenant_id)
    except NotFound:
        by_id = [each for each in _all_or_own(table, tenant_id) if len(prefix) >= 8 and each.id.startswith(prefix)]
        if len(by_id) != 1:
            raise
        return by_id[0]


def _all_or_own(table: Table, tenant_id: str | None) -> Iterator[StoredWatch]:
    return watch_store.of_tenant(table, tenant_id) if tenant_id else watch_store.list_all(table)


def _users(table: Table, watch: StoredWatch) -> Iterator[str]:
    """Name the webhooks and outlets that get the watch's matches."""
    tenant_id = watch.tenant_id
    for webhook in webhooks.of_tenant(table, tenant_id) if tenant_id else webhooks.list_all(table):
        if watch.name in webhook.filter.watches and watch.tenant_id in (webhook.filter.tenant_ids or [None]):
            yield f"webhook {webhook.id[:8]}"
    for outlet in outlets.of_tenant(table, tenant_id) if tenant_id else outlets.list_all(table):
        if outlet.watch_id == watch.id:
            yield f"outlet {outlet.id[:8]}"


def _view(watch: StoredWatch, preview: WatchPreview | None = None) -> Watch:
    return Watch(
        id=watch.id,
        name=watch.name,
        query=watch.query,
        tenant_id=watch.tenant_id,
        added_at=watch.added_at,
        edited_at=watch.edited_at,
        preview=preview,
    )
