"""Every new feed is admitted here, which applies its tenant's quotas. A feed with no tenant costs no call."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

from feedweir.errors import NotFound
from feedweir.model.feeds import Profile
from feedweir.model.jobs import Job
from feedweir.model.values import replace
from feedweir.ports import Context, Table
from feedweir.store import departures, feeds, labels, records, secrets
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import known_tenants, pace, quotas
from feedweir.tenants.values import QuotaExceeded, Quotas

K = TypeVar("K")


def create_feed(ctx: Context, profile: Profile, job_for: Callable[[str], Job]) -> tuple[StoredFeed, bool]:
    """Create a feed within its tenant's quotas, or raise QuotaExceeded. Return it, and whether it is new."""
    existing = profile.tenant_id and feeds.find_by_address(ctx.table, profile.url, profile.tenant_id)
    if existing:
        return existing, False
    try:
        departures.check_still_here(ctx.table, profile, ctx.clock.now())
    except NotFound:
        secrets.discard_unused(ctx.secrets, profile, None)
        raise
    with admit(ctx, {profile.url: profile}) as (admitted, refused):
        if refused:
            raise refused[profile.url]
        return feeds.create(ctx.table, admitted[profile.url], job_for)


def check_room(table: Table, url: str, tenant_id: str | None, settings: Mapping[str, str]) -> None:
    """Raise QuotaExceeded before a request is spent on a feed that `admit` would refuse. It holds no room."""
    if tenant_id is None:
        return
    limits, name = known_tenants.read_quotas(table, tenant_id) or Quotas(), records.digest(url)
    pace.check_settings(tenant_id, limits.min_interval_sec, settings)
    if limits.max_feeds is not None:
        taken = _addresses_in_use(table, tenant_id, limits.max_feeds - 1)
        if refused := quotas.refusals(tenant_id, "max_feeds", limits.max_feeds, taken, [name]):
            raise refused[name]


@contextmanager
def admit(ctx: Context, profiles: Mapping[K, Profile]) -> Iterator[tuple[dict[K, Profile], dict[K, QuotaExceeded]]]:
    """Give the block the profiles that it may create, in order, and the refusals. Refused secrets are discarded."""
    by_tenant: dict[str, list[K]] = defaultdict(list)
    for key, profile in profiles.items():
        if profile.tenant_id:
            by_tenant[profile.tenant_id].append(key)
    admitted, refused = dict(profiles), dict[K, QuotaExceeded]()
    with ExitStack() as holds:
        for tenant_id, keys in by_tenant.items():
            limits = known_tenants.ensure(ctx.table, tenant_id)
            for key in keys:
                admitted[key] = replace(profiles[key], shortest_interval=limits.min_interval_sec)
                try:
                    pace.check_settings(tenant_id, limits.min_interval_sec, profiles[key].settings)
                except QuotaExceeded as refusal:
                    refused[key] = refusal
            if limits.max_feeds is not None:
                names = {key: records.digest(profiles[key].url) for key in keys if key not in refused}
                in_use = partial(_addresses_in_use, ctx.table, tenant_id)
                holding = quotas.hold(ctx, tenant_id, "max_feeds", limits.max_feeds, list(names.values()), in_use)
                no_room = holds.enter_context(holding)
                refused |= {key: no_room[name] for key, name in names.items() if name in no_room}
        for key in refused:
            secrets.discard_unused(ctx.secrets, admitted.pop(key), None)
        yield admitted, refused


class DryRun:
    """Refuses the new feeds that `admit` would, and writes nothing."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._limits: dict[str, Quotas] = {}
        self._taken: dict[str, set[str]] = {}

    def refusal(self, url: str, tenant_id: str | None, settings: Mapping[str, str]) -> QuotaExceeded | None:
        if tenant_id is None:
            return None
        if tenant_id not in self._limits:
            self._limits[tenant_id] = known_tenants.read_quotas(self._table, tenant_id) or Quotas()
        limits, name = self._limits[tenant_id], records.digest(url)
        try:
            pace.check_settings(tenant_id, limits.min_interval_sec, settings)
        except QuotaExceeded as refusal:
            return refusal
        if limits.max_feeds is None:
            return None
        if tenant_id not in self._taken:
            self._taken[tenant_id] = _addresses_in_use(self._table, tenant_id, 0)
        return quotas.refusals(tenant_id, "max_feeds", limits.max_feeds, self._taken[tenant_id], [name]).get(name)


def _addresses_in_use(table: Table, tenant_id: str, harmless: int) -> set[str]:
    """Return the hashes of the tenant's feeds' addresses, or just their ids if there are no more than `harmless`.

    The ids come from labels, which are cheap to read but may include feeds that are gone.
    """
    ids = set(labels.ids_labelled(table, "tenant", tenant_id))
    if len(ids) <= harmless:
        return ids
    return {records.digest(feed.profile.url) for feed in feeds.read_many(table, ids) if not feed.removed}
