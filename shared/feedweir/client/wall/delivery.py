"""What a tenant may do with webhooks, outlets and watches."""

from collections.abc import Iterable, Iterator
from typing import Any

from feedweir.client.wall.feeds import own_feed
from feedweir.client.wall.rules import BoundTenant, as_filter, as_owner, changes, reads
from feedweir.client.webhook_options import Names
from feedweir.client.webhook_views import view_of
from feedweir.delivery.webhooks import storage
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.delivery.webhooks.values import Webhook
from feedweir.errors import Forbidden, InvalidInput, NotFound
from feedweir.feeds import identifiers
from feedweir.store import config
from feedweir.watches.values import Watch


def _id_with_prefix(ids: Iterable[str], name: str, kind: str) -> str:
    prefix = name.strip().lower()
    found = [each for each in ids if prefix and each.startswith(prefix)]
    if len(found) > 1:
        raise identifiers.ambiguity_error(name, found, "id")
    if not found:
        raise NotFound(f"no {kind} {name[:200]!r}")
    return found[0]


def own_webhooks(tenant: BoundTenant) -> Iterator[StoredWebhook]:
    return (webhook for webhook in storage.of_tenant(tenant.table, tenant.id) if webhook.owner == tenant.id)


def _list_webhooks(tenant: BoundTenant, **_: object) -> Iterator[Webhook]:
    return (view_of(tenant.backend.base, webhook) for webhook in own_webhooks(tenant))


def _own_webhook(tenant: BoundTenant, name: str) -> str:
    return _id_with_prefix((webhook.id for webhook in own_webhooks(tenant)), name, "webhook")


def _own_feeds(tenant: BoundTenant, names: Names | None) -> list[str] | None:
    if names is None:
        return None
    return [own_feed(tenant, name) for name in dict.fromkeys([names] if isinstance(names, str) else names)]


def _only_itself(tenant: BoundTenant, names: Names | None) -> list[str]:
    for name in [names] if isinstance(names, str) else names or ():
        as_filter(tenant, name)
    return [tenant.id]


def _add_webhook(tenant: BoundTenant, url: str, **options: Any) -> Webhook:
    _refuse_turning_stories_on(tenant, options["per_story"], options["digest"])
    return tenant.operator.webhooks.add(url, **options)


def _edit_webhook(tenant: BoundTenant, name: str, **options: Any) -> Webhook:
    old = tenant.operator.webhooks.get(name)
    per_story = old.per_story if options["per_story"] is None else options["per_story"]
    _refuse_turning_stories_on(tenant, per_story, old.digest if options["digest"] is None else options["digest"])
    return tenant.operator.webhooks.edit(name, **options)


def _refuse_turning_stories_on(tenant: BoundTenant, per_story: bool, digest: str | None) -> None:
    """Refuse the options that would turn `stories` on for the whole store. A cached setting may be out of date."""
    has_digest = digest is not None and digest.strip().lower() != "off"
    if (per_story or has_digest) and not tenant.backend.base.settings.given(config.read(tenant.table)).stories:
        option = "per_story" if per_story else "digest"
        raise Forbidden(f"{option}: it needs stories, which only the operator can turn on")


def _own_outlet(tenant: BoundTenant, name: str) -> str:
    return _id_with_prefix((outlet.id for outlet in tenant.operator.outlets.list(tenant_id=tenant.id)), name, "outlet")


def _published_feed(tenant: BoundTenant, name: str | None) -> str | None:
    return None if name is None else own_feed(tenant, name)


def _remove_watch(tenant: BoundTenant, name: str, *, tenant_id: str) -> Watch:
    """Remove a watch. A refusal does not name the webhooks that use it, since some may be the operator's."""
    watch = tenant.operator.watches.get(name, tenant_id=tenant_id)
    try:
        return tenant.operator.watches.remove(watch.name, tenant_id=tenant_id)
    except InvalidInput:
        raise InvalidInput(f"watch {watch.name!r} is used by a webhook or an outlet; change that first") from None


_OPTIONS = "url label format include types tags watches initial per_story no_duplicates digest headers"

RULES = {
    "webhooks.add": changes(_OPTIONS, feeds=_own_feeds, tenant_ids=_only_itself, owner=as_owner, instead=_add_webhook),
    "webhooks.edit": changes(
        _OPTIONS, name=_own_webhook, feeds=_own_feeds, tenant_ids=_only_itself, instead=_edit_webhook
    ),
    "webhooks.formats": reads(),
    "webhooks.list": reads(tenant_id=as_filter, instead=_list_webhooks),
    "webhooks.get": reads(name=_own_webhook),
    "webhooks.set_aside": reads("after", name=_own_webhook),
    "webhooks.test": changes(name=_own_webhook),
    "webhooks.retry": changes("seconds", name=_own_webhook),
    "webhooks.skip": changes("backlog set_aside event", name=_own_webhook),
    "webhooks.pause": changes(name=_own_webhook),
    "webhooks.resume": changes(name=_own_webhook),
    "webhooks.remove": changes(name=_own_webhook),
    "outlets.add": changes("tag watch title", feed=_published_feed, tenant_id=as_owner),
    "outlets.list": reads(tenant_id=as_filter),
    "outlets.remove": changes(name=_own_outlet),
    "watches.add": changes("name query preview", tenant_id=as_owner),
    "watches.edit": changes("name query preview", tenant_id=as_filter),
    "watches.preview": reads("query", tenant_id=as_filter),
    "watches.get": reads("name", tenant_id=as_filter),
    "watches.list": reads(tenant_id=as_filter),
    "watches.remove": changes("name", tenant_id=as_filter, instead=_remove_watch),
}
