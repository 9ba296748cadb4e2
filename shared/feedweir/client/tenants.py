"""`client.tenants`: each tenant's quotas and usage."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict

from feedweir.client import paging
from feedweir.client.leaving import LeavingApi
from feedweir.client.results import Page
from feedweir.client.tenant_room import webhook_ids
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds.identifiers import checked_label
from feedweir.model import setting_parsers
from feedweir.store import labels
from feedweir.tenants import census, known_tenants, pace, usage
from feedweir.tenants.values import Quotas, Tenant
from feedweir.watches import watch_store

_COUNT = setting_parsers.whole(0, 1_000_000_000)
_QUOTAS: Mapping[str, tuple[str, Callable[[str], float]]] = {
    "max_feeds": ("max_feeds", _COUNT),
    "max_watches": ("max_watches", _COUNT),
    "max_webhooks": ("max_webhooks", _COUNT),
    "min_interval": ("min_interval_sec", setting_parsers.duration(1)),
}


class TenantsApi(LeavingApi):
    """The tenants. One exists once a feed, a key or a quota names it."""

    def set(self, tenant_id: str, *, within: float = math.inf, **quotas: object) -> Tenant:
        """Change the quotas that are given: `max_feeds`, `max_watches`, `max_webhooks` and `min_interval`.

        None or "off" removes a quota, and lowering one deletes nothing. A job gives `min_interval` to the feeds that
        are left after `within` seconds.
        """
        ctx, tenant_id = self._backend.context(), checked_label(tenant_id, "tenant_id")
        until, changes = ctx.clock.time() + within, dict(_parse_quota(*each) for each in quotas.items())
        if "min_interval" in quotas:
            pace.expect_change(ctx, tenant_id)
        known_tenants.change_quotas(ctx.table, tenant_id, changes)
        if "min_interval" in quotas:
            pace.apply(ctx, tenant_id, until)
        return self._view(tenant_id, until)

    def get(self, tenant_id: str, *, within: float = math.inf) -> Tenant:
        """Return one tenant, or raise `NotFound`. If measuring takes over `within` seconds, it is not `complete`."""
        ctx, tenant_id = self._backend.context(), checked_label(tenant_id, "tenant_id")
        if not known_tenants.read_quotas(ctx.table, tenant_id) and not any(
            labels.ids_labelled(ctx.table, "tenant", tenant_id)
        ):
            raise NotFound(f"no tenant {tenant_id!r}")
        return self._view(tenant_id, ctx.clock.time() + within)

    def own(self, *, within: float = math.inf) -> Tenant:
        """Return the tenant that this client is bound to."""
        raise NotFound("only a tenant's key has a tenant of its own; name the tenant that you want")

    def list(self) -> Iterator[Tenant]:
        """Yield every tenant with its quotas and usage, in the order of their ids."""
        ctx = self._backend.context()
        census.take(ctx, math.inf)
        return (self._view(tenant_id, math.inf) for tenant_id in known_tenants.ids(ctx.table))

    def page(self, *, limit: int = 100, cursor: str | None = None, within: float = math.inf) -> Page[Tenant]:
        """Return one page of what `list` yields. After `within` seconds it ends early, and may then be empty."""
        paging.check_limit(limit)
        ctx, after = self._backend.context(), (paging.decode_cursor(cursor, ">.*") or ">")[1:]
        until = ctx.clock.time() + within
        found: tuple[Tenant, ...] = ()
        if not census.take(ctx, until):
            return Page(found, paging.encode_cursor(f">{after}"))
        for tenant_id in known_tenants.ids(ctx.table, after or None):
            has_room = not found or (len(found) < limit and ctx.clock.time() <= until)
            tenant = self._view(tenant_id, until) if has_room else None
            if tenant is None or (found and not tenant.complete):  # The next page gives it all of its time.
                return Page(found, paging.encode_cursor(f">{found[-1].tenant_id}"))
            found += (tenant,)
        return Page(found, None)

    def _view(self, tenant_id: str, until: float) -> Tenant:
        ctx = self._backend.context()
        return Tenant(
            tenant_id=tenant_id,
            quotas=known_tenants.read_quotas(ctx.table, tenant_id) or Quotas(),
            watches=sum(1 for _ in watch_store.of_tenant(ctx.table, tenant_id)),
            webhooks=len(webhook_ids(ctx.table, tenant_id)),
            **asdict(usage.measure(ctx, tenant_id, until, self._backend.bulk_threads)),
        )


def _parse_quota(name: str, value: object) -> tuple[str, float | None]:
    """Return the quota's field in `Quotas`, and its value."""
    if name not in _QUOTAS:
        raise InvalidInput(f"no such quota; there are {', '.join(_QUOTAS)}", name)
    field, read = _QUOTAS[name]
    text = "off" if value is None else str(value).strip()
    try:
        return field, setting_parsers.unless("off", read)(text)
    except ValueError as problem:
        raise InvalidInput(f"cannot use {text[:100]!r}: {problem}", name) from None
