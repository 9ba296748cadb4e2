"""Erases the webhooks and outlets of a tenant that leaves, and its events from what other webhooks have kept."""

from collections.abc import Iterator

from feedweir.delivery.outlets import storage as outlets
from feedweir.delivery.webhooks import leftovers, set_aside, storage, told
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.ports import Context
from feedweir.store import departures
from feedweir.store.departures import Departure

_WEBHOOK = "webhook"


def is_owned_by(webhook: StoredWebhook, tenant_id: str) -> bool:
    return webhook.owner == tenant_id or set(webhook.filter.tenant_ids) == {tenant_id}


def stop(ctx: Context, departure: Departure) -> None:
    """Delete the tenant's outlets and webhooks. The webhooks are listed first, for the second pass."""
    for outlet in outlets.list_all(ctx.table):
        if outlet.tenant_id == departure.tenant_id:
            outlets.delete(ctx.table, outlet.id)
    for webhook in storage.list_all(ctx.table):
        if is_owned_by(webhook, departure.tenant_id):
            departures.add_to_list(ctx.table, departure.tenant_id, _WEBHOOK, [webhook.id])
            _erase_webhook(ctx, webhook.id)


def erase_traces(ctx: Context, departure: Departure) -> Iterator[str]:
    """Erase what the operator's outlets and webhooks hold of the tenant, and any late writes for its own webhooks."""
    if departure.is_second_pass and not departure.resume_after:
        for webhook_id in departures.listed(ctx.table, departure.tenant_id, _WEBHOOK):
            _erase_webhook(ctx, webhook_id)
    for outlet in outlets.list_all(ctx.table):
        if outlet.feed_id in departure.feed_ids:
            outlets.delete(ctx.table, outlet.id)
    for webhook in storage.list_all(ctx.table):
        # A filter may have been edited since the events were kept, so only an owner rules a webhook out.
        if webhook.id <= (departure.resume_after or "") or webhook.owner:
            continue
        for refused in set_aside.list_after(ctx.table, webhook.id):
            detail = refused.event.detail
            is_tenants = detail.get("tenant_id") == departure.tenant_id and not departure.has_successor
            if is_tenants or detail.get("feed_id") in departure.feed_ids:
                set_aside.delete(ctx.table, webhook.id, refused.event)
        storage.change(ctx.table, webhook.id, storage.without_answer)
        if not departure.has_successor:
            told.forget_stories(ctx.table, webhook.id, departure.tenant_id)
        yield webhook.id


def _erase_webhook(ctx: Context, webhook_id: str) -> None:
    """Erase a webhook. Nothing is sent without its secret, and its record goes last, since that leads to the rest."""
    storage.delete_endpoint(ctx.secrets, webhook_id)
    leftovers.clear(ctx.table, webhook_id)
    storage.delete(ctx.table, webhook_id)
