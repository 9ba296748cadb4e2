"""What a user is warned of on adding or editing a webhook."""

from collections.abc import Iterator
from itertools import islice

from feedweir import urls
from feedweir.delivery.webhooks import storage
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.ports import Context
from feedweir.tenants import known_tenants

_MAX_NAMED = 3


def same_address(ctx: Context, webhook: StoredWebhook, url: str) -> list[str]:
    """Warn if other webhooks post to `url` too."""
    names = [other.name for other in islice(_others_posting_to(ctx, webhook, url), _MAX_NAMED)]
    if not names:
        return []
    return [f"this address is also that of {' and '.join(names)}, so it gets an event once from each that matches it"]


def every_tenant(ctx: Context, webhook: StoredWebhook) -> list[str]:
    """Warn if the store has tenants, and nothing keeps the webhook from any of them."""
    is_narrowed = webhook.tenants or webhook.filter.feed_ids or webhook.filter.watches
    if is_narrowed or not any(known_tenants.ids(ctx.table, limit=1)):
        return []
    return ["this webhook will get everyone's entries, of every tenant; give it a tenant to keep it to one"]


def _others_posting_to(ctx: Context, webhook: StoredWebhook, url: str) -> Iterator[StoredWebhook]:
    for other in _visible_to(ctx, webhook.owner):
        is_same_origin = urls.origin(other.shown_url) == urls.origin(url)
        if other.id != webhook.id and is_same_origin and other.url_bucket in (None, webhook.url_bucket):
            endpoint = storage.read_endpoint(ctx.secrets, other.id)
            if endpoint and endpoint.url == url:
                yield other


def _visible_to(ctx: Context, owner: str | None) -> Iterator[StoredWebhook]:
    """List the webhooks that an owner may learn of. A tenant's are its own, and none that the operator made for it."""
    if owner is None:
        return storage.list_all(ctx.table)
    return (webhook for webhook in storage.of_tenant(ctx.table, owner) if webhook.owner == owner)
