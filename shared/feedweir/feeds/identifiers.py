"""The identifiers that users type: finding a feed by one, and validating labels (tags, tenant ids and titles)."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from feedweir import urls
from feedweir.errors import InvalidInput, NotFound
from feedweir.ports import Table
from feedweir.store import feeds
from feedweir.store.feeds import StoredFeed
from feedweir.store.labels import ids_beginning

MAX_TAGS, MAX_LABEL = 50, 200
_MAX_TENANTS_SHOWN = 20
_ID = re.compile(r"[0-9a-f][0-9a-f-]{0,35}")


def find_feed(table: Table, name: str, *, tenant_id: str | None = None, removed_too: bool = False) -> StoredFeed:
    """Find a feed by its id, a unique prefix of its id, or its address. With `tenant_id`, only among that tenant's.

    Without it, an address that several feeds have means the one that has no tenant.
    """
    tenant_id, is_id = checked_tenant(tenant_id), _ID.fullmatch(name.strip().lower())
    if is_id:
        ids = list(islice(ids_beginning_with(table, name.strip().lower(), tenant_id), 5))
    else:
        try:
            name = urls.split_login(name)[0]
            ids = ids_at(table, urls.feed_address(name), tenant_id)
        except InvalidInput:
            ids = []
    owned = (feed for feed in feeds.read_many(table, ids) if tenant_id in (None, feed.profile.tenant_id))
    found = [feed for feed in owned if removed_too or not feed.removed]
    if not found:
        whose = f" for tenant {tenant_id!r}" if tenant_id else ""
        hint = ", and a removed one goes by its full id" if removed_too else ""
        raise NotFound(f'no feed {name!r}{whose}; "feedweir feeds" lists them{hint}')
    if not is_id:
        found = [feed for feed in found if feed.profile.tenant_id is None] or found
    if len(found) > 1:
        raise ambiguity_error(name, [feed.id for feed in found], "feed") if is_id else _shared_address(name, found)
    return found[0]


def ids_beginning_with(table: Table, prefix: str, tenant_id: str | None) -> Iterable[str]:
    """Return the ids that a prefix may stand for. A whole id stands for itself, whoever has it."""
    if len(prefix) == 36:
        return [prefix]
    return ids_beginning(table, tenant_id, prefix) if tenant_id else feeds.ids(table, prefix)


def ids_at(table: Table, address: str, tenant_id: str | None) -> list[str]:
    """Return the id of the tenant's feed at an address, or without a tenant the ids of everyone's."""
    if not tenant_id:
        return feeds.ids_by_address(table, address)
    own = feeds.find_by_address(table, address, tenant_id)
    return [own.id] if own else []


def _shared_address(address: str, found: Sequence[StoredFeed]) -> InvalidInput:
    listed = ", ".join(f"{feed.profile.tenant_id} ({feed.id})" for feed in found[:_MAX_TENANTS_SHOWN])
    more = f" and {len(found) - _MAX_TENANTS_SHOWN} more" if len(found) > _MAX_TENANTS_SHOWN else ""
    advice = "give --tenant or an id. The address alone names the feed that has no tenant, and there is none"
    return InvalidInput(f"{address!r} could be any of the feeds of the tenants {listed}{more}; {advice}", "feed")


def ambiguity_error(name: str, ids: Sequence[str], field: str) -> InvalidInput:
    return InvalidInput(f"{name!r} could be any of {', '.join(ids[:5])}; give one of those", field)


def checked_label(text: str, field: str) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= MAX_LABEL or not text.replace("\u200c", "").replace("\u200d", "").isprintable():
        raise InvalidInput(f"expected 1 to {MAX_LABEL} printable characters, not {text[:MAX_LABEL]!r}", field)
    return text


def checked_tenant(tenant_id: str | None) -> str | None:
    return None if tenant_id is None else checked_label(tenant_id, "tenant_id")


def checked_tags(tags: str | Iterable[str]) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(checked_label(tag, "tags") for tag in ([tags] if isinstance(tags, str) else tags)))
    if len(found) > MAX_TAGS:
        raise InvalidInput(f"a feed can have at most {MAX_TAGS}", "tags")
    return found
