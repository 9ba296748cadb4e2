"""Applies a tenant's quotas of watches and webhooks."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from feedweir.delivery.webhooks import storage
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.ports import Context, Table
from feedweir.tenants import known_tenants, quotas
from feedweir.tenants.values import CountQuota, Quotas
from feedweir.watches import watch_store
from feedweir.watches.watch_store import StoredWatch


def room_for_watch(ctx: Context, watch: StoredWatch) -> AbstractContextManager[None]:
    """Hold room for the watch while the block stores it, or raise QuotaExceeded. One that exists has room."""

    def names(tenant_id: str) -> set[str]:
        return {each.name.casefold() for each in watch_store.of_tenant(ctx.table, tenant_id)}

    return _room(ctx, watch.tenant_id, "max_watches", watch.name.casefold(), names)


def room_for_webhook(ctx: Context, webhook: StoredWebhook) -> AbstractContextManager[None]:
    """Do for a new or edited webhook what `room_for_watch` does for a watch."""
    return _room(ctx, _owner(webhook), "max_webhooks", webhook.id, lambda owner: webhook_ids(ctx.table, owner))


def webhook_ids(table: Table, tenant_id: str) -> set[str]:
    """Return the ids of the webhooks that count towards the tenant's quota."""
    return {webhook.id for webhook in storage.of_tenant(table, tenant_id) if _owner(webhook) == tenant_id}


def _owner(webhook: StoredWebhook) -> str | None:
    """Return the tenant that added the webhook, or else the only one that it is for."""
    tenant_ids = {webhook.owner} if webhook.owner else set(webhook.filter.tenant_ids)
    return tenant_ids.pop() if len(tenant_ids) == 1 else None


@contextmanager
def _room(
    ctx: Context, tenant_id: str | None, quota: CountQuota, name: str, in_use: Callable[[str], set[str]]
) -> Iterator[None]:
    limit = getattr(known_tenants.read_quotas(ctx.table, tenant_id) or Quotas(), quota) if tenant_id else None
    if tenant_id is None or limit is None:
        yield
        return
    with quotas.hold(ctx, tenant_id, quota, limit, [name], lambda _: in_use(tenant_id)) as refused:
        if refused:
            raise refused[name]
        yield
